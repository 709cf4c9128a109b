package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.failing;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.reliability.Tasks.sneak;
import static dev.millrace.reliability.Tasks.throwing;
import static dev.millrace.testing.Await.PATIENCE;
import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.stats.TaskFailure;
import dev.millrace.task.Prioritized;
import dev.millrace.testing.Gate;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.logging.LogRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** User code that throws harms its own task at most, and is never passed over in silence. */
class ThrowingUserCodeTest extends PoolFixture {
  private final Error error = new LinkageError("from user code");

  @Test
  void failureOfBeforeExecuteFailsTheTaskWithoutRunningIt() {
    HookedPool pool = pools.manage(new HookedPool(1));
    AtomicInteger runs = new AtomicInteger();
    FutureTask<Integer> callersOwn = new FutureTask<>(runs::incrementAndGet);
    CompletionService<Integer> service = new ExecutorCompletionService<>(pool);
    pool.before = task -> sneak(error);

    pool.execute(runs::incrementAndGet);
    pool.execute(callersOwn);
    eventually(service.submit(runs::incrementAndGet)::isDone);
    assertThat(failureOf(pool.submit(runs::incrementAndGet))).isSameAs(error);
    assertThat(failureOf(pool.supply(runs::incrementAndGet))).isSameAs(error);

    pool.before = task -> {};
    assertStillWorks(pool);
    assertThat(finish(pool).failed()).isEqualTo(5);
    assertThat(callersOwn).isCancelled();
    assertThat(runs).hasValue(0);
    assertLogged(pool);
  }

  @Test
  void failureOfAfterExecuteLeavesTheResultAndReplacesTheThread() {
    HookedPool pool = pools.manage(new HookedPool(1));
    pool.after = (task, thrown) -> sneak(error);

    Thread worker = resultOf(pool.submit(Thread::currentThread));

    assertThat(resultOf(pool.submit(Thread::currentThread))).isNotSameAs(worker);
    assertThat(finish(pool).total()).isEqualTo(2);
    assertLogged(pool);
  }

  @Test
  void failureOfAfterExecuteDoesNotHideTheTasksOwn() {
    HookedPool pool = pools.manage(new HookedPool(1));
    pool.after = (task, thrown) -> sneak(error);

    pool.execute(throwing(boom));

    assertThat(finish(pool).failed()).isOne();
    assertThat(pools.log().records(pool.name())).map(LogRecord::getThrown).contains(boom);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void failureOfTheTerminatedHookStillEndsThePool(boolean onAWorker) throws Exception {
    HookedPool pool = pools.manage(new HookedPool(1));
    AtomicInteger calls = new AtomicInteger();
    pool.atTermination =
        () -> {
          calls.incrementAndGet();
          throw error;
        };
    Gate gate = onAWorker ? occupy(pool) : pools.gate();

    Throwable thrown = catchThrowable(pool::shutdown);
    gate.open();

    assertThat(pool.awaitTermination(PATIENCE.toSeconds(), SECONDS)).isTrue();
    finish(pool);
    assertThat(calls).hasValue(1);
    if (thrown == null) {
      assertLogged(pool);
    } else {
      assertThat(thrown).isSameAs(error);
    }
  }

  @Test
  void failingListenerStillHearsOfLaterFailuresAndTimeOuts() {
    Consumer<TaskFailure> listener =
        failure -> {
          failures.add(failure);
          throw error;
        };
    MillraceExecutor pool = open(builder().threads(1).onFailure(listener));

    pool.execute(throwing(boom));
    assertThat(failureOf(pool.submit(failing(boom)))).isSameAs(boom);
    Gate gate = occupy(pool);
    failureOf(pool.supply(() -> "ran", SOON));
    failureOf(pool.supply(() -> "ran", SOON));
    gate.open();

    assertStillWorks(pool);
    finish(pool);
    assertThat(failures).hasSize(4);
    assertLogged(pool);
  }

  @EveryDoor
  void failingUncaughtExceptionHandlerDoesNotCostTheWorker(Door door) {
    MillraceExecutor pool =
        open(door.threads(1).threadFactory(Tasks.threadsReportingTo(thrown -> sneak(error))));
    Thread worker = resultOf(pool.submit(Thread::currentThread));

    pool.execute(throwing(boom));

    assertThat(resultOf(pool.submit(Thread::currentThread)) == worker)
        .isEqualTo(door == Door.BUILDER);
    assertThat(pool.getPoolSize()).isOne();
    assertThat(finish(pool).total()).isEqualTo(3);
  }

  @EveryDoor
  void failureOfARejectionHandlerReachesTheSubmitterAndCountsOnce(Door door) {
    MillraceExecutor pool =
        open(door.threads(1).queueCapacity(1).whenFull((task, executor) -> sneak(error)));
    Gate gate = saturate(pool);

    assertThatThrownBy(() -> pool.submit(NOTHING)).isSameAs(error);

    gate.open();
    assertStillWorks(pool);
    assertThat(finish(pool).total()).isEqualTo(4);
  }

  @Test
  void futureThatThrowsWhenCancelledDoesNotCutShutdownNowShort() {
    MillraceExecutor pool = open(builder().threads(1));
    occupy(pool);
    pool.execute(throwingWhenDone());
    Future<?> behind = pool.submit(NOTHING);

    assertThat(pool.shutdownNow()).hasSize(2);

    assertThat(behind).isCancelled();
    assertThat(finish(pool).returned()).isEqualTo(2);
    assertLogged(pool);
  }

  @EveryDoor
  void futureThatThrowsWhenDroppedDoesNotCostTheTaskThatPushedItOut(Door door) {
    MillraceExecutor pool =
        open(door.threads(1).queueCapacity(1).whenFull(Overload.discardOldest()));
    Gate gate = occupy(pool);
    pool.execute(throwingWhenDone());

    Future<String> newer = pool.submit(() -> "ran");

    gate.open();
    assertThat(resultOf(newer)).isEqualTo("ran");
    assertThat(finish(pool).dropped()).isOne();
  }

  @EveryDoor
  void threadThatThrowsWhenInterruptedDoesNotCutShutdownNowShort(Door door) {
    ThreadFactory touchy =
        worker ->
            new Thread(worker) {
              @Override
              public void interrupt() {
                super.interrupt();
                if (!equals(currentThread())) {
                  throw error;
                }
              }
            };
    MillraceExecutor pool = open(door.threads(2).threadFactory(touchy));
    Gate gate = occupy(pool);
    pool.execute(NOTHING);

    assertThat(pool.shutdownNow()).containsExactly(NOTHING);

    gate.awaitInterrupts(2);
  }

  @Test
  void taskWhosePriorityThrowsIsRefusedAndTakesNoRoom() {
    record Unranked(Error error) implements Runnable, Prioritized {
      @Override
      public void run() {}

      @Override
      public int priority() {
        throw error;
      }
    }
    MillraceExecutor pool = open(builder().threads(1).queueCapacity(1).byPriority());
    Gate gate = occupy(pool);

    assertThatThrownBy(() -> pool.execute(new Unranked(error))).isSameAs(error);
    assertThatThrownBy(() -> pool.submit(new Unranked(error))).isSameAs(error);

    Future<String> next = pool.submit(() -> "ran");
    gate.open();
    assertThat(resultOf(next)).isEqualTo("ran");
  }

  @Test
  void queueThatThrowsAtAWorkerStrandsNoTask() {
    AtomicInteger faults = new AtomicInteger(2);
    @SuppressWarnings("serial") // Never serialized.
    BlockingQueue<Runnable> flaky =
        new LinkedBlockingQueue<>() {
          @Override
          public Runnable take() throws InterruptedException {
            if (faults.getAndDecrement() > 0) {
              throw error;
            }
            return super.take();
          }
        };
    MillraceExecutor pool = pools.manage(new MillraceExecutor(1, 1, 0, SECONDS, flaky));
    pool.prestartCoreThread();
    eventually(() -> faults.get() < 2);

    assertStillWorks(pool);

    finish(pool);
    assertLogged(pool);
  }

  @Test
  void failingLogHandlerCostsNeitherTheWorkerNorTheSubmitter() {
    MillraceExecutor pool =
        open(builder().threads(1).queueCapacity(1).whenFull(Overload.discard()));
    try (LogHook hook = new LogHook(pool, throwing(error))) {
      pool.execute(throwing(boom));
      awaitQueued(pool, 0);
      Gate gate = saturate(pool);
      pool.execute(NOTHING);
      gate.open();

      assertStillWorks(pool);
      finish(pool);
      assertThat(hook.calls()).isEqualTo(2);
    }
  }

  private FutureTask<String> throwingWhenDone() {
    return new FutureTask<>(() -> "ran") {
      @Override
      protected void done() {
        throw error;
      }
    };
  }

  private void assertLogged(MillraceExecutor pool) {
    assertThat(pools.log().records(pool.name())).map(LogRecord::getThrown).contains(error);
  }
}
