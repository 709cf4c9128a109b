package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.FAILURE;
import static dev.millrace.scheduling.Tasks.NOTHING;
import static dev.millrace.scheduling.Tasks.THROWING;
import static dev.millrace.scheduling.Tasks.drain;
import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class OneShotContractTest extends Contract {
  @Test
  void callableGivesItsResultAndRunnableGivesNull() throws Exception {
    var scheduler = scheduler(1);

    assertThat(scheduler.schedule(() -> "result", 1, MILLISECONDS).get()).isEqualTo("result");
    assertThat(scheduler.schedule(NOTHING, 1, MILLISECONDS).get()).isNull();
    assertThat(scheduler.submit(NOTHING, "given").get()).isEqualTo("given");
  }

  @Test
  void timerNeverFiresEarly() throws Exception {
    var scheduler = scheduler(2);
    SplittableRandom random = new SplittableRandom(1);
    List<Future<Long>> lateness = new ArrayList<>();

    for (int i = 0; i < 2_000; i++) {
      long delay = random.nextLong(1L << random.nextInt(1, 26));
      long earliest = System.nanoTime() + delay;
      lateness.add(scheduler.schedule(() -> System.nanoTime() - earliest, delay, NANOSECONDS));
    }

    for (Future<Long> late : lateness) {
      assertThat(late.get()).isNotNegative();
    }
  }

  @Test
  void negativeDelayMeansNowAndDoesNotJumpTheQueue() throws Exception {
    var scheduler = scheduler(1);
    Gate gate = occupy(scheduler);
    List<Long> order = new CopyOnWriteArrayList<>();
    List<Long> delays = List.of(0L, -1L, -1_000L, Long.MIN_VALUE);

    delays.forEach(delay -> scheduler.schedule(() -> order.add(delay), delay, DAYS));
    gate.open();
    drain(scheduler);

    assertThat(order).isEqualTo(delays);
  }

  @Test
  void earlierTimerWakesAThreadThatWaitsForALaterOne() throws Exception {
    var scheduler = scheduler(1);
    scheduler.schedule(NOTHING, 1, HOURS);

    for (int i = 0; i < 20; i++) {
      Await.parked(scheduler.schedule(Thread::currentThread, 1, MILLISECONDS).get());
    }

    assertThat(scheduler.getQueue()).hasSize(1);
  }

  @Test
  void timersFallDueOnTheirOwnWhileAnotherThreadIsStuck() throws Exception {
    var scheduler = scheduler(2);
    Await.parked(scheduler.submit(Thread::currentThread).get());
    Gate gate = pools.gate();

    scheduler.schedule(gate, 5, MILLISECONDS);
    Future<String> later = scheduler.schedule(() -> "ran", 20, MILLISECONDS);

    assertThat(later.get()).isEqualTo("ran");
    gate.awaitArrivals(1);
  }

  @Test
  void longestDelayInAnyUnitHidesNoOverdueOrShortTimer() throws Exception {
    var scheduler = scheduler(1);
    Gate gate = occupy(scheduler);
    ScheduledFuture<String> overdue = scheduler.schedule(() -> "overdue", 1, NANOSECONDS);
    List<ScheduledFuture<?>> never = new ArrayList<>();

    for (TimeUnit unit : TimeUnit.values()) {
      never.add(scheduler.schedule(NOTHING, Long.MAX_VALUE, unit));
    }
    Future<String> soon = scheduler.schedule(() -> "soon", 2, MILLISECONDS);
    gate.open();

    assertThat(overdue.get()).isEqualTo("overdue");
    assertThat(soon.get()).isEqualTo("soon");
    for (ScheduledFuture<?> timer : never) {
      assertThat(timer.isDone()).isFalse();
      assertThat(timer.getDelay(DAYS)).isGreaterThan(50 * 365);
      assertThat(timer.compareTo(overdue)).isPositive();
    }
  }

  @Test
  void delayCountsDownAndGoesBelowZero() throws Exception {
    var scheduler = scheduler(1);
    ScheduledFuture<?> far = scheduler.schedule(NOTHING, 2, HOURS);
    ScheduledFuture<?> near = scheduler.schedule(NOTHING, 1, MILLISECONDS);
    long before = far.getDelay(NANOSECONDS);

    near.get();

    assertThat(far.getDelay(MINUTES)).isBetween(118L, 119L);
    eventually(() -> far.getDelay(NANOSECONDS) < before && near.getDelay(NANOSECONDS) < 0);
  }

  @Test
  void futuresCompareByDeadlineEvenWithAnotherSchedulers() {
    var scheduler = scheduler(1);
    ScheduledFuture<?> late = scheduler.schedule(NOTHING, 3, HOURS);
    ScheduledFuture<?> early = scheduler.schedule(NOTHING, 1, HOURS);
    Delayed sameAsEarly = early;

    assertThat(early.compareTo(late)).isNegative();
    assertThat(late.compareTo(early)).isPositive();
    assertThat(early.compareTo(sameAsEarly)).isZero();
    for (Implementation other : Implementation.values()) {
      Delayed between = pools.manage(other.create(1)).schedule(NOTHING, 2, HOURS);
      assertThat(early.compareTo(between)).isNegative();
      assertThat(late.compareTo(between)).isPositive();
    }
  }

  @Test
  void failureGoesToTheFutureAndTheThreadCarriesOn() throws Exception {
    var scheduler = scheduler(1);
    Thread worker = scheduler.submit(Thread::currentThread).get();

    assertThatThrownBy(scheduler.schedule(THROWING, 1, MILLISECONDS)::get)
        .isInstanceOf(ExecutionException.class)
        .cause()
        .isSameAs(FAILURE);
    scheduler.execute(THROWING);

    assertThat(scheduler.submit(Thread::currentThread).get()).isSameAs(worker);
  }

  @Test
  void cancelledTimerNeverRunsAndWakesItsWaiter() throws Exception {
    var scheduler = scheduler(1);
    Gate gate = occupy(scheduler);
    AtomicInteger runs = new AtomicInteger();
    Future<Integer> timer = scheduler.schedule(runs::incrementAndGet, 0, SECONDS);
    Background<Integer> waiter = Background.call(timer::get).parked();

    assertThat(timer.cancel(false)).isTrue();
    gate.open();
    drain(scheduler);

    assertThat(waiter.failure()).isInstanceOf(CancellationException.class);
    assertThat(timer.cancel(false)).isFalse();
    assertThat(runs).hasValue(0);
  }

  @Test
  void cancelInterruptsThatTaskAndNoOther() throws Exception {
    var scheduler = scheduler(1);
    Gate gate = pools.gate();
    Future<?> running = scheduler.schedule(gate, 0, SECONDS);
    Future<Boolean> next = scheduler.submit(() -> Thread.currentThread().isInterrupted());
    gate.awaitArrivals(1);

    running.cancel(true);

    assertThat(next.get()).isFalse();
    assertThat(gate.interrupts()).isOne();
  }

  @Test
  void timedGetGivesUpAndLeavesTheTimerPending() {
    Future<?> timer = scheduler(1).schedule(NOTHING, 1, HOURS);

    assertThatThrownBy(() -> timer.get(1, MILLISECONDS)).isInstanceOf(TimeoutException.class);
    assertThat(timer.isDone()).isFalse();
  }

  @Test
  void submitGivesAScheduledFutureWithNoDelay() {
    var scheduler = scheduler(1);
    occupy(scheduler);

    for (Future<?> future :
        List.of(
            scheduler.submit(NOTHING), scheduler.submit(NOTHING, 1), scheduler.submit(() -> 1))) {
      RunnableScheduledFuture<?> timer = (RunnableScheduledFuture<?>) future;
      assertThat(timer.getDelay(NANOSECONDS)).isNotPositive();
      assertThat(timer.isPeriodic()).isFalse();
    }
  }

  @Test
  void invokeAllAndInvokeAnyWork() throws Exception {
    var scheduler = scheduler(2);
    Callable<Integer> failing = Executors.callable(THROWING, 0);
    Callable<Integer> stuck = pools.gate().thenReturn(0);

    List<Future<Integer>> all = scheduler.invokeAll(List.<Callable<Integer>>of(() -> 1, failing));

    assertThat(all.get(0).get()).isOne();
    assertThatThrownBy(all.get(1)::get).cause().isSameAs(FAILURE);
    assertThat(scheduler.invokeAny(List.of(failing, stuck, () -> 7))).isEqualTo(7);
    assertThatThrownBy(() -> scheduler.invokeAny(List.of(failing))).cause().isSameAs(FAILURE);
    assertThat(scheduler.invokeAll(List.of(stuck), 5, MILLISECONDS)).allMatch(Future::isCancelled);
  }

  @Test
  void nullsAreRefused() {
    var scheduler = scheduler(1);

    assertThatNullPointerException().isThrownBy(() -> scheduler.execute(null));
    assertThatNullPointerException().isThrownBy(() -> scheduler.submit((Runnable) null));
    assertThatNullPointerException().isThrownBy(() -> scheduler.submit(null, "result"));
    assertThatNullPointerException().isThrownBy(() -> scheduler.submit((Callable<?>) null));
    assertThatNullPointerException().isThrownBy(() -> scheduler.schedule((Runnable) null, 1, DAYS));
    assertThatNullPointerException()
        .isThrownBy(() -> scheduler.schedule((Callable<?>) null, 1, DAYS));
    assertThatNullPointerException().isThrownBy(() -> scheduler.schedule(NOTHING, 1, null));
    assertThatNullPointerException().isThrownBy(() -> scheduler.schedule(() -> 1, 1, null));
    assertThat(scheduler.getTaskCount()).isZero();
  }
}
