package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.await;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolStats;
import dev.millrace.task.AsyncExecutor;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Map gives results in order, holds few of them, and leaves nothing running. */
class MapTest extends PoolFixture {
  /** More than are ever read ahead. */
  private static final int MANY = 40_000;

  /** Four items for each of two threads, and those that may pass a slow one. */
  private static final int AHEAD =
      8 + (int) Math.max(32, Math.min(2 * 32, Runtime.getRuntime().maxMemory() >> 23));

  private final AtomicInteger runs = new AtomicInteger();

  /** The three ways in which items become tasks. */
  enum Way {
    LIST,
    LAZY,
    LANE;

    <R> Stream<R> map(MillraceExecutor pool, int count, Function<Integer, R> function) {
      AsyncExecutor executor = this == LANE ? pool.lane("lane") : pool;
      return executor.map(this == LAZY ? Tasks.numbers(count) : list(count), function);
    }
  }

  @ParameterizedTest
  @EnumSource
  void resultsComeInTheOrderOfTheItems(Way way) {
    MillraceExecutor pool = open(builder().threads(3));

    for (int size = 0; size < MANY; size += 1 + size) {
      assertThat(way.map(pool, size, item -> item).toList()).isEqualTo(list(size));
    }

    PoolStats stats = finish(pool);
    assertThat(stats.succeeded()).isEqualTo(stats.total());
  }

  @ParameterizedTest
  @EnumSource
  void itemsThatEndInReverseKeepTheirOrder(Way way) {
    MillraceExecutor pool = open(builder().threads(5));
    List<CountDownLatch> ended = Stream.generate(() -> new CountDownLatch(1)).limit(6).toList();
    ended.get(5).countDown();

    Stream<Integer> results =
        way.map(
            pool,
            5,
            item -> {
              await(ended.get(item + 1));
              ended.get(item).countDown();
              return item;
            });

    assertThat(results).containsExactly(0, 1, 2, 3, 4);
  }

  @ParameterizedTest
  @MethodSource("dev.millrace.reliability.ForEachTest#policies")
  void everyItemPassesThroughASmallQueue(Door door, Overload policy) {
    MillraceExecutor pool = open(door.threads(2).queueCapacity(2).whenFull(policy));

    assertThat(Way.LIST.map(pool, 2_000, item -> item).toList()).isEqualTo(list(2_000));
    assertThat(Way.LAZY.map(pool, 2_000, item -> item).toList()).isEqualTo(list(2_000));
  }

  @Test
  void schedulerMapsNullItemsToNullResults() {
    MillraceScheduler scheduler = pools.manage(MillraceScheduler.builder("maps").build());

    assertThat(scheduler.map(Arrays.asList("a", null), item -> item == null ? "b" : null))
        .containsExactly(null, "b");
  }

  @Test
  void nullArgumentsAreNamedAtOnce() {
    MillraceExecutor pool = open(builder());

    assertThatNullPointerException()
        .isThrownBy(() -> pool.map((List<?>) null, item -> item))
        .withMessage("items");
    assertThatNullPointerException()
        .isThrownBy(() -> pool.map(Stream.of(1), null))
        .withMessage("function");
  }

  @Test
  void streamThatIsNeverReadStartsNothing() {
    MillraceExecutor pool = open(builder());

    pool.map(Stream.generate(runs::incrementAndGet), item -> item).close();

    assertThat(runs).hasValue(0);
    assertThat(pool.getLargestPoolSize()).isZero();
  }

  @Test
  void streamOperationsWorkOnAnEndlessSourceThatIsNeverClosed() {
    MillraceExecutor pool = open(builder().threads(2));
    IntFunction<Stream<Integer>> from =
        start -> pool.map(Stream.iterate(start, item -> item + 1), item -> item);

    assertThat(from.apply(0).limit(10).toList()).isEqualTo(list(10));
    assertThat(from.apply(0).parallel().limit(10).toList()).isEqualTo(list(10));
    assertThat(from.apply(0).anyMatch(item -> item == MANY)).isTrue();
    assertThat(from.apply(7).iterator().next()).isEqualTo(7);
    assertThat(Stream.of(7, 9).flatMap(from::apply).findFirst()).contains(7);

    assertStillWorks(pool);
  }

  @Test
  void iteratorMayMoveToAnotherThread() {
    MillraceExecutor pool = open(builder().threads(1));
    Gate gate = pools.gate();
    Iterator<Integer> results = Way.LIST.map(pool, 2, at(1, gate)).iterator();
    assertThat(results.next()).isZero();

    Background<Integer> second = Background.call(results::next).parked();
    gate.open();

    assertThat(second.join()).isOne();
    assertThat(results.hasNext()).isFalse();
  }

  @ParameterizedTest
  @EnumSource
  void resultDoesNotWaitForALaterItem(Way way) {
    MillraceExecutor pool = open(builder().threads(1));
    Gate gate = pools.gate();

    try (Stream<Integer> results = way.map(pool, MANY, at(777, gate))) {
      assertThat(Background.call(() -> results.limit(777).toList()).join()).isEqualTo(list(777));
    }
  }

  @ParameterizedTest
  @EnumSource
  void otherThreadsGoOnPastASlowItemButNotFar(Way way) {
    MillraceExecutor pool = open(builder().threads(2));
    Gate gate = pools.gate();
    Background<Long> consumer = Background.call(() -> way.map(pool, 500, at(0, gate)).count());

    eventually(() -> runs.get() >= AHEAD);
    Tasks.pause(Tasks.SOON);

    assertThat(runs).hasValue(AHEAD);
    gate.open();
    assertThat(consumer.join()).isEqualTo(500);
  }

  @ParameterizedTest
  @EnumSource
  void slowConsumerSlowsTheItems(Way way) {
    MillraceExecutor pool = open(builder().threads(2));

    try (Stream<Integer> results = way.map(pool, MANY, at(-1, Tasks.NOTHING))) {
      results
          .limit(100)
          .forEach(
              item -> {
                Tasks.pause(Duration.ofMillis(1));
                assertThat(runs.get() - item).isLessThanOrEqualTo(AHEAD);
              });
    }
  }

  @Test
  void selfSizingPoolGrowsForItemsThatNeverEndByThemselves() {
    MillraceExecutor pool = open(builder());
    Runnable meet = Tasks.meetAt(new CountDownLatch(100));

    Stream<Integer> results =
        pool.map(
            Tasks.numbers(100),
            item -> {
              meet.run();
              return item;
            });

    assertThat(results.toList()).isEqualTo(list(100));
  }

  @Test
  void threadsThatHaveNotBegunTheirItemsDoNotWidenTheLookahead() {
    Gate begin = pools.gate();
    ThreadFactory late =
        worker ->
            new Thread(
                () -> {
                  begin.run();
                  worker.run();
                });
    MillraceExecutor pool = open(builder().threads(2_000).threadFactory(late));
    Background<Long> consumer = Background.call(() -> Way.LANE.map(pool, 600, i -> i).count());

    begin.awaitArrivals(1);
    consumer.parked();
    Tasks.pause(Tasks.SOON);

    assertThat(pool.getPoolSize())
        .isLessThanOrEqualTo(4 * Math.max(Runtime.getRuntime().availableProcessors(), 16));
    begin.open();
    assertThat(consumer.join()).isEqualTo(600);
  }

  @Test
  void laneHasFourItemsInFlightForEachOfItsOwnThreads() throws Exception {
    MillraceExecutor pool = open(builder().threads(8).lane("one", lane -> lane.maxConcurrency(1)));
    pool.prestartAllCoreThreads();
    Lane lane = pool.lane("one");
    Gate gate = pools.gate();
    Background<Void> call = Background.run(() -> lane.forEach(list(100), item -> gate.run()));

    gate.awaitArrivals(1);
    call.parked();
    eventually(() -> lane.stats().queued() >= 3);

    assertThat(lane.stats().queued()).isEqualTo(3);
    gate.open();
    call.join();
    assertThat(gate.arrivals()).isEqualTo(100);
  }

  @ParameterizedTest
  @EnumSource
  void laterFailureStopsASlowItemAndFollowsTheReadyResults(Way way) {
    MillraceExecutor pool = open(builder().threads(2));
    Gate gate = pools.gate();
    Function<Integer, Integer> fails =
        at(
            5,
            () -> {
              gate.awaitArrivals(1);
              throw boom;
            });
    List<Integer> seen = new ArrayList<>();

    assertThatThrownBy(() -> way.map(pool, MANY, fails.compose(at(3, gate))).forEach(seen::add))
        .isInstanceOf(CompletionException.class)
        .hasMessageStartingWith("map item 5 failed")
        .hasCause(boom);

    // The interrupted item has returned normally, but what it returned is no result.
    assertThat(seen).containsExactly(0, 1, 2);
    assertThat(gate.interrupts()).isOne();
    assertThat(finish(pool).failed()).isOne();
  }

  @ParameterizedTest
  @EnumSource
  void nothingRunsAfterAFailureAtAnyItem(Way way) {
    MillraceExecutor pool = open(builder().threads(3));
    AtomicInteger late = new AtomicInteger();
    AtomicInteger current = new AtomicInteger();
    for (int round = 0; round < 100; round++) {
      int call = round;
      List<Integer> seen = new ArrayList<>();
      Function<Integer, Integer> function =
          at(7 * round, Tasks.throwing(boom))
              .andThen(item -> item + late.addAndGet(current.get() == call ? 0 : 1));

      assertThatThrownBy(() -> way.map(pool, 3_000, function).forEach(seen::add))
          .hasMessageStartingWith("map item " + 7 * round + " failed");
      current.incrementAndGet();

      assertThat(seen).isEqualTo(list(seen.size())).hasSizeLessThanOrEqualTo(7 * round);
    }

    finish(pool);
    assertThat(late).hasValue(0);
  }

  @ParameterizedTest
  @EnumSource
  void closeReturnsOnlyWhenNoItemIsRunning(Way way) {
    MillraceExecutor pool = open(builder().threads(2));
    Gate gate = pools.gate();
    Stream<Integer> results = way.map(pool, MANY, at(0, gate.ignoringInterrupts()));
    Background<Long> consumer = Background.call(results::count);
    gate.awaitArrivals(1);

    Background<Void> closing = Background.run(results::close);
    gate.awaitInterrupts(1);
    Tasks.pause(Tasks.SOON);

    assertThat(closing.isDone() || consumer.isDone()).isFalse();
    gate.open();
    closing.join();
    assertThat(consumer.failure()).isInstanceOf(CancellationException.class);
  }

  @Test
  void itemMayCloseItsOwnStream() {
    MillraceExecutor pool = open(builder().threads(2));
    AtomicReference<Stream<Integer>> results = new AtomicReference<>();
    results.set(Way.LIST.map(pool, MANY, at(5, () -> results.get().close())));

    assertThat(Background.call(results.get()::count).failure())
        .isInstanceOf(CancellationException.class);
  }

  @Test
  void consumerThatThrowsStopsTheRest() {
    MillraceExecutor pool = open(builder().threads(2));
    Gate gate = pools.gate();
    Function<Integer, Integer> function = at(1, gate).andThen(at(0, () -> gate.awaitArrivals(1)));

    assertThatThrownBy(() -> Way.LIST.map(pool, MANY, function).forEach(item -> Tasks.sneak(boom)))
        .isSameAs(boom);

    assertThat(gate.interrupts()).isOne();
  }

  @Test
  void interruptStopsTheItemsAndStaysSet() {
    MillraceExecutor pool = open(builder().threads(2));
    Gate gate = pools.gate();
    Background<Boolean> consumer =
        Background.call(
            () -> {
              assertThatThrownBy(() -> Way.LIST.map(pool, MANY, at(0, gate)).toList())
                  .isInstanceOf(CompletionException.class)
                  .hasCauseInstanceOf(InterruptedException.class);
              return Thread.currentThread().isInterrupted();
            });
    gate.awaitArrivals(1);

    assertThat(consumer.interrupt().join()).isTrue();
    assertThat(gate.interrupts()).isOne();
  }

  @Test
  void failureOfTheSourceFollowsAllEarlierResultsAndClosesIt() {
    MillraceExecutor pool = open(builder().threads(2));
    CountDownLatch closed = new CountDownLatch(1);
    Stream<Integer> source =
        list(100).stream().map(at(20, Tasks.throwing(boom))).onClose(closed::countDown);
    List<Integer> seen = new ArrayList<>();

    assertThatThrownBy(() -> pool.map(source, item -> item).forEach(seen::add)).isSameAs(boom);

    assertThat(seen).isEqualTo(list(20));
    assertThat(closed.getCount()).isZero();
  }

  @Test
  void sourceMayWaitUntilEarlierItemsHaveRun() {
    MillraceExecutor pool = open(builder().threads(2));
    for (int permits : new int[] {1, 10, 100}) {
      Semaphore throttle = new Semaphore(permits);
      Stream<Integer> source =
          list(10_000).stream().peek(item -> throttle.acquireUninterruptibly());
      Function<Integer, Integer> function =
          item -> {
            Tasks.spin(Duration.ofNanos(item % 500 == 0 ? 2_000_000 : 2_000));
            throttle.release();
            return item;
          };

      assertThat(Background.call(() -> pool.map(source, function).toList()).join())
          .isEqualTo(list(10_000));
    }
  }

  @Test
  void failureOfAnOuterMapStopsTheInnerOne() {
    MillraceExecutor pool = open(builder().threads(3));
    Gate gate = pools.gate();
    Stream<Integer> inner = Way.LIST.map(pool, MANY, at(MANY - 1, gate));

    assertThatThrownBy(() -> pool.map(inner, at(3, Tasks.throwing(boom))).toList()).hasCause(boom);

    assertThatThrownBy(inner::count).isInstanceOf(IllegalStateException.class);
    int ran = runs.get();
    finish(pool);
    assertThat(runs).hasValue(ran);
  }

  @ParameterizedTest
  @EnumSource
  void shutdownEndsTheStream(Way way) {
    MillraceExecutor pool = open(builder().threads(2));

    assertThatThrownBy(() -> way.map(pool, MANY, item -> item).forEach(item -> pool.shutdown()))
        .isInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void droppedTaskNamesItsItem() {
    MillraceExecutor pool =
        open(builder().threads(1).queueCapacity(0).whenFull(Overload.discard()));
    occupy(pool);

    assertThatThrownBy(() -> Way.LIST.map(pool, 10, item -> item).toList())
        .hasMessageStartingWith("map item 0 failed")
        .hasCauseInstanceOf(CancellationException.class);
  }

  @ParameterizedTest
  @EnumSource
  void itemThatSwallowsItsTimeoutHasNoResult(Way way) {
    MillraceExecutor pool = open(listening().threads(2).runTimeout(Duration.ofMillis(300)));
    List<Integer> seen = new ArrayList<>();

    assertThatThrownBy(() -> way.map(pool, 100, at(7, pools.gate())).forEach(seen::add))
        .hasMessageStartingWith("map item 7 failed")
        .hasCauseInstanceOf(TimeoutException.class);

    assertThat(seen).isEqualTo(list(7));
  }

  @Test
  void itemsGetTheConsumersContextOrTheOneThatTheirSourceSet() {
    ThreadLocal<Integer> user = new ThreadLocal<>();
    MillraceExecutor pool = open(builder().threads(2).context(ContextPropagator.of(user)));
    Function<Integer, Integer> readsAndSpoils =
        item -> {
          Integer seen = user.get();
          user.set(-1);
          return seen;
        };
    user.set(7);

    assertThat(pool.map(list(2_000), readsAndSpoils).distinct()).containsExactly(7);
    assertThat(pool.map(list(2_000).stream().peek(user::set), readsAndSpoils).toList())
        .isEqualTo(list(2_000));
  }

  @ParameterizedTest
  @EnumSource
  void mapsNestOnThePoolsOnlyThread(Way way) {
    for (MillraceExecutor pool :
        List.of(open(builder().threads(1)), pools.manage(Pools.single("nested-maps")))) {
      Function<Integer, Integer> count =
          size -> pool.map(way.map(pool, size, item -> item), item -> item).toList().size();

      assertThat(resultOf(pool.submit(() -> way.map(pool, 30, count).toList())))
          .isEqualTo(list(30));
    }
  }

  @Test
  void taskOfALaneOfOneMapsInThatLaneAndKeepsItsLimit() {
    MillraceExecutor pool = open(builder().threads(4).lane("one", lane -> lane.maxConcurrency(1)));
    Lane lane = pool.lane("one");
    Semaphore alone = new Semaphore(1);
    Function<Integer, Integer> exclusive =
        item -> {
          assertThat(alone.tryAcquire()).isTrue();
          Tasks.spin(Duration.ofNanos(100_000));
          alone.release();
          return item;
        };

    List<Integer> results =
        resultOf(lane.supply(() -> lane.map(list(200), exclusive).map(exclusive).toList()));

    assertThat(results).isEqualTo(list(200));
  }

  private static List<Integer> list(int count) {
    return IntStream.range(0, count).boxed().toList();
  }

  /** Returns a function that counts its runs and returns its item, after a step for one of them. */
  private Function<Integer, Integer> at(int chosen, Runnable step) {
    return item -> {
      runs.incrementAndGet();
      if (item == chosen) {
        step.run();
      }
      return item;
    };
  }
}
