package dev.millrace.engine.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.engine.report.Outcome;
import dev.millrace.stats.TaskFailure.Kind;
import dev.millrace.testing.Internals;
import dev.millrace.testing.PoolExtension;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SubmittedFutureTest {
  @RegisterExtension final PoolExtension pools = new PoolExtension();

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

  /** The error leaves {@code done()} unfinished, as one does for which the JVM pops its frame. */
  private SubmittedFuture<String> cutShortOnce() {
    return new SubmittedFuture<>(owner, () -> "ran") {
      @Override
      protected void onDone() {
        if (calls++ == 0) {
          throw new IllegalStateException("planned");
        }
      }
    };
  }

  @Test
  void runThatWasCutShortIsEndedByTheThreadThatCatchesTheError() {
    SubmittedFuture<String> future = cutShortOnce();
    assertThatThrownBy(future::run).isInstanceOf(IllegalStateException.class);

    future.failFromOutside(new OutOfMemoryError("planned"));

    assertThat(calls).isEqualTo(2);
    assertThat(future.outcome()).isEqualTo(Outcome.SUCCEEDED);
  }

  @Test
  void onlyTheTimeOutThatHasWonEndsTheFutureAgain() {
    MillraceExecutor pool = pools.manage(Pools.fixed(PoolExtension.uniqueName(), 1));
    SubmittedFuture<String> future =
        new SubmittedFuture<>(Internals.find(pool, TaskOwner.class), () -> "ran") {
          @Override
          protected void onDone() {
            calls++;
          }

          @Override
          protected void reportTimeout(Object task, TimeoutException cause, Kind kind) {}
        };
    TimeoutException winner = new TimeoutException();
    future.timeOut(winner, Kind.QUEUE_TIMEOUT);

    assertThat(future.timeOut(new TimeoutException(), Kind.RUN_TIMEOUT)).isFalse();
    future.repeatDoneAfter(new OutOfMemoryError("planned"));
    assertThat(calls).isOne();
    assertThat(future.timeOut(winner, Kind.QUEUE_TIMEOUT)).isTrue();
    assertThat(calls).isEqualTo(2);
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
