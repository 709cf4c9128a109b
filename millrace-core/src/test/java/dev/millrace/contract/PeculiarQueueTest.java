package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Await;
import dev.millrace.testing.Waits;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor.AbortPolicy;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Queues that hold tasks back, refuse them while they have room, or throw. */
@ParameterizedClass
@EnumSource(names = {"JDK", "MILLRACE"})
class PeculiarQueueTest extends PoolFixture {
  @Parameter Rig rig;

  @Test
  void lastWorkerOutstaysItsKeepAliveForATaskThatIsNotDue() throws Exception {
    ThreadPoolExecutor pool = pool(0, 1, DueTask.queue());
    pool.setKeepAliveTime(1, MILLISECONDS);

    Waits.assertLastsItsTime(
        millis -> {
          pool.execute(DueTask.after(Duration.ofMillis(millis), gate));
          gate.awaitArrivals(1);
        });
  }

  @Test
  void shutdownWaitsForATaskThatIsNotDueAndThenEndsEveryWorker() throws Exception {
    ThreadPoolExecutor pool = prestarted(DueTask.queue());
    pool.execute(DueTask.after(Duration.ofMillis(30), task("delayed")));

    finish(pool);

    assertThat(ran).containsExactly("delayed");
  }

  @Test
  void shutdownNowReturnsTasksThatAreNotDue() throws Exception {
    ThreadPoolExecutor pool = prestarted(DueTask.queue());
    Runnable distant = DueTask.after(Duration.ofHours(1), NOTHING);
    pool.execute(distant);

    assertThat(pool.shutdownNow()).containsExactly(distant);

    assertTerminates(pool);
  }

  @Test
  void removingTheTaskThatAShutdownWaitsForEndsThePool() throws Exception {
    ThreadPoolExecutor pool = prestarted(DueTask.queue());
    Runnable distant = DueTask.after(Duration.ofHours(1), NOTHING);
    pool.execute(distant);
    pool.shutdown();
    factory.awaitQuiet();

    assertThat(pool.remove(distant)).isTrue();

    assertTerminates(pool);
  }

  @Test
  void whatTheQueueThrowsReachesTheSubmitterAndHarmsNothing() throws Exception {
    ThreadPoolExecutor pool = occupy(pool(1, 1, new PriorityBlockingQueue<>()), 1);

    assertThatThrownBy(() -> pool.execute(task("not comparable")))
        .isInstanceOf(ClassCastException.class);
    pool.execute(DueTask.now(task("comparable")));

    finish(pool);
    assertThat(ran).containsExactly("comparable");
  }

  @Test
  void queueThatThrowsAtAWorkerStrandsNoTask() {
    AtomicBoolean broken = new AtomicBoolean(true);
    BlockingQueue<Runnable> queue =
        new LinkedBlockingQueue<>() {
          @Override
          public Runnable take() throws InterruptedException {
            if (broken.getAndSet(false)) {
              throw failure;
            }
            return super.take();
          }
        };
    ThreadPoolExecutor pool = occupy(pool(1, 1, queue), 1);
    pool.execute(task("queued"));

    gate.open();

    Await.untilAsserted(() -> assertThat(ran).containsExactly("queued"));
    Await.untilAsserted(() -> assertThat(factory.uncaught).containsExactly(failure));
  }

  /** On Java 17, a consumer of this queue spins for ever if it races with {@code isEmpty()}. */
  @Test
  void readingTheFiguresDoesNotKeepAWorkerOfATransferQueueFromSleeping() throws Exception {
    for (int round = 0; round < 50; round++) {
      ThreadPoolExecutor pool = pool(1, 1, new LinkedTransferQueue<>());
      pool.prestartCoreThread();
      Thread worker = factory.threads.get(round);

      for (int i = 0; i < 100_000 && worker.getState() == Thread.State.RUNNABLE; i++) {
        assertThat(pool.getTaskCount()).isNotNegative();
      }

      Await.parked(worker);
      finish(pool);
    }
  }

  /** The usual way to make a JDK pool grow before it queues. */
  @Test
  void queueThatOnlyHandsOffCanBeFilledByTheHandler() {
    BlockingQueue<Runnable> queue =
        new LinkedTransferQueue<>() {
          @Override
          public boolean offer(Runnable task) {
            return tryTransfer(task);
          }
        };
    ThreadPoolExecutor pool = pool(1, 3, queue);
    pool.setRejectedExecutionHandler((task, source) -> source.getQueue().add(task));

    occupy(pool, 3).execute(task("queued"));

    assertThat(queue).hasSize(1);
    gate.open();
    Await.untilAsserted(() -> assertThat(ran).containsExactly("queued"));
  }

  @Test
  void shutdownThatOvertakesAnOfferStillGivesTheTaskOneOutcome() throws Exception {
    ThreadPoolExecutor[] pool = new ThreadPoolExecutor[1];
    BlockingQueue<Runnable> queue =
        new LinkedBlockingQueue<>() {
          @Override
          public boolean offer(Runnable task) {
            pool[0].shutdown();
            return super.offer(task);
          }
        };
    pool[0] = pool(0, 1, queue);
    pool[0].setRejectedExecutionHandler((task, source) -> task.run());

    pool[0].execute(task("run or handled"));

    assertTerminates(pool[0]);
    assertThat(ran).hasSize(1);
    assertThat(queue).isEmpty();
  }

  private ThreadPoolExecutor prestarted(BlockingQueue<Runnable> queue) {
    ThreadPoolExecutor pool = pool(3, 3, queue);
    pool.prestartAllCoreThreads();
    return pool;
  }

  private ThreadPoolExecutor pool(int core, int max, BlockingQueue<Runnable> queue) {
    return pools.manage(rig.pool(core, max, 1, HOURS, queue, factory, new AbortPolicy()));
  }
}
