package dev.millrace.engine.state;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.Test;

class RunStateTest {
  @Test
  void placeThatALoweredLimitHasFreedIsNotTakenUnderTheOldOne() {
    RunState state = new RunState();
    AtomicInteger limit = new AtomicInteger(2);
    assertThat(state.tryAddWorker(limit::get, false, false)).isTrue();
    assertThat(state.tryAddWorker(limit::get, false, false)).isTrue();
    IntSupplier overtaken =
        () -> {
          int read = limit.getAndSet(1);
          if (read == 2) {
            state.removeWorker();
          }
          return read;
        };

    assertThat(state.tryAddWorker(overtaken, false, false)).isFalse();
    assertThat(state.workers()).isOne();
  }

  @Test
  void idleWorkerFillsThePoolOnlyOnceTheQueueKnowsOfIt() {
    RunState state = new RunState();
    assertThat(state.tryAddWorker(() -> 1, true, false)).isTrue();
    assertThat(RunState.settledOf(state.word())).isZero();
    AtomicInteger looks = new AtomicInteger();
    IntSupplier arrivesAtTheThirdLook =
        () -> {
          if (looks.incrementAndGet() == 3) {
            state.finishStarting();
          }
          return 1;
        };

    assertThat(state.tryAddWorker(arrivesAtTheThirdLook, false, false)).isFalse();

    assertThat(RunState.settledOf(state.word())).isOne();
  }
}
