package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.SEVERAL_TICKS;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.reliability.Tasks.pause;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.await;
import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.testing.Gate;
import dev.millrace.testing.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionService;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A worker may wait for its children in ways that the pool is not told of. */
@Execution(ExecutionMode.CONCURRENT) // Its tests spend seconds waiting for the pool to notice.
class UnannouncedWaitTest extends PoolFixture {
  /** A way to run some children on a pool and wait for them. */
  interface Wait {
    void on(ExecutorService pool, Runnable child) throws Exception;
  }

  private static final Wait ALL_OF =
      (pool, child) ->
          CompletableFuture.allOf(
                  CompletableFuture.runAsync(child, pool), CompletableFuture.runAsync(child, pool))
              .join();

  static Stream<Named<Wait>> waits() {
    return Stream.of(
        named("allOf", ALL_OF),
        named(
            "async stages",
            (pool, child) ->
                CompletableFuture.runAsync(child, pool).thenRunAsync(child, pool).get(1, MINUTES)),
        named("latch", UnannouncedWaitTest::throughLatch),
        named("completion service", UnannouncedWaitTest::throughCompletionService));
  }

  @ParameterizedTest
  @MethodSource("waits")
  void manyParentsFinishOnADefaultPool(Wait wait) {
    runParents(open(builder()), 2_000, wait, NOTHING);
  }

  @ParameterizedTest
  @MethodSource("waits")
  void manyParentsFinishOnAFixedPoolWithinItsSize(Wait wait) {
    MillraceExecutor pool = pools.manage(Pools.fixed(uniqueName(), 4));
    Gauge children = new Gauge();

    runParents(pool, 400, wait, () -> children.run(Waits::moment));

    assertThat(children.most()).isBetween(1, 4);
    assertThat(pool.getLargestPoolSize()).isLessThanOrEqualTo(9);
  }

  @Test
  void parentsFinishOnAScheduler() {
    runParents(pools.manage(Pools.scheduled(uniqueName(), 2)), 20, ALL_OF, NOTHING);
  }

  @Test
  void waitsNest() {
    MillraceExecutor pool = open(builder().autoSize(1, 2));

    runParents(pool, 4, ALL_OF, () -> join(pool, () -> join(pool, NOTHING)));
  }

  @Test
  void fixedPoolDoesNotLendWhileTasksEnd() {
    MillraceExecutor pool = open(builder().threads(2));
    Gate start = occupy(pool);
    Gate call = pools.gate();
    AtomicBoolean childRan = new AtomicBoolean();
    pool.execute(
        () -> {
          pool.execute(() -> childRan.set(true));
          call.run();
        });
    numbers(150).forEach(i -> pool.execute(() -> pause(Duration.ofMillis(10))));

    start.open();

    eventually(childRan::get);
    assertThat(pool.getLargestPoolSize()).isEqualTo(2);
  }

  @Test
  void fixedPoolWaitsASecondBeforeItLends() {
    MillraceExecutor pool = open(builder().threads(1));
    pause(Duration.ofMillis(500)); // Idling is no part of a stall.
    long start = System.nanoTime();

    runParents(pool, 1, ALL_OF, NOTHING);

    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(950));
  }

  @Test
  void fixedPoolStopsLendingOnceThatFreesNobody() {
    MillraceExecutor pool = open(builder().threads(1));
    runParents(pool, 50, ALL_OF, NOTHING);
    List<Boolean> ranBesideTheCall = new ArrayList<>();
    Callable<Boolean> callsOut =
        () -> {
          Future<?> child = pool.submit(NOTHING);
          var unused = new CountDownLatch(1).await(500, MILLISECONDS);
          return child.isDone();
        };

    numbers(7).forEach(i -> ranBesideTheCall.add(resultOf(pool.submit(callsOut))));

    assertThat(ranBesideTheCall).contains(true).endsWith(false, false);
  }

  @Test
  void parentThatSleepsKeepsItsSlot() {
    MillraceExecutor pool = open(builder().threads(1));

    Future<Boolean> childRan =
        pool.submit(
            () -> {
              Future<?> child = pool.submit(NOTHING);
              Thread.sleep(1_500);
              return child.isDone();
            });

    assertThat(resultOf(childRan)).isFalse();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void loansThatFreeNobodyDoNotCascade(boolean selfSizing) {
    MillraceExecutor pool = open(selfSizing ? builder().autoSize(1, 1) : builder().threads(1));
    Gate remote = pools.gate();

    pool.execute(() -> fetchPage(pool, remote));

    remote.awaitArrivals(2);
    pause(SEVERAL_TICKS);
    assertThat(remote.arrivals()).isEqualTo(2);
    pool.shutdownNow();
  }

  private static void fetchPage(ExecutorService pool, Gate remote) {
    pool.execute(() -> fetchPage(pool, remote));
    remote.run();
  }

  @Test
  void tasksOfOtherSubmittersNeverRunInAParkedWorkersSlot() {
    MillraceExecutor pool = open(builder().autoSize(1, 1));
    Gate gate = pools.gate();
    Gate child = pools.gate();
    child.open();
    pool.execute(
        () -> {
          pool.execute(child);
          gate.run();
        });
    Future<?> stranger = pool.submit(NOTHING);

    child.awaitArrivals(1);
    pause(SEVERAL_TICKS);

    assertThat(stranger).isNotDone();
  }

  private static void runParents(ExecutorService pool, int count, Wait wait, Runnable child) {
    CountDownLatch allQueued = new CountDownLatch(1);
    Callable<Boolean> parent =
        () -> {
          await(allQueued);
          wait.on(pool, child);
          return true;
        };
    List<Future<Boolean>> parents =
        Stream.generate(() -> pool.submit(parent)).limit(count).toList();
    allQueued.countDown();
    assertThat(parents).map(Tasks::resultOf).containsOnly(true);
  }

  private static void join(ExecutorService pool, Runnable child) {
    CompletableFuture.runAsync(child, pool).join();
  }

  private static void throughLatch(ExecutorService pool, Runnable child) throws Exception {
    CountDownLatch done = new CountDownLatch(1);
    pool.execute(
        () -> {
          child.run();
          done.countDown();
        });
    done.await();
  }

  private static void throughCompletionService(ExecutorService pool, Runnable child)
      throws Exception {
    CompletionService<Boolean> service = new ExecutorCompletionService<>(pool);
    service.submit(child, true);
    service.submit(child, true);
    service.take().get();
    service.take().get();
  }

  /** The pool detects the wait after a stall of a second. It must not need one for each child. */
  @Test
  void childrenThatCostTheirSpareItsThreadAreAllRun() {
    MillraceExecutor pool = open(listening().threads(1));
    CountDownLatch ended = new CountDownLatch(200);

    Future<Boolean> parent =
        pool.submit(
            () -> {
              for (long left = ended.getCount(); left > 0; left--) {
                pool.execute(
                    () -> {
                      ended.countDown();
                      throw new AssertionError("broken");
                    });
              }
              return ended.await(1, MINUTES);
            });

    assertThat(resultOf(parent)).isTrue();
  }
}
