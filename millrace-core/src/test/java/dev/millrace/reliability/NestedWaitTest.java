package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NEVER;
import static dev.millrace.reliability.Tasks.failing;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.meetAt;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.reliability.Tasks.pause;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.reliability.Tasks.sneak;
import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Named.named;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.stats.PoolStats;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A builder pool whose workers wait for its own queued tasks still finishes them all. */
class NestedWaitTest extends PoolFixture {
  private static final int DEPTH_LIMIT = 1_000;

  /** A way to run a child on the pool and wait for its result. */
  interface Wait {
    int on(MillraceExecutor pool, Callable<Integer> child) throws Exception;
  }

  static Stream<Named<Wait>> waits() {
    return Stream.of(
        named("get", (pool, child) -> pool.submit(child).get()),
        named("timed get", (pool, child) -> pool.submit(child).get(1, MINUTES)),
        named("supply, get", (pool, child) -> pool.supply(child).get()),
        named("supply, timed get", (pool, child) -> pool.supply(child, NEVER).get(1, MINUTES)),
        named("supply, join", (pool, child) -> pool.supply(child).join()),
        named("derived stage", (pool, child) -> pool.supply(child).thenApply(n -> n).join()),
        named("invokeAll", (pool, child) -> pool.invokeAll(List.of(child)).get(0).get()),
        named("invokeAny", (pool, child) -> pool.invokeAny(List.of(child))),
        named("forEach", NestedWaitTest::throughForEach));
  }

  static Stream<Named<Wait>> untimedWaits() {
    return waits().filter(wait -> !wait.getName().contains("timed"));
  }

  @ParameterizedTest
  @MethodSource("waits")
  void everyWorkerWaitsForAChild(Wait wait) {
    MillraceExecutor pool = open(builder().threads(3));
    Runnable allBusy = meetAt(new CountDownLatch(3));
    Callable<Integer> parent =
        () -> {
          allBusy.run();
          return wait.on(pool, () -> 7);
        };

    inParallel(3, () -> assertThat(resultOf(pool.submit(parent))).isEqualTo(7));

    PoolStats stats = finish(pool);
    assertThat(List.of(stats.succeeded(), stats.total())).containsOnly(6L);
  }

  @ParameterizedTest
  @MethodSource("untimedWaits")
  void waitsNestInASingleThreadPool(Wait wait) {
    MillraceExecutor pool = pools.manage(Pools.single(uniqueName()));

    assertThat(resultOf(pool.submit(chain(pool, wait, 20)))).isEqualTo(20);

    eventually("the spares have gone", () -> pool.getPoolSize() == 1);
  }

  @ParameterizedTest
  @MethodSource("waits")
  void childSeesNoneOfItsParentsThreadLocals(Wait wait) {
    MillraceExecutor pool = open(builder().threads(1));
    ThreadLocal<Integer> plain = new ThreadLocal<>();
    ThreadLocal<Integer> inheritable = new InheritableThreadLocal<>();
    Callable<Integer> child = () -> plain.get() == null && inheritable.get() == null ? 0 : 1;

    Future<Integer> leaks =
        pool.submit(
            () -> {
              plain.set(1);
              inheritable.set(1);
              return wait.on(pool, child);
            });

    assertThat(resultOf(leaks)).isZero();
  }

  @ParameterizedTest
  @MethodSource("waits")
  void failureOfTheChildReachesTheParent(Wait wait) {
    MillraceExecutor pool = open(listening().threads(1));
    Callable<Integer> child =
        () -> {
          throw boom;
        };

    Future<Throwable> parent = pool.submit(() -> catchThrowable(() -> wait.on(pool, child)));

    assertThat(resultOf(parent)).cause().isSameAs(boom);
    finish(pool);
    assertThat(failures).hasSize(1);
  }

  @Test
  @Timeout(120) // Two thousand threads start one after another.
  void waitsNestUpToTheLimitAndFailByNameBeyondIt() throws Exception {
    MillraceExecutor pool = open(builder().threads(1));
    Wait wait = (on, child) -> on.submit(child).get();

    assertThat(pool.submit(chain(pool, wait, DEPTH_LIMIT)).get()).isEqualTo(DEPTH_LIMIT);
    Throwable failure = catchThrowable(pool.submit(chain(pool, wait, DEPTH_LIMIT + 1))::get);

    while (failure.getCause() != null) {
      failure = failure.getCause();
    }
    assertThat(failure)
        .isInstanceOf(RejectedExecutionException.class)
        .hasMessageFindingMatch("1,?000");
    assertStillWorks(pool);
  }

  @Test
  @Timeout(120) // A thousand threads start one after another.
  void waitAtTheLimitForAPlainChildFailsAndTheChildStillRuns() throws Exception {
    MillraceExecutor pool = open(builder().threads(1));
    CompletableFuture<Integer> done = pool.supply(() -> 1);
    done.join();
    CompletableFuture<CompletableFuture<Integer>> plain = new CompletableFuture<>();
    Callable<Throwable> chain =
        () -> {
          plain.complete(CompletableFuture.supplyAsync(() -> 2, pool));
          return catchThrowable(done.thenCombine(plain.get(), Integer::sum)::get);
        };
    for (int i = 0; i < DEPTH_LIMIT; i++) {
      Callable<Throwable> child = chain;
      chain = () -> pool.submit(child).get();
    }

    assertThat(pool.submit(chain).get()).isInstanceOf(RejectedExecutionException.class);
    assertThat(resultOf(plain.get())).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 4})
  void recursiveSplittingFinishes(int threads) {
    MillraceExecutor pool = open(builder().threads(threads));

    assertThat(resultOf(pool.submit(() -> leaves(pool, 7)))).isEqualTo(128);

    assertThat(finish(pool).succeeded()).isEqualTo(255);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 4})
  void nestedBulkCallsLargerThanTheQueueFinish(int capacity) throws Exception {
    MillraceExecutor pool = open(builder().threads(2).queueCapacity(capacity));
    AtomicInteger runs = new AtomicInteger();
    List<Callable<Integer>> children = Collections.nCopies(10, runs::incrementAndGet);
    Callable<Integer> parent =
        () -> {
          pool.forEach(numbers(10), item -> runs.incrementAndGet());
          return pool.invokeAll(children).size();
        };

    assertThat(pool.invokeAll(Collections.nCopies(8, parent)))
        .map(Tasks::resultOf)
        .containsOnly(10);

    assertThat(runs).hasValue(8 * 20);
  }

  @Test
  void nestedInvokeAnyGoesOnAfterAFailure() {
    MillraceExecutor pool = open(builder().threads(1));

    Future<String> parent = pool.submit(() -> pool.invokeAny(List.of(failing(boom), () -> "ran")));

    assertThat(resultOf(parent)).isEqualTo("ran");
  }

  @Test
  void waitOnAStageOfSeveralChildrenFinishes() {
    MillraceExecutor pool = open(builder().threads(1));

    Future<Integer> combined =
        pool.submit(
            () -> pool.supply(() -> 1).thenCombine(pool.supply(() -> 2), Integer::sum).join());
    Future<Integer> composed =
        pool.submit(() -> pool.supply(() -> 1).thenCompose(n -> pool.supply(() -> n + 2)).join());

    assertThat(List.of(resultOf(combined), resultOf(composed))).containsOnly(3);
  }

  @Test
  void taskThatEveryWorkerWaitsForRunsOnce() {
    MillraceExecutor pool = open(builder().threads(3));
    CompletableFuture<Future<Integer>> shared = new CompletableFuture<>();
    AtomicInteger runs = new AtomicInteger();
    List<Future<Integer>> parents =
        Stream.generate(() -> pool.submit(() -> shared.get().get())).limit(3).toList();
    eventually(() -> pool.getActiveCount() == 3);

    shared.complete(pool.submit(runs::incrementAndGet));

    assertThat(parents).map(Tasks::resultOf).containsOnly(1);
    assertThat(finish(pool).total()).isEqualTo(4);
  }

  @Test
  void childQueuedBeforeShutdownStillGetsASpare() {
    MillraceExecutor pool = open(builder().threads(1));

    Future<String> parent =
        pool.submit(
            () -> {
              Future<String> child = pool.submit(() -> "ran");
              pool.shutdown();
              return child.get();
            });

    assertThat(resultOf(parent)).isEqualTo("ran");
    assertThat(finish(pool).succeeded()).isEqualTo(2);
  }

  @Test
  void shutdownNowInterruptsASpareAndTerminationWaitsForIt() throws Exception {
    MillraceExecutor pool = open(builder().threads(1));
    Gate gate = pools.gate();
    Future<?> parent = pool.submit(() -> pool.submit(gate.ignoringInterrupts()).get());
    gate.awaitArrivals(1);

    pool.shutdownNow();

    gate.awaitInterrupts(1);
    assertThat(failureOf(parent)).isInstanceOf(InterruptedException.class);
    assertThat(pool.awaitTermination(50, MILLISECONDS)).isFalse();
    gate.open();
    assertThat(finish(pool).total()).isEqualTo(2);
  }

  @Test
  void timedWaitEndsWhileTheSpareRunsOn() {
    MillraceExecutor pool = open(builder().threads(2));
    Gate gate = pools.gate();
    pool.execute(gate);

    Future<?> parent = pool.submit(() -> pool.submit(gate).get(20, MILLISECONDS));

    assertThat(failureOf(parent)).isInstanceOf(TimeoutException.class);
  }

  @Test
  void spareIsHeldToTheRunTimeout() {
    MillraceExecutor pool = open(builder().threads(1).runTimeout(Duration.ofMillis(200)));
    CompletableFuture<Future<?>> child = new CompletableFuture<>();
    Gate gate = pools.gate();

    // A parent can time out before its first line.
    while (!child.isDone()) {
      Future<?> parent =
          pool.submit(() -> child.complete(pool.submit(gate)) ? child.join().get() : null);
      eventually(parent::isDone);
    }

    assertThat(failureOf(resultOf(child))).isInstanceOf(TimeoutException.class);
  }

  @Test
  void childRunsOnceASpareCanBeStarted() {
    AtomicInteger requests = new AtomicInteger();
    ThreadFactory failsTwice =
        worker ->
            switch (requests.incrementAndGet()) {
              case 2 -> null;
              case 3 -> throw boom;
              default -> new Thread(worker);
            };
    MillraceExecutor pool = open(builder().threads(1).threadFactory(failsTwice));

    Future<String> parent = pool.submit(() -> pool.submit(() -> "ran").get());

    assertThat(resultOf(parent)).isEqualTo("ran");
  }

  @Test
  void waitFromOutsideThePoolLendsNoThread() {
    MillraceExecutor pool = open(builder().threads(1));
    MillraceExecutor other = open(builder().threads(1));
    occupy(pool);
    Future<String> queued = pool.submit(() -> "ran");

    Future<String> waiter = other.submit(() -> queued.get(50, MILLISECONDS));

    assertThat(failureOf(waiter)).isInstanceOf(TimeoutException.class);
  }

  @Test
  void childThatAHandlerPutIntoTheQueueGetsASpare() {
    RejectedExecutionHandler makeRoom =
        (task, executor) -> {
          ((MillraceExecutor) executor).setQueueCapacity(1);
          executor.getQueue().add(task);
        };
    MillraceExecutor pool = open(builder().threads(1).queueCapacity(0).whenFull(makeRoom));

    Future<String> parent = pool.submit(() -> pool.submit(() -> "ran").get());

    assertThat(resultOf(parent)).isEqualTo("ran");
  }

  private static Callable<Integer> chain(MillraceExecutor pool, Wait wait, int depth) {
    return () -> depth == 0 ? 0 : 1 + wait.on(pool, chain(pool, wait, depth - 1));
  }

  private static int leaves(MillraceExecutor pool, int height) throws Exception {
    if (height == 0) {
      return 1;
    }
    Future<Integer> left = pool.submit(() -> leaves(pool, height - 1));
    Future<Integer> right = pool.supply(() -> leaves(pool, height - 1));
    return right.get() + left.get();
  }

  private static int throughForEach(MillraceExecutor pool, Callable<Integer> child)
      throws Exception {
    AtomicInteger result = new AtomicInteger();
    pool.forEach(
        List.of(child),
        item -> {
          try {
            result.set(item.call());
          } catch (Exception e) {
            sneak(e);
          }
        });
    return result.get();
  }

  @Test
  void chainPastTheDepthLimitIsLeftToAWorkerThatCanRunItInOrder() {
    MillraceExecutor pool = open(builder().threads(2));
    Gate firstStep = pools.gate();
    Future<Integer> first = pool.submit(firstStep.thenReturn(0));
    firstStep.awaitArrivals(1);
    AtomicInteger begun = new AtomicInteger();

    Future<Integer> last =
        pool.submit(
            () -> {
              Future<Integer> step = first;
              for (int i = 0; i < DEPTH_LIMIT + 100; i++) {
                Future<Integer> before = step;
                step = pool.submit(() -> begun.incrementAndGet() > 0 ? before.get() + 1 : 0);
              }
              return step.get();
            });
    eventually(() -> begun.get() == DEPTH_LIMIT);
    pause(Duration.ofMillis(50));
    firstStep.open();

    assertThat(resultOf(last)).isEqualTo(DEPTH_LIMIT + 100);
  }
}
