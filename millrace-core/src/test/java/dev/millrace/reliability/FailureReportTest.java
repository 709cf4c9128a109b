package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.failing;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.reliability.Tasks.sneak;
import static dev.millrace.reliability.Tasks.throwing;
import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.TaskFailure;
import dev.millrace.stats.TaskFailure.Kind;
import dev.millrace.testing.Gate;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionService;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each failure is reported once: to the listener, to a collector, to a handler or to the log. */
class FailureReportTest extends PoolFixture {
  private static final String UNREAD = "nobody has read";

  static Stream<Throwable> causes() {
    return Stream.of(
        new IllegalStateException("unchecked"),
        new IOException("checked"),
        new StackOverflowError("an error"),
        new InterruptedException("not an interrupt"),
        new CancellationException("not a cancellation"),
        new TimeoutException("not a time-out"));
  }

  @ParameterizedTest
  @MethodSource("causes")
  void listenerHearsEachFailureOnceWithThePoolTheTaskAndTheCause(Throwable cause) throws Exception {
    MillraceExecutor pool = open(listening().threads(1));
    List<Runnable> runnables = Stream.generate(() -> throwing(cause)).limit(2).toList();
    List<Callable<String>> callables = Stream.generate(() -> failing(cause)).limit(4).toList();

    pool.execute(runnables.get(0));
    pool.submit(runnables.get(1));
    failureOf(pool.submit(callables.get(0)));
    pool.supply(callables.get(1));
    pool.invokeAll(List.of(callables.get(2)));
    assertThatThrownBy(() -> pool.invokeAny(List.of(callables.get(3)))).cause().isSameAs(cause);

    PoolStats stats = finish(pool);
    assertThat(failures)
        .containsExactlyInAnyOrderElementsOf(
            Stream.concat(runnables.stream(), callables.stream())
                .map(task -> new TaskFailure(pool.name(), task, cause, Kind.THREW))
                .toList());
    assertThat(stats.failed()).isEqualTo(6);
    assertThat(stats.total()).isEqualTo(6);
    assertThat(pools.log().messages(pool.name())).isEmpty();
  }

  @ParameterizedTest
  @MethodSource("causes")
  void stageOfATaskThatThrewHasFailedAndIsNotCancelled(Throwable cause) {
    CompletableFuture<String> stage = open(builder()).supply(failing(cause));

    assertThatThrownBy(stage::get).isInstanceOf(ExecutionException.class).cause().isSameAs(cause);
    assertThatThrownBy(stage::join).isInstanceOf(CompletionException.class).cause().isSameAs(cause);
    assertThat(stage.isCancelled()).isFalse();
  }

  @Test
  void listenerHearsOfAFailureInsideACompletionService() throws Exception {
    MillraceExecutor pool = open(listening().threads(1));
    CompletionService<String> service = new ExecutorCompletionService<>(pool);

    service.submit(failing(boom));

    assertThat(failureOf(service.take())).isSameAs(boom);
    assertThat(finish(pool).total()).isOne();
    assertThat(failures).map(TaskFailure::cause).containsExactly(boom);
  }

  @Test
  void listenerHearsOfAFutureThatFailedInItsCaller() {
    MillraceExecutor pool =
        open(listening().threads(1).queueCapacity(0).whenFull(Overload.callerRuns()));
    Gate gate = occupy(pool);

    pool.submit(failing(boom));

    gate.open();
    finish(pool);
    assertThat(failures).map(TaskFailure::cause).containsExactly(boom);
  }

  @Test
  void taskThatThrowsBecauseItWasCancelledIsNoFailure() {
    MillraceExecutor pool = open(listening().threads(1));
    Gate gate = pools.gate();
    Future<String> future = pool.submit(gate.thenReturn("ran"));
    gate.awaitArrivals(1);

    future.cancel(true);

    PoolStats stats = finish(pool);
    assertThat(stats.cancelled()).isOne();
    assertThat(stats.total()).isOne();
    assertThat(failures).isEmpty();
  }

  @EveryDoor
  void unreadFailuresAreLoggedOnceByTermination(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    Error error = new StackOverflowError("an error");

    pool.submit(failing(boom));
    pool.supply(failing(error));

    finish(pool);
    assertThat(pools.log().records(pool.name()))
        .allMatch(record -> record.getMessage().contains(UNREAD))
        .allMatch(record -> record.getLevel().equals(Level.WARNING))
        .map(LogRecord::getThrown)
        .containsExactlyInAnyOrder(boom, error);
  }

  @EveryDoor
  void collectedFailuresAreNotLogged(Door door) {
    MillraceExecutor pool = open(door.threads(1));

    failureOf(pool.submit(failing(boom)));
    failureOf(pool.supply(failing(boom)));
    assertThatThrownBy(pool.submit(failing(boom))::get).hasCause(boom);
    assertThatThrownBy(pool.supply(failing(boom))::join).hasCause(boom);
    assertThat(resultOf(pool.supply(failing(boom)).exceptionally(e -> "dealt"))).isEqualTo("dealt");
    assertThatThrownBy(pool.supply(failing(boom)).thenApply(String::length)::join).hasCause(boom);
    assertThatThrownBy(() -> pool.invokeAny(List.of(failing(boom)))).hasCause(boom);
    assertThatThrownBy(() -> pool.forEach(numbers(1), item -> sneak(boom))).hasCause(boom);

    assertThat(finish(pool).failed()).isEqualTo(8);
    assertThat(pools.log().messages(pool.name())).isEmpty();
  }

  @EveryDoor
  void failureThatInvokeAllReturnsUnreadIsLogged(Door door) throws Exception {
    MillraceExecutor pool = open(door.threads(1));

    pool.invokeAll(List.of(failing(boom), () -> "ran"));

    finish(pool);
    assertThat(pools.log().records(pool.name(), UNREAD)).hasSize(1);
  }

  @EveryDoor
  void failureBehindAStageThatIgnoresFailuresIsLogged(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    Gate gate = occupy(pool);

    pool.supply(failing(boom)).thenAccept(result -> {});
    pool.supply(failing(boom)).orTimeout(1, MINUTES);
    pool.supply(failing(boom)).completeOnTimeout("late", 1, MINUTES);

    gate.open();
    finish(pool);
    assertThat(pools.log().records(pool.name(), UNREAD)).hasSize(3);
  }

  @Test
  void runningPoolsLogOnlyTheFailuresThatStayUncollected() {
    RuntimeException forgotten = new IllegalStateException("forgotten");
    List<MillraceExecutor> all = Stream.of(Door.values()).map(d -> open(d.threads(1))).toList();
    long start = System.nanoTime();
    for (MillraceExecutor pool : all) {
      Future<String> collectedLater = pool.submit(failing(boom));
      eventually(collectedLater::isDone);
      pool.submit(failing(forgotten));
      failureOf(collectedLater);
    }

    all.forEach(pool -> pools.log().await(pool.name(), UNREAD));

    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofSeconds(4));
    for (MillraceExecutor pool : all) {
      finish(pool);
      assertThat(pools.log().records(pool.name()))
          .map(LogRecord::getThrown)
          .containsExactly(forgotten);
    }
  }

  @EveryDoor
  void failureOfAnExecutedTaskIsLoggedIfNoHandlerIsSet(Door door) {
    MillraceExecutor pool = open(door.threads(1));

    pool.execute(throwing(boom));

    finish(pool);
    assertThat(pools.log().records(pool.name())).map(LogRecord::getThrown).containsExactly(boom);
  }

  @EveryDoor
  void failureOfAnExecutedTaskGoesToTheThreadsHandlerAlone(Door door) {
    List<Throwable> uncaught = new CopyOnWriteArrayList<>();
    MillraceExecutor pool =
        open(door.threads(1).threadFactory(Tasks.threadsReportingTo(uncaught::add)));

    pool.execute(throwing(boom));

    finish(pool);
    assertThat(uncaught).containsExactly(boom);
    assertThat(pools.log().messages(pool.name())).isEmpty();
  }

  @Test
  void afterExecuteSeesNoThrowableForASubmittedFailure() {
    List<Throwable> seen = new CopyOnWriteArrayList<>();
    HookedPool pool = pools.manage(new HookedPool(1));
    pool.after = (task, thrown) -> seen.add(thrown);

    pool.submit(failing(new StackOverflowError("an error")));

    finish(pool);
    assertThat(seen).singleElement().isNull();
    assertThat(pools.log().records(pool.name(), UNREAD)).hasSize(1);
  }

  @Test
  void failureThatAfterExecuteCollectsIsNotLogged() {
    List<Throwable> seen = new CopyOnWriteArrayList<>();
    HookedPool pool = pools.manage(new HookedPool(1));
    pool.after = (task, thrown) -> seen.add(failureOf((Future<?>) task));

    pool.submit(failing(boom));

    finish(pool);
    assertThat(seen).containsExactly(boom);
    assertThat(pools.log().messages(pool.name())).isEmpty();
  }
}
