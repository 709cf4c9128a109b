package dev.millrace.engine;

import static dev.millrace.engine.RunState.RUNNING;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.Test;

class RunStateTest {
  @Test
  void placeThatALoweredLimitHasFreedIsNotTakenUnderTheOldOne() {
    RunState state = new RunState();
    AtomicInteger limit = new AtomicInteger(2);
    assertThat(state.tryAddWorker(limit::get, RUNNING)).isTrue();
    assertThat(state.tryAddWorker(limit::get, RUNNING)).isTrue();
    IntSupplier overtaken =
        () -> {
          int read = limit.getAndSet(1);
          if (read == 2) {
            state.removeWorker();
          }
          return read;
        };

    assertThat(state.tryAddWorker(overtaken, RUNNING)).isFalse();
    assertThat(state.workers()).isOne();
  }
}
