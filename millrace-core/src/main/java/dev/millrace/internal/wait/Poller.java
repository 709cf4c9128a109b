package dev.millrace.internal.wait;

import dev.millrace.internal.support.Deadline;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Waits for a condition that nobody signals: it spins, and then parks for doubling intervals. An
 * unpark makes it check at once.
 */
public final class Poller {
  private static final long MIN_PAUSE_NANOS = 20_000;
  private static final long MAX_PAUSE_NANOS = 1_000_000;

  private final Spinner spinner = new Spinner();

  /** Returns whether the condition was seen to hold in time. It is tested at least once. */
  public boolean await(BooleanSupplier condition, long timeoutNanos) throws InterruptedException {
    throwIfInterrupted();
    long deadline = Deadline.after(timeoutNanos);
    if (condition.getAsBoolean() || spinner.spinUntil(condition)) {
      return true;
    }
    long nanos = MIN_PAUSE_NANOS;
    while (!condition.getAsBoolean()) {
      if (Deadline.remainingNanos(deadline) <= 0) {
        return false;
      }
      LockSupport.parkNanos(this, nanos);
      throwIfInterrupted();
      nanos = Math.min(2 * nanos, MAX_PAUSE_NANOS);
    }
    return true;
  }

  /** Parks for the longest interval. */
  public void pause() {
    LockSupport.parkNanos(this, MAX_PAUSE_NANOS);
  }

  private static void throwIfInterrupted() throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
  }
}
