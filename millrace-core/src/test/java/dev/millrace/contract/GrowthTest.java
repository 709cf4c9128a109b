package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Growth;
import dev.millrace.testing.Await;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** The order in which a builder pool uses idle workers, new threads and its queue. */
class GrowthTest extends PoolFixture {
  @Test
  void byDefaultThreadsComeBeforeTheQueue() {
    MillraceExecutor pool = occupy(build(builder().threads(1, 3).queueCapacity(2)), 3);
    assertThat(pool.getQueue()).isEmpty();

    pool.execute(NOTHING);
    pool.execute(NOTHING);

    assertThat(pool.getQueue()).hasSize(2);
    assertThat(pool.getPoolSize()).isEqualTo(3);
    assertRefuses(pool);
  }

  @Test
  void queueFirstIsTheJdksOrder() {
    MillraceExecutor pool =
        occupy(build(builder().threads(1, 3).queueCapacity(1).growth(Growth.QUEUE_FIRST)), 1);

    pool.execute(NOTHING);
    assertThat(pool.getPoolSize()).isEqualTo(1);

    assertRefuses(occupy(pool, 2));
    assertThat(pool.getQueue()).containsExactly(NOTHING);
  }

  @Test
  void callerThatWaitsForEachResultNeedsOneThread() throws Exception {
    assertOneThreadServes(2_000, build(builder().threads(0, 8)));
    assertOneThreadServes(2_000, build(builder()));
  }

  @Test
  void hookThatIsBriefEachTimeBringsNoThreadHoweverOftenItIsSeen() throws Exception {
    MillraceExecutor pool =
        new MillraceExecutor(builder().threads(0, 8)) {
          @Override
          protected void afterExecute(Runnable task, Throwable thrown) {
            LockSupport.parkNanos(MILLISECONDS.toNanos(1));
          }
        };

    assertOneThreadServes(300, pools.manage(pool));
  }

  /** A worker that is held up for 50 ms is owed a second, even if only the machine holds it up. */
  private static void assertOneThreadServes(int tasks, MillraceExecutor pool) throws Exception {
    int holdUps = 0;
    long lastRun = pool.submit(System::nanoTime).get();
    for (int i = 1; i < tasks; i++) {
      long run = pool.submit(System::nanoTime).get();
      holdUps += run - lastRun >= MILLISECONDS.toNanos(50) ? 1 : 0;
      lastRun = run;
    }

    assertThat(pool.getLargestPoolSize()).isBetween(1, 1 + holdUps);
  }

  @Test
  void eachIdleWorkerIsCountedOnOnce() {
    MillraceExecutor pool = build(builder().threads(2, 8).threadFactory(factory));
    pool.prestartAllCoreThreads();
    awaitIdle(pool);

    occupy(pool, 5);

    assertThat(pool.getPoolSize()).isEqualTo(5);
  }

  @Test
  void workerWhoseTaskIsCancelledButStillRunsIsNotIdle() {
    MillraceExecutor pool = build(builder().threads(1, 2));
    Future<?> stubborn = pool.submit(gate.ignoringInterrupts());
    gate.awaitArrivals(1);

    stubborn.cancel(true);

    assertThat(occupy(pool, 1).getPoolSize()).isEqualTo(2);
  }

  @Test
  void taskThatSubmitsDoesNotCountOnItsOwnWorker() {
    MillraceExecutor pool = build(builder().threads(1, 2));

    pool.submit(
        () -> {
          pool.execute(gate);
          gate.run();
        });

    gate.awaitArrivals(2);
    assertThat(pool.getPoolSize()).isEqualTo(2);
  }

  @Test
  void raisingMaxStartsThreadsForQueuedTasks() {
    MillraceExecutor pool = occupy(build(builder().threads(1)), 1);
    pool.execute(gate);
    pool.execute(gate);

    pool.setMaximumPoolSize(8);

    gate.awaitArrivals(3);
    assertThat(pool.getPoolSize()).isEqualTo(3);
  }

  @Test
  void surplusThreadsTimeOutUnderATrickleAndReturnForTheNextBurst() {
    MillraceExecutor pool =
        occupy(build(builder().threads(1, 6).keepAlive(Duration.ofMillis(50))), 6);
    gate.open();

    Await.eventually(
        () -> {
          pool.execute(NOTHING);
          return pool.getPoolSize() <= 2;
        });

    Gate burst = pools.gate();
    for (int i = 0; i < 6; i++) {
      pool.execute(burst);
    }
    burst.awaitArrivals(6);
    assertThat(pool.getLargestPoolSize()).isEqualTo(6);
  }
}
