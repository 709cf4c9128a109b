package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.FAILURE;
import static dev.millrace.scheduling.Tasks.NOTHING;
import static dev.millrace.scheduling.Tasks.THROWING;
import static dev.millrace.testing.Await.untilAsserted;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceScheduler;
import dev.millrace.stats.TaskFailure;
import dev.millrace.task.TaskFuture;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.LogRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class FailureReportTest extends Clocked {
  @ParameterizedTest
  @EnumSource
  void periodicTaskThatThrowsIsLoggedAsStoppedThroughEitherDoor(Cadence cadence) {
    for (var scheduler :
        List.of(build(MillraceScheduler.builder(name)), pools.manage(new MillraceScheduler(1)))) {
      Runnable task = Tasks.throwingOnRun(2, new AtomicInteger());
      Future<?> timer = cadence.start(scheduler, task, 0, 1, MILLISECONDS);

      // Even a failure that somebody collects is logged.
      assertThatThrownBy(timer::get).cause().isSameAs(FAILURE);
      scheduler.close();

      assertThat(pools.log().await(scheduler.name(), "will not run again").getThrown())
          .isSameAs(FAILURE);
      assertThat(pools.log().records(scheduler.name())).hasSize(1);
    }
  }

  @ParameterizedTest
  @EnumSource
  void listenerHearsOnceThatAPeriodicTaskHasStopped(Cadence cadence) throws Exception {
    var scheduler = build(builder().onFailure(failures::add));
    cadence.start(scheduler, THROWING, 1, 1, HOURS);

    advance(scheduler, 5, HOURS);
    scheduler.close();

    assertThat(failures)
        .containsExactly(
            new TaskFailure(name, THROWING, FAILURE, TaskFailure.Kind.PERIODIC_STOPPED));
  }

  @Test
  void failureInsideAFutureOfTheUsersIsCountedAndToldAsByAnExecutor() throws Exception {
    var scheduler = build(builder().onFailure(failures::add));
    var executed = new FutureTask<>(THROWING, null);
    var scheduled = new TaskFuture<>(THROWING, null);

    scheduler.execute(executed);
    scheduler.schedule(scheduled, 1, HOURS);
    scheduler.execute(new FutureTask<>(NOTHING, null));
    advance(scheduler, 1, HOURS);
    scheduler.close();

    assertThat(failures)
        .containsExactly(
            new TaskFailure(name, executed, FAILURE, TaskFailure.Kind.THREW),
            new TaskFailure(name, scheduled, FAILURE, TaskFailure.Kind.THREW));
    assertThat(scheduler.stats().failed()).isEqualTo(2);
  }

  @Test
  void listenerHearsOfEachOneShotWithTheTaskAsSubmitted() throws Exception {
    var scheduler = build(builder().onFailure(failures::add));
    Callable<Object> callable = Executors.callable(THROWING);

    scheduler.execute(THROWING);
    scheduler.submit(THROWING, "result");
    scheduler.supply(callable);
    scheduler.schedule(THROWING, 1, HOURS);
    scheduler.schedule(callable, 1, HOURS);
    advance(scheduler, 1, HOURS);

    assertThat(failures)
        .extracting(TaskFailure::task)
        .containsExactly(THROWING, THROWING, callable, THROWING, callable);
    assertThat(failures).extracting(TaskFailure::kind).containsOnly(TaskFailure.Kind.THREW);
  }

  @Test
  void onlyTheFailureThatNobodyCollectsIsLogged() {
    var scheduler = pools.manage(new MillraceScheduler(1));
    Error forgotten = new StackOverflowError("planned");
    scheduler.schedule(
        () -> {
          throw forgotten;
        },
        0,
        SECONDS);
    assertThatThrownBy(scheduler.schedule(THROWING, 1, MILLISECONDS)::get)
        .cause()
        .isSameAs(FAILURE);

    scheduler.close();

    pools.log().await(scheduler.name(), "nobody has read");
    assertThat(pools.log().records(scheduler.name()))
        .extracting(LogRecord::getThrown)
        .containsExactly(forgotten);
  }

  @Test
  void failureOfAnExecutedTaskIsNotSilent() {
    var scheduler = build(builder());

    scheduler.execute(THROWING);
    scheduler.close();

    untilAsserted(
        () ->
            assertThat(pools.log().records(name))
                .extracting(LogRecord::getThrown)
                .containsExactly(FAILURE));
  }

  @Test
  void failureInsideInvokeAllCountsAsAFailure() throws Exception {
    var scheduler = build(builder().onFailure(failures::add));
    Callable<Object> callable = Executors.callable(THROWING);

    scheduler.invokeAll(List.of(callable));
    scheduler.close();

    assertThat(failures).extracting(TaskFailure::task).containsExactly(callable);
    assertThat(scheduler.stats().failed()).isOne();
    assertThat(scheduler.stats().total()).isOne();
  }

  @Test
  void failureOfADecoratedPeriodicTaskIsReportedToo() {
    Hooks hooks =
        new Hooks() {
          @Override
          public <V> RunnableScheduledFuture<V> decorate(
              Object task, RunnableScheduledFuture<V> timer) {
            return new Decorated<>(task, timer);
          }
        };
    var scheduler = pools.manage((MillraceScheduler) Implementation.MILLRACE.subclass(hooks));

    scheduler.scheduleAtFixedRate(THROWING, 0, 1, HOURS);

    pools.log().await(scheduler.name(), "will not run again");
    untilAsserted(() -> assertThat(scheduler.stats().failed()).isOne());
  }

  @Test
  void periodicTaskThatBeforeExecuteRefusesFailsInsteadOfHanging() {
    Hooks hooks =
        new Hooks() {
          @Override
          public void before(Runnable task) {
            throw FAILURE;
          }
        };
    var scheduler = pools.manage((MillraceScheduler) Implementation.MILLRACE.subclass(hooks));

    Future<?> timer = scheduler.scheduleAtFixedRate(runs::incrementAndGet, 0, 1, MILLISECONDS);

    assertThatThrownBy(timer::get).cause().isSameAs(FAILURE);
    assertThat(runs).hasValue(0);
    pools.log().await(scheduler.name(), "will not run again");
  }

  @Test
  void listenerThatThrowsStopsNeitherTheJobNorTheScheduler() throws Exception {
    var scheduler = build(builder().onFailure(failure -> THROWING.run()));
    scheduler.repeat("sweep", Duration.ZERO, Duration.ofHours(1), Tasks.throwingOnRun(1, runs));

    advance(scheduler, 1, HOURS);

    assertThat(runs).hasValue(2);
  }

  @Test
  void runTimeOutCountsFromTheStartAndNotFromTheScheduling() throws Exception {
    var scheduler = build(builder().runTimeout(Duration.ofMillis(20)).onFailure(failures::add));
    Gate gate = pools.gate();
    Future<?> waiting = scheduler.schedule(NOTHING, 1, HOURS);

    Future<?> stuck = scheduler.schedule(gate.ignoringInterrupts(), 0, SECONDS);

    assertThatThrownBy(stuck::get).hasCauseInstanceOf(TimeoutException.class);
    assertThat(waiting.isDone()).isFalse();
    untilAsserted(
        () ->
            assertThat(failures)
                .extracting(TaskFailure::kind)
                .containsExactly(TaskFailure.Kind.RUN_TIMEOUT));
  }

  @ParameterizedTest
  @CsvSource({"true, true", "true, false", "false, true", "false, false"})
  void periodicTaskGoesOnAfterARunThatTimesOut(boolean fixedRate, boolean throwsOnInterrupt)
      throws Exception {
    var scheduler = build(builder().runTimeout(Duration.ofMillis(10)).onFailure(failures::add));
    Gate gate = pools.gate();
    AtomicInteger runs = new AtomicInteger();
    Runnable job =
        () -> {
          if (runs.incrementAndGet() > 1) {
            throw FAILURE;
          }
          gate.run();
          scheduler.retune("the test", "run-timeout=0s");
          if (throwsOnInterrupt) {
            throw new IllegalStateException("interrupted");
          }
        };
    Future<?> timer =
        fixedRate
            ? scheduler.scheduleAtFixedRate(job, 0, 1, HOURS)
            : scheduler.scheduleWithFixedDelay(job, 0, 1, HOURS);

    untilAsserted(() -> assertThat(scheduler.stats().failed()).isEqualTo(1));
    untilAsserted(() -> assertThat(failures).hasSize(1));
    assertThat(timer.isDone()).isFalse();
    advance(scheduler, 1, HOURS);

    // What stops it on the JDK's scheduler still does.
    assertThatThrownBy(timer::get).cause().isSameAs(FAILURE);
    scheduler.close();
    assertThat(failures)
        .extracting(TaskFailure::kind)
        .containsExactly(TaskFailure.Kind.RUN_TIMEOUT, TaskFailure.Kind.PERIODIC_STOPPED);
    assertThat(scheduler.stats().runTimeouts()).isEqualTo(1);
  }
}
