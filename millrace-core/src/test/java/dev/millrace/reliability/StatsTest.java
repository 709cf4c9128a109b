package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.failing;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.reliability.Tasks.spin;
import static dev.millrace.reliability.Tasks.tryExecute;
import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.Await.untilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolStats;
import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The figures are exact at rest, and sane at every moment. */
class StatsTest extends PoolFixture {
  private static final List<ToLongFunction<PoolStats>> TOTALS =
      List.of(
          PoolStats::succeeded,
          PoolStats::failed,
          PoolStats::cancelled,
          PoolStats::rejected,
          PoolStats::ranInCaller,
          PoolStats::dropped,
          PoolStats::handedOff,
          PoolStats::returned,
          PoolStats::removed,
          PoolStats::largestThreads);

  @EveryDoor
  void taskThatAHandlerExecutesAgainIsCountedOnce(Door door) {
    assertPutBackIsCountedOnce(door, (task, pool) -> pool.execute(task));
  }

  @ParameterizedTest
  @EnumSource(names = {"BUILDER", "CONSTRUCTOR"})
  void taskThatAHandlerPutsIntoTheQueueIsCountedOnce(Door door) {
    assertPutBackIsCountedOnce(door, (task, pool) -> pool.getQueue().add(task));
  }

  @Test
  void taskThatAHandlerRunsItselfIsHandedOffEvenIfItSubmitsAnother() {
    MillraceExecutor pool =
        open(builder().threads(1).queueCapacity(1).whenFull((task, unused) -> task.run()));
    Gate gate = saturate(pool);

    pool.execute(
        () -> {
          gate.open();
          eventually(() -> pool.getQueue().isEmpty());
          pool.execute(NOTHING);
        });

    PoolStats stats = finish(pool);
    assertThat(List.of(stats.succeeded(), stats.handedOff())).containsExactly(3L, 1L);
  }

  private void assertPutBackIsCountedOnce(Door door, RejectedExecutionHandler putBack) {
    Gate gate = pools.gate();
    RejectedExecutionHandler whenThereIsRoom =
        (task, pool) -> {
          gate.open();
          eventually(() -> pool.getQueue().isEmpty());
          putBack.rejectedExecution(task, pool);
        };
    MillraceExecutor pool = open(door.threads(1).queueCapacity(1).whenFull(whenThereIsRoom));
    pool.execute(gate);
    gate.awaitArrivals(1);

    pool.execute(NOTHING);
    pool.execute(NOTHING);

    PoolStats stats = finish(pool);
    assertThat(List.of(stats.succeeded(), stats.total())).containsOnly(3L);
  }

  @EveryDoor
  void snapshotShowsThreadsAndQueue(Door door) {
    MillraceExecutor pool = open(door.threads(3).queueCapacity(9));
    occupy(pool);
    numbers(4).forEach(i -> pool.execute(NOTHING));
    pool.resize(2, 3);

    assertThat(pool.stats())
        .isEqualTo(
            new PoolStats(pool.name(), 3, 3, 3, 2, 3, 4, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0));
  }

  @EveryDoor
  void eachOutcomeHasItsOwnCount(Door door) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(9));
    numbers(2).forEach(i -> failureOf(pool.submit(failing(boom))));
    numbers(3).forEach(i -> pool.submit(pools.gate()).cancel(true));
    Gate gate = occupy(pool);
    for (int i = 0; i < 8; i++) {
      pool.execute(gate);
      pool.remove(gate);
    }
    numbers(9).forEach(i -> pool.execute(NOTHING));
    overflow(pool, Overload.reject(), 4);
    overflow(pool, Overload.callerRuns(), 5);
    overflow(pool, Overload.discard(), 6);
    overflow(pool, (task, executor) -> {}, 7);

    pool.shutdownNow();

    assertThat(finish(pool))
        .isEqualTo(
            new PoolStats(pool.name(), 0, 0, 1, 1, 1, 0, 9, 1, 2, 3, 4, 5, 6, 7, 9, 8, 0, 0, 0, 0));
  }

  @EveryDoor
  void figuresStaySaneUnderAMixedLoadAndAddUpAtRest(Door door) {
    MillraceExecutor pool =
        open(door.threads(0, 4).queueCapacity(8).keepAlive(Duration.ofNanos(20_000)));
    AtomicBoolean loaded = new AtomicBoolean(true);
    Background<?> poller = Background.run(() -> poll(pool, loaded));
    AtomicInteger refused = new AtomicInteger();

    try {
      inParallel(3, () -> numbers(4_000).forEach(i -> offerSomething(pool, refused)));
      untilAsserted(() -> assertThat(pool.stats().total()).isEqualTo(12_000));
    } finally {
      loaded.set(false);
    }

    poller.join();
    Await.idle(pool);
    PoolStats stats = finish(pool);
    assertThat(stats.total()).isEqualTo(12_000);
    assertThat(stats.rejected()).isEqualTo(refused.get());
    assertThat(List.of(stats.activeThreads(), stats.queued(), stats.threads())).containsOnly(0);
    assertThat(pool.getTaskCount()).isEqualTo(pool.getCompletedTaskCount());
  }

  @EveryDoor
  void purgedFuturesCountAsCancelledOnce(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    Gate gate = occupy(pool);
    FutureTask<String> callersOwn = new FutureTask<>(() -> "ran");
    pool.execute(callersOwn);
    callersOwn.cancel(false);
    pool.submit(NOTHING).cancel(false);

    pool.purge();

    gate.open();
    PoolStats stats = finish(pool);
    assertThat(stats.cancelled()).isEqualTo(2);
    assertThat(stats.total()).isEqualTo(3);
  }

  private static void overflow(MillraceExecutor pool, RejectedExecutionHandler policy, int count) {
    pool.setRejectedExecutionHandler(policy);
    numbers(count).forEach(i -> tryExecute(pool, NOTHING));
  }

  private void offerSomething(MillraceExecutor pool, AtomicInteger refused) {
    ThreadLocalRandom random = ThreadLocalRandom.current();
    List<Overload> policies =
        List.of(Overload.reject(), Overload.callerRuns(), Overload.discardOldest());
    pool.setRejectedExecutionHandler(policies.get(random.nextInt(policies.size())));
    try {
      switch (random.nextInt(6)) {
        case 0 -> pool.execute(NOTHING);
        case 1 -> pool.submit(failing(boom));
        case 2 -> pool.submit(NOTHING).cancel(true);
        case 3 -> pool.supply(() -> "ran").cancel(false);
        case 4 -> pool.remove((Runnable) pool.submit(NOTHING));
        default -> pool.submit(() -> spin(Duration.ofNanos(20_000)));
      }
    } catch (RejectedExecutionException e) {
      refused.incrementAndGet();
    }
  }

  private static void poll(MillraceExecutor pool, AtomicBoolean loaded) {
    PoolStats earlier = pool.stats();
    long completedEarlier = 0;
    while (loaded.get()) {
      PoolStats now = pool.stats();
      for (ToLongFunction<PoolStats> total : TOTALS) {
        assertThat(total.applyAsLong(now)).isGreaterThanOrEqualTo(total.applyAsLong(earlier));
      }
      long completed = pool.getCompletedTaskCount();
      assertThat(completed).isGreaterThanOrEqualTo(completedEarlier);
      assertThat(pool.getTaskCount()).isGreaterThanOrEqualTo(completed);
      assertThat(now.activeThreads()).isBetween(0, now.threads());
      assertThat(List.of(now.threads(), pool.getPoolSize(), pool.getActiveCount()))
          .allMatch(threads -> threads >= 0 && threads <= 4);
      assertThat(List.of(now.queued(), pool.getQueue().size(), pool.getQueue().remainingCapacity()))
          .allMatch(tasks -> tasks >= 0 && tasks <= 8);
      earlier = now;
      completedEarlier = completed;
    }
  }
}
