package dev.millrace.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Future;
import java.util.concurrent.RunnableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Running a future, and what it then says. */
class OutcomeTest extends FutureContract {
  @Test
  void nullTaskIsRefused() {
    assertThatNullPointerException().isThrownBy(() -> kind.create(null));
    assertThatNullPointerException().isThrownBy(() -> kind.create(null, "result"));
  }

  @Test
  void taskRunsOnceAndOnlyWhenAsked() throws Exception {
    RunnableFuture<Integer> future = kind.create(runs::incrementAndGet);
    assertThat(future).isNotDone().isNotCancelled();
    assertThat(runs).hasValue(0);

    future.run();
    future.run();

    assertResult(future, 1);
    assertThat(runs).hasValue(1);
  }

  @Test
  void runnableYieldsTheGivenResult() throws Exception {
    RunnableFuture<String> future = kind.create(runs::incrementAndGet, "given");

    future.run();

    assertResult(future, "given");
    assertThat(runs).hasValue(1);
  }

  @Test
  void nullAndExceptionsAreResultsLikeAnyOther() throws Exception {
    for (Object result : new Object[] {null, failure, new CancellationException()}) {
      RunnableFuture<Object> future = kind.create(() -> result);
      future.run();
      assertResult(future, result);
    }
  }

  static Stream<Throwable> failures() {
    return Stream.of(
        new Exception(),
        new IllegalStateException(),
        new StackOverflowError(),
        new InterruptedException(),
        new CancellationException());
  }

  @ParameterizedTest
  @MethodSource("failures")
  void whateverTheTaskThrowsIsItsFailure(Throwable thrown) {
    RunnableFuture<Object> future =
        kind.create(
            () -> {
              if (thrown instanceof Error error) {
                throw error;
              }
              throw (Exception) thrown;
            });

    future.run();

    assertFailed(future, thrown);
    assertThat(Thread.interrupted()).isFalse();
  }

  @Test
  void secondRunnerReturnsWhileTheFirstIsAtWork() throws Exception {
    Gate gate = threads.gate();
    RunnableFuture<String> future = kind.create(gate.thenReturn("first"));
    Background<Void> first = Background.run(future::run);
    gate.awaitArrivals(1);

    future.run();

    assertThat(future).isNotDone();
    gate.open();
    first.join();
    assertResult(future, "first");
    assertThat(gate.arrivals()).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void finishedFutureLetsGoOfItsTaskAndItsThread(boolean cancel) {
    Callable<Integer> task = runs::incrementAndGet;
    RunnableFuture<Integer> future = kind.create(task);
    Background<Void> finisher = Background.run(cancel ? () -> future.cancel(true) : future::run);
    finisher.join();
    List<WeakReference<?>> held =
        List.of(new WeakReference<>(task), new WeakReference<>(finisher.thread()));
    task = null;
    finisher = null;

    held.forEach(Await::collected);

    assertThat(future).isDone();
  }

  @Test
  void toStringShowsTheIdentityAndTheState() {
    Callable<String> task = () -> "result";
    List<RunnableFuture<String>> futures = futuresInEachState(task);

    assertThat(futures.stream().map(OutcomeTest::afterIdentity))
        .containsExactly(
            "[Not completed, task = " + task + "]",
            "[Completed normally]",
            "[Completed exceptionally: " + failure + "]",
            "[Cancelled]");
  }

  @Test
  void toStringNamesARunnableTask() {
    Runnable task = runs::incrementAndGet;

    assertThat(afterIdentity(kind.create(task, null)))
        .startsWith("[Not completed, task = ")
        .contains(task.toString());
  }

  @Test
  void queriesOfNewerJdksAgreeWithTheOutcome() throws Exception {
    assumeTrue(Runtime.version().feature() >= 19, "Future.state() came with Java 19");
    List<RunnableFuture<String>> futures = futuresInEachState(() -> "result");
    List<String> states = List.of("RUNNING", "SUCCESS", "FAILED", "CANCELLED");

    for (int i = 0; i < states.size(); i++) {
      assertThat(Future.class.getMethod("state").invoke(futures.get(i))).hasToString(states.get(i));
    }
    assertThat(Future.class.getMethod("resultNow").invoke(futures.get(1))).isEqualTo("result");
    assertThat(Future.class.getMethod("exceptionNow").invoke(futures.get(2))).isSameAs(failure);
  }

  /** Returns a new, a successful, a failed and a cancelled future. */
  private List<RunnableFuture<String>> futuresInEachState(Callable<String> task) {
    List<RunnableFuture<String>> futures =
        List.of(kind.create(task), kind.create(task), kind.create(this::fail), kind.create(task));
    futures.get(1).run();
    futures.get(2).run();
    futures.get(3).cancel(true);
    return futures;
  }

  private static String afterIdentity(Object future) {
    String identity = future.getClass().getName() + "@" + Integer.toHexString(future.hashCode());
    assertThat(future.toString()).startsWith(identity);
    return future.toString().substring(identity.length());
  }
}
