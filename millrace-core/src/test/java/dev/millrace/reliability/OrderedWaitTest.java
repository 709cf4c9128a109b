package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.reliability.Tasks.pause;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.testing.Gate;
import dev.millrace.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * {@code Pools.single} keeps its order, and runs one task at a time, when its tasks wait for it.
 */
class OrderedWaitTest extends PoolFixture {
  private final List<Object> order = new CopyOnWriteArrayList<>();
  private MillraceExecutor pool;

  @BeforeEach
  void openPool() {
    pool = pools.manage(Pools.single(uniqueName()));
  }

  @ParameterizedTest
  @MethodSource("untimedWaits")
  void untimedWaitRunsTheEarlierTasksFirst(NestedWaitTest.Wait wait) {
    Gate gate = pools.gate();
    Future<?> parent =
        pool.submit(
            () -> {
              gate.run();
              pool.execute(() -> order.add("write"));
              wait.on(pool, () -> order.add("read") ? 1 : 0);
              pool.execute(() -> order.add("later"));
              return order.add("parent");
            });
    pool.execute(() -> order.add("stranger"));

    gate.open();

    resultOf(parent);
    finish(pool);
    assertThat(order).containsExactly("stranger", "write", "read", "parent", "later");
  }

  static Stream<Named<NestedWaitTest.Wait>> untimedWaits() {
    NestedWaitTest.Wait foreign =
        (on, child) -> CompletableFuture.supplyAsync(() -> call(child), on).join();
    return Stream.concat(NestedWaitTest.untimedWaits(), Stream.of(named("supplyAsync", foreign)));
  }

  @Test
  void laterTasksWaitForTheParent() {
    resultOf(
        pool.submit(
            () -> {
              Future<?> child = pool.submit(() -> order.add("child"));
              pool.execute(() -> order.add("later"));
              child.get();
              return order.add("parent");
            }));

    finish(pool);
    assertThat(order).containsExactly("child", "parent", "later");
  }

  @Test
  void timedWaitTimesOutAndTheChildRunsAfterItsParent() {
    ReentrantLock lock = new ReentrantLock();

    Future<?> parent =
        pool.submit(
            () -> {
              lock.lock();
              try {
                return pool.submit(() -> order.add(lock.tryLock())).get(100, MILLISECONDS);
              } finally {
                lock.unlock();
              }
            });

    assertThat(failureOf(parent)).isInstanceOf(TimeoutException.class);
    finish(pool);
    assertThat(order).containsExactly(true);
  }

  @Test
  void stageThatTimesOutFreesAParentWhoseChildNeedsItsLock() {
    Object lock = new Object();
    Callable<Boolean> child =
        () -> {
          synchronized (lock) {
            return true;
          }
        };

    Future<?> parent =
        pool.submit(
            () -> {
              synchronized (lock) {
                return pool.supply(child).orTimeout(100, MILLISECONDS).get();
              }
            });

    assertThat(failureOf(parent)).hasCauseInstanceOf(TimeoutException.class);
  }

  @Test
  void shutdownNowEndsAnUntimedWaitForAChildThatNeedsTheParentsLock() {
    ReentrantLock lock = new ReentrantLock();
    Future<?> parent =
        pool.submit(
            () -> {
              lock.lock();
              try {
                return pool.submit(lock::lock).get();
              } finally {
                lock.unlock();
              }
            });
    eventually(lock::hasQueuedThreads);

    pool.shutdownNow();

    assertThat(failureOf(parent)).isInstanceOf(InterruptedException.class);
    eventually(pool::isTerminated);
  }

  @Test
  void parentWhoseChildIsCancelledWaitsForTheTaskThatIsRunning() {
    Gate earlier = pools.gate();
    CompletableFuture<Future<?>> child = new CompletableFuture<>();
    Future<?> parent =
        pool.submit(
            () -> {
              pool.execute(earlier);
              child.complete(pool.submit(NOTHING));
              return child.get().get();
            });
    earlier.awaitArrivals(1);

    resultOf(child).cancel(false);
    pause(SOON);

    assertThat(parent).isNotDone();
    earlier.open();
    assertThat(failureOf(parent)).isInstanceOf(CancellationException.class);
  }

  @Test
  void taskThatWaitsForSomethingElseIsNotOvertakenByItsChild() {
    CompletableFuture<String> remote = new CompletableFuture<>();
    pool.execute(
        () -> {
          var unused = pool.submit(() -> order.add("child"));
          order.add(remote.join());
        });

    pause(Duration.ofMillis(1_400));
    remote.complete("parent");

    finish(pool);
    assertThat(order).containsExactly("parent", "child");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 10})
  void taskThatSubmitsMoreThanFitsKeepsTheOrder(int capacity) {
    pool.setQueueCapacity(capacity);
    Gauge underWay = new Gauge();

    resultOf(
        pool.submit(
            () -> {
              for (int i : numbers(200)) {
                pool.execute(() -> underWay.run(() -> order.add(i)));
                underWay.run(Waits::moment);
              }
            }));

    finish(pool);
    assertThat(order).containsExactlyElementsOf(numbers(200));
    assertThat(underWay.most()).isOne();
  }

  @Test
  void followUpsInAFloodedPoolNeedNoSpare() {
    pool.setQueueCapacity(50);

    numbers(3_000).forEach(i -> pool.execute(() -> pool.execute(() -> order.add(i))));

    eventually(() -> order.size() == 3_000);
    assertThat(order).containsExactlyElementsOf(numbers(3_000));
    assertThat(pool.getLargestPoolSize()).isOne();
  }

  private static int call(Callable<Integer> child) {
    try {
      return child.call();
    } catch (Exception e) {
      throw new CompletionException(e);
    }
  }
}
