package dev.millrace.engine.helper;

import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The daemon thread that ticks every busy pool in the JVM. It keeps no reference to an idle pool,
 * and ends soon after the last pool has gone idle. No exception or error ends it.
 */
final class Housekeeper implements Runnable {
  /** How long the thread outlives the last busy pool, so that rare tasks do not restart it. */
  private static final long LINGER_NANOS = 1_500_000_000;

  private static final ThreadFactory THREADS = new CleanThreadFactory("millrace-housekeeper", null);

  /** The pools to tick. The monitor of this set guards the set and the fields below. */
  private static final Set<Maintenance> POOLS = new LinkedHashSet<>();

  private static boolean alive;
  private static boolean mayLinger;

  /** A new pool wakes the thread only while this is set, so short-lived pools cost no wake-up. */
  private static boolean lingering;

  /** Null until a pool has something to log, and whenever the thread is not alive. */
  private static volatile @Nullable ExitHook exitHook;

  private Housekeeper() {}

  /** Adds a pool and switches its ticks on. If this throws, they stay off. */
  static void add(Maintenance pool) {
    StackGuard.checkForSection();
    synchronized (POOLS) {
      if (!alive) {
        assert exitHook == null && !lingering;
        StackGuard.checkForSlowPath();
        Objects.requireNonNull(THREADS.newThread(new Housekeeper())).start();
        alive = true;
      }
      POOLS.add(pool);
      stopLingering();
      pool.on = true;
    }
  }

  /** Removes a pool, unless its ticks are on again. */
  static void remove(Maintenance pool, boolean terminated) {
    synchronized (POOLS) {
      if (!pool.on) {
        POOLS.remove(pool);
      }
      mayLinger = !terminated;
      if (terminated) {
        stopLingering();
      }
    }
  }

  /** Registers the exit hook, but only if the housekeeper is alive to remove it later. */
  static void ensureExitHook() {
    if (exitHook == null) {
      synchronized (POOLS) {
        if (exitHook == null && alive) {
          exitHook = new ExitHook();
        }
      }
    }
  }

  static void flushAtExit() {
    pools().forEach(pool -> pool.ticker.flushAtExit());
  }

  private static List<Maintenance> pools() {
    synchronized (POOLS) {
      return List.copyOf(POOLS);
    }
  }

  private static void stopLingering() {
    if (lingering) {
      lingering = false;
      POOLS.notifyAll();
    }
  }

  @Override
  public void run() {
    boolean needed = true;
    while (needed) {
      try {
        // A separate stack frame for each round keeps no pool reachable while the thread sleeps.
        needed = tick();
      } catch (Throwable failure) {
        // Tickers throw only when the heap is full. The next round sleeps, and then retries.
        HeapGuard.pauseIfOutOfMemory(failure);
      }
    }
  }

  private static boolean tick() {
    synchronized (POOLS) {
      if (POOLS.isEmpty() && mayLinger) {
        lingering = true;
        sleep(LINGER_NANOS);
        lingering = false;
      }
      if (POOLS.isEmpty()) {
        if (exitHook != null) {
          exitHook.remove();
          exitHook = null;
        }
        alive = false;
        return false;
      }
      sleep(Maintenance.TICK_NANOS);
    }
    List<Maintenance> pools = pools();
    for (int i = 0; i < pools.size(); i++) {
      pools.get(i).ticker.tick();
    }
    return true;
  }

  @SuppressWarnings("WaitNotInLoop") // Waking early only brings the next round forward.
  private static void sleep(long nanos) {
    try {
      TimeUnit.NANOSECONDS.timedWait(POOLS, nanos);
    } catch (InterruptedException e) {
      // Pools depend on this thread, so it ends only when none needs it.
    }
  }
}
