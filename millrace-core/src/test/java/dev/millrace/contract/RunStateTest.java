package dev.millrace.contract;

import static dev.millrace.testing.Waits.assertInterruptible;
import static dev.millrace.testing.Waits.assertLastsItsTime;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** {@code shutdown}, {@code shutdownNow} and {@code awaitTermination}. */
class RunStateTest extends PoolContract {
  @Test
  void queriesFollowThePoolThroughItsLife() throws Exception {
    ThreadPoolExecutor pool = busyPool(1);
    assertState(pool, false, false, false);

    pool.shutdown();
    assertState(pool, true, true, false);

    finish(pool);
    assertState(pool, true, false, true);
    assertThat(pool.getPoolSize()).isZero();
  }

  @Test
  void poolWithoutWorkersTerminatesWithinTheCall() {
    ThreadPoolExecutor gentle = pool(1, 1, 1);
    ThreadPoolExecutor abrupt = pool(1, 1, 1);

    gentle.shutdown();
    assertThat(abrupt.shutdownNow()).isEmpty();

    assertState(gentle, true, false, true);
    assertState(abrupt, true, false, true);
    assertThat(factory.threads).isEmpty();
  }

  @Test
  void shutdownRunsWhatIsQueuedAndRefusesMore() throws Exception {
    ThreadPoolExecutor pool = busyPool(5);
    pool.execute(task("a"));
    pool.execute(task("b"));

    pool.shutdown();

    assertRefuses(pool);
    finish(pool);
    assertThat(ran).containsExactly("a", "b");
    assertThat(gate.interrupts()).isZero();
  }

  @Test
  void shutdownEndsIdleWorkersWhileABusyOneGoesOn() {
    ThreadPoolExecutor pool = occupy(pool(4, 4, 1), 1);
    pool.prestartAllCoreThreads();
    factory.awaitQuiet();

    pool.shutdown();

    Await.eventually(() -> factory.alive() == 1);
    assertThat(pool.getPoolSize()).isEqualTo(1);
    assertThat(gate.interrupts()).isZero();
  }

  @Test
  void shutdownStillRunsQueuedTasksSideBySide() {
    ThreadPoolExecutor pool = pool(3, 3, 3);
    pool.prestartAllCoreThreads();
    awaitIdle(pool);

    Stream.of(gate, gate, gate).forEach(pool::execute);
    pool.shutdown();

    gate.awaitArrivals(3);
    assertThat(pool.getActiveCount()).isEqualTo(3);
  }

  @Test
  void shutdownNowInterruptsTasksAndReturnsTheQueueInOrder() throws Exception {
    ThreadPoolExecutor pool = occupy(pool(2, 2, 5), 2);
    List<Runnable> queued = List.of(task("a"), task("b"), task("c"));
    queued.forEach(pool::execute);

    assertThat(pool.shutdownNow()).isEqualTo(queued);

    assertThat(pool.getQueue()).isEmpty();
    assertRefuses(pool);
    assertTerminates(pool);
    assertThat(gate.interrupts()).isEqualTo(2);
    assertThat(ran).isEmpty();
  }

  @Test
  void futuresFromShutdownNowAreUntouchedAndCanBeRunElsewhere() throws Exception {
    ThreadPoolExecutor pool = busyPool(5);
    Future<String> future = pool.submit(() -> "elsewhere");

    List<Runnable> returned = pool.shutdownNow();
    assertTerminates(pool);

    assertThat(returned).singleElement().isSameAs(future);
    assertThat(future).isNotDone();
    pool(1, 1, 1).execute(returned.remove(0));
    assertThat(future.get()).isEqualTo("elsewhere");
  }

  @Test
  void shutdownNowCanFollowShutdown() throws Exception {
    ThreadPoolExecutor pool = busyPool(5);
    pool.execute(NOTHING);
    pool.shutdown();

    assertThat(pool.shutdownNow()).containsExactly(NOTHING);

    assertTerminates(pool);
  }

  @Test
  void taskThatIgnoresInterruptsHoldsUpTermination() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 1);
    pool.execute(gate.ignoringInterrupts());
    gate.awaitArrivals(1);

    pool.shutdownNow();
    gate.awaitInterrupts(1);
    pool.shutdown();
    assertThat(pool.shutdownNow()).isEmpty();

    gate.awaitInterrupts(2);
    assertState(pool, true, true, false);
    finish(pool);
  }

  @Test
  void terminatedPoolStaysSoWhateverIsCalled() throws Exception {
    ThreadPoolExecutor pool = pool(1, 2, 1);
    finish(pool);

    pool.shutdown();
    pool.setCorePoolSize(2);

    assertThat(pool.shutdownNow()).isEmpty();
    assertThat(pool.prestartCoreThread()).isFalse();
    assertThat(pool.prestartAllCoreThreads()).isZero();
    assertState(pool, true, false, true);
    assertThat(factory.threads).isEmpty();
  }

  @Test
  void taskCanShutItsOwnPoolDownWithoutBeingInterrupted() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 1);

    Future<Boolean> interrupted =
        pool.submit(
            () -> {
              pool.shutdown();
              return Thread.interrupted();
            });

    assertThat(interrupted.get()).isFalse();
    assertTerminates(pool);
  }

  @Test
  void taskThatStopsItsOwnPoolIsInterrupted() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 1);

    Future<Boolean> interrupted =
        pool.submit(() -> pool.shutdownNow().isEmpty() && Thread.interrupted());

    assertThat(interrupted.get()).isTrue();
    assertTerminates(pool);
  }

  @Test
  void terminationWakesEveryWaiterEvenThoseFromBeforeTheShutdown() throws Exception {
    ThreadPoolExecutor pool = busyPool(1);
    List<Background<Boolean>> waiters =
        Stream.of(1L, 2L, Long.MAX_VALUE)
            .map(days -> Background.call(() -> pool.awaitTermination(days, DAYS)).parked())
            .toList();

    finish(pool);

    assertThat(waiters).extracting(Background::join).containsOnly(true);
  }

  @Test
  void awaitTerminationGivesUpAtATimeoutOrAnInterrupt() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 1);

    assertLastsItsTime(millis -> assertThat(pool.awaitTermination(millis, MILLISECONDS)).isFalse());
    assertThat(pool.awaitTermination(Long.MIN_VALUE, DAYS)).isFalse();
    assertInterruptible(() -> pool.awaitTermination(1, DAYS));
    assertThatNullPointerException().isThrownBy(() -> pool.awaitTermination(1, null));
  }

  @Test
  void terminatedPoolAnswersAnInterruptedThread() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 1);
    Thread.currentThread().interrupt();

    pool.shutdown();

    assertThat(pool.awaitTermination(0, DAYS)).isTrue();
    assertThat(Thread.interrupted()).isTrue();
  }

  private static void assertState(
      ThreadPoolExecutor pool, boolean shutDown, boolean terminating, boolean terminated) {
    assertThat(List.of(pool.isShutdown(), pool.isTerminating(), pool.isTerminated()))
        .containsExactly(shutDown, terminating, terminated);
  }
}
