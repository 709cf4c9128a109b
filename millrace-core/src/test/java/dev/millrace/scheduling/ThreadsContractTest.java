package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.NOTHING;
import static dev.millrace.testing.Await.untilAsserted;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import dev.millrace.policy.Overload;
import dev.millrace.testing.Gate;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ThreadsContractTest extends Contract {
  @Test
  void newSchedulerHasTheDocumentedSettingsAndNoThread() {
    var scheduler = scheduler(3);

    assertThat(scheduler.getCorePoolSize()).isEqualTo(3);
    assertThat(scheduler.getMaximumPoolSize()).isEqualTo(Integer.MAX_VALUE);
    assertThat(scheduler.getPoolSize()).isZero();
    assertThat(scheduler.allowsCoreThreadTimeOut()).isFalse();
    assertThat(scheduler.getRejectedExecutionHandler())
        .isInstanceOf(ThreadPoolExecutor.AbortPolicy.class);
  }

  @Test
  void badConstructorArgumentsAreRefused() {
    RejectedExecutionHandler handler = new ThreadPoolExecutor.AbortPolicy();

    assertThatIllegalArgumentException().isThrownBy(() -> implementation.create(-1));
    assertThatNullPointerException().isThrownBy(() -> implementation.create(1, null, handler));
    assertThatNullPointerException().isThrownBy(() -> implementation.create(1, Thread::new, null));
  }

  @Test
  void threadsComeFromTheFactory() throws Exception {
    ThreadFactory factory = worker -> new Thread(worker, "from the factory");
    var scheduler = pools.manage(implementation.create(1, factory, Overload.reject()));

    assertThat(scheduler.submit(Thread::currentThread).get().getName())
        .isEqualTo("from the factory");
    assertThat(scheduler.getThreadFactory()).isSameAs(factory);
  }

  @Test
  void eachTimerStartsAThreadUpToTheCoreSizeAndNoFurther() {
    var scheduler = scheduler(2);
    Gate gate = pools.gate();

    scheduler.schedule(NOTHING, 1, HOURS);
    assertThat(scheduler.getPoolSize()).isOne();
    IntStream.range(0, 5).forEach(i -> scheduler.execute(gate));
    gate.awaitArrivals(2);

    assertThat(scheduler.getLargestPoolSize()).isEqualTo(2);
    assertThat(scheduler.getActiveCount()).isEqualTo(2);
    assertThat(scheduler.getQueue()).hasSize(4);
  }

  @Test
  void timersDueTogetherWakeEveryThread() {
    var scheduler = scheduler(6);
    assertThat(scheduler.prestartAllCoreThreads()).isEqualTo(6);
    Gate gate = pools.gate();

    IntStream.range(0, 6).forEach(i -> scheduler.schedule(gate, 10, MILLISECONDS));

    gate.awaitArrivals(6);
  }

  @Test
  void coreSizeIsLiveInBothDirections() {
    var scheduler = scheduler(1);
    scheduler.setKeepAliveTime(1, MILLISECONDS);
    Gate gate = pools.gate();
    IntStream.range(0, 4).forEach(i -> scheduler.execute(gate));

    scheduler.setCorePoolSize(4);
    gate.awaitArrivals(4);
    scheduler.setCorePoolSize(2);
    gate.open();

    untilAsserted(() -> assertThat(scheduler.getPoolSize()).isEqualTo(2));
  }

  @Test
  void coreOfZeroStillRunsTimersAndThenHasNoThread() throws Exception {
    var scheduler = scheduler(0);

    for (int i = 0; i < 2; i++) {
      assertThat(scheduler.schedule(() -> "ran", 30, MILLISECONDS).get()).isEqualTo("ran");
      untilAsserted(() -> assertThat(scheduler.getPoolSize()).isZero());
    }
    assertThat(scheduler.getLargestPoolSize()).isOne();
  }

  @Test
  void lastThreadOutstaysItsKeepAliveWhileATimerIsPending() throws Exception {
    var scheduler = scheduler(3);
    scheduler.setKeepAliveTime(1, MILLISECONDS);
    scheduler.allowCoreThreadTimeOut(true);
    scheduler.schedule(NOTHING, 1, HOURS);
    scheduler.prestartAllCoreThreads();

    assertThat(scheduler.schedule(() -> "ran", 30, MILLISECONDS).get()).isEqualTo("ran");

    untilAsserted(() -> assertThat(scheduler.getPoolSize()).isOne());
  }

  @Test
  void strayInterruptOfAWaitingThreadLosesNoTimer() throws Exception {
    var scheduler = scheduler(1);
    Thread worker = scheduler.submit(Thread::currentThread).get();
    Future<Thread> timer = scheduler.schedule(Thread::currentThread, 20, MILLISECONDS);

    worker.interrupt();

    assertThat(timer.get()).isSameAs(worker);
  }
}
