package dev.millrace.monitor.internal.inspection;

import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * Limits what a monitor spends on {@code kinds()}, which looks at every queued task.
 *
 * <p>A scan costs its queue's length and a fixed amount. A pool may be scanned again when it has
 * earned that, at an equal share of {@link #TASKS_PER_SECOND}, or when that rate has paid for one
 * scan of every pool that asks. So the total is at most twice the rate, and a long queue does not
 * delay a short one. A first scan has nothing to earn, so there is also a cap for each round of
 * readings. Thread-safe.
 */
public final class ScanBudget {
  private static final long TASKS_PER_SECOND = 100_000;
  private static final long TASKS_PER_ROUND = 1_000_000;
  private static final long FIXED_COST = 200;

  // Guarded by this. The requests of this round, and those of the last.
  private long requests;
  private long requested;
  private long spent;
  private long lastRequests;
  private long lastRequested;

  /** Asks for a scan, and pays for it if it is allowed. */
  synchronized boolean tryScan(int queued, long nanosSinceLastScan) {
    long cost = queued + FIXED_COST;
    requests++;
    requested += cost;
    long toEarn = Math.max(cost, Math.min(cost * lastRequests, lastRequested));
    long gapNanos = toEarn * (SECONDS.toNanos(1) / TASKS_PER_SECOND);
    if (nanosSinceLastScan < gapNanos || spent >= TASKS_PER_ROUND) {
      return false;
    }
    spent += cost;
    return true;
  }

  /** Must be called after each round of readings. */
  public synchronized void endRound() {
    lastRequests = requests;
    lastRequested = requested;
    requests = 0;
    requested = 0;
    spent = 0;
  }
}
