package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.pause;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.await;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolStats;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.ConcurrentModificationException;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tiny items of a collection share a task of forEach, and still behave as if each had its own. */
class ForEachSliceTest extends PoolFixture {
  /** More than are read ahead. */
  private static final int MANY = 40_000;

  private final AtomicInteger runs = new AtomicInteger();

  @Test
  @SuppressWarnings("JdkObsolete") // Users have linked lists.
  void tinyItemsOfTheJdksCollectionsShareTasks() throws Exception {
    List<Integer> items = numbers(10_000);
    for (Collection<Integer> source :
        List.<Collection<Integer>>of(
            items,
            new ArrayList<>(items),
            new ArrayList<>(items).subList(0, items.size()),
            Arrays.asList(items.toArray(new Integer[0])),
            new LinkedList<>(items),
            new ArrayDeque<>(items),
            new CopyOnWriteArrayList<>(items),
            Set.copyOf(items),
            new HashSet<>(items),
            new LinkedHashSet<>(items),
            new TreeSet<>(items))) {
      MillraceExecutor pool = open(builder().threads(2));
      runs.set(0);

      pool.forEach(source, item -> runs.incrementAndGet());

      assertThat(runs).hasValue(items.size());
      assertThat(finish(pool).total()).as("%s", source.getClass()).isLessThan(items.size() / 2);
    }
  }

  @EveryDoor
  void eachSlowItemIsATask(Door door) throws Exception {
    MillraceExecutor pool = open(door.threads(2));

    pool.forEach(numbers(30), item -> pause(Duration.ofMillis(1)));

    assertThat(finish(pool).succeeded()).isEqualTo(30);
  }

  @ParameterizedTest
  @MethodSource("dev.millrace.reliability.ForEachTest#policies")
  void everyItemPassesThroughASmallQueueOnce(Door door, Overload policy) throws Exception {
    MillraceExecutor pool = open(door.threads(2).queueCapacity(2).whenFull(policy));
    AtomicIntegerArray visits = new AtomicIntegerArray(MANY);

    pool.forEach(numbers(MANY), visits::incrementAndGet);

    assertThat(numbers(MANY)).allMatch(item -> visits.get(item) == 1);
    PoolStats stats = finish(pool);
    assertThat(stats.succeeded()).isEqualTo(stats.total());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 100})
  void callsFromEveryWorkerFinish(int capacity) throws Exception {
    MillraceExecutor pool = open(builder().threads(2).queueCapacity(capacity));
    Callable<Boolean> parent =
        () -> {
          pool.forEach(numbers(MANY), item -> runs.incrementAndGet());
          return true;
        };

    pool.invokeAll(Collections.nCopies(8, parent)).forEach(Tasks::resultOf);

    assertThat(runs).hasValue(8 * MANY);
  }

  @Test
  void taskThatNeverStartsNamesTheFirstItemThatWasLeft() {
    MillraceExecutor pool = open(listening().threads(1).queueTimeout(Tasks.SOON));
    occupy(pool);

    assertThatThrownBy(() -> pool.forEach(numbers(10), item -> runs.incrementAndGet()))
        .hasMessageStartingWith("forEach item 0 failed")
        .hasCauseInstanceOf(TimeoutException.class);

    assertThat(runs).hasValue(0);
  }

  @Test
  void droppedTaskNamesTheFirstItemThatWasLeft() {
    MillraceExecutor pool =
        open(builder().threads(1).queueCapacity(0).whenFull(Overload.discard()));
    occupy(pool);

    assertThatThrownBy(() -> pool.forEach(numbers(10), item -> runs.incrementAndGet()))
        .hasMessageStartingWith("forEach item 0 failed")
        .hasCauseInstanceOf(CancellationException.class);

    assertThat(runs).hasValue(0);
  }

  @Test
  void slowLastItemDoesNotRunIntoTheQueueTimeout() throws Exception {
    MillraceExecutor pool = open(builder().threads(1).queueTimeout(Duration.ofSeconds(1)));

    pool.forEach(numbers(2_000), at(1_999, () -> pause(Duration.ofMillis(1_200)), () -> {}));

    assertThat(finish(pool).failed()).isZero();
  }

  @Test
  void overloadDuringTheLastItemDisplacesNothingOfTheCall() throws Exception {
    MillraceExecutor pool =
        open(builder().threads(1).queueCapacity(4).whenFull(Overload.discardOldest()));
    Runnable fillQueue =
        () -> {
          pause(Tasks.SOON); // Time for the caller to submit any task that it still means to.
          inParallel(4, () -> pool.execute(Tasks.NOTHING));
        };

    pool.forEach(numbers(2_000), at(1_999, fillQueue, () -> {}));

    PoolStats stats = finish(pool);
    assertThat(stats.succeeded()).isEqualTo(stats.total());
  }

  @Test
  void callsFromSeveralThreadsRunEachItemOnce() {
    MillraceExecutor pool = open(builder().threads(4));

    inParallel(
        3,
        () -> {
          for (int size = 1; size < MANY; size += 1 + size / 8) {
            AtomicIntegerArray visits = new AtomicIntegerArray(size);
            pool.forEach(numbers(size), visits::incrementAndGet);
            assertThat(numbers(size)).allMatch(item -> visits.get(item) == 1);
          }
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 777, 20_001, MANY - 2})
  void stuckItemHoldsUpNoneOfTheTinyOnes(int stuck) throws Exception {
    MillraceExecutor pool = open(builder().threads(2));
    CountDownLatch rest = new CountDownLatch(MANY - 1);

    pool.forEach(numbers(MANY), at(stuck, () -> await(rest), rest::countDown));

    assertThat(rest.getCount()).isZero();
  }

  @Test
  void itemsThatTurnSlowSpreadOverAllThreads() throws Exception {
    MillraceExecutor pool = open(builder().threads(6));
    CountDownLatch together = new CountDownLatch(6);
    Runnable meet = Tasks.meetAt(together);

    pool.forEach(
        numbers(MANY),
        item -> {
          if (item >= MANY - 6) {
            meet.run();
          }
        });

    assertThat(together.getCount()).isZero();
  }

  @Test
  void itemMayWaitForTheOneBeforeIt() throws Exception {
    MillraceExecutor pool = open(builder().threads(3));
    List<CountDownLatch> turns = Stream.generate(() -> new CountDownLatch(1)).limit(5_001).toList();
    turns.get(0).countDown();

    pool.forEach(
        numbers(5_000),
        item -> {
          await(turns.get(item));
          turns.get(item + 1).countDown();
        });

    assertThat(turns.get(5_000).getCount()).isZero();
  }

  @Test
  void oneThreadRunsTheItemsInOrderEvenForItsOwnTask() {
    MillraceExecutor pool = open(builder().threads(1));
    List<Integer> seen = new ArrayList<>();

    resultOf(
        pool.submit(
            () -> {
              pool.forEach(numbers(MANY), seen::add);
              return true;
            }));

    assertThat(seen).isEqualTo(numbers(MANY));
  }

  @Test
  void singlePoolKeepsTheOrderWhileAnItemWaitsForAChild() throws Exception {
    MillraceExecutor pool = pools.manage(Pools.single("ordered"));
    List<Integer> seen = new ArrayList<>();

    pool.forEach(
        numbers(2_000),
        item -> {
          seen.add(item);
          if (item % 100 == 0) {
            CompletableFuture<Boolean> child = pool.supply(() -> true);
            assertThat(child.join()).isTrue();
          }
        });

    assertThat(seen).isEqualTo(numbers(2_000));
  }

  @Test
  void itemsThatWaitForTheNextOneFinish() throws Exception {
    MillraceExecutor pool = open(builder().threads(2));
    List<Runnable> pairs =
        numbers(1_000).stream().map(pair -> Tasks.meetAt(new CountDownLatch(2))).toList();

    pool.forEach(
        numbers(2_000),
        item -> {
          Tasks.spin(Duration.ofNanos(20_000));
          pairs.get(item / 2).run();
          runs.incrementAndGet();
        });

    assertThat(runs).hasValue(2_000);
  }

  @Test
  void itemThatIsAddedDuringTheCallIsNotPassedOverInSilence() {
    MillraceExecutor pool = open(builder().threads(1));
    List<Integer> items = new ArrayList<>(numbers(100));

    assertThatThrownBy(
            () -> pool.forEach(items, item -> items.addAll(item == 0 ? List.of(100) : List.of())))
        .isInstanceOf(ConcurrentModificationException.class);
  }

  @Test
  void anotherTaskGetsItsTurnWhenTheItemsTurnSlow() throws Exception {
    MillraceExecutor pool = open(builder().threads(1));
    AtomicInteger slowItemsBefore = new AtomicInteger(-1);

    pool.forEach(
        numbers(2_000),
        item -> {
          if (item == 1_000) {
            pool.execute(() -> slowItemsBefore.set(runs.get()));
          }
          if (item >= 1_000 && slowItemsBefore.get() < 0) {
            runs.incrementAndGet();
            pause(Duration.ofMillis(1));
          }
        });

    // Eight in the running task, and one in each of the three that are queued.
    assertThat(slowItemsBefore).hasValueBetween(1, 8 + 3);
  }

  @Test
  void slowItemsDoNotAddUpToARunTimeout() throws Exception {
    MillraceExecutor pool = open(builder().threads(1).runTimeout(Duration.ofSeconds(1)));

    pool.forEach(
        numbers(1_012),
        item -> {
          if (item >= 1_000) {
            pause(Duration.ofMillis(200));
          }
        });

    assertThat(finish(pool).failed()).isZero();
  }

  @Test
  void runTimeoutNamesTheStuckItem() {
    MillraceExecutor pool = open(listening().threads(2).runTimeout(Duration.ofMillis(500)));
    Gate gate = pools.gate();

    assertThatThrownBy(() -> pool.forEach(numbers(MANY), at(777, gate, () -> {})))
        .hasMessageStartingWith("forEach item 777 failed")
        .hasCauseInstanceOf(TimeoutException.class);

    finish(pool);
    assertThat(failures).singleElement().extracting("task").hasToString("forEach item 777");
  }

  @Test
  void failureNamesItsItemAndNoItemRunsAfterTheCall() {
    MillraceExecutor pool = open(builder().threads(3));
    AtomicInteger late = new AtomicInteger();
    Runnable fail = Tasks.throwing(boom);
    for (int round = 0; round < 200; round++) {
      int call = runs.get();
      Consumer<Integer> action =
          at(7 * round, fail, () -> late.addAndGet(runs.get() == call ? 0 : 1));

      assertThatThrownBy(() -> pool.forEach(numbers(3_000), action))
          .hasMessageStartingWith("forEach item " + 7 * round + " failed")
          .hasCause(boom);
      runs.incrementAndGet();
    }

    assertThat(finish(pool).failed()).isEqualTo(200);
    assertThat(late).hasValue(0);
  }

  @Test
  void itemSeesNeitherTheContextNorTheInterruptThatAnotherLeft() throws Exception {
    ThreadLocal<String> user = new ThreadLocal<>();
    MillraceExecutor pool = open(builder().threads(2).context(ContextPropagator.of(user)));
    user.set("ann");

    pool.forEach(
        numbers(5_000),
        item -> {
          assertThat(user.get()).isEqualTo("ann");
          assertThat(Thread.currentThread().isInterrupted()).isFalse();
          user.set("bob");
          if (item % 50 == 0) {
            Thread.currentThread().interrupt();
          }
        });
  }

  @Test
  void noItemStartsAfterShutdownNowThoughTheInterruptIsSwallowed() {
    MillraceExecutor pool = open(builder().threads(1));
    Runnable stop =
        () -> {
          pool.shutdownNow();
          Thread.interrupted();
        };

    Background.run(() -> pool.forEach(numbers(MANY), at(1_002, stop, runs::incrementAndGet)))
        .failure();

    assertThat(runs).hasValue(1_002);
  }

  @Test
  void hooksOfASubclassSeeEachItem() throws Exception {
    MillraceExecutor pool =
        pools.manage(
            new MillraceExecutor(2, 2, 0, SECONDS, new LinkedBlockingQueue<>()) {
              @Override
              protected void beforeExecute(Thread thread, Runnable task) {
                runs.incrementAndGet();
              }
            });

    pool.forEach(numbers(1_000), item -> {});

    assertThat(runs).hasValue(1_000);
  }

  private static List<Integer> numbers(int count) {
    return IntStream.range(0, count).boxed().toList();
  }

  private static Consumer<Integer> at(int chosen, Runnable then, Runnable otherwise) {
    return item -> (item == chosen ? then : otherwise).run();
  }
}
