package dev.millrace.engine.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.state.RunState;
import org.junit.jupiter.api.Test;

class PooledRegistryTest {
  private final PooledRegistry registry = new PooledRegistry(new RunState());

  private WorkerStats add() {
    return registry.add(Parts.workerOn(() -> {}));
  }

  @Test
  void countsOutliveTheirWorkerInStatsThatAreReused() {
    WorkerStats first = add();
    first.count(Outcome.FAILED);
    registry.remove(first, true);

    add().count(Outcome.SUCCEEDED);

    assertThat(registry.allStats()).containsExactly(first);
    assertThat(registry.completed()).isEqualTo(2);
  }

  @Test
  void largestSizeCountsOnlyThreadsThatStarted() {
    WorkerStats first = add();
    WorkerStats second = add();
    registry.remove(add(), false);
    registry.remove(second, true);
    registry.remove(first, true);

    assertThat(registry.largestSize(registry.threadCount())).isEqualTo(2);
  }
}
