package dev.millrace.monitoring;

import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.RunningTask;
import dev.millrace.task.Prioritized;
import dev.millrace.testing.Await;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every bound here is one that the test's own clock gives, so a slow machine cannot break it. */
class TimingTest {
  private static final long A_WHILE = MILLISECONDS.toNanos(100);

  @RegisterExtension final PoolExtension pools = new PoolExtension();

  private Gate occupy(ManagedPool pool) {
    Gate gate = pools.gate();
    pool.execute(gate);
    gate.awaitArrivals(1);
    return gate;
  }

  private static void letPass(long nanos) {
    long start = System.nanoTime();
    eventually(() -> System.nanoTime() - start >= nanos);
  }

  @ParameterizedTest
  @EnumSource
  void waitingIsNotCountedAsRunning(Kind kind) {
    ManagedPool pool = kind.open(pools);
    Heard heard = Heard.from(pool);
    Gate gate = occupy(pool);
    long beforeSubmission = System.nanoTime();
    pool.execute(() -> {});
    letPass(A_WHILE);

    long opened = System.nanoTime();
    gate.open();
    eventually(() -> heard.runs.size() == 2);
    long end = System.nanoTime();

    assertThat(List.copyOf(heard.waits).get(1).nanos()).isBetween(A_WHILE, end - beforeSubmission);
    assertThat(List.copyOf(heard.runs).get(0).nanos()).isGreaterThanOrEqualTo(A_WHILE);
    assertThat(List.copyOf(heard.runs).get(1).nanos()).isLessThanOrEqualTo(end - opened);
    assertThat(pool.times().waitTotal().toNanos()).isCloseTo(sum(heard.waits), within(10L));
    assertThat(pool.times().runTotal().toNanos()).isCloseTo(sum(heard.runs), within(10L));
  }

  private static long sum(Queue<Heard.Timing> timings) {
    return timings.stream().mapToLong(timing -> timing.nanos() * timing.weight()).sum();
  }

  @ParameterizedTest
  @EnumSource
  void waitOfAHungTaskShowsBeforeItEnds(Kind kind) {
    ManagedPool pool = kind.open(pools);

    occupy(pool);

    assertThat(pool.times().waitCount()).isEqualTo(1);
    assertThat(pool.times().runCount()).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void everyTaskOfASmallBurstIsTimed(Kind kind) {
    ManagedPool pool = kind.open(pools);
    Heard heard = Heard.from(pool);

    Gate gate = occupy(pool);
    for (int i = 1; i < 1_000; i++) {
      pool.execute(() -> {});
    }
    gate.open();

    eventually(() -> pool.stats().succeeded() == 1_000);
    assertThat(heard.waits).hasSize(1_000).allMatch(timing -> timing.weight() == 1);
    assertThat(heard.runs).hasSize(1_000).allMatch(timing -> timing.weight() == 1);
  }

  /** Timing every 2^n-th task would see only the slow ones, or none of them. */
  @ParameterizedTest
  @EnumSource
  void sampleOfAFloodIsWithoutBias(Kind kind) {
    int tasks = 300_000;
    ManagedPool pool = kind.open(pools);
    AtomicBoolean markedRan = new AtomicBoolean();
    LongAdder marked = new LongAdder();
    pool.observe(
        new PoolObserver() {
          @Override
          public void taskRan(long nanos, int weight) {
            marked.add(markedRan.get() ? weight : 0);
          }
        });
    Heard heard = Heard.from(pool);

    for (int i = 0; i < tasks; i++) {
      boolean mark = i % 2 == 0;
      pool.execute(() -> markedRan.set(mark));
    }

    eventually(() -> pool.stats().succeeded() == tasks);
    // The standard error is under 6%.
    assertThat(pool.times().runCount()).isCloseTo(tasks, withinPercentage(35));
    assertThat(pool.times().waitCount()).isCloseTo(tasks, withinPercentage(35));
    assertThat((double) marked.sum() / pool.times().runCount()).isBetween(0.3, 0.7);
    assertThat(heard.runs.size()).isLessThan(tasks / 5);
  }

  @ParameterizedTest
  @EnumSource
  void everyTaskIsTimedAgainAfterAFlood(Kind kind) {
    ManagedPool pool = kind.open(pools);
    for (int i = 0; i < 100_000; i++) {
      pool.execute(() -> {});
    }
    eventually(() -> pool.stats().succeeded() == 100_000);
    Heard heard = Heard.from(pool);

    eventually(
        () -> {
          pool.execute(() -> {});
          return heard.runs.stream().anyMatch(timing -> timing.weight() == 1);
        });
  }

  @Test
  void floodOfRefusalsDoesNotHideTheTasksThatGetIn() {
    MillraceExecutor pool =
        pools.manage(
            MillraceExecutor.builder(uniqueName())
                .threads(1)
                .queueCapacity(1)
                .whenFull((task, full) -> {})
                .build());
    Heard heard = Heard.from(pool);
    Gate gate = occupy(pool);
    for (int i = 0; i < 100_000; i++) {
      pool.execute(() -> {});
    }
    pool.setQueueCapacity(2);
    pool.execute(() -> {});

    gate.open();

    eventually(() -> pool.stats().succeeded() == 3);
    assertThat(heard.waits).hasSize(3);
  }

  @Test
  void timerWaitsOnlyFromWhenItIsDue() {
    AtomicLong clock = new AtomicLong();
    MillraceScheduler scheduler =
        pools.manage(MillraceScheduler.builder(uniqueName()).threads(1).clock(clock::get).build());
    Gate gate = occupy(scheduler);
    scheduler.schedule(() -> {}, 1, HOURS);
    assertThat(scheduler.oldestQueuedAge()).isZero();

    clock.set(HOURS.toNanos(1) + SECONDS.toNanos(7));

    assertThat(scheduler.oldestQueuedAge()).hasSeconds(7);
    gate.open();
    eventually(() -> scheduler.times().runCount() == 2);
    assertThat(scheduler.times().waitTotal()).hasSeconds(7);
  }

  @ParameterizedTest
  @EnumSource
  void oldestQueuedAgeIsThatOfTheOldestStillThere(Kind kind) {
    ManagedPool pool = kind.open(pools);
    assertThat(pool.oldestQueuedAge()).isZero();
    Gate first = occupy(pool);
    assertThat(pool.oldestQueuedAge()).isZero();
    Gate second = pools.gate();
    long start = System.nanoTime();
    pool.execute(second);
    letPass(A_WHILE);
    long later = System.nanoTime();
    pool.execute(() -> {});

    assertThat(pool.oldestQueuedAge().toNanos()).isBetween(A_WHILE, System.nanoTime() - start);
    first.open();
    second.awaitArrivals(1);
    assertThat(pool.oldestQueuedAge().toNanos()).isBetween(1L, System.nanoTime() - later);
    second.open();
    eventually(() -> pool.oldestQueuedAge().isZero());
  }

  @ParameterizedTest
  @EnumSource
  void oldestQueuedAgeHoldsForTasksThatWereNotSampled(Kind kind) {
    ManagedPool pool = kind.open(pools);
    letPass(A_WHILE);
    long start = System.nanoTime();
    Gate gate = pools.gate();
    for (int i = 0; i < 50_000; i++) {
      pool.execute(i == 40_000 ? gate : () -> {});
    }
    gate.awaitArrivals(1);
    letPass(A_WHILE);
    pool.execute(() -> {});

    assertThat(pool.oldestQueuedAge().toNanos()).isBetween(A_WHILE, System.nanoTime() - start);
  }

  @Test
  void oldestQueuedAgeFindsAStarvedTaskOfLowPriority() {
    record Urgent(int priority) implements Runnable, Prioritized {
      @Override
      public void run() {}
    }
    ManagedPool pool = Kind.BY_PRIORITY.open(pools);
    occupy(pool);
    pool.execute(() -> {});
    letPass(A_WHILE);
    pool.execute(new Urgent(9));

    assertThat(pool.oldestQueuedAge().toNanos()).isGreaterThanOrEqualTo(A_WHILE);
  }

  @Test
  void oldestQueuedAgeInAPriorityQueueNeedsNoSample() {
    ManagedPool pool = Kind.BY_PRIORITY.open(pools);
    occupy(pool);
    letPass(A_WHILE);

    long start = System.nanoTime();
    ((ThreadPoolExecutor) pool).getQueue().add(() -> {});
    letPass(A_WHILE);

    assertThat(pool.oldestQueuedAge().toNanos()).isBetween(A_WHILE, System.nanoTime() - start);
  }

  @Test
  void taskClearedFromAJdkQueueLendsItsAgeToNoOther() {
    ThreadPoolExecutor pool = (ThreadPoolExecutor) Kind.JDK_QUEUE.open(pools);
    Gate gate = occupy((ManagedPool) pool);
    Heard heard = Heard.from((ManagedPool) pool);
    pool.execute(() -> {});
    pool.execute(() -> {});
    pool.getQueue().clear();
    letPass(2 * A_WHILE);

    long start = System.nanoTime();
    pool.execute(() -> {});
    gate.open();

    eventually(() -> pool.getCompletedTaskCount() == 2);
    assertThat(heard.waits)
        .singleElement()
        .matches(wait -> wait.nanos() <= System.nanoTime() - start);
  }

  @ParameterizedTest
  @EnumSource
  void runningTaskShowsWithItsAgeAndStackWhileItRuns(Kind kind) {
    ManagedPool pool = kind.open(pools);
    assertThat(pool.runningTasks(true)).isEmpty();
    Gate gate = pools.gate();
    long start = System.nanoTime();
    pool.submit(gate);
    gate.awaitArrivals(1);

    eventually(() -> pool.runningTasks(false).get(0).age().toNanos() >= A_WHILE);

    RunningTask running = pool.runningTasks(true).get(0);
    assertThat(running.task()).isSameAs(gate);
    assertThat(running.thread()).isEqualTo(gate.threads().get(0).getName());
    assertThat(running.age().toNanos()).isLessThanOrEqualTo(System.nanoTime() - start);
    assertThat(running.stack())
        .anyMatch(frame -> frame.getClassName().equals(Gate.class.getName()));
    assertThat(pool.runningTasks(false).get(0).stack()).isEmpty();
  }

  @Test
  void ageStartsAnewWhenTheSameObjectRunsAgain() {
    ManagedPool pool = Kind.BUILDER.open(pools);
    Semaphore turns = new Semaphore(0);
    AtomicInteger started = new AtomicInteger();
    Runnable task =
        () -> {
          started.incrementAndGet();
          turns.acquireUninterruptibly();
        };
    pool.execute(task);
    pool.execute(task);
    eventually(
        () -> pool.runningTasks(false).stream().anyMatch(each -> each.age().toNanos() >= A_WHILE));

    long handOver = System.nanoTime();
    turns.release();
    eventually(() -> started.get() == 2);
    long age = pool.runningTasks(false).get(0).age().toNanos();
    long atMost = System.nanoTime() - handOver;
    turns.release();

    assertThat(age).isLessThanOrEqualTo(atMost);
  }

  @Test
  void waitsAreRightAgainAfterAHandlerHasDiscardedFromAJdkQueue() throws Exception {
    MillraceExecutor pool =
        pools.manage(
            new MillraceExecutor(
                1,
                1,
                0,
                SECONDS,
                new ArrayBlockingQueue<>(5),
                new ThreadPoolExecutor.DiscardOldestPolicy() {}));
    Gate gate = occupy(pool);
    for (int i = 0; i < 300; i++) {
      pool.execute(() -> {});
    }
    letPass(A_WHILE);
    gate.open();
    eventually(() -> pool.getCompletedTaskCount() == 6);
    Await.parked(gate.threads().get(0));
    Heard heard = Heard.from(pool);

    long start = System.nanoTime();
    pool.submit(() -> {}).get();

    assertThat(heard.waits)
        .singleElement()
        .matches(wait -> wait.nanos() <= System.nanoTime() - start);
  }

  @Test
  void queueThatIsSlowToCountIsSeldomAsked() {
    AtomicInteger asked = new AtomicInteger();
    @SuppressWarnings("serial")
    BlockingQueue<Runnable> slow =
        new LinkedBlockingQueue<>() {
          @Override
          public int size() {
            asked.incrementAndGet();
            letPass(MILLISECONDS.toNanos(10));
            return super.size();
          }
        };
    MillraceExecutor pool = pools.manage(new MillraceExecutor(1, 1, 0, SECONDS, slow));
    occupy(pool);
    asked.set(0);
    long start = System.nanoTime();

    for (int i = 0; i < 500; i++) {
      pool.execute(() -> {});
    }

    assertThat(asked)
        .hasValueBetween(1, 1 + (int) NANOSECONDS.toSeconds(System.nanoTime() - start));
  }
}
