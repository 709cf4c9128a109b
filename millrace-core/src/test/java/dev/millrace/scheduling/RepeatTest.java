package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.FAILURE;
import static dev.millrace.scheduling.Tasks.NOTHING;
import static dev.millrace.scheduling.Tasks.THROWING;
import static dev.millrace.scheduling.Tasks.drain;
import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.Await.untilAsserted;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import dev.millrace.MillraceScheduler;
import dev.millrace.policy.Repeat;
import dev.millrace.stats.TaskFailure;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RepeatTest extends Clocked {
  private static final Duration MINUTE = Duration.ofMinutes(1);
  private static final Repeat EVERY_MINUTE = Repeat.of("sweep", MINUTE, MINUTE);

  @Test
  void runsAfterTheFirstDelayAndThenEveryPeriodUntilCancelled() throws Exception {
    var scheduler = build(builder());
    Future<?> handle =
        scheduler.repeat("sweep", Duration.ofHours(1), MINUTE, runs::incrementAndGet);

    advance(scheduler, HOURS.toNanos(1) - 1, NANOSECONDS);
    assertThat(runs).hasValue(0);
    advance(scheduler, 1, NANOSECONDS);
    for (int run = 1; run <= 5; run++) {
      assertThat(runs).hasValue(run);
      advance(scheduler, 1, MINUTES);
    }
    assertThat(handle.cancel(false)).isTrue();
    assertThat(scheduler.getQueue()).isEmpty();
    advance(scheduler, 1, DAYS);

    assertThat(runs).hasValue(6);
    assertThat(scheduler.stats().missedRuns()).isZero();
  }

  @Test
  void failureOfARunByHandDoesNotHideTheNext() throws Exception {
    var scheduler = build(builder().onFailure(failures::add));
    Runnable handle = (Runnable) scheduler.repeat(EVERY_MINUTE, THROWING);

    handle.run();
    handle.run();
    advance(scheduler, 1, MINUTES);

    assertThat(failures).hasSize(3);
    assertThat(scheduler.getQueue()).containsExactly(handle);
  }

  @Test
  void runsAgainAfterAHookThrewInItsPlace() throws Exception {
    var hookCalls = new AtomicInteger();
    var scheduler =
        pools.manage(
            new MillraceScheduler(builder().onFailure(failures::add)) {
              @Override
              protected void beforeExecute(Thread thread, Runnable task) {
                if (((RunnableScheduledFuture<?>) task).isPeriodic()) {
                  Tasks.throwingOnRun(1, hookCalls).run();
                }
              }
            });
    scheduler.repeat(EVERY_MINUTE, runs::incrementAndGet);

    advance(scheduler, 1, MINUTES);
    advance(scheduler, 1, MINUTES);

    assertThat(runs).hasValue(1);
    assertThat(failures).extracting(TaskFailure::cause).containsExactly(FAILURE);
    assertThat(scheduler.stats().failed()).isEqualTo(1);
  }

  @Test
  void runsAgainAfterATimeOutStoppedItsDecorator() {
    Gate gate = pools.gate();
    Executor waitsTheFirstTime =
        timer -> {
          if (gate.arrivals() == 0) {
            gate.run();
            throw FAILURE;
          }
          timer.run();
        };
    var scheduler =
        pools.manage(
            new MillraceScheduler(builder().runTimeout(Duration.ofMillis(20))) {
              @Override
              protected <V> RunnableScheduledFuture<V> decorateTask(
                  Runnable task, RunnableScheduledFuture<V> timer) {
                return new Decorated<>(task, timer, waitsTheFirstTime);
              }
            });
    scheduler.repeat(EVERY_MINUTE, runs::incrementAndGet);

    clock.addAndGet(MINUTE.toNanos());
    eventually(() -> scheduler.getCompletedTaskCount() == 1);
    clock.addAndGet(MINUTE.toNanos());

    eventually(() -> runs.get() == 1);
    assertThat(gate.interrupts()).isOne();
  }

  @Test
  void runsAgainAfterAFailureWhichIsReported() throws Exception {
    var scheduler = build(builder().onFailure(failures::add));
    Runnable job = Tasks.throwingOnRun(2, runs);
    Future<?> handle = scheduler.repeat(EVERY_MINUTE, job);

    for (int minute = 0; minute < 4; minute++) {
      advance(scheduler, 1, MINUTES);
    }

    assertThat(runs).hasValue(4);
    assertThat(handle.isDone()).isFalse();
    assertThat(failures)
        .singleElement()
        .returns(FAILURE, TaskFailure::cause)
        .returns(TaskFailure.Kind.THREW, TaskFailure::kind)
        .extracting(TaskFailure::task)
        .hasToString("job \"sweep\"");
    assertThat(scheduler.stats().failed()).isOne();
  }

  @Test
  void withNoListenerAFailureIsLoggedWithTheJobsName() throws Exception {
    var scheduler = build(builder());
    scheduler.repeat(EVERY_MINUTE, THROWING);

    advance(scheduler, 1, MINUTES);

    assertThat(pools.log().await(name, "sweep").getThrown()).isSameAs(FAILURE);
    assertThat(pools.log().records(name, "will not run again")).isEmpty();
  }

  @Test
  void afterAStallOfFiftyPeriodsItRunsOnceAndCountsTheRest() throws Exception {
    var scheduler = build(builder());
    ScheduledFuture<?> handle = scheduler.repeat(EVERY_MINUTE, runs::incrementAndGet);

    advance(scheduler, 50 * 60 + 20, SECONDS);

    assertThat(runs).hasValue(1);
    assertThat(scheduler.stats().missedRuns()).isEqualTo(49);
    assertThat(handle.getDelay(SECONDS)).isEqualTo(40);
  }

  @Test
  void slotsThatPassDuringALongRunAreSkipped() throws Exception {
    var scheduler = build(builder());
    ScheduledFuture<?> handle =
        scheduler.repeat(
            EVERY_MINUTE,
            () -> clock.addAndGet(runs.incrementAndGet() == 1 ? SECONDS.toNanos(210) : 0));

    advance(scheduler, 1, MINUTES);
    drain(scheduler);

    assertThat(runs).hasValue(1);
    assertThat(scheduler.stats().missedRuns()).isEqualTo(3);
    assertThat(handle.getDelay(SECONDS)).isEqualTo(30);
  }

  @Test
  void jitterPutsEachRunOffFromItsOwnSlot() throws Exception {
    var scheduler = build(builder());
    Duration jitter = Duration.ofSeconds(50);
    List<Long> offsets = new CopyOnWriteArrayList<>();
    ScheduledFuture<?> handle =
        scheduler.repeat(
            EVERY_MINUTE.withJitter(jitter),
            () -> offsets.add(clock.get() - MINUTES.toNanos(runs.incrementAndGet())));

    for (int run = 0; run < 200; run++) {
      advance(scheduler, handle.getDelay(NANOSECONDS), NANOSECONDS);
    }

    assertThat(offsets)
        .hasSize(200)
        .allMatch(offset -> offset >= 0 && offset <= jitter.toNanos())
        .anyMatch(offset -> offset < jitter.toNanos() / 4)
        .anyMatch(offset -> offset > jitter.toNanos() / 4 * 3);
    assertThat(scheduler.stats().missedRuns()).isZero();
  }

  @Test
  void firstRunHasJitterTooSoThatAFleetStartsOutOfStep() {
    var scheduler = build(builder());
    Repeat jittery = EVERY_MINUTE.withJitter(Duration.ofSeconds(30));

    Stream<Long> delays =
        Stream.generate(() -> scheduler.repeat(jittery, NOTHING).getDelay(NANOSECONDS)).limit(20);

    assertThat(delays.distinct()).hasSizeGreaterThan(10);
  }

  @Test
  void runThatTakesTooLongIsInterruptedAndReportedAndTheJobGoesOn() throws Exception {
    var scheduler = build(builder().onFailure(failures::add));
    Gate gate = pools.gate();
    Future<?> handle = scheduler.repeat(EVERY_MINUTE.withRunTimeout(Duration.ofMillis(20)), gate);

    advance(scheduler, 1, MINUTES);
    advance(scheduler, 1, MINUTES);

    assertThat(gate.interrupts()).isEqualTo(2);
    assertThat(handle.isDone()).isFalse();
    untilAsserted(() -> assertThat(failures).hasSize(2));
    assertThat(failures)
        .allMatch(failure -> failure.kind() == TaskFailure.Kind.RUN_TIMEOUT)
        .allMatch(failure -> failure.cause() instanceof TimeoutException);
    untilAsserted(() -> assertThat(scheduler.stats().runTimeouts()).isEqualTo(2));
  }

  @Test
  void runThatIgnoresItsTimeOutIsNotOverlappedByTheNext() throws Exception {
    var scheduler = build(builder().threads(2).onFailure(failures::add));
    Gate gate = pools.gate();
    scheduler.repeat(EVERY_MINUTE.withRunTimeout(Duration.ofMillis(10)), gate.ignoringInterrupts());
    clock.set(MINUTES.toNanos(1));
    eventually(() -> !failures.isEmpty());

    advance(scheduler, 5, MINUTES);

    assertThat(gate.arrivals()).isOne();
    assertThat(scheduler.getQueue()).isEmpty();
  }

  @Test
  void runThatOverrunsAfterItsJobWasCancelledIsStillInterrupted() {
    var scheduler = build(builder().onFailure(failures::add));
    Gate gate = pools.gate();
    AtomicReference<Future<?>> handle = new AtomicReference<>();
    Runnable job =
        () -> {
          handle.get().cancel(false);
          gate.run();
        };
    handle.set(scheduler.repeat(EVERY_MINUTE.withRunTimeout(Duration.ofMillis(20)), job));

    clock.set(MINUTES.toNanos(1));

    gate.awaitInterrupts(1);
    scheduler.close();
    assertThat(failures).allMatch(failure -> failure.task().toString().contains("sweep"));
  }

  @Test
  void jobWithNoTimeOutOfItsOwnHasThePools() {
    var scheduler = build(builder().runTimeout(Duration.ofMillis(10)));
    Gate gate = pools.gate();
    ScheduledFuture<?> handle = scheduler.repeat("sweep", Duration.ZERO, MINUTE, gate);

    gate.awaitInterrupts(1);

    untilAsserted(() -> assertThat(scheduler.getQueue()).containsExactly((Runnable) handle));
  }

  @Test
  void worksOnAConstructorSchedulerAndEndsAtShutdown() {
    var scheduler = pools.manage(new MillraceScheduler(1));
    Future<?> handle =
        scheduler.repeat(
            "sweep", Duration.ZERO, Duration.ofMillis(1), Tasks.throwingOnRun(1, runs));
    eventually(() -> runs.get() > 3);

    scheduler.close();

    assertThat(handle.isCancelled()).isTrue();
  }

  @Test
  void durationsBeyondTheRangeOfNanosecondsDoNotOverflow() throws Exception {
    var scheduler = build(builder());
    Duration forEver = Duration.ofSeconds(Long.MAX_VALUE);
    Repeat once = Repeat.of("once", Duration.ZERO, forEver).withRunTimeout(forEver);

    scheduler.repeat(once, runs::incrementAndGet);
    scheduler.repeat(
        Repeat.of("never", forEver, forEver).withJitter(forEver.dividedBy(2)),
        runs::incrementAndGet);
    advance(scheduler, 3_650, DAYS);

    assertThat(runs).hasValue(1);
    assertThat(scheduler.getQueue()).hasSize(2);
  }

  @Test
  void badScheduleIsRefusedByName() {
    var scheduler = build(builder());
    Duration negative = MINUTE.negated();

    assertThatIllegalArgumentException()
        .isThrownBy(() -> scheduler.repeat(" ", MINUTE, MINUTE, NOTHING))
        .withMessageContaining("name");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> scheduler.repeat("a", negative, MINUTE, NOTHING))
        .withMessageContainingAll("firstDelay", "PT-1M");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> scheduler.repeat("a", MINUTE, Duration.ZERO, NOTHING))
        .withMessageContainingAll("period", "PT0S");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> EVERY_MINUTE.withJitter(MINUTE))
        .withMessageContainingAll("jitter", "PT1M");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> EVERY_MINUTE.withRunTimeout(negative))
        .withMessageContainingAll("runTimeout", "PT-1M");
    assertThatNullPointerException().isThrownBy(() -> scheduler.repeat(EVERY_MINUTE, null));
    assertThat(scheduler.getQueue()).isEmpty();
  }
}
