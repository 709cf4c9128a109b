package dev.millrace.stress.search.scenario;

import dev.millrace.MillraceScheduler;
import dev.millrace.stress.search.round.Allowed;
import dev.millrace.stress.search.round.Choices;
import dev.millrace.stress.search.round.Ledger;
import dev.millrace.stress.search.round.Round;
import dev.millrace.stress.search.round.Task;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Timers against cancellation and shutdown. One that is due in an hour shows a missed removal. */
final class TimerScenarios {
  private static final Duration HOUR = Duration.ofHours(1);

  private final Round round;
  private final MillraceScheduler pool;
  private final Ledger ledger;
  private final boolean closes;

  private TimerScenarios(Round round, Choices choices) {
    int max = choices.between(1, 2);
    boolean built = !choices.oneIn(3);
    this.round = round;
    this.pool =
        built
            ? MillraceScheduler.builder("pool").threads(choices.between(0, max), max).build()
            : new MillraceScheduler(max);
    if (choices.oneIn(3)) {
      pool.setKeepAliveTime(choices.micros(20, 2_000).toNanos(), TimeUnit.NANOSECONDS);
      pool.allowCoreThreadTimeOut(true);
    }
    pool.setRemoveOnCancelPolicy(built || choices.oneIn(2));
    this.ledger = round.begin(pool, max);
    this.closes = choices.oneIn(2);
    if (closes) {
      ledger.allow(Allowed.CANCELLATION);
      if (built) {
        Closer.forBuilderPool(round, choices, pool, ledger);
      } else {
        Closer.forConstructorPool(round, choices, pool, ledger);
      }
    }
  }

  static void oneShot(Round round, Choices choices) throws InterruptedException {
    TimerScenarios timers = new TimerScenarios(round, choices);
    for (int i = choices.between(1, 3); i > 0; i--) {
      round.fork("submitter-" + i, choices, timers::scheduleSome);
    }
    timers.checkThatNoneStaysQueued();
  }

  static void periodic(Round round, Choices choices) throws InterruptedException {
    TimerScenarios timers = new TimerScenarios(round, choices);
    for (int i = choices.between(1, 2); i > 0; i--) {
      round.fork("submitter-" + i, choices, timers::repeatOne);
    }
    timers.checkThatNoneStaysQueued();
  }

  private void scheduleSome(Choices choices) throws InterruptedException {
    Task distant = choices.oneIn(2) ? schedule(choices, HOUR) : null;
    for (int i = choices.between(1, 3); i > 0; i--) {
      round.pause(choices);
      Task task = schedule(choices, choices.oneOf(Duration.ZERO, choices.micros(20, 2_000)));
      if (choices.oneIn(3)) {
        round.pause(choices);
        task.cancel(choices.oneIn(2));
      } else if (choices.oneIn(2)) {
        task.await();
      }
    }
    if (distant != null) {
      distant.cancel(false);
    }
  }

  private Task schedule(Choices choices, Duration delay) {
    long start = System.nanoTime();
    Task task =
        ledger.task(
            choices,
            own -> {
              round.check(System.nanoTime() - start >= delay.toNanos(), "a timer fired early");
              round.pause(own);
            });
    return ledger.offer(
        task, () -> pool.schedule((Callable<Task>) task, delay.toNanos(), TimeUnit.NANOSECONDS));
  }

  private void repeatOne(Choices choices) throws InterruptedException {
    boolean runsOnce = !choices.oneIn(3);
    long period = (runsOnce ? HOUR : choices.micros(100, 1_000)).toNanos();
    CountDownLatch runs = new CountDownLatch(runsOnce ? 1 : choices.between(1, 3));
    Task task = ledger.task(choices, own -> runs.countDown());
    int kind = choices.between(1, 3);
    ledger.offerPeriodic(
        task,
        () ->
            switch (kind) {
              case 1 -> pool.scheduleAtFixedRate(task, 0, period, TimeUnit.NANOSECONDS);
              case 2 -> pool.scheduleWithFixedDelay(task, 0, period, TimeUnit.NANOSECONDS);
              default -> pool.repeat("job", Duration.ZERO, Duration.ofNanos(period), task);
            });
    if (!closes) {
      runs.await();
    }
    if (!closes || choices.oneIn(3)) {
      round.pause(choices);
      round.pause(choices);
      task.cancel(choices.oneIn(2));
    }
  }

  /** Comes before the round's own shutdown, which would sweep a forgotten timer away. */
  private void checkThatNoneStaysQueued() throws InterruptedException {
    round.join();
    ledger.awaitAll();
    while (pool.getRemoveOnCancelPolicy()
        && (pool.getActiveCount() > 0 || !pool.getQueue().isEmpty())) {
      Thread.sleep(1);
    }
  }
}
