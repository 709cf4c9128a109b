package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import dev.millrace.testing.Await;
import dev.millrace.testing.Gate;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The JDK's setters on a running pool. */
class LiveSettingsTest extends PoolContract {
  @Test
  void badValuesAreRefusedAndChangeNothing() {
    ThreadPoolExecutor pool = pool(2, 4, 1);

    assertThatIllegalArgumentException().isThrownBy(() -> pool.setCorePoolSize(-1));
    assertThatIllegalArgumentException().isThrownBy(() -> pool.setCorePoolSize(5));
    assertThatIllegalArgumentException().isThrownBy(() -> pool.setMaximumPoolSize(1));
    assertThatIllegalArgumentException().isThrownBy(() -> pool.setKeepAliveTime(-1, SECONDS));
    assertThatNullPointerException().isThrownBy(() -> pool.setKeepAliveTime(1, null));
    assertThatNullPointerException().isThrownBy(() -> pool.setThreadFactory(null));
    assertThatNullPointerException().isThrownBy(() -> pool.setRejectedExecutionHandler(null));

    assertSize(pool, 2, 4);
    assertThat(pool.getKeepAliveTime(HOURS)).isEqualTo(1);
    assertThat(pool.getThreadFactory()).isSameAs(factory);
    assertThat(pool.getRejectedExecutionHandler()).isNotNull();
  }

  @Test
  void maximumOfZeroIsRefusedEvenWithCoreZero() {
    assertThatIllegalArgumentException().isThrownBy(() -> pool(0, 1, 1).setMaximumPoolSize(0));
  }

  @Test
  void coreTimeOutAndAZeroKeepAliveExcludeEachOther() {
    ThreadPoolExecutor pool = pool(1, 1, 1);
    pool.allowCoreThreadTimeOut(true);
    assertThat(pool.allowsCoreThreadTimeOut()).isTrue();
    assertThatIllegalArgumentException().isThrownBy(() -> pool.setKeepAliveTime(0, SECONDS));

    pool.allowCoreThreadTimeOut(false);
    pool.setKeepAliveTime(0, SECONDS);

    assertThatIllegalArgumentException().isThrownBy(() -> pool.allowCoreThreadTimeOut(true));
    assertThat(pool.allowsCoreThreadTimeOut()).isFalse();
  }

  @Test
  void raisingCoreStartsThreadsForQueuedTasks() {
    ThreadPoolExecutor pool = occupy(pool(1, 8, 5), 1);
    Stream.of(gate, gate, gate).forEach(pool::execute);

    pool.setCorePoolSize(3);

    gate.awaitArrivals(3);
    assertThat(pool.getCorePoolSize()).isEqualTo(3);
    assertThat(pool.getPoolSize()).isEqualTo(3);
    assertThat(pool.getQueue()).hasSize(1);
  }

  @Test
  void raisingCoreStartsNothingWhileTheQueueIsEmpty() {
    ThreadPoolExecutor pool = pool(1, 8, 5);

    pool.setCorePoolSize(8);

    assertThat(factory.threads).isEmpty();
  }

  @Test
  void loweringCoreLetsWaitingWorkersTimeOut() {
    ThreadPoolExecutor pool = pool(4, 4, 1);
    pool.setKeepAliveTime(1, MILLISECONDS);
    pool.prestartAllCoreThreads();
    awaitIdle(pool);

    pool.setCorePoolSize(1);

    awaitPoolSize(pool, 1);
  }

  @Test
  void raisingMaxMakesRoomForTheNextTask() {
    ThreadPoolExecutor pool = busyPool(0);
    assertRefuses(pool);

    pool.setMaximumPoolSize(2);

    assertThat(pool.getMaximumPoolSize()).isEqualTo(2);
    assertRefuses(occupy(pool, 1));
  }

  @Test
  void loweringMaxEndsIdleWorkersWithoutWaitingForTheKeepAlive() {
    ThreadPoolExecutor pool = occupy(pool(1, 5, 0), 5);
    gate.open();
    awaitIdle(pool);

    pool.setMaximumPoolSize(2);

    Await.eventually(() -> factory.alive() <= 2);
    assertThat(pool.getPoolSize()).isEqualTo(2);
  }

  @Test
  void workersAboveALoweredMaxFinishTheirTasksAndTakeNoMore() {
    ThreadPoolExecutor pool = occupy(pool(3, 3, 5), 3);
    Gate later = pools.gate();
    Stream.of(later, later, later).forEach(pool::execute);

    pool.setCorePoolSize(1);
    pool.setMaximumPoolSize(1);
    assertThat(pool.getPoolSize()).isEqualTo(3);
    gate.open();

    awaitPoolSize(pool, 1);
    later.awaitArrivals(1);
    assertThat(pool.getQueue()).hasSize(2);
    assertThat(gate.interrupts()).isZero();
  }

  @Test
  void newFactoryMakesTheNextThread() {
    ThreadPoolExecutor pool = occupy(pool(2, 2, 1), 1);
    RecordingFactory second = new RecordingFactory();

    pool.setThreadFactory(second);

    assertThat(occupy(pool, 1).getThreadFactory()).isSameAs(second);
    assertThat(gate.threads()).containsExactly(factory.threads.get(0), second.threads.get(0));
  }
}
