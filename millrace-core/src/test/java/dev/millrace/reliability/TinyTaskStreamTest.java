package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.meetAt;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.await;
import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.queue.WorkQueue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** While one worker keeps up with tiny tasks nobody wakes the others, yet they are at hand. */
class TinyTaskStreamTest extends PoolFixture {
  private static final int THREADS = 4;
  private static final int ROUNDS = 20;

  static Stream<BlockingQueue<Runnable>> queues() {
    return Stream.of(
        new WorkQueue<>(10_000),
        new LinkedBlockingQueue<>(),
        new LinkedBlockingDeque<>(),
        new ArrayBlockingQueue<>(10_000));
  }

  @ParameterizedTest
  @MethodSource("queues")
  void tasksPutStraightIntoTheQueueAfterAStreamGetEveryThread(BlockingQueue<Runnable> queue) {
    MillraceExecutor pool = poolOn(queue);

    for (int round = 0; round < ROUNDS; round++) {
      stream(pool);
      CountDownLatch barrier = new CountDownLatch(THREADS);
      for (int i = 0; i < THREADS; i++) {
        queue.add(meetAt(barrier));
      }
      await(barrier);
    }

    assertThat(finish(pool).succeeded()).isEqualTo(ROUNDS * (2_000L + THREADS));
  }

  @ParameterizedTest
  @MethodSource("queues")
  void everyWorkerTimesOutAfterAStream(BlockingQueue<Runnable> queue) {
    MillraceExecutor pool = poolOn(queue);
    stream(pool);

    pool.allowCoreThreadTimeOut(true);

    eventually(() -> pool.getPoolSize() == 0);
    assertStillWorks(pool);
  }

  @Test
  void subclassOfAPlainQueueSeesEveryTaskLeaveThroughTake() {
    AtomicInteger taken = new AtomicInteger();
    MillraceExecutor pool =
        poolOn(
            new LinkedBlockingQueue<>() {
              @Override
              public Runnable take() throws InterruptedException {
                Runnable task = super.take();
                taken.incrementAndGet();
                return task;
              }
            });

    stream(pool);

    assertThat(taken).hasValue(2_000);
  }

  private MillraceExecutor poolOn(BlockingQueue<Runnable> queue) {
    MillraceExecutor pool =
        pools.manage(new MillraceExecutor(THREADS, THREADS, 20, MILLISECONDS, queue));
    pool.prestartAllCoreThreads();
    return pool;
  }

  private static void stream(MillraceExecutor pool) {
    for (int i = 0; i < 1_000; i++) {
      Future<?> first = pool.submit(NOTHING);
      resultOf(pool.submit(NOTHING));
      resultOf(first);
    }
  }
}
