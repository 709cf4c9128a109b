package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.FAILURE;
import static dev.millrace.scheduling.Tasks.NOTHING;
import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A decorator that has another thread run the timer, as one for an event loop does. */
class HandedOnContractTest extends Contract {
  private final BlockingQueue<Runnable> handedOn = new LinkedBlockingQueue<>();

  @ParameterizedTest
  @EnumSource
  void periodicTaskReturnsToTheQueueOnlyWhenItHasRun(Cadence cadence) throws Exception {
    var scheduler = handingOnTo(handedOn::add);
    Future<?> timer = cadence.start(scheduler, NOTHING, 0, 1, HOURS);
    eventually(() -> scheduler.getCompletedTaskCount() == 1);
    assertThat(scheduler.getQueue()).isEmpty();

    handedOn.take().run();

    assertThat(scheduler.getQueue()).containsExactly((Runnable) timer);
  }

  @ParameterizedTest
  @EnumSource
  void eachTurnIsOneRunOnAPoolOfSeveralThreads(Cadence cadence) {
    var other = pools.manage(new MillraceExecutor(4, 4, 1, MINUTES, new LinkedBlockingQueue<>()));
    var turns = new AtomicInteger();
    var scheduler =
        handingOnTo(
            run -> {
              turns.incrementAndGet();
              other.execute(run);
            });

    Future<?> timer =
        cadence.start(scheduler, Tasks.throwingOnRun(500, new AtomicInteger()), 0, 1, MICROSECONDS);

    assertThatThrownBy(timer::get).cause().isSameAs(FAILURE);
    assertThat(turns).hasValue(500);
    assertThat(scheduler.getQueue()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void periodicTaskThatRunsAfterTerminationIsCancelled(Cadence cadence) throws Exception {
    var scheduler = handingOnTo(handedOn::add);
    scheduler.setContinueExistingPeriodicTasksAfterShutdownPolicy(true);
    Future<?> timer = cadence.start(scheduler, NOTHING, 0, 1, HOURS);
    Runnable run = handedOn.take();
    scheduler.shutdown();
    assertTerminates(scheduler);

    run.run();

    assertThat(timer.isCancelled()).isTrue();
    assertThat(scheduler.getQueue()).isEmpty();
  }

  private ScheduledThreadPoolExecutor handingOnTo(Executor runner) {
    return pools.manage(
        implementation.subclass(
            new Hooks() {
              @Override
              public <V> RunnableScheduledFuture<V> decorate(
                  Object task, RunnableScheduledFuture<V> timer) {
                return new Decorated<>(task, timer, runner);
              }
            }));
  }
}
