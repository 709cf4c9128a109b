package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.NOTHING;
import static dev.millrace.scheduling.Tasks.drain;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Delayed;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeadlineTest extends Clocked {
  @ParameterizedTest
  @ValueSource(longs = {0, 123_456_789, -1_000_000, Long.MAX_VALUE - 1_000_000, Long.MIN_VALUE})
  void timerFiresAtItsNanosecondAtAnyDistanceFromAnyOrigin(long origin) throws Exception {
    clock.set(origin);
    var scheduler = build(builder());
    List<ScheduledFuture<?>> timers = new ArrayList<>();
    for (int bit = 1; bit < 60; bit++) {
      for (long offset = 0; offset < 2; offset++) {
        timers.add(scheduler.schedule(NOTHING, (2L << bit) - 1 + offset, NANOSECONDS));
      }
    }

    for (ScheduledFuture<?> timer : timers) {
      advance(scheduler, timer.getDelay(NANOSECONDS) - 1, NANOSECONDS);
      assertThat(timer.isDone()).as("done at %d", clock.get() - origin).isFalse();
      assertThat(timer.getDelay(NANOSECONDS)).isOne();
      advance(scheduler, 1, NANOSECONDS);
      assertThat(timer.isDone()).as("done at %d", clock.get() - origin).isTrue();
    }
  }

  @Test
  void movingTheClockAloneFiresATimer() throws Exception {
    var scheduler = build(builder());
    Future<Long> timer = scheduler.schedule(clock::get, 30, DAYS);
    Await.parked(scheduler.submit(Thread::currentThread).get());

    clock.set(DAYS.toNanos(30));

    assertThat(timer.get()).isEqualTo(DAYS.toNanos(30));
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4})
  void randomSchedulesCancelsAndJumpsFireInTheOrderOfASortedList(long seed) throws Exception {
    record Entry(long deadline, int id, Future<?> timer) {}
    SplittableRandom random = new SplittableRandom(seed);
    long origin = random.nextLong();
    clock.set(origin);
    var scheduler = build(builder());
    List<Entry> pending = new ArrayList<>();
    Queue<Integer> fired = new ConcurrentLinkedQueue<>();

    for (int step = 0; step < 200; step++) {
      for (int i = 0; i < 20; i++) {
        int id = step * 20 + i;
        long delay = 1 + random.nextLong(1L << random.nextInt(52));
        Future<?> timer = scheduler.schedule(() -> fired.add(id), delay, NANOSECONDS);
        pending.add(new Entry(clock.get() - origin + delay, id, timer));
      }
      for (int i = 0; i < 5; i++) {
        pending.remove(random.nextInt(pending.size())).timer().cancel(false);
      }
      advance(scheduler, random.nextLong(1L << random.nextInt(50)), NANOSECONDS);

      long now = clock.get() - origin;
      pending.sort(Comparator.comparingLong(Entry::deadline).thenComparingInt(Entry::id));
      List<Entry> due = pending.stream().takeWhile(entry -> entry.deadline() <= now).toList();
      assertThat(List.copyOf(fired)).isEqualTo(due.stream().map(Entry::id).toList());
      fired.clear();
      pending.subList(0, due.size()).clear();
      assertThat(scheduler.getQueue().size()).isEqualTo(pending.size());
    }
  }

  @Test
  void timersFromManyThreadsFireInDeadlineOrder() throws Exception {
    var scheduler = build(builder());
    Queue<Long> fired = new ConcurrentLinkedQueue<>();
    List<Background<Void>> submitters = new ArrayList<>();
    for (int seed = 0; seed < 8; seed++) {
      LongStream delays = new SplittableRandom(seed).longs(2_000, 1, 1L << (10 + 5 * seed));
      submitters.add(
          Background.run(
              () -> delays.forEach(d -> scheduler.schedule(() -> fired.add(d), d, NANOSECONDS))));
    }
    submitters.forEach(Background::join);

    advance(scheduler, 1, DAYS);

    assertThat(List.copyOf(fired)).hasSize(16_000).isSorted();
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 1, 3_600_000_000_000L})
  void tiesFireInSubmissionOrderAcrossThreads(long delay) throws Exception {
    var scheduler = build(builder());
    Gate gate = pools.gate();
    scheduler.execute(gate);
    gate.awaitArrivals(1);
    Queue<Integer> fired = new ConcurrentLinkedQueue<>();
    Runnable scheduleTheNextHundred =
        () -> {
          for (int i = 0; i < 100; i++) {
            synchronized (runs) {
              int turn = runs.getAndIncrement();
              scheduler.schedule(() -> fired.add(turn), delay, NANOSECONDS);
            }
            Thread.yield();
          }
        };
    Stream.generate(() -> Background.run(scheduleTheNextHundred::run))
        .limit(8)
        .toList()
        .forEach(Background::join);

    gate.open();
    advance(scheduler, delay, NANOSECONDS);

    assertThat(List.copyOf(fired)).hasSize(800).isSorted();
  }

  @Test
  void tieBetweenAnOldFarTimerAndANewNearOneGoesToTheOld() throws Exception {
    var scheduler = build(builder());
    List<Long> fired = new CopyOnWriteArrayList<>();
    long deadline = 1L << 50;

    for (long left = deadline; left > 1; left /= 8) {
      advance(scheduler, deadline - left - clock.get(), NANOSECONDS);
      long scheduledAt = clock.get();
      scheduler.schedule(() -> fired.add(scheduledAt), left, NANOSECONDS);
    }
    advance(scheduler, deadline - clock.get(), NANOSECONDS);

    assertThat(fired).hasSize(17).isSorted();
  }

  @Test
  void extremeDelaysBesideAnOverdueTimerSurviveTheClocksWrapAround() throws Exception {
    clock.set(Long.MAX_VALUE - HOURS.toNanos(2));
    var scheduler = build(builder());
    Gate gate = pools.gate();
    scheduler.execute(gate);
    Future<?> overdue = scheduler.schedule(NOTHING, 1, SECONDS);
    clock.addAndGet(HOURS.toNanos(1));

    for (TimeUnit unit : TimeUnit.values()) {
      scheduler.schedule(runs::incrementAndGet, Long.MIN_VALUE, unit);
      scheduler.schedule(runs::incrementAndGet, Long.MAX_VALUE, unit);
    }
    Future<?> beyondTheWrap = scheduler.schedule(NOTHING, 2, HOURS);
    gate.open();
    drain(scheduler);
    assertThat(overdue.isDone()).isTrue();
    assertThat(beyondTheWrap.isDone()).isFalse();
    advance(scheduler, 3_650, DAYS);

    assertThat(beyondTheWrap.isDone()).isTrue();
    assertThat(runs).hasValue(TimeUnit.values().length);
    assertThat(scheduler.getQueue())
        .hasSize(TimeUnit.values().length)
        .allMatch(timer -> ((Delayed) timer).getDelay(DAYS) > 0);
  }

  @Test
  void fixedRateDoesNotDriftOverAMonthOfSlowRuns() throws Exception {
    var scheduler = build(builder());
    List<Long> starts = new CopyOnWriteArrayList<>();
    ScheduledFuture<?> timer =
        scheduler.scheduleAtFixedRate(() -> starts.add(takeAnHour()), 24, 24, HOURS);

    for (int day = 0; day < 30; day++) {
      advance(scheduler, timer.getDelay(NANOSECONDS), NANOSECONDS);
    }

    assertThat(starts).isEqualTo(LongStream.rangeClosed(1, 30).mapToObj(day -> day * 24).toList());
  }

  @Test
  void fixedDelayCountsFromTheEndOfEachRun() throws Exception {
    var scheduler = build(builder());
    List<Long> starts = new CopyOnWriteArrayList<>();
    ScheduledFuture<?> timer =
        scheduler.scheduleWithFixedDelay(() -> starts.add(takeAnHour()), 24, 24, HOURS);

    for (int day = 0; day < 3; day++) {
      advance(scheduler, timer.getDelay(NANOSECONDS), NANOSECONDS);
    }

    assertThat(starts).containsExactly(24L, 49L, 74L);
  }

  @Test
  void afterAStallFixedRateCatchesUpAndFixedDelayRunsOnce() throws Exception {
    var scheduler = build(builder());
    AtomicInteger delayRuns = new AtomicInteger();
    scheduler.scheduleAtFixedRate(runs::incrementAndGet, 1, 1, MINUTES);
    scheduler.scheduleWithFixedDelay(delayRuns::incrementAndGet, 1, 1, MINUTES);

    advance(scheduler, 50 * 60 + 30, SECONDS);

    assertThat(runs).hasValue(50);
    assertThat(delayRuns).hasValue(1);
  }

  /** Returns the hour at which it began. */
  private long takeAnHour() {
    return NANOSECONDS.toHours(clock.getAndAdd(HOURS.toNanos(1)));
  }
}
