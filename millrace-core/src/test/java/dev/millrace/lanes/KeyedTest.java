package dev.millrace.lanes;

import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.KeyedExecutor;
import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.stats.LaneStats;
import dev.millrace.testing.Await;
import dev.millrace.testing.Gate;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeyedTest extends LaneFixture {
  /** Keys that all collide, and whose methods can be made to misbehave. */
  private static final class Key {
    private final int id;
    private volatile Runnable inMethods = NOTHING;

    Key(int id) {
      this.id = id;
    }

    @Override
    public boolean equals(Object other) {
      inMethods.run();
      return other instanceof Key key && key.id == id;
    }

    @Override
    public int hashCode() {
      inMethods.run();
      return 1;
    }
  }

  @ParameterizedTest
  @EnumSource
  void tasksOfAKeyRunInOrderAndSeeEachOthersWrites(PoolKind kind) {
    MillraceExecutor pool = pools.manage(kind.make());
    KeyedExecutor<Long> keyed = pool.keyed("customers");
    int[] next = new int[7];
    AtomicInteger wrong = new AtomicInteger();
    for (int i = 0; i < 7_000; i++) {
      int key = i % 7;
      int number = i / 7;
      keyed.execute(1_000L + key, () -> wrong.addAndGet(next[key]++ == number ? 0 : 1));
    }
    pool.close();

    assertThat(wrong).hasValue(0);
    assertThat(next).containsOnly(1_000);
    assertThat(pool.lane("customers").stats().keys()).isZero();
  }

  @Test
  void stuckKeyHoldsUpNoOtherEvenWithTheSameHash() {
    MillraceExecutor pool = fixed(2);
    KeyedExecutor<Key> keyed = pool.keyed("k");
    occupy(task -> keyed.execute(new Key(0), task), 1);
    Gate rest = occupy(pool, 1);
    List<Future<?>> others = new ArrayList<>();
    IntStream.range(1, 20).forEach(id -> others.add(keyed.submit(new Key(id), NOTHING)));
    Future<?> behind = keyed.submit(new Key(0), NOTHING);

    assertThat(pool.lane("k").stats().keys()).isEqualTo(20);
    rest.open();
    others.forEach(LaneFixture::get);
    assertThat(behind).isNotDone();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void taskThatOutlivesItsFutureStillHoldsItsKey(boolean timesOut) {
    MillraceExecutor pool =
        build(timesOut ? builder().threads(3).runTimeout(Duration.ofMillis(50)) : builder());
    KeyedExecutor<String> keyed = pool.keyed("k");
    Gate gate = pools.gate();
    Future<?> first = keyed.submit("a", gate.ignoringInterrupts());
    AtomicBoolean secondRan = new AtomicBoolean();
    keyed.execute("a", () -> secondRan.set(true));
    gate.awaitArrivals(1);
    if (!timesOut) {
      first.cancel(true);
    }
    eventually(first::isDone);

    keyed.execute("b", NOTHING);
    eventually(() -> pool.lane("k").stats().total() == 1);
    assertThat(secondRan).isFalse();
    gate.open();
    eventually(secondRan::get);
  }

  @Test
  void quietTenantWaitsForOneTaskOfANoisyOne() {
    MillraceExecutor pool = fixed(1);
    KeyedExecutor<String> tenants = pool.keyed("tenants", 100);
    Gate gate = occupy(pool, 1);
    AtomicInteger noisy = new AtomicInteger();
    IntStream.range(0, 5_000).forEach(i -> tenants.execute("noisy", noisy::incrementAndGet));
    Future<Integer> quiet = tenants.submit("quiet", noisy::get);
    gate.open();

    assertThat(get(quiet)).isOne();
  }

  @Test
  void limitsOfTheKeyAndOfItsLaneBothHold() {
    MillraceExecutor pool = fixed(8);
    KeyedExecutor<String> tenants = pool.keyed("db", 3);
    Lane lane = laneOf(pool, 4);
    Gate a = pools.gate();
    Gate b = pools.gate();
    IntStream.range(0, 5).forEach(i -> tenants.execute("a", a));
    a.awaitArrivals(3);
    IntStream.range(0, 5).forEach(i -> tenants.execute("b", b));
    b.awaitArrivals(1);

    assertThat(lane.stats()).returns(4, LaneStats::running).returns(6, LaneStats::queued);
  }

  @Test
  void oneKeyLeavesRoomForTheOthers() {
    MillraceExecutor pool = build(builder().threads(1).queueCapacity(100));
    KeyedExecutor<String> keyed = pool.keyed("k");
    occupy(pool, 1);

    assertThat(fill(task -> keyed.execute("hot", task), NOTHING)).isBetween(75, 80);
    assertThatThrownBy(() -> keyed.execute("hot", NOTHING))
        .hasMessageContaining("its key has used");
    keyed.execute("quiet", NOTHING);
    pool.execute(NOTHING);
  }

  @Test
  void idleKeyIsCollected() {
    MillraceExecutor pool = fixed(2);
    Object key = new Object();
    WeakReference<Object> weak = new WeakReference<>(key);
    Future<?> kept = pool.keyed("k").submit(key, NOTHING);
    get(kept);
    key = null;

    Await.collected(weak);
    assertThat(kept).isDone();
  }

  @Test
  void keyIsCalledOnlyByItsSubmitterAndUnderNoLock() {
    MillraceExecutor pool = fixed(1);
    KeyedExecutor<Key> keyed = pool.keyed("k");
    Gate gate = occupy(pool, 1);
    IntStream.range(0, 10).forEach(id -> keyed.execute(new Key(id), NOTHING));
    Key key = new Key(0);
    key.inMethods =
        () -> get(CompletableFuture.supplyAsync(pool::lanes, task -> new Thread(task).start()));
    keyed.execute(key, NOTHING);
    key.inMethods =
        () -> {
          throw new IllegalStateException("bad key");
        };

    assertThatThrownBy(() -> keyed.execute(key, NOTHING)).hasMessage("bad key");
    gate.open();
    pool.close();
    assertThat(pool.lane("k").stats())
        .returns(11L, LaneStats::succeeded)
        .returns(1L, LaneStats::rejected)
        .returns(0, LaneStats::keys);
  }

  @Test
  void eachTaskRunsInItsOwnSubmittersContext() {
    ThreadLocal<Integer> request = new ThreadLocal<>();
    MillraceExecutor pool = build(builder().context(ContextPropagator.of(request)));
    List<Future<Integer>> seen = new ArrayList<>();
    for (int i = 0; i < 1_000; i++) {
      request.set(i);
      seen.add(pool.keyed("k").supply("same", request::get));
    }

    assertThat(seen.stream().map(LaneFixture::get))
        .isEqualTo(IntStream.range(0, 1_000).boxed().toList());
  }
}
