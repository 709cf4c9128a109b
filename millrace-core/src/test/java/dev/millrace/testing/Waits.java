package dev.millrace.testing;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.locks.LockSupport;

/** Checks of what every blocking method owes its caller, and a pause for races. */
public final class Waits {
  private static final long SHORT_MILLIS = 15;

  /** A call that waits in vain for the given time. */
  public interface TimedCall {
    void run(long millis) throws Exception;
  }

  private Waits() {}

  /** Leaves the processor for a few microseconds, which widens the window of a race. */
  public static void moment() {
    LockSupport.parkNanos(1);
  }

  /**
   * Asserts that a call which would wait for ever throws {@code InterruptedException} and clears
   * the flag, whether the interrupt comes before it or while it waits.
   */
  public static void assertInterruptible(Background.Action call) {
    Background.Action throwsAndClearsTheFlag =
        () -> {
          assertThatThrownBy(call::run).isInstanceOf(InterruptedException.class);
          assertThat(Thread.interrupted()).isFalse();
        };
    Background.run(
            () -> {
              Thread.currentThread().interrupt();
              throwsAndClearsTheFlag.run();
            })
        .join();
    Background.run(throwsAndClearsTheFlag).parked().interrupt().join();
  }

  /** Asserts that the call does not give up early, even after a spurious wake-up. */
  public static void assertLastsItsTime(TimedCall call) throws Exception {
    LockSupport.unpark(Thread.currentThread());
    long start = System.nanoTime();
    call.run(SHORT_MILLIS);
    assertThat(System.nanoTime() - start)
        .isGreaterThanOrEqualTo(MILLISECONDS.toNanos(SHORT_MILLIS));
  }
}
