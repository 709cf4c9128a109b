package dev.millrace.spring.internal.context;

import dev.millrace.ManagedPool;
import dev.millrace.PoolRegistry;
import dev.millrace.RegisteredPool;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.Subscription;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Tracks which of the JVM's pools belong to one application context, so that several contexts can
 * each have an "orders" of their own.
 *
 * <p>A new pool belongs to the open scope that its thread last {@linkplain #enter entered}, or else
 * to the newest. The same rule assigns a pool that is older than all scopes, or whose scope has
 * closed while the pool still runs.
 */
final class PoolScope implements AutoCloseable {
  private static final AtomicLong IDS = new AtomicLong();

  /** Holds the scope's id and not the scope, so that a thread keeps no class loader alive. */
  private static final ThreadLocal<Long> ENTERED = ThreadLocal.withInitial(() -> 0L);

  /** The id of each pool's scope. Its monitor guards it and {@link #OPEN}. */
  private static final Map<RegisteredPool, Long> OWNERS = new WeakHashMap<>();

  private static final NavigableSet<Long> OPEN = new TreeSet<>();

  private final long id = IDS.incrementAndGet();
  private final List<Subscription> newPools;

  @SuppressWarnings(
      "NullAway") // On Java 17 NullAway cannot see that core takes null for no observer.
  PoolScope() {
    synchronized (OWNERS) {
      OPEN.add(id);
    }
    enter();
    // owns() assigns the owner from ENTERED, so it must first run on the thread that builds the
    // pool.
    newPools =
        List.of(PoolRegistry.observeAll(this::claim), PoolRegistry.observeWatched(this::claim));
  }

  private @Nullable PoolObserver claim(RegisteredPool pool) {
    owns(pool);
    return null;
  }

  /** Claims the pools that the calling thread makes from now on. */
  void enter() {
    ENTERED.set(id);
  }

  boolean owns(RegisteredPool pool) {
    synchronized (OWNERS) {
      Long owner = OWNERS.get(pool);
      boolean unowned =
          owner == null
              || (!OPEN.contains(owner) && !(pool instanceof ManagedPool own && own.isShutdown()));
      if (unowned && !OPEN.isEmpty()) {
        owner = OPEN.contains(ENTERED.get()) ? ENTERED.get() : OPEN.last();
        OWNERS.put(pool, owner);
      }
      return owner != null && owner == id;
    }
  }

  @Override
  public void close() {
    newPools.forEach(Subscription::close);
    synchronized (OWNERS) {
      OPEN.remove(id);
    }
  }
}
