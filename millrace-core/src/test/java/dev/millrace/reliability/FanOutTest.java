package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.meetAt;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolStats;
import dev.millrace.testing.Gate;
import dev.millrace.testing.Waits;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Under {@code block()}, tasks may submit more than the queue holds. */
class FanOutTest extends PoolFixture {
  private final AtomicInteger runs = new AtomicInteger();

  @ParameterizedTest
  @ValueSource(ints = {1, 4})
  void treeLargerThanTheQueueRunsWhole(int threads) {
    MillraceExecutor pool = pools.manage(Pools.fixed(uniqueName(), threads));

    pool.execute(() -> fanOut(pool, 5));

    eventually(() -> runs.get() == 111_111);
    assertThat(pool.getLargestPoolSize()).isLessThanOrEqualTo(2 * threads + 5);
    PoolStats stats = finish(pool);
    assertThat(List.of(stats.succeeded(), stats.total())).containsOnly(111_111L);
  }

  @Test
  void treeRunsWholeOnASelfSizingPool() {
    MillraceExecutor pool = pools.manage(Pools.forIo(uniqueName()));

    pool.execute(() -> fanOut(pool, 5));

    eventually(() -> runs.get() == 111_111);
  }

  @Test
  void treeRunsWholeOnASingleThreadPoolWithOneSpare() {
    MillraceExecutor pool = pools.manage(Pools.single(uniqueName()));

    pool.execute(() -> fanOut(pool, 5));

    eventually(() -> runs.get() == 111_111);
    assertThat(pool.getLargestPoolSize()).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 5})
  void workersThatAllProduceStayWithinTheSize(int capacity) {
    MillraceExecutor pool =
        open(builder().threads(3).queueCapacity(capacity).whenFull(Overload.block()));
    Gauge underWay = new Gauge();
    Runnable step = () -> underWay.run(Waits::moment);
    Runnable start = meetAt(new CountDownLatch(3));
    Runnable producer =
        () -> {
          start.run();
          for (int unused : numbers(100)) {
            pool.execute(step);
            step.run();
          }
        };

    Stream.generate(() -> pool.submit(producer)).limit(3).toList().forEach(Tasks::resultOf);

    assertThat(finish(pool).succeeded()).isEqualTo(303);
    assertThat(underWay.most()).isBetween(1, 3);
  }

  @Test
  void waitingWorkerLendsOnceTheOtherHasBeenResizedAway() {
    MillraceExecutor pool = open(builder().threads(2).queueCapacity(1).whenFull(Overload.block()));
    Gate gate = occupy(pool, 1);
    Future<?> producer = pool.submit(() -> numbers(2).forEach(i -> pool.execute(NOTHING)));
    awaitQueued(pool, 1);

    pool.resize(1, 1);
    gate.open();

    resultOf(producer);
    assertThat(finish(pool).succeeded()).isEqualTo(4);
  }

  @Test
  void executeReturnsAlthoughTheTaskThatItLentItsSlotToNeverEnds() {
    MillraceExecutor pool = pools.manage(Pools.cached(uniqueName(), 1));
    Gate endless = pools.gate();

    resultOf(pool.submit(() -> pool.execute(endless)));

    assertThat(endless.arrivals()).isOne();
  }

  @Test
  void schedulerRunsATreeLargerThanItsQueue() {
    MillraceScheduler scheduler =
        pools.manage(
            MillraceScheduler.builder(uniqueName())
                .threads(2)
                .queueCapacity(4)
                .whenFull(Overload.block())
                .build());

    scheduler.execute(() -> fanOut(scheduler, 2));

    eventually(() -> runs.get() == 111);
  }

  @Test
  void childrenThatWaitForTheirBlockedParentEndInARefusalAndNotAHang() {
    MillraceExecutor pool = open(builder().threads(1).queueCapacity(1).whenFull(Overload.block()));
    Gate opensLater = pools.gate();

    Future<?> producer = pool.submit(() -> numbers(3).forEach(i -> pool.execute(opensLater)));

    assertThat(failureOf(producer)).isInstanceOf(RejectedExecutionException.class);
  }

  private void fanOut(Executor pool, int levels) {
    runs.incrementAndGet();
    for (int i = 0; levels > 0 && i < 10; i++) {
      pool.execute(() -> fanOut(pool, levels - 1));
    }
  }
}
