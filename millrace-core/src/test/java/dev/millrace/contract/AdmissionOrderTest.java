package dev.millrace.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Below core a new thread, then the queue, then a thread up to max, then the handler. */
class AdmissionOrderTest extends PoolContract {
  @Test
  void nullTaskIsRefused() {
    ThreadPoolExecutor pool = pool(1, 1, 1);

    assertThatNullPointerException().isThrownBy(() -> pool.execute(null));
    assertThat(pool.getPoolSize()).isZero();
  }

  @Test
  void tasksGoToCoreThenQueueThenMaxThenHandler() throws Exception {
    ThreadPoolExecutor pool = occupy(pool(2, 4, 2), 2);
    Runnable first = task("first");
    Runnable second = task("second");

    pool.execute(first);
    pool.execute(second);
    assertThat(pool.getPoolSize()).isEqualTo(2);

    occupy(pool, 2);
    assertThat(pool.getPoolSize()).isEqualTo(4);
    assertThat(pool.getQueue())
        .as("overtaken by the tasks of the new threads")
        .containsExactly(first, second);

    assertRefuses(pool);
    finish(pool);
    assertThat(ran).containsExactlyInAnyOrder("first", "second");
  }

  @Test
  void belowCoreAThreadStartsEvenIfAnotherIsIdle() {
    ThreadPoolExecutor pool = pool(3, 3, 10);

    for (int size : List.of(1, 2, 3, 3)) {
      pool.execute(NOTHING);
      assertThat(pool.getPoolSize()).isEqualTo(size);
      awaitIdle(pool);
    }
  }

  @Test
  void withCoreZeroOneThreadServesTheQueue() throws Exception {
    ThreadPoolExecutor pool = occupy(pool(0, 4, 10), 1);

    pool.execute(task("a"));
    pool.execute(task("b"));

    assertThat(pool.getPoolSize()).isEqualTo(1);
    finish(pool);
    assertThat(ran).containsExactly("a", "b");
  }

  @Test
  void handOffUsesAnIdleThreadBeforeANewOne() {
    ThreadPoolExecutor pool = pool(0, 2, 0);
    pool.execute(NOTHING);
    awaitIdle(pool);

    assertThat(occupy(pool, 1).getPoolSize()).isEqualTo(1);
    assertThat(occupy(pool, 1).getPoolSize()).isEqualTo(2);
    assertRefuses(pool);
  }

  @Test
  void oneWorkerRunsTasksInOrderOfArrival() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 600);
    List<String> labels = IntStream.range(0, 600).mapToObj(Integer::toString).toList();

    labels.forEach(label -> pool.execute(task(label)));

    finish(pool);
    assertThat(ran).isEqualTo(labels);
  }

  @Test
  void taskPutStraightIntoTheQueueWakesAWorker() {
    ThreadPoolExecutor pool = pool(1, 1, 1);
    pool.prestartCoreThread();
    awaitIdle(pool);

    pool.getQueue().add(gate);

    gate.awaitArrivals(1);
    assertThat(gate.threads()).isEqualTo(factory.threads);
  }

  @Test
  void tasksThatCameWithTheQueueRunOnceAThreadIsPrestarted() throws Exception {
    BlockingQueue<Runnable> queue = rig.queue(2);
    queue.addAll(List.of(task("a"), task("b")));
    ThreadPoolExecutor pool = pool(1, 1, queue);

    pool.prestartCoreThread();

    finish(pool);
    assertThat(ran).containsExactly("a", "b");
  }

  @Test
  void poolsCanShareAQueue() {
    BlockingQueue<Runnable> queue = rig.queue(10);
    ThreadPoolExecutor busy = occupy(pool(1, 1, queue), 1);
    ThreadPoolExecutor idle = pool(1, 1, queue);
    idle.prestartCoreThread();

    busy.execute(task("shared"));

    Await.eventually(() -> idle.getCompletedTaskCount() == 1);
    assertThat(ran).containsExactly("shared");
  }

  @Test
  void racingSubmittersGetEachTaskRunOnceWithinMax() throws Exception {
    ThreadPoolExecutor pool = pool(1, 3, 8);
    pool.setRejectedExecutionHandler(new ThreadPoolExecutor.CallerRunsPolicy());
    AtomicInteger runs = new AtomicInteger();
    CountDownLatch start = new CountDownLatch(1);
    Background.Action submitter =
        () -> {
          start.await();
          IntStream.range(0, 2_000).forEach(i -> pool.execute(runs::incrementAndGet));
        };
    List<Background<Void>> submitters =
        Stream.generate(() -> Background.run(submitter)).limit(4).toList();

    start.countDown();
    submitters.forEach(Background::join);

    finish(pool);
    assertThat(runs).hasValue(8_000);
    assertThat(pool.getLargestPoolSize()).isBetween(1, 3);
  }
}
