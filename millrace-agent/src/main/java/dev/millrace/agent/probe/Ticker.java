package dev.millrace.agent.probe;

import dev.millrace.agent.guest.GuestPools;
import dev.millrace.agent.support.Messages;
import dev.millrace.engine.helper.CleanThreadFactory;
import dev.millrace.stats.PoolObserver;
import java.lang.ref.WeakReference;
import java.util.Iterator;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The agent's thread. It has new pools watched, and ticks the probes.
 *
 * <p>Watching calls a pool's getters, so it waits until a subclass's constructor must have ended:
 * until the pool has had a task, or is a second old. A pool that ends sooner costs next to nothing.
 */
public final class Ticker {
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

  void add(JdkProbe probe) {
    newPools.add(new NewPool(probe.pool, probe, System.nanoTime()));
  }

  void addGuest(ThreadPoolExecutor pool) {
    newPools.add(new NewPool(new WeakReference<>(pool), null, System.nanoTime()));
  }

  public void start() {
    CleanThreadFactory.helper("millrace-agent", this::run).start();
  }

  private void run() {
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
    try {
      if (pool == null) {
        return true;
      } else if (probe == null) {
        GuestPools.watch(pool);
      } else if (probe.recorder.used || age >= CONSTRUCTION_NANOS) {
        probes.add(probe);
        probe
            .watch(pool)
            .observe(
                new PoolObserver() {
                  @Override
                  public void detached() {
                    probes.remove(probe);
                  }
                });
      } else {
        return false;
      }
      return true;
    } catch (Throwable notReady) {
      if (probe != null) {
        probes.remove(probe);
      }
      if (age >= GIVE_UP_NANOS) {
        Messages.failed(notReady);
      }
      return age >= GIVE_UP_NANOS;
    }
  }
}
