package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.SEVERAL_TICKS;
import static dev.millrace.reliability.Tasks.pause;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.await;
import static dev.millrace.testing.Await.collected;
import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.testing.Gate;
import dev.millrace.testing.Waits;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A waiting worker lends its slot, so the pool's size stays a limit on tasks and on threads. */
class SlotLendingTest extends PoolFixture {
  @Test
  void childrenOfParentsThatGaveUpStayWithinTheSize() {
    MillraceExecutor pool = pools.manage(Pools.fixed(uniqueName(), 2));
    Gate gate = pools.gate();
    Gate start = occupy(pool);
    Gauge children = new Gauge();
    Callable<Object> impatient = () -> pool.submit(() -> children.run(gate)).get(20, MILLISECONDS);
    List<Future<Object>> parents =
        Stream.generate(() -> pool.submit(impatient)).limit(100).toList();

    start.open();
    gate.awaitArrivals(2);
    pause(SEVERAL_TICKS);

    assertThat(children.most()).isEqualTo(2);
    assertThat(parents).filteredOn(parent -> !parent.isDone()).isNotEmpty();
    assertThat(pool.getActiveCount()).isEqualTo(2);
    assertThat(List.of(pool.getPoolSize(), pool.stats().threads())).containsOnly(4);
    assertThat(pool.runningTasks(false)).hasSize(2);
    gate.open();
    eventually(() -> pool.getCompletedTaskCount() == 202);
    assertThat(children.most()).isEqualTo(2);
  }

  @Test
  void parentThatGaveUpGetsNoSecondSpare() {
    MillraceExecutor pool = open(builder().threads(1));
    Gate gate = pools.gate();

    Future<?> parent =
        pool.submit(
            () -> {
              for (int after = 0; after < 20; after += Math.min(gate.arrivals(), 1)) {
                assertThatThrownBy(() -> pool.submit(gate).get(1, MILLISECONDS))
                    .isInstanceOf(TimeoutException.class);
              }
            });

    resultOf(parent);
    assertThat(gate.arrivals()).isOne();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 4})
  void parentsAndChildrenTogetherStayWithinTheSize(int threads) {
    MillraceExecutor pool = pools.manage(Pools.fixed(uniqueName(), threads));
    Gauge underWay = new Gauge();
    Runnable step = () -> underWay.run(Waits::moment);
    Callable<Void> parent =
        () -> {
          for (Future<?> child : Stream.generate(() -> pool.submit(step)).limit(5).toList()) {
            child.get();
            step.run();
          }
          return null;
        };

    Stream.generate(() -> pool.submit(parent)).limit(100).toList().forEach(Tasks::resultOf);

    assertThat(underWay.most()).isBetween(1, threads);
  }

  @Test
  void sparesAreReusedAndEndWhenIdle() {
    MillraceExecutor pool = open(builder().threads(1));
    Set<Thread> spares = ConcurrentHashMap.newKeySet();

    for (int i = 0; i < 200; i++) {
      spares.add(resultOf(pool.submit(() -> pool.submit(Thread::currentThread).get())));
    }

    assertThat(spares).hasSizeLessThan(5);
    eventually("the spares have ended", () -> spares.stream().noneMatch(Thread::isAlive));
    assertThat(pool.getPoolSize()).isOne();
  }

  @Test
  void poolThatHasTerminatedCountsNoSpare() {
    MillraceExecutor pool = open(builder().threads(1));
    resultOf(pool.submit(() -> descend(pool, 20, NOTHING)));

    pool.close();

    assertThat(pool.getPoolSize()).isZero();
  }

  @Test
  void renewalReplacesSparesToo() {
    MillraceExecutor pool = open(builder().threads(1));
    Callable<Thread> parent = () -> pool.submit(Thread::currentThread).get();
    Thread before = resultOf(pool.submit(parent));

    pool.renewThreads();

    assertThat(resultOf(pool.submit(parent))).isNotSameAs(before);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3, 16})
  void deepChainsStayWithinTwiceTheMaximumPlusOneChain(int max) {
    int depth = 12;
    MillraceExecutor pool = open(builder().autoSize(1, max));
    Runnable bottom = () -> LockSupport.parkNanos(MILLISECONDS.toNanos(5));

    Stream.generate(() -> pool.submit(() -> descend(pool, depth, bottom)))
        .limit(40)
        .toList()
        .forEach(Tasks::resultOf);

    assertThat(pool.getLargestPoolSize()).isLessThanOrEqualTo(2 * max + depth);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 4})
  void treeStaysWithinTwiceTheMaximumPlusItsHeight(int threads) {
    MillraceExecutor pool = open(builder().threads(threads));

    assertThat(resultOf(pool.submit(() -> leaves(pool, 10)))).isEqualTo(1024);

    assertThat(pool.getLargestPoolSize()).isLessThanOrEqualTo(2 * threads + 10);
  }

  @Test
  void deepChainThatWaitsForAShallowStrangerDoesNotStarveIt() {
    MillraceExecutor pool = open(builder().threads(2));
    CountDownLatch atBottom = new CountDownLatch(1);
    Future<Integer> stranger =
        pool.submit(
            () -> {
              await(atBottom);
              return descend(pool, 2, NOTHING);
            });

    Runnable bottom =
        () -> {
          atBottom.countDown();
          resultOf(stranger);
        };

    assertThat(resultOf(pool.submit(() -> descend(pool, 8, bottom)))).isEqualTo(8);
  }

  @Test
  void deepChainThatIsBlockedLeavesTheOtherWorkersTheirSpares() {
    MillraceExecutor pool = open(builder().threads(2));
    Gate start = occupy(pool, 1);
    Gate bottom = pools.gate();
    Future<Integer> deep = pool.submit(() -> descend(pool, 6, bottom));
    bottom.awaitArrivals(1);

    Future<Integer> shallow = pool.submit(() -> descend(pool, 1, bottom::open));
    start.open();

    assertThat(List.of(resultOf(deep), resultOf(shallow))).containsExactly(6, 1);
  }

  @Test
  void siblingDoesNotStartWhileTheAwaitedChildSleeps() {
    MillraceExecutor pool = open(builder().threads(2));
    CountDownLatch started = new CountDownLatch(1);
    Callable<Integer> slow =
        () -> {
          started.countDown();
          Thread.sleep(1_400);
          return pool.getLargestPoolSize();
        };

    Future<Integer> threads =
        pool.submit(
            () -> {
              Future<Integer> first = pool.submit(slow);
              await(started);
              pool.execute(NOTHING);
              return first.get();
            });

    assertThat(resultOf(threads)).isEqualTo(2);
  }

  @Test
  void stageThatNeedsTasksOfOtherSubmittersCompletes() {
    MillraceExecutor pool = open(builder().threads(1));
    Gate gate = pools.gate();
    CompletableFuture<CompletableFuture<Integer>> sum = new CompletableFuture<>();
    Future<Integer> waiter = pool.submit(() -> gate.thenReturn(sum).call().get().get());

    sum.complete(pool.supply(() -> 1).thenCombine(pool.supply(() -> 2), Integer::sum));
    gate.open();

    assertThat(resultOf(waiter)).isEqualTo(3);
  }

  @Test
  void awaitedChildThatNeedsItsSiblingCompletes() {
    MillraceExecutor pool = open(builder().threads(2));
    Gate gate = pools.gate();

    Future<?> parent =
        pool.submit(
            () -> {
              Future<?> first = pool.submit(gate);
              gate.awaitArrivals(1);
              pool.execute(gate::open);
              return first.get();
            });

    assertThat(resultOf(parent)).isNull();
  }

  @Test
  void finishedChildIsNotRetainedByARunningParent() {
    MillraceExecutor pool = open(builder().threads(2));
    Gate parentGoesOn = pools.gate();
    Gate other = occupy(pool, 1);
    CompletableFuture<WeakReference<Object>> child = new CompletableFuture<>();
    pool.execute(
        () -> {
          child.complete(new WeakReference<>(pool.submit(() -> new byte[1024])));
          parentGoesOn.run();
        });
    parentGoesOn.awaitArrivals(1);

    other.open();

    collected(resultOf(child));
  }

  private static int descend(MillraceExecutor pool, int depth, Runnable bottom) throws Exception {
    if (depth == 0) {
      bottom.run();
      return 0;
    }
    return 1 + pool.submit(() -> descend(pool, depth - 1, bottom)).get();
  }

  private static int leaves(MillraceExecutor pool, int height) throws Exception {
    if (height == 0) {
      return 1;
    }
    Future<Integer> left = pool.submit(() -> leaves(pool, height - 1));
    Future<Integer> right = pool.submit(() -> leaves(pool, height - 1));
    return left.get() + right.get();
  }
}
