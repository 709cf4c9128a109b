package dev.millrace.lanes;

import static dev.millrace.testing.Await.await;
import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.stats.KindStats;
import dev.millrace.testing.Gate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KindIsolationTest extends LaneFixture {
  private static void bill(Executor pool, Gate gate) {
    pool.execute(() -> gate.run());
  }

  private static Future<?> quote(Executor pool, Gate gate) {
    return CompletableFuture.runAsync(gate, pool);
  }

  @ParameterizedTest
  @ValueSource(strings = {"class", "lane"})
  void sickKindLeavesThreadsAndRoomForHealthyWork(String form) {
    MillraceExecutor pool = build(builder().autoSize(1, 90).queueCapacity(900));
    Gate database = pools.gate();
    Executor sick =
        form.equals("class")
            ? unused -> bill(pool, database)
            : unused -> pool.lane("db").execute(database);
    Runnable healthy = () -> CompletableFuture.runAsync(NOTHING, pool).join();
    healthy.run();
    fill(sick, NOTHING);
    eventually(() -> pool.kinds().get(0).heldBack() && database.arrivals() >= 79);
    fill(sick, NOTHING);

    IntStream.range(0, 100).forEach(i -> healthy.run());
    assertThat(pool.kinds().get(0).running()).isBetween(79, 81);
    database.open();
    eventually(
        () -> pool.getQueue().isEmpty() && pool.kinds().stream().noneMatch(KindStats::heldBack));
  }

  /** The share is 59 threads, and one doubling would give it 64. */
  @Test
  void doublingFromJustUnderHalfDoesNotTakeAKindPastItsShare() {
    MillraceExecutor pool = build(builder().autoSize(32, 66));
    Gate database = pools.gate();
    get(pool.submit(NOTHING));
    IntStream.range(0, 200).forEach(i -> bill(pool, database));
    eventually(() -> pool.kinds().get(0).heldBack() && database.arrivals() >= 58);

    assertThat(pool.kinds().get(0).running()).isBetween(58, 60);
  }

  /** With under 50 submissions, the budget for finding call sites cannot run out on any machine. */
  @Test
  void sickCallSiteLeavesThreadsForAHealthyOne() {
    MillraceExecutor pool = build(builder().autoSize(1, 36));
    Gate database = pools.gate();
    Runnable healthy = () -> CompletableFuture.runAsync(NOTHING, pool).join();
    healthy.run();
    IntStream.range(0, 38).forEach(i -> assertThat(quote(pool, database)).isNotDone());
    eventually(() -> pool.kinds().get(0).heldBack() && database.arrivals() >= 32);

    IntStream.range(0, 8).forEach(i -> healthy.run());
    assertThat(pool.kinds().get(0).name()).isEqualTo("KindIsolationTest.quote");
    assertThat(database.arrivals()).isLessThan(36);
  }

  @Test
  void isolatedKindKeepsItsOrderAndItsFuturesStayCancellable() {
    MillraceExecutor pool = build(builder().autoSize(1, 18));
    get(pool.submit(NOTHING));
    BlockingQueue<Integer> started = new LinkedBlockingQueue<>();
    List<Gate> gates = new ArrayList<>();
    List<Future<?>> futures = new ArrayList<>();
    Runnable submit =
        () -> {
          int number = gates.size();
          Gate gate = pools.gate();
          gates.add(gate);
          futures.add(
              pool.submit(
                  () -> {
                    started.add(number);
                    gate.run();
                  }));
        };
    IntStream.range(0, 40).forEach(i -> submit.run());
    eventually(() -> pool.kinds().get(0).heldBack() && started.size() >= 16);
    IntStream.range(0, 10).forEach(i -> submit.run());
    int queued = pool.getQueue().size();
    futures.get(39).cancel(false);
    futures.get(49).cancel(false);

    assertThat(pool.getQueue()).hasSize(queued - 2);
    assertThat(pool.shutdownNow())
        .map(task -> Arrays.asList(futures.toArray()).indexOf(task))
        .isSorted()
        .endsWith(38, 40, 41, 42, 43, 44, 45, 46, 47, 48);
  }

  @Test
  void kindThatIsAloneMayUseEveryThread() {
    MillraceExecutor pool = build(builder().autoSize(1, 40));
    Gate gate = pools.gate();
    IntStream.range(0, 100).forEach(i -> bill(pool, gate));

    gate.awaitArrivals(40);
    assertThat(pool.kinds()).noneMatch(KindStats::heldBack);
  }

  @Test
  void poolThatStopsSizingItselfLiftsTheLimit() {
    MillraceExecutor pool = build(builder().autoSize(1, 40));
    get(pool.submit(NOTHING));
    Gate gate = pools.gate();
    IntStream.range(0, 100).forEach(i -> bill(pool, gate));
    eventually(() -> pool.kinds().get(0).heldBack());

    pool.retune("test", "auto-size=false");
    gate.awaitArrivals(40);
  }

  @Test
  void fixedPoolKeepsOneOrder() {
    MillraceExecutor pool = fixed(20);
    get(pool.submit(NOTHING));
    Gate gate = pools.gate();
    IntStream.range(0, 100).forEach(i -> bill(pool, gate));

    gate.awaitArrivals(20);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 8, 20})
  void tasksThatWaitForEarlierOnesOfAnotherKindDoNotDeadlock(int max) {
    MillraceExecutor pool = build(builder().autoSize(1, max));
    CountDownLatch loaded = new CountDownLatch(30 * max);
    for (int i = 0; i < 30 * max; i++) {
      pool.execute(
          () -> {
            LockSupport.parkNanos(MILLISECONDS.toNanos(10)); // The load.
            loaded.countDown();
          });
    }
    IntStream.range(0, 3 * max).forEach(i -> pool.execute(() -> await(loaded)));

    await(loaded);
  }

  @Test
  void barrierThatNeedsMoreThanTheShareOpens() {
    MillraceExecutor pool = build(builder().autoSize(1, 90));
    get(pool.submit(NOTHING));
    CountDownLatch all = new CountDownLatch(84);
    for (int i = 0; i < 84; i++) {
      pool.execute(
          () -> {
            all.countDown();
            await(all);
          });
    }

    eventually(() -> get(pool.submit(all::getCount)) == 0);
  }

  @Test
  void batchMayFillTheQueueIfNothingElseHasComeSince() {
    MillraceExecutor pool =
        build(builder().autoSize(1, 18).queueCapacity(900).whenFull(Overload.discardOldest()));
    get(pool.submit(NOTHING));
    Gate gate = pools.gate();
    IntStream.range(0, 100).forEach(i -> bill(pool, gate));
    eventually(() -> pool.kinds().get(0).heldBack());
    IntStream.range(0, 800).forEach(i -> bill(pool, gate));

    assertThat(pool.stats().dropped()).isZero();
  }
}
