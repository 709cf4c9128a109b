package dev.millrace.stress.search.scenario;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.stats.PoolStats;
import dev.millrace.stress.search.round.Choices;
import dev.millrace.stress.search.round.Ledger;
import dev.millrace.stress.search.round.Round;
import dev.millrace.stress.search.round.Task;
import dev.millrace.time.ManualClock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;

/** A pool must not seem idle, or settled on its clock, while a task is on its way to a thread. */
final class IdleScenarios {
  private static final Duration HOUR = Duration.ofHours(1);

  private final Round round;
  private final ManagedPool pool;
  private final Ledger ledger;
  private final AtomicInteger offered = new AtomicInteger();

  private IdleScenarios(Round round, ManagedPool pool, int max) {
    this.round = round;
    this.pool = pool;
    this.ledger = round.begin(pool, max);
  }

  static void awaitIdle(Round round, Choices choices) throws InterruptedException {
    int max = choices.between(1, 2);
    int core = choices.between(0, max);
    Duration keepAlive = choices.micros(20, 2_000);
    ManagedPool pool =
        switch (choices.between(1, 3)) {
          case 1 ->
              MillraceExecutor.builder("pool").threads(core, max).keepAlive(keepAlive).build();
          case 2 ->
              MillraceScheduler.builder("pool").threads(core, max).keepAlive(keepAlive).build();
          default ->
              new MillraceExecutor(
                  core,
                  max,
                  keepAlive.toNanos(),
                  TimeUnit.NANOSECONDS,
                  new LinkedBlockingQueue<>());
        };
    ExecutorService target =
        pool instanceof MillraceExecutor executor && choices.oneIn(3) ? executor.lane("a") : pool;
    IdleScenarios scenario = new IdleScenarios(round, pool, max);
    for (int i = choices.between(1, 3); i > 0; i--) {
      scenario.submitChain(choices, target, choices.between(1, 3));
      round.pause(choices);
      try {
        pool.awaitIdle(HOUR);
      } catch (TimeoutException e) {
        throw new AssertionError(e);
      }
      scenario.checkAllCounted();
    }
  }

  static void manualClock(Round round, Choices choices) throws InterruptedException {
    int max = choices.between(1, 3);
    ManualClock clock = new ManualClock().patience(HOUR, HOUR.multipliedBy(2));
    MillraceScheduler pool =
        MillraceScheduler.builder("pool")
            .threads(choices.between(0, max), max)
            .keepAlive(choices.micros(20, 2_000))
            .runTimeout(Duration.ofMillis(1))
            .clock(clock)
            .build();
    IdleScenarios scenario = new IdleScenarios(round, pool, max);
    List<Long> started = new CopyOnWriteArrayList<>();
    for (int i = 0, count = choices.between(1, 4); i < count; i++) {
      long due = TimeUnit.SECONDS.toNanos(choices.between(1, 3));
      long rank = due + i;
      Task task =
          scenario.ledger.task(
              choices,
              own -> {
                started.add(rank);
                scenario.submitChain(own, pool, own.between(0, 2));
                round.pause(own);
                round.check(clock.nanoTime() == due, "the clock moved during a task");
              });
      scenario.offered.incrementAndGet();
      scenario.ledger.offer(
          task, () -> pool.schedule((Callable<Task>) task, due, TimeUnit.NANOSECONDS));
    }
    scenario.submitChain(choices, pool, choices.between(0, 2));
    round.pause(choices);

    clock.advance(HOUR);

    scenario.checkAllCounted();
    round.check(started.equals(started.stream().sorted().toList()), "out of order: %s", started);
    round.check(pool.stats().runTimeouts() == 0, "a quick task timed out");
  }

  private void submitChain(Choices choices, ExecutorService target, int length) {
    if (length > 0) {
      Task task = ledger.task(choices, own -> submitChain(own, target, length - 1));
      offered.incrementAndGet();
      ledger.offer(task, () -> target.submit((Callable<Task>) task));
    }
  }

  private void checkAllCounted() {
    PoolStats stats = pool.stats();
    round.check(
        stats.succeeded() == offered.get(), "idle after %d tasks, with %s", offered.get(), stats);
  }
}
