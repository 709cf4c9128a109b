package dev.millrace.agent.probe;

import dev.millrace.WatchedPool;
import dev.millrace.agent.guest.GuestPools;
import dev.millrace.agent.support.Messages;
import dev.millrace.stats.PoolObserver;
import java.lang.ref.WeakReference;
import java.util.Iterator;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The agent's thread. It has new pools watched, and ticks the probes.
 *
 * <p>Watching calls a pool's getters, so it waits until a subclass's constructor must have ended:
 * until the pool has had a task, or is a second old. A pool that ends sooner costs next to nothing.
 */
final class Ticker {
  static final long TICK_NANOS = 50_000_000;

  private static final long CONSTRUCTION_NANOS = 1_000_000_000;

  /** A pool that cannot be watched for this long never will be. */
  private static final long GIVE_UP_NANOS = 60_000_000_000L;

  /** A pool that is not watched yet. Without a probe, it is one of the application's Millrace. */
  private record NewPool(
      WeakReference<ThreadPoolExecutor> pool, @Nullable JdkProbe probe, long madeAt) {}

  private final Queue<NewPool> newPools = new ConcurrentLinkedQueue<>();

  /** The probes of the watched pools. Whoever notices a pool's end removes its probe. */
  private final Set<JdkProbe> probes = ConcurrentHashMap.newKeySet();

  private final Consumer<JdkProbe> onEnd;
  private final Runnable onTick;

  /** {@code onEnd} gets each probe that will not be ticked again. */
  Ticker(Consumer<JdkProbe> onEnd, Runnable onTick) {
    this.onEnd = onEnd;
    this.onTick = onTick;
  }

  void add(JdkProbe probe) {
    newPools.add(new NewPool(probe.pool, probe, System.nanoTime()));
  }

  void addGuest(ThreadPoolExecutor pool) {
    newPools.add(new NewPool(new WeakReference<>(pool), null, System.nanoTime()));
  }

  void run() {
    while (true) {
      LockSupport.parkNanos(this, TICK_NANOS);
      Thread.interrupted(); // An application may interrupt every thread, and then none would park.
      try {
        tick();
      } catch (Throwable failure) {
        Messages.failed(failure);
      }
    }
  }

  private void tick() {
    onTick.run();
    long now = System.nanoTime();
    for (Iterator<NewPool> each = newPools.iterator(); each.hasNext(); ) {
      NewPool next = each.next();
      if (next.madeAt() - now > 0) {
        break; // Or a steady stream of new pools could keep the probes from their tick.
      }
      if (tryWatch(next, now - next.madeAt())) {
        each.remove();
      }
    }
    for (JdkProbe probe : probes) {
      try {
        probe.tick(System.nanoTime());
      } catch (Throwable failure) {
        Messages.failed(failure);
      }
    }
  }

  /** Returns whether the pool needs no further attempt. */
  private boolean tryWatch(NewPool next, long age) {
    ThreadPoolExecutor pool = next.pool().get();
    JdkProbe probe = next.probe();
    if (pool == null) {
      return giveUp(probe);
    }
    if (probe != null && !probe.recorder.used && age < CONSTRUCTION_NANOS) {
      return false;
    }
    if (probe == null && !GuestPools.isReady(pool)) {
      return age >= GIVE_UP_NANOS; // Then its constructor has thrown, which is no failure of ours.
    }
    try {
      if (probe == null) {
        GuestPools.watch(pool);
      } else {
        watch(pool, probe);
      }
      return true;
    } catch (Throwable notReady) {
      if (age < GIVE_UP_NANOS) {
        return false;
      }
      Messages.failed(notReady);
      return giveUp(probe);
    }
  }

  private boolean giveUp(@Nullable JdkProbe probe) {
    if (probe != null) {
      onEnd.accept(probe);
    }
    return true;
  }

  private void watch(ThreadPoolExecutor pool, JdkProbe probe) {
    WatchedPool watched = probe.watch(pool);
    probes.add(probe);
    watched.observe(
        new PoolObserver() {
          @Override
          public void detached() {
            probes.remove(probe);
            onEnd.accept(probe);
          }
        });
  }
}
