package dev.millrace.engine.admission;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.engine.queue.QueueState;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.worker.Parts;
import dev.millrace.engine.worker.WorkerRegistry;
import org.junit.jupiter.api.Test;

class RefusalsTest {
  private record FullQueue(
      int size, int capacity, boolean isEmpty, boolean hasDue, long oldestWaitNanos)
      implements QueueState {}

  private final RunState state = new RunState();
  private final Refusals refusals =
      new Refusals(
          Parts.config(2), state, new FullQueue(5, 5, false, true, 0), new WorkerRegistry(state));

  @Test
  void messageTellsBusyThreadsFromOnesThatCouldNotStart() {
    state.tryAddWorker(() -> 2, RunState.RUNNING, false);
    assertThat(refusals.full("")).hasMessageContaining("1 of 2 threads, could not start another");

    state.tryAddWorker(() -> 2, RunState.RUNNING, false);
    assertThat(refusals.full(""))
        .hasMessageContaining("all 2 threads are busy and the queue is full (5 of 5)");
  }
}
