package dev.millrace.engine;

import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/**
 * The one daemon thread that looks at every busy pool. It holds no idle pool, and ends soon after
 * the last has gone idle. It runs none of the user's code: a pool's own notifiers do whatever
 * follows from a look. Nothing that is thrown ends it.
 */
final class Housekeeper {
  static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  /** Saves a pool with sparse tasks from starting this thread anew for each. */
  private static final long LINGER_NANOS = TimeUnit.MILLISECONDS.toNanos(1_500);

  private static final ThreadFactory THREADS =
      new CleanThreadFactory(() -> "millrace-housekeeper", true, null);

  /** Its monitor guards it and the two flags. */
  private static final Set<Watch> WATCHES = new LinkedHashSet<>();

  private static boolean alive;
  private static boolean mayLinger;

  private Housekeeper() {}

  /** Adds a watch and switches it on. If this throws, as when no thread starts, it stays off. */
  static void add(Watch watch) {
    StackGuard.checkForSection();
    synchronized (WATCHES) {
      if (!alive) {
        StackGuard.checkForSlowPath();
        Objects.requireNonNull(THREADS.newThread(Housekeeper::serve)).start();
        alive = true;
      }
      if (WATCHES.add(watch) && WATCHES.size() == 1) {
        WATCHES.notifyAll();
      }
      watch.switchedOn();
    }
  }

  /** Removes a watch unless it is on again; for a terminated pool, without lingering. */
  static void remove(Watch watch, boolean terminated) {
    synchronized (WATCHES) {
      if (!watch.isOn()) {
        WATCHES.remove(watch);
      }
      mayLinger = !terminated;
      if (WATCHES.isEmpty()) {
        WATCHES.notifyAll();
      }
    }
  }

  private static void serve() {
    boolean needed = true;
    while (needed) {
      try {
        // Each round is in a frame of its own, so that no pool is held while we sleep.
        needed = tick();
      } catch (Throwable failure) {
        // A watch reports whatever else its steps throw. The next round sleeps, and tries again.
        HeapGuard.pauseIfOutOfMemory(failure);
      }
    }
  }

  private static boolean tick() {
    List<Watch> watches;
    synchronized (WATCHES) {
      if (WATCHES.isEmpty() && mayLinger) {
        sleep(LINGER_NANOS);
      }
      if (WATCHES.isEmpty()) {
        alive = false;
        return false;
      }
      sleep(TICK_NANOS);
      watches = List.copyOf(WATCHES);
    }
    for (int i = 0; i < watches.size(); i++) {
      watches.get(i).look();
    }
    return true;
  }

  @SuppressWarnings("WaitNotInLoop") // Waking early only brings the next round forward.
  private static void sleep(long nanos) {
    try {
      TimeUnit.NANOSECONDS.timedWait(WATCHES, nanos);
    } catch (InterruptedException e) {
      // Pools depend on this thread, so it ends only when none needs it.
    }
  }
}
