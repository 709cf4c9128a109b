package dev.millrace.engine.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class SubmittedFutureTest {
  private final FakeOwner owner = new FakeOwner();
  private int calls;

  private SubmittedFuture<String> runningOutOfMemoryOnce() {
    return new SubmittedFuture<>(owner, () -> "ran") {
      @Override
      protected void onDone() {
        if (calls++ == 0) {
          throw new OutOfMemoryError("planned");
        }
      }
    };
  }

  @Test
  void cancelledFutureLeavesTheQueueAndCancelsItsWrapper() {
    SubmittedFuture<String> future = new SubmittedFuture<>(owner, () -> "ran");
    FutureTask<String> wrapper = new FutureTask<>(future, "wrapped");
    future.setEntry(new QueuedTask(wrapper, future));

    future.cancel(false);

    assertThat(owner.withdrawn).containsExactly(future);
    assertThat(wrapper.isCancelled()).isTrue();
    assertThat(future.entry()).isSameAs(future);
  }

  @Test
  void endOfARunIsRepeatedAfterAFullHeap() {
    runningOutOfMemoryOnce().run();

    assertThat(calls).isEqualTo(2);
  }

  @Test
  void cancelThrowsInsteadOfWaitingForMemory() {
    SubmittedFuture<String> future = runningOutOfMemoryOnce();

    assertThatThrownBy(() -> future.cancel(false)).isInstanceOf(OutOfMemoryError.class);
    assertThat(future.isCancelled()).isTrue();
  }
}
