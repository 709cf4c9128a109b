package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.FAILURE;
import static dev.millrace.scheduling.Tasks.NOTHING;
import static dev.millrace.scheduling.Tasks.drain;
import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.Await.untilAsserted;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Gate;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PeriodicContractTest extends Contract {
  private final AtomicInteger runs = new AtomicInteger();

  @ParameterizedTest
  @EnumSource
  void runsUntilCancelled(Cadence cadence) throws Exception {
    var scheduler = scheduler(1);
    ScheduledFuture<?> timer = cadence.start(scheduler, runs::incrementAndGet, 0, 1, NANOSECONDS);
    eventually(() -> runs.get() > 10);
    assertThat(timer.isDone()).isFalse();
    assertThat(((RunnableScheduledFuture<?>) timer).isPeriodic()).isTrue();

    assertThat(timer.cancel(false)).isTrue();

    eventually(() -> scheduler.getQueue().isEmpty());
    drain(scheduler);
    int last = runs.get();
    drain(scheduler);
    assertThat(runs).hasValue(last);
    assertThatThrownBy(timer::get).isInstanceOf(CancellationException.class);
  }

  @ParameterizedTest
  @EnumSource
  void stopsWhenItThrows(Cadence cadence) throws Exception {
    var scheduler = scheduler(1);

    Future<?> timer = cadence.start(scheduler, Tasks.throwingOnRun(3, runs), 0, 1, NANOSECONDS);

    assertThatThrownBy(timer::get).isInstanceOf(ExecutionException.class).cause().isSameAs(FAILURE);
    drain(scheduler);
    assertThat(runs).hasValue(3);
    assertThat(timer.isCancelled()).isFalse();
    assertThat(scheduler.getQueue()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void runsNeverOverlapAndEachSeesTheLast(Cadence cadence) {
    int[] unguarded = {0};
    Runnable task =
        () -> {
          int seen = unguarded[0];
          Thread.yield();
          unguarded[0] = seen + 1;
          if (runs.incrementAndGet() == 300) {
            throw FAILURE;
          }
        };

    Future<?> timer = cadence.start(scheduler(4), task, 0, 1, NANOSECONDS);

    assertThatThrownBy(timer::get).cause().isSameAs(FAILURE);
    assertThat(unguarded[0]).isEqualTo(300);
  }

  @ParameterizedTest
  @EnumSource
  void noRunComesBeforeItsSlot(Cadence cadence) {
    List<Long> starts = new CopyOnWriteArrayList<>();
    long origin = System.nanoTime();

    cadence.start(scheduler(2), () -> starts.add(System.nanoTime() - origin), 5, 2, MILLISECONDS);

    eventually(() -> starts.size() >= 10);
    for (int run = 0; run < 10; run++) {
      assertThat(starts.get(run)).isGreaterThanOrEqualTo(MILLISECONDS.toNanos(5 + 2L * run));
    }
  }

  @Test
  void fixedRateCountsFromTheSlotAndFixedDelayFromTheEnd() {
    var scheduler = scheduler(2);
    Gate gate = pools.gate();
    ScheduledFuture<?> rate = scheduler.scheduleAtFixedRate(gate, 0, 1, HOURS);
    ScheduledFuture<?> delay = scheduler.scheduleWithFixedDelay(gate, 0, 1, HOURS);
    gate.awaitArrivals(2);
    ScheduledFuture<?> anHourFromMidRun = scheduler.schedule(NOTHING, 1, HOURS);

    gate.open();

    eventually(() -> scheduler.getQueue().size() == 3);
    assertThat(rate.getDelay(MINUTES)).isGreaterThan(57);
    assertThat(rate.compareTo(anHourFromMidRun)).isNegative();
    assertThat(delay.compareTo(anHourFromMidRun)).isPositive();
  }

  @ParameterizedTest
  @EnumSource
  void cancelledDuringARunItIsNotQueuedAgain(Cadence cadence) throws Exception {
    var scheduler = scheduler(1);
    Gate gate = pools.gate();
    Future<?> timer = cadence.start(scheduler, gate, 0, 1, HOURS);
    gate.awaitArrivals(1);
    assertThat(scheduler.getQueue()).isEmpty();

    timer.cancel(true);
    drain(scheduler);

    assertThat(gate.interrupts()).isOne();
    assertThat(scheduler.getQueue()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void longestPeriodInAnyUnitRunsOnceAndHidesNoOtherTimer(Cadence cadence) throws Exception {
    var scheduler = scheduler(1);

    for (TimeUnit unit : TimeUnit.values()) {
      cadence.start(scheduler, runs::incrementAndGet, Long.MIN_VALUE, Long.MAX_VALUE, unit);
    }
    scheduler.schedule(NOTHING, 2, MILLISECONDS).get();

    assertThat(runs).hasValue(TimeUnit.values().length);
    assertThat(scheduler.getQueue()).hasSize(TimeUnit.values().length);
  }

  @ParameterizedTest
  @EnumSource
  void everyRunCountsAsACompletedTask(Cadence cadence) {
    var scheduler = scheduler(1);

    cadence.start(scheduler, Tasks.throwingOnRun(5, runs), 0, 1, NANOSECONDS);

    untilAsserted(() -> assertThat(scheduler.getCompletedTaskCount()).isEqualTo(5));
    untilAsserted(() -> assertThat(scheduler.getTaskCount()).isEqualTo(5));
  }

  @ParameterizedTest
  @EnumSource
  void badArgumentsAreRefused(Cadence cadence) {
    var scheduler = scheduler(1);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> cadence.start(scheduler, NOTHING, 1, 0, DAYS));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> cadence.start(scheduler, NOTHING, 1, -1, DAYS));
    assertThatNullPointerException().isThrownBy(() -> cadence.start(scheduler, null, 1, 1, DAYS));
    assertThatNullPointerException()
        .isThrownBy(() -> cadence.start(scheduler, NOTHING, 1, 1, null));
    assertThat(scheduler.getQueue()).isEmpty();
  }
}
