package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.Test;

/** The JDK's figures, which are exact while nothing moves. */
class CountersTest extends PoolContract {
  @Test
  void figuresFollowTasksFromQueueToCompletion() throws Exception {
    ThreadPoolExecutor pool = pool(2, 2, 3);
    assertTasks(pool, 0, 0, 0);
    assertThat(pool.getLargestPoolSize()).isZero();

    occupy(pool, 2);
    pool.execute(NOTHING);
    pool.submit(NOTHING);
    pool.submit(() -> fail());
    assertRefuses(pool);
    assertTasks(pool, 5, 2, 0);

    gate.open();
    awaitIdle(pool);
    assertTasks(pool, 5, 0, 5);

    finish(pool);
    assertTasks(pool, 5, 0, 5);
    assertThat(pool.getLargestPoolSize()).isEqualTo(2);
  }

  @Test
  void idleWorkersAreNotActive() {
    ThreadPoolExecutor pool = pool(3, 3, 1);
    pool.prestartAllCoreThreads();
    awaitIdle(pool);
    assertTasks(pool, 0, 0, 0);

    assertTasks(occupy(pool, 1), 1, 1, 0);
  }

  @Test
  void taskSeesItselfAsActive() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 1);

    assertThat(pool.submit(pool::getActiveCount).get()).isEqualTo(1);
    assertThat(pool.submit(pool::getActiveCount).get()).isEqualTo(1);
  }

  @Test
  void taskCountFallsWhenTasksLeaveTheQueueUnrun() throws Exception {
    ThreadPoolExecutor pool = busyPool(3);
    List.of(NOTHING, task("a"), task("b")).forEach(pool::execute);

    pool.remove(NOTHING);
    assertTasks(pool, 3, 1, 0);

    pool.shutdownNow();
    assertTerminates(pool);
    assertTasks(pool, 1, 0, 1);
  }

  @Test
  void taskCancelledWhileRunningIsActiveUntilItReturns() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 1);
    Future<?> future = pool.submit(gate);
    gate.awaitArrivals(1);

    future.cancel(false);
    assertTasks(pool, 1, 1, 0);

    finish(pool);
    assertTasks(pool, 1, 0, 1);
  }

  @Test
  void figuresOutliveTheWorkersThatEarnedThem() {
    ThreadPoolExecutor pool = occupy(pool(0, 3, 0), 3);
    pool.setKeepAliveTime(1, MILLISECONDS);

    gate.open();

    awaitPoolSize(pool, 0);
    assertTasks(pool, 3, 0, 3);
    assertThat(pool.getLargestPoolSize()).isEqualTo(3);
  }

  @Test
  void toStringShowsTheRunStateAndTheFigures() throws Exception {
    ThreadPoolExecutor pool = busyPool(2);
    pool.execute(NOTHING);
    pool.execute(NOTHING);

    assertThat(pool.toString())
        .startsWith(pool.getClass().getName() + "@")
        .contains(
            "Running",
            "pool size = 1",
            "active threads = 1",
            "queued tasks = 2",
            "completed tasks = 0");
    pool.shutdown();
    assertThat(pool.toString()).contains("Shutting down");
    finish(pool);
    assertThat(pool.toString()).contains("Terminated", "pool size = 0", "completed tasks = 3");
  }

  private static void assertTasks(ThreadPoolExecutor pool, long all, long active, long completed) {
    assertThat(
            List.of(
                pool.getTaskCount(), (long) pool.getActiveCount(), pool.getCompletedTaskCount()))
        .as("all, active and completed")
        .containsExactly(all, active, completed);
  }
}
