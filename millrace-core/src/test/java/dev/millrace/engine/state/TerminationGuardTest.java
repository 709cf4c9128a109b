package dev.millrace.engine.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class TerminationGuardTest {
  private final RunState state = new RunState();
  private final AtomicInteger attempts = new AtomicInteger();
  private final TerminationGuard guard = new TerminationGuard(state, attempts::incrementAndGet);

  @Test
  void runningPoolIsNeverAskedToTerminate() {
    guard.runHeld(guard::tryTerminate);

    assertThat(attempts).hasValue(0);
  }

  @Test
  void workThatThrowsReleasesItsHoldAndTriesToTerminate() {
    Runnable work =
        () -> {
          assertThat(guard.isHeld() && guard.hasEntered(Thread.currentThread())).isTrue();
          state.advanceTo(RunState.SHUTDOWN);
          throw new IllegalStateException();
        };

    assertThatThrownBy(() -> guard.runHeld(work)).isInstanceOf(IllegalStateException.class);

    assertThat(guard.isHeld() || guard.hasEntered(Thread.currentThread())).isFalse();
    assertThat(attempts).hasValue(1);
  }
}
