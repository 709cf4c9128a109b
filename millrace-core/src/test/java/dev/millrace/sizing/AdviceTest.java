package dev.millrace.sizing;

import static dev.millrace.testing.Await.untilAsserted;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.stats.SizingAdvice;
import dev.millrace.stats.SizingAdvice.Reason;
import dev.millrace.stats.SizingAdvice.Work;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a pool that only observes makes of its work. */
class AdviceTest {
  private static final int CPUS = Runtime.getRuntime().availableProcessors();
  private static final int TASKS = 5_000;

  @RegisterExtension final PoolExtension pools = new PoolExtension();

  static final class Computes implements Runnable {
    volatile long result;

    @Override
    public void run() {
      long end = System.nanoTime() + MILLISECONDS.toNanos(20);
      while (System.nanoTime() - end < 0) {
        for (int i = 0; i < 1_000; i++) {
          result = i;
        }
      }
    }
  }

  static final class Waits implements Runnable {
    @Override
    public void run() {
      LockSupport.parkNanos(MILLISECONDS.toNanos(20));
    }
  }

  @Test
  void newPoolIsInconclusive() {
    SizingAdvice advice = fixed(5).sizingAdvice();

    assertThat(advice.reason()).isEqualTo(Reason.INCONCLUSIVE);
    assertThat(advice.work()).isEqualTo(Work.UNKNOWN);
    assertThat(advice.recommendedThreads()).isEqualTo(5);
    assertThat(advice.explanation()).startsWith("Inconclusive");
  }

  @Test
  void backlogOfWaitsIsWorthMoreThreadsButAFixedPoolStaysAsItIs() {
    MillraceExecutor pool = fixed(3);
    fill(pool, new Waits());

    awaitAdvice(
        pool::sizingAdvice,
        advice -> {
          assertThat(advice.reason()).isEqualTo(Reason.MORE_MAY_PAY);
          assertThat(advice.work()).isEqualTo(Work.WAIT_BOUND);
          assertThat(advice.recommendedThreads()).isGreaterThan(3);
          assertThat(advice.evidence().taskTime().toMillis()).isGreaterThan(10);
          assertThat(advice.decisions()).isEmpty();
        });
    assertThat(pool.getLargestPoolSize()).isEqualTo(3);
  }

  @Test
  void computingNeedsOneThreadForEachCpu() {
    MillraceExecutor pool = fixed(CPUS + 2);
    fill(pool, new Computes());

    awaitAdvice(
        pool::sizingAdvice,
        advice -> {
          assertThat(advice.reason()).isEqualTo(Reason.CPU_LIMIT);
          assertThat(advice.work()).isEqualTo(Work.CPU_BOUND);
          assertThat(advice.recommendedThreads()).isEqualTo(CPUS);
        });
  }

  @Test
  void tasksThatComputeAndThenWaitAreMixedOnAnyQueue() {
    MillraceExecutor pool =
        pools.manage(new MillraceExecutor(1, 1, 0, SECONDS, new LinkedBlockingQueue<>()));
    fill(
        pool,
        () -> {
          new Computes().run();
          new Waits().run();
        });

    awaitAdvice(
        pool::sizingAdvice,
        advice -> {
          assertThat(advice.work()).isEqualTo(Work.MIXED);
          assertThat(advice.reason()).isIn(Reason.MORE_MAY_PAY, Reason.CPU_LIMIT);
        });
  }

  @Test
  void typesThatComputeAndTypesThatWaitShouldHaveTwoPools() {
    MillraceExecutor pool = fixed(2);
    for (int i = 0; i < TASKS / 2; i++) {
      pool.submit(new Computes());
      pool.submit(new Waits());
    }

    awaitAdvice(
        pool::sizingAdvice,
        advice -> {
          assertThat(advice.reason()).isEqualTo(Reason.SPLIT_POOL);
          assertThat(advice.explanation()).contains("Computes computes", "Waits waits");
        });
  }

  @Test
  void schedulerThatKeepsUpNeedsFewThreads() {
    MillraceScheduler scheduler = pools.manage(Pools.scheduled(uniqueName(), 30));
    scheduler.scheduleWithFixedDelay(new Waits(), 0, 1, MILLISECONDS);

    awaitAdvice(
        scheduler::sizingAdvice,
        advice -> {
          assertThat(advice.reason()).isEqualTo(Reason.DEMAND);
          assertThat(advice.recommendedThreads()).isBetween(1, 5);
        });
  }

  @Test
  void poolInWhichNothingEndsIsBlocked() {
    MillraceExecutor pool = fixed(1);
    Gate gate = pools.gate();
    pool.execute(gate);
    pool.execute(gate);

    awaitAdvice(
        pool::sizingAdvice, advice -> assertThat(advice.reason()).isEqualTo(Reason.BLOCKED));
  }

  private MillraceExecutor fixed(int threads) {
    return pools.manage(Pools.fixed(uniqueName(), threads));
  }

  private static void fill(MillraceExecutor pool, Runnable task) {
    for (int i = 0; i < TASKS; i++) {
      pool.execute(task);
    }
  }

  private static void awaitAdvice(Supplier<SizingAdvice> pool, Consumer<SizingAdvice> assertions) {
    untilAsserted(() -> assertions.accept(pool.get()));
  }
}
