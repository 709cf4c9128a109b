package dev.millrace.internal.timer;

import dev.millrace.internal.wait.Spinner;
import dev.millrace.internal.wait.Standby;
import java.util.function.BooleanSupplier;

/**
 * Spares the consumers of a busy {@link TimerQueue} their wake-ups. One that has found nothing due
 * spins before it parks, or goes on {@link Standby} if the others keep up without it.
 *
 * <p>Producers count on such a consumer, so {@link TimerQueue#await} then checks the stripes and
 * makes sure that there is a leader.
 */
public final class BriefWait implements BooleanSupplier {
  private final TimerQueue timers;
  private final LeaderFollowers consumers;
  private final Spinner spinner = new Spinner();
  private final Standby standby = new Standby();

  public BriefWait(TimerQueue timers) {
    this.timers = timers;
    this.consumers = timers.consumers;
  }

  void await(long deadline) {
    standby.drained(Integer.MAX_VALUE);
    if (standby.keepsUp() && consumers.tryStartStandby()) {
      standBy(deadline);
    } else if (consumers.tryStartSpinning(standby)) {
      spin();
    }
  }

  private void standBy(long deadline) {
    try {
      while (standby.pause(deadline)) {
        // The others still keep up.
      }
    } finally {
      consumers.stopStandby();
    }
  }

  private void spin() {
    try {
      spinner.spinUntil(this);
    } finally {
      consumers.stopSpinning();
    }
  }

  /** Returns whether a spin should end. */
  @Override
  public boolean getAsBoolean() {
    return timers.canPoll() || Thread.currentThread().isInterrupted();
  }
}
