package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.Waits;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** An interrupt hits only the task that it is meant for. */
class InterruptTest extends PoolContract {
  private final AtomicInteger strayInterrupts = new AtomicInteger();

  @Test
  void interruptThatATaskLeavesSetDoesNotReachTheNext() throws Exception {
    ThreadPoolExecutor pool = busyPool(2);
    pool.execute(() -> Thread.currentThread().interrupt());
    Future<Boolean> next = pool.submit(Thread::interrupted);

    gate.open();

    assertThat(next.get()).isFalse();
    assertThat(factory.threads).hasSize(1);
  }

  @Test
  void interruptDoesNotLeakWhileTheQueueDrainsAfterShutdown() throws Exception {
    ThreadPoolExecutor pool = busyPool(2);
    pool.execute(() -> Thread.currentThread().interrupt());
    Future<Boolean> next = pool.submit(Thread::interrupted);
    pool.shutdown();

    gate.open();

    assertThat(next.get()).isFalse();
  }

  @Test
  void cancellingARunningTaskSparesTheNext() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 1);
    Future<?> running = pool.submit(gate);
    gate.awaitArrivals(1);
    Future<Boolean> next = pool.submit(Thread::interrupted);

    running.cancel(true);

    assertThat(next.get()).isFalse();
    assertThat(gate.interrupts()).isEqualTo(1);
  }

  @Test
  void cancelThatRacesWithTheEndOfATaskSparesTheNext() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 10);

    for (int i = 0; i < 500; i++) {
      Future<?> victim = pool.submit(Waits::moment);
      Future<?> next = pool.submit(this::lookForInterrupt);
      victim.cancel(true);
      next.get();
    }

    assertThat(strayInterrupts).hasValue(0);
  }

  @Test
  void idleWorkerShrugsOffAnInterrupt() throws Exception {
    ThreadPoolExecutor pool = pool(0, 1, 1);
    Thread worker = pool.submit(Thread::currentThread).get();
    awaitIdle(pool);

    worker.interrupt();
    Await.eventually(() -> !worker.isInterrupted());

    assertThat(pool.submit(Thread::interrupted).get()).isFalse();
    assertThat(factory.threads).containsExactly(worker);
  }

  @Test
  void interruptedThreadCanSubmitAndKeepsItsInterrupt() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 1);
    Thread.currentThread().interrupt();

    pool.execute(task("first"));
    pool.submit(task("second"));

    assertThat(Thread.interrupted()).isTrue();
    finish(pool);
    assertThat(ran).containsExactly("first", "second");
  }

  @Test
  void taskThatChangesTheSettingsIsNotInterrupted() throws Exception {
    ThreadPoolExecutor pool = occupy(pool(2, 2, 1), 1);

    Future<Boolean> interrupted =
        pool.submit(
            () -> {
              tighten(pool);
              return Thread.interrupted();
            });

    assertThat(interrupted.get()).isFalse();
    finish(pool);
    assertThat(gate.interrupts()).isZero();
  }

  @Test
  void settingsThatKeepChangingInterruptNoTask() throws Exception {
    ThreadPoolExecutor pool = pool(3, 3, 1_000);
    AtomicBoolean done = new AtomicBoolean();
    Background<Void> tuner =
        Background.run(
            () -> {
              while (!done.get()) {
                pool.setKeepAliveTime(2, MINUTES);
                pool.setKeepAliveTime(1, MINUTES);
                Waits.moment();
              }
            });

    try {
      for (int i = 0; i < 200; i++) {
        pool.execute(this::lookForInterrupt);
        pool.submit(this::lookForInterrupt).get();
      }
    } finally {
      done.set(true);
    }

    tuner.join();
    finish(pool);
    assertThat(strayInterrupts).hasValue(0);
  }

  @Test
  void taskThatStartsAsThePoolStopsIsInterruptedOrReturned() throws Exception {
    for (int i = 0; i < 30; i++) {
      ThreadPoolExecutor pool = pool(1, 1, 1);
      if (i % 2 == 0) {
        pool.submit(NOTHING).get();
      }
      int before = gate.interrupts();

      pool.execute(gate);
      int returned = pool.shutdownNow().size();

      assertTerminates(pool);
      assertThat(gate.interrupts() - before + returned).isEqualTo(1);
    }
  }

  private static void tighten(ThreadPoolExecutor pool) {
    pool.setCorePoolSize(0);
    pool.setMaximumPoolSize(1);
    pool.setKeepAliveTime(1, MINUTES);
    pool.allowCoreThreadTimeOut(true);
  }

  private void lookForInterrupt() {
    Waits.moment();
    if (Thread.interrupted()) {
      strayInterrupts.incrementAndGet();
    }
  }
}
