package dev.millrace.engine.admission;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.engine.queue.SubmitterQueue;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.worker.Parts;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;

class PlacementTest {
  /** A queue that no test here may use except to read its size. */
  private record FullQueue(
      int size, int capacity, boolean isEmpty, boolean hasDue, long oldestWaitNanos)
      implements SubmitterQueue {
    @Override
    public boolean offer(Runnable entry) {
      throw new AssertionError();
    }

    @Override
    public boolean offerWaiting(Runnable entry, long nanos, BooleanSupplier giveUp) {
      throw new AssertionError();
    }

    @Override
    public boolean takeBack(Runnable entry) {
      throw new AssertionError();
    }
  }

  private final RunState state = new RunState();
  private final SubmitterQueue queue = new FullQueue(5, 5, false, true, 0);
  private final Placement placement =
      new Placement(Parts.config(2), state, null, null, queue, null, null, null, null);

  @Test
  void poolThatIsShutDownOffersNothingToItsQueue() {
    state.advanceTo(RunState.SHUTDOWN);

    assertThat(placement.tryPlace(() -> {})).isFalse();
  }

  @Test
  void refusalTellsBusyThreadsFromOnesThatCouldNotStart() {
    state.tryAddWorker(() -> 2, false, false);
    assertThat(placement.refusalWhenFull(() -> {}, ""))
        .hasMessageContaining("1 of 2 threads, could not start another");

    state.tryAddWorker(() -> 2, false, false);
    assertThat(placement.refusalWhenFull(() -> {}, ""))
        .hasMessageContaining("all 2 threads are busy and the queue is full (5 of 5)");
  }
}
