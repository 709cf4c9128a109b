package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Await;
import dev.millrace.testing.Waits;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When workers start and end. */
class WorkerLifeTest extends PoolContract {
  @Test
  void prestartingStopsAtTheCoreSize() {
    ThreadPoolExecutor pool = pool(3, 5, 1);

    assertThat(pool.prestartCoreThread()).isTrue();
    assertThat(pool.getPoolSize()).isEqualTo(1);
    assertThat(pool.prestartAllCoreThreads()).isEqualTo(2);
    assertThat(pool.prestartCoreThread()).isFalse();
    assertThat(pool.prestartAllCoreThreads()).isZero();

    assertThat(factory.alive()).isEqualTo(3);
  }

  @Test
  void coreZeroHasNothingToPrestart() {
    assertThat(pool(0, 1, 1).prestartCoreThread()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 1, 2_000_000})
  void surplusWorkersEndAfterTheKeepAliveAndCoreWorkersStay(long nanos) {
    ThreadPoolExecutor pool = pool(2, 6, 0);
    pool.setKeepAliveTime(nanos, NANOSECONDS);
    occupy(pool, 6);

    gate.open();

    Await.eventually(() -> factory.alive() <= 2);
    awaitIdle(pool);
    assertThat(pool.getPoolSize()).isEqualTo(2);
    assertThat(factory.threads).as("none ended only to be replaced").hasSize(6);
  }

  @Test
  void workerStaysForItsWholeKeepAlive() throws Exception {
    ThreadPoolExecutor pool = pool(0, 1, 1);

    Waits.assertLastsItsTime(
        millis -> {
          pool.setKeepAliveTime(millis, MILLISECONDS);
          pool.submit(Thread::currentThread).get().join();
        });
  }

  @Test
  void shorterKeepAliveReachesWorkersThatAlreadyWait() {
    ThreadPoolExecutor pool = occupy(pool(1, 3, 0), 3);
    gate.open();
    awaitIdle(pool);
    assertThat(pool.getPoolSize()).isEqualTo(3);

    pool.setKeepAliveTime(1, MILLISECONDS);

    awaitPoolSize(pool, 1);
  }

  @Test
  void settingsThatAreAppliedAgainAndAgainDoNotKeepSurplusWorkersAlive() {
    ThreadPoolExecutor pool = occupy(pool(1, 3, 0), 3);
    gate.open();

    Await.eventually(
        "the surplus workers have timed out",
        () -> {
          pool.setKeepAliveTime(150, MILLISECONDS);
          pool.setMaximumPoolSize(3);
          pool.allowCoreThreadTimeOut(false);
          return factory.alive() == 1;
        });

    assertThat(pool.getPoolSize()).isEqualTo(1);
  }

  @Test
  void coreTimeOutReachesWorkersThatAlreadyWaitAndThePoolRecovers() throws Exception {
    ThreadPoolExecutor pool = pool(2, 2, 1);
    pool.setKeepAliveTime(1, MILLISECONDS);
    pool.prestartAllCoreThreads();
    awaitIdle(pool);

    pool.allowCoreThreadTimeOut(true);

    awaitPoolSize(pool, 0);
    assertThat(pool.isShutdown()).isFalse();
    assertThat(pool.submit(() -> "again").get()).isEqualTo("again");
  }

  @Test
  void coreTimeOutCanBeTurnedOffAgain() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 1);
    pool.allowCoreThreadTimeOut(true);
    Thread worker = pool.submit(Thread::currentThread).get();
    awaitIdle(pool);

    pool.allowCoreThreadTimeOut(false);
    pool.setKeepAliveTime(1, NANOSECONDS);

    worker.join(15);
    assertThat(pool.submit(Thread::currentThread).get()).isSameAs(worker);
  }

  @Test
  void failuresReachTheUncaughtHandlerAndTheQueueIsStillServed() {
    ThreadPoolExecutor pool = busyPool(3);
    Error error = new StackOverflowError();
    pool.execute(this::fail);
    pool.execute(
        () -> {
          throw error;
        });
    pool.execute(task("after"));

    gate.open();

    Await.untilAsserted(
        () -> {
          assertThat(factory.uncaught).containsExactlyInAnyOrder(failure, error);
          assertThat(ran).containsExactly("after");
          assertThat(pool.getCompletedTaskCount()).isEqualTo(4);
          assertThat(pool.getPoolSize()).isEqualTo(1);
        });
  }

  @Test
  void failureAfterShutdownDoesNotStrandTheQueue() throws Exception {
    ThreadPoolExecutor pool = busyPool(2);
    pool.execute(this::fail);
    pool.execute(task("after"));

    pool.shutdown();

    finish(pool);
    assertThat(ran).containsExactly("after");
  }

  @Test
  void failureReachesTheThreadGroupIfTheThreadHasNoHandler() {
    ThreadGroup group =
        new ThreadGroup(name) {
          @Override
          public void uncaughtException(Thread thread, Throwable thrown) {
            factory.uncaught.add(thrown);
          }
        };
    ThreadPoolExecutor pool = pool(1, 1, 1);
    pool.setThreadFactory(worker -> new Thread(group, worker));

    pool.execute(this::fail);

    Await.untilAsserted(() -> assertThat(factory.uncaught).containsExactly(failure));
  }
}
