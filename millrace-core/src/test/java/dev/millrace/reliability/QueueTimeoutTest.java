package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NEVER;
import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.reliability.Tasks.spin;
import static dev.millrace.testing.Await.await;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.TaskFailure;
import dev.millrace.stats.TaskFailure.Kind;
import dev.millrace.task.Prioritized;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionService;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A future that waits too long fails without running; any other task runs late. */
class QueueTimeoutTest extends PoolFixture {
  private final AtomicInteger runs = new AtomicInteger();
  private final Callable<Integer> counting = runs::incrementAndGet;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void futureThatExpiresOnItsWayInTakesNoRoom(boolean ownTimeout) {
    ExecutorBuilder builder = listening().threads(1).byPriority();
    MillraceExecutor pool = open(ownTimeout ? builder : builder.queueTimeout(SOON));
    occupy(pool);
    // The pool asks for the priority after it has set the deadline, and before it queues the task.
    class SlowToEnter implements Callable<Integer>, Prioritized {
      @Override
      public int priority() {
        eventually(() -> pool.stats().queueTimeouts() == 1);
        return 0;
      }

      @Override
      public Integer call() {
        return runs.incrementAndGet();
      }
    }

    Future<Integer> future =
        ownTimeout ? pool.supply(new SlowToEnter(), SOON) : pool.submit(new SlowToEnter());

    assertThat(failureOf(future)).isInstanceOf(TimeoutException.class);
    assertThat(pool.getQueue()).isEmpty();
    assertThat(pool.stats().failed()).isOne();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void overdueFuturesFailWhileEveryWorkerIsStuck(boolean byPriority) {
    ExecutorBuilder builder = listening().threads(1).queueTimeout(SOON);
    MillraceExecutor pool = open(byPriority ? builder.byPriority() : builder);
    Gate gate = occupy(pool);
    long start = System.nanoTime();

    List<Future<Integer>> futures = List.of(pool.submit(counting), pool.supply(counting));

    assertThat(futures).map(Tasks::failureOf).hasOnlyElementsOfType(TimeoutException.class);
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(SOON);
    awaitQueued(pool, 0);
    gate.open();
    PoolStats stats = finish(pool);
    assertThat(runs).hasValue(0);
    assertThat(List.of(stats.queueTimeouts(), stats.failed(), stats.total()))
        .containsExactly(2L, 2L, 3L);
    assertThat(failures)
        .extracting(TaskFailure::task, TaskFailure::kind)
        .containsExactly(tuple(counting, Kind.QUEUE_TIMEOUT), tuple(counting, Kind.QUEUE_TIMEOUT));
  }

  @Test
  void otherTasksRunLateAndDoNotShieldTheFuturesBehindThem() {
    MillraceExecutor pool = open(listening().threads(1).queueTimeout(SOON));
    Gate gate = occupy(pool);
    long lateBefore = pool.stats().ranLate();
    CompletableFuture<String> foreign = CompletableFuture.supplyAsync(() -> "late", pool);
    FutureTask<String> callersOwn = new FutureTask<>(() -> "late");
    pool.execute(callersOwn);

    assertThat(failureOf(pool.submit(counting))).isInstanceOf(TimeoutException.class);
    gate.open();

    assertThat(List.of(resultOf(foreign), resultOf(callersOwn))).containsOnly("late");
    PoolStats stats = finish(pool);
    assertThat(stats.ranLate()).isEqualTo(lateBefore + 2);
    assertThat(stats.succeeded()).isEqualTo(3);
    assertThat(failures).hasSize(1);
  }

  @Test
  void runningTimeDoesNotCount() {
    MillraceExecutor pool = open(builder().threads(1).queueTimeout(SOON));
    Gate gate = pools.gate();
    Future<String> running = startInTime(pool, gate);

    failureOf(pool.submit(counting));
    gate.open();

    assertThat(resultOf(running)).isEqualTo("ran");
  }

  @Test
  void futuresStillExpireAfterShutdown() {
    MillraceExecutor pool = open(builder().threads(1).queueTimeout(SOON));
    occupy(pool);
    Future<Integer> future = pool.submit(counting);

    pool.shutdown();

    assertThat(failureOf(future)).isInstanceOf(TimeoutException.class);
  }

  @Test
  void expiryOfTheLastTaskEndsAShutDownPoolThatHasNoThread() {
    MillraceExecutor pool = open(builder().threadFactory(worker -> null).queueTimeout(SOON));
    Future<Integer> future = pool.submit(counting);

    assertThat(finish(pool).queueTimeouts()).isOne();
    assertThat(failureOf(future)).isInstanceOf(TimeoutException.class);
  }

  @Test
  void bulkCallsEndWhenTheirTasksExpire() throws Exception {
    MillraceExecutor pool = open(builder().threads(1).queueCapacity(2).queueTimeout(SOON));
    occupy(pool);
    List<Callable<Integer>> tasks = Collections.nCopies(3, counting);

    assertThat(pool.invokeAll(tasks))
        .map(Tasks::failureOf)
        .hasOnlyElementsOfType(TimeoutException.class);
    assertThatThrownBy(() -> pool.invokeAny(tasks)).hasCauseInstanceOf(TimeoutException.class);
    assertThatThrownBy(() -> pool.forEach(numbers(3), runs::addAndGet))
        .hasCauseInstanceOf(TimeoutException.class);
  }

  @Test
  void futureEitherRunsOrExpiresButNeverBoth() {
    MillraceExecutor pool = open(listening().threads(2).queueTimeout(Duration.ofMillis(20)));
    Callable<Integer> slow =
        () -> {
          spin(Duration.ofMillis(1));
          return runs.incrementAndGet();
        };

    List<Future<Integer>> futures = Stream.generate(() -> pool.submit(slow)).limit(1_000).toList();

    PoolStats stats = finish(pool);
    assertThat(futures).filteredOn(f -> catchThrowable(f::get) == null).hasSize(runs.get());
    assertThat(stats.succeeded()).isEqualTo(runs.get());
    assertThat(stats.queueTimeouts()).isEqualTo(1_000 - runs.get()).isEqualTo(failures.size());
  }

  @Test
  void unnoticedTimeOutIsLogged() {
    MillraceExecutor pool = open(builder().threads(1).queueTimeout(SOON));
    Gate gate = occupy(pool);
    eventually(pool.submit(counting)::isDone);

    gate.open();

    finish(pool);
    assertThat(pools.log().records(pool.name(), "timed out")).hasSize(1);
  }

  @Test
  void completionServiceDeliversAnExpiredFuture() throws Exception {
    MillraceExecutor pool = open(builder().threads(1).queueTimeout(SOON));
    occupy(pool);
    CompletionService<Integer> service = new ExecutorCompletionService<>(pool);

    service.submit(counting);

    assertThat(failureOf(service.take())).isInstanceOf(TimeoutException.class);
  }

  @Test
  void submitterThatWaitsForRoomIsReleasedWhenItsTaskExpires() {
    MillraceExecutor pool =
        open(builder().threads(1).queueCapacity(0).whenFull(Overload.block()).queueTimeout(SOON));
    occupy(pool);

    Background<Future<Integer>> submitter = Background.call(() -> pool.submit(counting));

    assertThat(failureOf(submitter.join())).isInstanceOf(TimeoutException.class);
  }

  @Test
  void completionServiceDeliversAFutureThatExpiredWhileItWaitedForRoom() {
    MillraceExecutor pool =
        open(builder().threads(1).queueCapacity(0).whenFull(Overload.block()).queueTimeout(SOON));
    occupy(pool);
    CompletionService<Integer> service = new ExecutorCompletionService<>(pool);

    Future<Integer> future = service.submit(counting);

    assertThat(service.poll()).isSameAs(future);
    assertThat(failureOf(future)).isInstanceOf(TimeoutException.class);
  }

  @Test
  void taskThatTimesOutOnItsWayInLeavesNoDeadlineToKeepAThreadAlive() {
    CountDownLatch timedOut = new CountDownLatch(1);
    ContextPropagator slowToCapture =
        () -> {
          await(timedOut);
          return () -> () -> {};
        };
    MillraceExecutor pool =
        open(
            builder()
                .threadFactory(worker -> null)
                .queueTimeout(NEVER)
                .context(slowToCapture)
                .onFailure(failure -> timedOut.countDown()));

    assertThat(failureOf(pool.supply(counting, SOON))).isInstanceOf(TimeoutException.class);

    finish(pool); // Fails if a thread is left.
  }

  /** On a busy machine even a task for an idle pool can expire, so this offers it until it runs. */
  private static Future<String> startInTime(MillraceExecutor pool, Gate gate) {
    Future<String> future = pool.submit(gate.thenReturn("ran"));
    eventually(() -> gate.arrivals() > 0 || future.isDone());
    return gate.arrivals() > 0 ? future : startInTime(pool, gate);
  }
}
