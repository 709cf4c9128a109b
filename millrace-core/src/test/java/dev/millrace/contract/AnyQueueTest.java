package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.millrace.queue.WorkQueue;
import dev.millrace.testing.Await;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor.AbortPolicy;
import java.util.concurrent.ThreadPoolExecutor.CallerRunsPolicy;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Both pools over each of the JDK's seven blocking queues and ours. */
@ParameterizedClass
@MethodSource("poolsAndQueues")
class AnyQueueTest extends PoolFixture {
  private static final int BOUND = 4;

  enum QueueType {
    ARRAY,
    LINKED,
    PRIORITY,
    DELAY,
    SYNCHRONOUS,
    TRANSFER,
    DEQUE,
    WORK_QUEUE;

    BlockingQueue<Runnable> create() {
      return switch (this) {
        case ARRAY -> new ArrayBlockingQueue<>(BOUND);
        case LINKED -> new LinkedBlockingQueue<>(BOUND);
        case PRIORITY -> new PriorityBlockingQueue<>();
        case DELAY -> DueTask.queue();
        case SYNCHRONOUS -> new SynchronousQueue<>();
        case TRANSFER -> new LinkedTransferQueue<>();
        case DEQUE -> new LinkedBlockingDeque<>(BOUND);
        case WORK_QUEUE -> new WorkQueue<>(BOUND);
      };
    }
  }

  private final Rig rig;
  private final QueueType type;

  AnyQueueTest(Rig rig, QueueType type) {
    this.rig = rig;
    this.type = type;
  }

  static Stream<Arguments> poolsAndQueues() {
    return Stream.of(Rig.JDK, Rig.MILLRACE)
        .flatMap(rig -> Stream.of(QueueType.values()).map(type -> arguments(rig, type)));
  }

  @Test
  void everyTaskRunsOnce() throws Exception {
    ThreadPoolExecutor pool = pool(2, 3);
    pool.setRejectedExecutionHandler(new CallerRunsPolicy());
    AtomicInteger runs = new AtomicInteger();

    for (int i = 0; i < 1_000; i++) {
      pool.execute(DueTask.now(runs::incrementAndGet));
    }

    finish(pool);
    assertThat(runs).hasValue(1_000);
  }

  @Test
  void idleWorkersAllWakeForABurst() {
    ThreadPoolExecutor pool = pool(3, 3);
    pool.prestartAllCoreThreads();
    awaitIdle(pool);

    Stream.of(gate, gate, gate).map(DueTask::now).forEach(pool::execute);

    gate.awaitArrivals(3);
    assertThat(pool.getActiveCount()).isEqualTo(3);
  }

  @Test
  void poolGrowsPastCoreOnlyOnceTheQueueIsFull() {
    ThreadPoolExecutor pool = occupy(pool(1, 2), 1);
    int room = pool.getQueue().remainingCapacity();

    for (int i = 0; i < Math.min(room, BOUND); i++) {
      pool.execute(DueTask.now(gate));
    }
    assertThat(pool.getPoolSize()).isEqualTo(1);
    pool.execute(DueTask.now(gate));

    assertThat(pool.getPoolSize()).isEqualTo(room <= BOUND ? 2 : 1);
  }

  @Test
  void workersTimeOutAndComeBack() {
    assumeFalse(
        type == QueueType.TRANSFER && Runtime.version().feature() == 17,
        "Its timed poll can spin past the time-out for ever, under the JDK's pool too");
    ThreadPoolExecutor pool = pool(0, 2);
    pool.setKeepAliveTime(1, MILLISECONDS);

    for (int round = 1; round <= 2; round++) {
      int runs = round;
      pool.execute(DueTask.now(task("run")));
      Await.eventually(() -> ran.size() == runs);
      awaitPoolSize(pool, 0);
    }
  }

  @Test
  void shutdownEndsIdleWorkers() throws Exception {
    ThreadPoolExecutor pool = pool(3, 3);
    pool.prestartAllCoreThreads();
    awaitIdle(pool);

    pool.shutdown();

    assertTerminates(pool);
  }

  @Test
  void shutdownRunsTheQueueInItsOrderWithoutWhatWasRemoved() throws Exception {
    ThreadPoolExecutor pool = occupy(pool(1, 1), 1);
    List<Runnable> queued = queueThree(pool);

    assertThat(pool.remove(queued.get(1))).isTrue();
    pool.shutdown();

    finish(pool);
    assertThat(ran).containsExactly("a", "c");
  }

  @Test
  void shutdownNowReturnsTheQueuedObjects() throws Exception {
    ThreadPoolExecutor pool = occupy(pool(1, 1), 1);
    List<Runnable> queued = queueThree(pool);

    assertThat(pool.shutdownNow()).isEqualTo(queued);

    assertTerminates(pool);
    assertThat(ran).isEmpty();
  }

  private List<Runnable> queueThree(ThreadPoolExecutor pool) {
    assumeFalse(type == QueueType.SYNCHRONOUS, "It holds nothing");
    List<Runnable> tasks = Stream.of("a", "b", "c").map(this::task).map(DueTask::now).toList();
    tasks.forEach(pool::execute);
    assertThat(pool.getQueue()).containsExactlyInAnyOrderElementsOf(tasks);
    return tasks;
  }

  private ThreadPoolExecutor pool(int core, int max) {
    return pools.manage(rig.pool(core, max, 1, HOURS, type.create(), factory, new AbortPolicy()));
  }
}
