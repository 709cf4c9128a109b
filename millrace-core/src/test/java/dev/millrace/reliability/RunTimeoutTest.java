package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.TaskFailure;
import dev.millrace.stats.TaskFailure.Kind;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** A task that runs too long is interrupted, and its future fails whatever the task does. */
class RunTimeoutTest extends PoolFixture {
  @Test
  void overdueTasksOfEveryKindAreInterruptedCountedAndReported() {
    MillraceExecutor pool = open(listening().threads(3).runTimeout(SOON));
    Gate gate = pools.gate();
    Runnable executed = gate.ignoringInterrupts();
    Runnable submitted = gate.ignoringInterrupts();
    Callable<Object> supplied = Executors.callable(gate.ignoringInterrupts());
    long start = System.nanoTime();

    pool.execute(executed);
    List<Future<?>> futures = List.of(pool.submit(submitted), pool.supply(supplied));

    assertThat(futures).map(Tasks::failureOf).hasOnlyElementsOfType(TimeoutException.class);
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(SOON);
    eventually(() -> failures.size() == 3 && gate.interrupts() == gate.arrivals());
    gate.open();
    PoolStats stats = finish(pool);
    assertThat(List.of(stats.runTimeouts(), stats.failed(), stats.total())).containsOnly(3L);
    assertThat(failures)
        .allMatch(failure -> failure.kind() == Kind.RUN_TIMEOUT)
        .allMatch(failure -> failure.cause() instanceof TimeoutException)
        .map(TaskFailure::task)
        .containsExactlyInAnyOrder(executed, submitted, supplied);
  }

  @Test
  void taskThatThrowsOnTheInterruptIsReportedOnce() {
    MillraceExecutor pool = open(listening().threads(1).runTimeout(SOON));
    Gate gate = pools.gate();

    pool.submit(gate.thenReturn("ran"));
    pool.execute(
        () -> {
          gate.run();
          throw boom;
        });

    assertThat(finish(pool).failed()).isEqualTo(2);
    assertThat(failures).map(TaskFailure::kind).containsExactly(Kind.RUN_TIMEOUT, Kind.RUN_TIMEOUT);
  }

  @Test
  void lateResultDoesNotReplaceTheTimeOut() {
    MillraceExecutor pool = open(builder().threads(1).runTimeout(SOON));
    Gate gate = pools.gate();
    Future<String> future = pool.submit(gate.ignoringInterrupts(), "late");
    Throwable timeOut = failureOf(future);

    gate.open();

    assertThat(finish(pool).succeeded()).isZero();
    assertThat(failureOf(future)).isSameAs(timeOut);
  }

  @Test
  void waitingTimeDoesNotCount() {
    Duration limit = Duration.ofMillis(500);
    MillraceExecutor pool = open(builder().threads(1).runTimeout(limit));
    Gate gate = pools.gate();
    Future<?> overdue = pool.submit(gate.ignoringInterrupts());
    Future<?> waiting = pool.submit(pools.gate());
    failureOf(overdue);
    long start = System.nanoTime();

    gate.open();

    assertThat(failureOf(waiting)).isInstanceOf(TimeoutException.class);
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(limit);
  }

  @Test
  void onlyTasksThatTimedOutAreInterrupted() {
    MillraceExecutor pool = open(listening().threads(2).runTimeout(Duration.ofMillis(2)));
    Queue<Object> interrupted = new ConcurrentLinkedQueue<>();
    class Borderline implements Runnable {
      @Override
      public void run() {
        LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(MILLISECONDS.toNanos(5)));
        if (Thread.currentThread().isInterrupted()) {
          interrupted.add(this);
        }
      }
    }

    for (int i = 0; i < 150; i++) {
      pool.execute(new Borderline());
      pool.submit(new Borderline());
    }

    PoolStats stats = finish(pool);
    assertThat(interrupted).isSubsetOf(failures.stream().map(TaskFailure::task).toList());
    assertThat(stats.runTimeouts()).isEqualTo(failures.size()).isEqualTo(stats.failed());
    assertThat(stats.total()).isEqualTo(300);
  }

  @Test
  void deadlineStillHoldsAfterShutdownNow() {
    MillraceExecutor pool = open(builder().threads(1).runTimeout(Duration.ofMillis(200)));
    Gate gate = pools.gate();
    Future<?> future = pool.submit(gate.ignoringInterrupts());
    eventually(() -> gate.arrivals() == 1 || future.isDone());

    pool.shutdownNow();

    assertThat(failureOf(future)).isInstanceOf(TimeoutException.class);
  }

  @Test
  void timeOutOfAnExecutedTaskIsLogged() {
    MillraceExecutor pool = open(builder().threads(1).runTimeout(SOON));

    pool.execute(pools.gate());

    finish(pool);
    assertThat(pools.log().records(pool.name(), "timed out")).hasSize(1);
  }

  @Test
  void endlessTimeOutsNeitherOverflowNorFire() {
    Duration forever = ChronoUnit.FOREVER.getDuration();
    MillraceExecutor pool = open(builder().threads(1).runTimeout(forever).queueTimeout(forever));
    Gate gate = pools.gate();
    Future<String> running = pool.supply(gate.thenReturn("ran"), forever);
    Future<String> queued = pool.submit(() -> "ran");

    assertThat(failureOf(pool.supply(() -> "ran", SOON))).isInstanceOf(TimeoutException.class);
    gate.open();

    assertThat(List.of(resultOf(running), resultOf(queued))).containsOnly("ran");
  }

  @Test
  void taskRunByItsCallerTimesOutAndLeavesTheCallerUninterrupted() {
    MillraceExecutor pool =
        open(
            listening()
                .threads(1)
                .queueCapacity(0)
                .whenFull(Overload.callerRuns())
                .runTimeout(SOON));
    pool.execute(pools.gate().ignoringInterrupts());

    Future<?> future = pool.submit(pools.gate());

    assertThat(Thread.interrupted()).isFalse();
    assertThat(failureOf(future)).isInstanceOf(TimeoutException.class);
  }

  @Test
  void callerKeepsItsOwnInterruptWhenItsTaskTimesOutAndThrows() {
    MillraceExecutor pool =
        open(
            listening()
                .threads(1)
                .queueCapacity(0)
                .whenFull(Overload.callerRuns())
                .runTimeout(SOON));
    pool.execute(pools.gate().ignoringInterrupts());
    Runnable overrunning =
        () -> {
          Thread.interrupted();
          while (!Thread.currentThread().isInterrupted()) {
            LockSupport.park();
          }
          throw boom;
        };

    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> pool.execute(overrunning)).isSameAs(boom);

    assertThat(Thread.interrupted()).isTrue();
  }
}
