package dev.millrace.lanes;

import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.KeyedExecutor;
import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.policy.Overload;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LaneNestedWaitTest extends LaneFixture {
  private static int fibonacci(Lane lane, int n, Overlap leaves) {
    if (n < 2) {
      leaves.during(Thread::yield);
      return n;
    }
    Future<Integer> left = lane.submit(() -> fibonacci(lane, n - 1, leaves));
    CompletableFuture<Integer> right = lane.supply(() -> fibonacci(lane, n - 2, leaves));
    return get(left) + right.join();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void treeOfWaitsInsideALaneKeepsItsLimit(int limit) {
    Lane lane = laneOf(fixed(4), limit);
    Overlap leaves = new Overlap();

    assertThat(get(lane.submit(() -> fibonacci(lane, 11, leaves)))).isEqualTo(89);
    assertThat(leaves.most()).isLessThanOrEqualTo(limit);
  }

  @Test
  void plainTasksThatFillThePoolGetTheirLaneTasksWithinTheLimit() {
    MillraceExecutor pool = fixed(4);
    Lane lane = laneOf(pool, 1);
    Overlap overlap = new Overlap();
    List<Future<?>> parents = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      parents.add(pool.submit(() -> get(lane.submit(() -> overlap.during(Thread::yield)))));
    }

    parents.forEach(LaneFixture::get);
    assertThat(overlap.most()).isOne();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void permitIsLentThroughATaskInBetween(int threads) {
    MillraceExecutor pool = fixed(threads);
    pool.prestartAllCoreThreads();
    KeyedExecutor<String> keyed = pool.keyed("db");
    laneOf(pool, 1);

    assertThat(
            get(keyed.submit("a", () -> get(pool.submit(() -> get(keyed.submit("a", () -> 7)))))))
        .isEqualTo(7);
  }

  @Test
  void untimedWaitOnItsOwnKeyRunsTheEarlierTasksFirst() {
    KeyedExecutor<String> keyed = fixed(2).keyed("k");
    List<String> order = new ArrayList<>();
    get(
        keyed.submit(
            "a",
            () -> {
              keyed.execute("a", () -> order.add("earlier"));
              Future<?> awaited = keyed.submit("a", () -> order.add("awaited"));
              keyed.execute("a", () -> order.add("later"));
              get(awaited);
              order.add("parent");
            }));

    assertThat(get(keyed.submit("a", () -> order)))
        .containsExactly("earlier", "awaited", "parent", "later");
  }

  @Test
  void timedWaitOnItsOwnKeyTimesOut() {
    KeyedExecutor<String> keyed = fixed(2).keyed("k");
    Future<?> parent = keyed.submit("a", () -> keyed.submit("a", NOTHING).get(100, MILLISECONDS));

    assertThatThrownBy(parent::get).hasCauseInstanceOf(TimeoutException.class);
  }

  @Test
  void waitThatThePoolIsNotToldOfStillEnds() {
    MillraceExecutor pool = build(builder());
    Lane joins = laneOf(pool, 1);
    Lane counts = pool.lane("counts", limits -> limits.maxConcurrency(1));
    Future<?> join = joins.submit(() -> CompletableFuture.runAsync(NOTHING, joins).join());
    CountDownLatch done = new CountDownLatch(1);
    Future<?> latch =
        counts.submit(
            () -> {
              counts.execute(done::countDown);
              done.await();
              return null;
            });

    get(join);
    get(latch);
  }

  @Test
  void longRemoteCallWithAFollowUpQueuedLendsNoPermit() {
    MillraceExecutor pool = build(builder());
    Lane lane = laneOf(pool, 1);
    KeyedExecutor<String> keyed = pool.keyed("k");
    // Longer than the second after which a lane is taken to be deadlocked.
    CompletableFuture<?> remote =
        CompletableFuture.runAsync(NOTHING, CompletableFuture.delayedExecutor(1_500, MILLISECONDS));
    AtomicBoolean followUpRan = new AtomicBoolean();
    Future<Boolean> inLane =
        lane.submit(
            () -> {
              lane.execute(() -> followUpRan.compareAndSet(false, !remote.isDone()));
              remote.join();
              return followUpRan.get();
            });
    Future<Boolean> inKey =
        keyed.submit(
            "a",
            () -> {
              Future<?> followUp = keyed.supply("a", () -> 1);
              pool.supply(() -> 1).thenCompose(one -> remote).join();
              return followUp.isDone();
            });

    assertThat(List.of(get(inLane), get(inKey))).containsOnly(false);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 2})
  void taskThatBlocksOnItsOwnFullLaneMakesRoom(int capacity) {
    MillraceExecutor pool = build(builder().threads(2).whenFull(Overload.block()));
    Lane lane = pool.lane("db", limits -> limits.maxConcurrency(1).queueCapacity(capacity));
    Overlap overlap = new Overlap();
    get(
        lane.submit(
            () -> {
              for (int i = 0; i < 50; i++) {
                lane.execute(() -> overlap.during(Thread::yield));
                overlap.during(Thread::yield);
              }
              return lane.invokeAll(Collections.nCopies(50, () -> 1));
            }));
    lane.close();

    assertThat(lane.stats().succeeded()).isEqualTo(101);
    assertThat(overlap.most()).isOne();
  }

  @Test
  void constructorPoolRefusesSuchATaskInstead() {
    MillraceExecutor pool =
        pools.manage(
            new MillraceExecutor(2, 2, 1, SECONDS, new LinkedBlockingQueue<>(), Overload.block()));
    Lane lane = pool.lane("db", limits -> limits.maxConcurrency(1).queueCapacity(0));

    assertThatThrownBy(lane.submit(() -> lane.execute(NOTHING))::get)
        .hasMessageContaining("its own worker would wait for room");
  }

  @Test
  void singleThreadPoolWaitsForALaneAndItsRate() {
    MillraceExecutor pool = pools.manage(Pools.single(uniqueName()));
    Lane lane = pool.lane("db", limits -> limits.maxRate(100));

    assertThat(get(pool.submit(() -> lane.invokeAll(Collections.nCopies(5, () -> 1))))).hasSize(5);
    assertThat(get(pool.submit(() -> get(lane.submit(() -> 2))))).isEqualTo(2);
  }
}
