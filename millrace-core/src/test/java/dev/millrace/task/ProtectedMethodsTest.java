package dev.millrace.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.task.FutureKind.Opened;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a subclass can call and override. */
class ProtectedMethodsTest extends FutureContract {
  @Test
  void runGoesThroughSetOrSetExceptionAndThenDone() {
    kind.recording(() -> "result", calls).run();
    kind.recording(this::fail, calls).run();

    assertThat(calls).containsExactly("set", "done", "setException", "done");
  }

  @Test
  void firstOutcomeStandsAndKeepsTheTaskFromRunning() throws Exception {
    Opened<Integer> succeeded = kind.recording(runs::incrementAndGet, calls);
    Opened<Integer> failed = kind.recording(runs::incrementAndGet, calls);
    Opened<Integer> cancelled = kind.recording(runs::incrementAndGet, calls);
    succeeded.set(7);
    failed.setException(failure);
    cancelled.cancel(false);

    for (Opened<Integer> future : List.of(succeeded, failed, cancelled)) {
      future.set(8);
      future.setException(new IllegalStateException());
      future.run();
      assertThat(future.runAndReset()).isFalse();
    }

    assertResult(succeeded, 7);
    assertFailed(failed, failure);
    assertCancelled(cancelled);
    assertThat(runs).hasValue(0);
    assertThat(calls).filteredOn("done"::equals).hasSize(3);
  }

  @Test
  void setFromOutsideOvertakesARunningTaskWithoutInterruptingIt() throws Exception {
    Gate gate = threads.gate();
    Opened<String> future = kind.recording(gate.thenReturn("late"), calls);
    Background<Void> runner = Background.run(future::run);
    gate.awaitArrivals(1);

    future.set("early");

    assertResult(future, "early");
    gate.open();
    runner.join();
    assertResult(future, "early");
    assertThat(gate.interrupts()).isZero();
  }

  @Test
  void waitersWakeBeforeDoneReturns() {
    Gate inDone = threads.gate();
    Opened<String> future = whenDone(inDone);
    Background<String> waiter = Background.call(future::get).parked();

    Background.run(future::run);

    inDone.awaitArrivals(1);
    assertThat(waiter.join()).isEqualTo("result");
  }

  @Test
  void doneThatThrowsReachesTheCallerAndLeavesTheOutcome() throws Exception {
    IllegalStateException thrown = new IllegalStateException();
    Runnable throwing =
        () -> {
          throw thrown;
        };
    Opened<String> run = whenDone(throwing);
    Opened<String> cancelled = whenDone(throwing);

    assertThatThrownBy(run::run).isSameAs(thrown);
    assertThatThrownBy(() -> cancelled.cancel(true)).isSameAs(thrown);

    assertResult(run, "result");
    assertCancelled(cancelled);
  }

  @Test
  void runAndResetLeavesTheFutureReadyToRunAgain() throws Exception {
    Opened<Integer> future = kind.recording(runs::incrementAndGet, calls);

    assertThat(future.runAndReset()).isTrue();
    assertThat(Background.call(future::runAndReset).join()).isTrue();

    assertThat(future).isNotDone();
    assertThat(calls).isEmpty();
    future.run();
    assertResult(future, 3);
  }

  @Test
  void runAndResetRecordsAFailure() {
    Opened<String> future = kind.recording(this::fail, calls);

    assertThat(future.runAndReset()).isFalse();

    assertFailed(future, failure);
    assertThat(calls).containsExactly("setException", "done");
  }

  @Test
  void runAndResetReportsACancellationDuringTheRun() {
    Gate gate = threads.gate();
    Opened<String> future = kind.recording(gate.thenReturn("unused"), calls);
    Background<Boolean> runner = Background.call(future::runAndReset);
    gate.awaitArrivals(1);
    assertThat(future.runAndReset()).as("a second, overlapping run").isFalse();

    future.cancel(false);
    gate.open();

    assertThat(runner.join()).isFalse();
  }

  @Test
  void cancelBetweenRunsInterruptsNobody() {
    Opened<Integer> future = kind.recording(runs::incrementAndGet, calls);
    future.runAndReset();

    future.cancel(true);

    assertThat(Thread.interrupted()).isFalse();
  }

  private Opened<String> whenDone(Runnable action) {
    return kind.opened(
        () -> "result",
        call -> {
          if (call.equals("done")) {
            action.run();
          }
        });
  }
}
