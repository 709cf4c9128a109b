package dev.millrace.monitor.internal.alarm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.monitor.internal.inspection.Culprit;
import dev.millrace.monitor.internal.inspection.PoolSnapshot;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.settings.AlarmKind;
import dev.millrace.settings.PoolSettings;
import java.time.Duration;
import java.util.function.Supplier;

/**
 * Measures how busy one pool's threads are. Confined to the monitor's thread.
 *
 * <p>The count of busy threads dips whenever a worker is between two tasks or the limit has just
 * been raised, and it stays below the limit in a pool that grows only when its queue is full. A
 * task that has long been waiting for a thread is better evidence, so then the measurement is 100%.
 */
final class Saturation {
  /** Once a task has been queued this long, a worker that looks idle is only between two tasks. */
  private static final Duration BACKLOG = Duration.ofMillis(100);

  private static final Duration LONG_WAIT = Duration.ofSeconds(5);

  /** Where tasks may wait for a lane's limit instead, so many readings in a row must agree. */
  private static final int STEADY_READINGS = 3;

  /** The longest time over which a kind's share of the threads is taken. */
  private static final long LIMIT_MEMORY_NANOS = Duration.ofSeconds(20).toNanos();

  private int lowestLimit = Integer.MAX_VALUE;
  private long lowestLimitAt;
  private boolean steadilyBusy;
  private int readingsAgainst;
  private boolean allBusy;

  /** Returns whether, at the last reading, the pool had no thread for another task. */
  boolean allBusy() {
    return allBusy;
  }

  /**
   * Returns the most threads that the pool could have, or if that has just risen, before it did.
   */
  int lowestRecentLimit() {
    return lowestLimit;
  }

  /**
   * Must be called at each reading.
   *
   * @param limited whether a queued task may be waiting for its lane's or kind's limit
   * @param progressed whether a task has ended since the last reading
   */
  Measurement measure(
      PoolSnapshot snapshot,
      PoolSettings settings,
      boolean limited,
      boolean progressed,
      Supplier<Culprit> culprit,
      long now) {
    int active = requireNonNull(snapshot.activeThreads());
    int threads = requireNonNull(snapshot.threads());
    int reachable = requireNonNull(snapshot.reachableThreads());
    if (reachable <= lowestLimit || now - lowestLimitAt > LIMIT_MEMORY_NANOS) {
      lowestLimit = reachable;
      lowestLimitAt = now;
    }
    Duration oldest = requireNonNullElse(snapshot.oldestQueued(), Duration.ZERO);
    boolean busyNow = requireNonNullElse(snapshot.tasksDue(), false) && active >= threads;
    readingsAgainst = busyNow == steadilyBusy ? 0 : readingsAgainst + 1;
    if (readingsAgainst == STEADY_READINGS) {
      steadilyBusy = busyNow;
      readingsAgainst = 0;
    }

    boolean waitsForThread = limited ? steadilyBusy : busyNow || active > 0 || progressed;
    boolean longWait = waitsForThread && isLongWait(oldest, AlarmKind.THREADS_BUSY, settings);
    boolean backlog = longWait || (active > 0 && !limited && oldest.compareTo(BACKLOG) >= 0);
    int busy = backlog ? threads : active;
    allBusy = backlog || busyNow || busy >= reachable;
    double share = (double) busy / reachable;
    Supplier<String> text =
        () ->
            "%s of %s busy%s."
                .formatted(
                    Text.number(busy),
                    longWait && busy < reachable
                        ? Text.count(busy, "thread") + " (at most " + Text.number(reachable) + ")"
                        : Text.count(reachable, "thread"),
                    backlog ? ", and a task has waited " + Text.duration(oldest) : "");
    return longWait
        ? new Measurement(Math.max(share, 1), text, culprit).shownAtOnce()
        : new Measurement(share, text, culprit);
  }

  /**
   * Returns whether a wait is so long that the alarm counts for the pool's health at once. A pool's
   * own settings can say that longer waits are normal in it.
   */
  static boolean isLongWait(Duration wait, AlarmKind alarm, PoolSettings settings) {
    if (wait.compareTo(LONG_WAIT) < 0) {
      return false;
    }
    Duration duration = settings.alarm(alarm).duration();
    boolean lengthened = duration.compareTo(PoolSettings.defaults().alarm(alarm).duration()) > 0;
    return !(lengthened && wait.compareTo(duration) < 0)
        && Measurement.seconds(wait) >= settings.alarm(AlarmKind.SLOW_WAIT).threshold();
  }
}
