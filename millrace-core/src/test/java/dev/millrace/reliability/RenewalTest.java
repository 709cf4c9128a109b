package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.queue.WorkQueue;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RenewalTest extends PoolFixture {
  @ParameterizedTest
  @EnumSource
  void idleThreadsAreReplaced(Door door) {
    MillraceExecutor pool = open(door.threads(2));
    Gate gate = occupy(pool);
    gate.open();

    pool.renewThreads();

    eventually(() -> gate.threads().stream().noneMatch(Thread::isAlive));
    assertStillWorks(pool);
  }

  @ParameterizedTest
  @EnumSource
  void busyThreadFinishesItsTaskAndLeavesTheQueueToANewOne(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    Gate gate = occupy(pool);
    Future<Thread> next = pool.submit(Thread::currentThread);

    pool.renewThreads();
    gate.open();

    assertThat(resultOf(next)).isNotIn(gate.threads());
    assertThat(gate.interrupts()).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void queueStillDrainsAfterShutdown(Door door) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(5));
    Gate gate = saturate(pool);
    pool.shutdown();

    pool.renewThreads();
    gate.open();

    assertThat(finish(pool).succeeded()).isEqualTo(6);
  }

  @Test
  void submitterThatWaitsInsideTheQueueIsStillServed() {
    RejectedExecutionHandler put =
        (task, full) -> {
          try {
            full.getQueue().put(task);
          } catch (InterruptedException e) {
            throw new RejectedExecutionException(e);
          }
        };
    MillraceExecutor pool =
        open(Door.CONSTRUCTOR_WITH_JDK_QUEUE.threads(1).queueCapacity(0).whenFull(put));
    Gate gate = occupy(pool);
    Background<?> submitter = Background.run(() -> pool.execute(() -> {})).parked();

    pool.renewThreads();
    gate.open();

    submitter.join();
  }

  @Test
  void taskThatCountedOnARetiringWorkerGetsItsReplacement() {
    Gate afterResult = pools.gate();
    MillraceExecutor pool =
        pools.manage(
            new MillraceExecutor(0, 8, 60, SECONDS, new WorkQueue<>(0)) {
              @Override
              protected void afterExecute(Runnable task, Throwable thrown) {
                afterResult.run();
              }
            });
    occupy(pool, 1);
    resultOf(pool.submit(() -> "its worker now counts as idle"));
    Future<String> counting = pool.submit(() -> "ran");

    pool.renewThreads();
    afterResult.open();

    assertThat(resultOf(counting)).isEqualTo("ran");
  }
}
