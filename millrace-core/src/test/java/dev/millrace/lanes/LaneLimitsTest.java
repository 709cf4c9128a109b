package dev.millrace.lanes;

import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LaneLimitsTest extends LaneFixture {
  @ParameterizedTest
  @EnumSource
  void concurrencyIsReachedAndNeverExceeded(PoolKind kind) {
    MillraceExecutor pool = pools.manage(kind.make());
    Lane lane = laneOf(pool, 2);
    Overlap overlap = new Overlap();
    Gate gate = pools.gate();
    for (int i = 0; i < 3_000; i++) {
      lane.execute(() -> overlap.during(gate));
    }
    gate.awaitArrivals(2);

    assertThat(get(pool.submit(() -> "plain work flows"))).isNotNull();
    assertThat(pool.stats().queued()).isEqualTo(2_998);
    gate.open();
    eventually(() -> lane.stats().succeeded() == 3_000);
    assertThat(overlap.most()).isEqualTo(2);
    assertThat(lane.stats().running()).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void laneAcceptsItsConcurrencyPlusItsCapacity(PoolKind kind) {
    MillraceExecutor pool = pools.manage(kind.make());
    for (int capacity = 0; capacity < 20; capacity++) {
      int places = capacity;
      Lane lane = pool.lane("l" + places, limits -> limits.maxConcurrency(3).queueCapacity(places));
      Gate gate = pools.gate();

      assertThat(fill(lane, gate)).isEqualTo(3 + places);
      gate.awaitArrivals(3);
      assertThatThrownBy(() -> lane.execute(NOTHING))
          .hasMessageContaining("lane \"l%d\" has reached its queueCapacity of %d", places, places);
      gate.open();
      lane.close();
    }
  }

  @Test
  void tasksThatWaitForAThreadCountAgainstTheCapacity() {
    MillraceExecutor pool = fixed(1);
    occupy(pool, 1);
    Lane lane = pool.lane("db", limits -> limits.maxConcurrency(5).queueCapacity(3));

    assertThat(fill(lane, NOTHING)).isEqualTo(3);
  }

  @Test
  void defaultPoolGrowsForALaneWithNoQueue() {
    Lane lane = build(builder()).lane("db", limits -> limits.maxConcurrency(40).queueCapacity(0));
    Gate gate = pools.gate();

    assertThat(fill(lane, gate)).isEqualTo(40);
    gate.awaitArrivals(40);
  }

  @Test
  void cachedPoolStartsThreadsForALane() {
    MillraceExecutor pool =
        pools.manage(new MillraceExecutor(0, 100, 1, SECONDS, new SynchronousQueue<>()));
    for (int round = 0; round < 5; round++) {
      Lane lane = pool.lane("l" + round, limits -> limits.maxConcurrency(6));
      Gate gate = pools.gate();

      assertThat(fill(lane, gate)).isEqualTo(6);
      gate.awaitArrivals(6);
      gate.open();
      lane.close();
    }
  }

  @ParameterizedTest
  @EnumSource
  void callerWhoHasItsResultIsNeverRefused(PoolKind kind) {
    Lane lane =
        pools.manage(kind.make()).lane("db", limits -> limits.maxConcurrency(1).queueCapacity(0));
    for (int i = 0; i < 3_000; i++) {
      get(i % 2 == 0 ? lane.submit(() -> 1) : lane.supply(() -> 1));
    }

    assertThat(lane.stats().rejected()).isZero();
  }

  @Test
  void rateSpacesTheStartsWhileOtherWorkFlows() {
    MillraceExecutor pool = fixed(1);
    Lane lane = pool.lane("partner", limits -> limits.maxRate(200));
    long before = System.nanoTime();
    List<Future<Long>> starts =
        IntStream.range(0, 41).mapToObj(i -> lane.submit(System::nanoTime)).toList();

    for (int i = 0; i < starts.size(); i++) {
      assertThat(get(starts.get(i)) - before).isGreaterThanOrEqualTo((i - 1) * 5_000_000L);
    }
  }

  @Test
  void taskThatWaitsForTheRateHoldsNoThreadAndFollowsARetune() {
    MillraceExecutor pool = fixed(1);
    Lane lane = pool.lane("partner", limits -> limits.maxRate(0.001));
    get(lane.submit(NOTHING));
    Future<?> second = lane.submit(NOTHING);

    get(pool.submit(NOTHING));
    assertThat(second).isNotDone();
    pool.lane("partner", limits -> limits.maxRate(100));
    get(second);
  }

  @Test
  void poolThatIsShutDownStillPacesItsLane() throws InterruptedException {
    MillraceExecutor pool = fixed(2);
    Lane lane = pool.lane("partner", limits -> limits.maxRate(50));
    for (int i = 0; i < 5; i++) {
      lane.execute(NOTHING);
    }
    pool.shutdown();

    assertThat(pool.awaitTermination(20, SECONDS)).isTrue();
    assertThat(lane.stats().succeeded()).isEqualTo(5);
    assertThat(lane.isTerminated()).isTrue();
  }

  @Test
  void concurrencyFollowsARetuneInBothDirections() {
    MillraceExecutor pool = fixed(4);
    Lane lane = laneOf(pool, 1);
    Gate first = pools.gate();
    IntStream.range(0, 3).forEach(i -> lane.execute(first));
    Overlap overlap = new Overlap();
    IntStream.range(0, 500).forEach(i -> lane.execute(() -> overlap.during(Thread::yield)));
    first.awaitArrivals(1);

    laneOf(pool, 3);
    first.awaitArrivals(3);
    laneOf(pool, 1);
    first.open();
    lane.close();
    assertThat(overlap.most()).isOne();
  }

  @Test
  void lanesAndPlainTasksTakeTurns() {
    MillraceExecutor pool = fixed(1);
    Gate gate = occupy(pool, 1);
    StringBuilder order = new StringBuilder();
    for (String name : List.of("p", "a", "b")) {
      Executor executor = name.equals("p") ? pool : pool.lane(name);
      for (int i = 0; i < 20; i++) {
        executor.execute(() -> order.append(name));
      }
    }
    gate.open();
    pool.close();

    assertThat(order.toString()).hasSize(60).startsWith("abp".repeat(19));
  }

  @Test
  void oneLaneLeavesRoomForTheOthersWithinThePoolsBound() {
    MillraceExecutor pool = build(builder().threads(1).queueCapacity(90));
    occupy(pool, 1);

    int flood = fill(pool.lane("flood"), NOTHING);
    assertThatThrownBy(() -> pool.lane("flood").execute(NOTHING))
        .hasMessageContaining("has used its share of the pool's queue");
    pool.lane("quiet").execute(NOTHING);
    int plain = fill(pool, NOTHING);

    assertThat(flood).isEqualTo(80);
    assertThat(flood + 1 + plain).isEqualTo(90);
    assertThat(pool.getQueue()).hasSize(90);
    assertThat(pool.getQueue().remainingCapacity()).isZero();
  }

  @Test
  void badOptionsNameTheSettingAndTheValue() {
    MillraceExecutor pool = fixed(1);
    assertThatThrownBy(() -> builder().lane("a", lane -> lane.maxConcurrency(0)))
        .hasMessage("maxConcurrency must be 1 or more, but was 0");
    assertThatThrownBy(() -> builder().lane("a", lane -> lane.maxRate(Double.NaN)))
        .hasMessageContainingAll("maxRate", "NaN");
    assertThatThrownBy(() -> builder().lane("a", lane -> lane.queueCapacity(-1)))
        .hasMessageContainingAll("queueCapacity", "-1");
    assertThatThrownBy(() -> builder().lane("a", lane -> lane.maxQueueDelay(Duration.ZERO)))
        .hasMessageContainingAll("maxQueueDelay", "PT0S");
    assertThatThrownBy(() -> builder().maxQueueDelay(Duration.ofSeconds(-1)))
        .hasMessageContainingAll("maxQueueDelay", "PT-1S");
    assertThatThrownBy(() -> pool.lane("a.b")).hasMessageContainingAll("no dot", "a.b");
    assertThatThrownBy(() -> pool.keyed("k", 0)).hasMessageContainingAll("perKey", "0");
    pool.keyed("k", 2);
    assertThatThrownBy(() -> pool.keyed("k")).hasMessageContaining("already runs 2 for each key");
  }

  @Test
  void numberOfLanesIsLimited() {
    MillraceExecutor pool = fixed(1);
    IntStream.range(0, 256).forEach(i -> pool.lane("l" + i));

    assertThatThrownBy(() -> pool.lane("more")).hasMessageContaining("256 lanes");
    assertThat(pool.lane("l7")).isSameAs(pool.lane("l7"));
    assertThat(pool.lanes()).hasSize(256);
  }
}
