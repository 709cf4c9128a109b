package dev.millrace.lanes;

import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.KeyedExecutor;
import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.stats.LaneStats;
import dev.millrace.testing.Await;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LaneOverloadTest extends LaneFixture {
  private MillraceExecutor pool;
  private Lane lane;
  private Gate gate;
  private Future<?> queued;

  private void fillLane(Overload policy) {
    pool = build(builder().threads(3).whenFull(policy));
    lane = pool.lane("db", limits -> limits.maxConcurrency(1).queueCapacity(1));
    gate = occupy(lane, 1);
    queued = lane.submit(NOTHING);
  }

  private static CompletableFuture<Void> parkedIn(Runnable call) {
    CompletableFuture<Void> result = new CompletableFuture<>();
    Thread thread =
        new Thread(
            () ->
                result.completeAsync(
                    () -> {
                      call.run();
                      return null;
                    },
                    Runnable::run));
    thread.start();
    Await.parked(thread);
    return result;
  }

  @Test
  void discardOldestDropsOnlyFromTheSameLane() {
    fillLane(Overload.discardOldest());
    occupy(pool, 2);
    Future<?> plain = pool.submit(NOTHING);
    Future<?> newer = lane.submit(NOTHING);

    assertThat(queued).isCancelled();
    gate.open();
    get(newer);
    get(plain);
  }

  @Test
  void blockedSubmitterGetsTheNextPlace() {
    fillLane(Overload.block());
    Future<?> submitter = parkedIn(() -> lane.execute(NOTHING));

    assertThat(pool.getQueue()).hasSize(1);
    queued.cancel(false);
    get(submitter);
    assertThat(lane.stats().queued()).isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"pool", "poolNow", "lane", "laneNow"})
  void shutdownRefusesABlockedSubmitter(String what) {
    fillLane(Overload.block());
    queued.cancel(false);
    gate.open();
    Gate stuck = pools.gate();
    lane.execute(stuck.ignoringInterrupts());
    stuck.awaitArrivals(1);
    lane.execute(NOTHING);
    List<Future<?>> submitters =
        List.of(parkedIn(() -> lane.execute(NOTHING)), parkedIn(() -> lane.execute(NOTHING)));
    switch (what) {
      case "pool" -> pool.shutdown();
      case "poolNow" -> assertThat(pool.shutdownNow()).hasSize(1);
      case "lane" -> lane.shutdown();
      default -> assertThat(lane.shutdownNow()).hasSize(1);
    }

    submitters.forEach(each -> assertThatThrownBy(each::get).hasMessageContaining("is shut down"));
  }

  @Test
  void timedBlockGivesUp() {
    fillLane(Overload.block(Duration.ofMillis(20)));

    assertThatThrownBy(() -> lane.execute(NOTHING)).hasMessageContaining("no room within 20 ms");
    assertThat(lane.stats()).returns(1, LaneStats::queued).returns(1L, LaneStats::rejected);
  }

  @Test
  void plainSubmitterGetsTheRoomThatALaneFrees() {
    pool = build(builder().threads(1).queueCapacity(1).whenFull(Overload.block()));
    occupy(pool, 1);
    Future<?> inLane = pool.lane("db").submit(NOTHING);
    Future<?> submitter = parkedIn(() -> pool.execute(NOTHING));

    inLane.cancel(false);
    get(submitter);
  }

  @Test
  void callerRunsOnlyWhatNoLimitForbids() {
    fillLane(Overload.callerRuns());
    AtomicBoolean ran = new AtomicBoolean();
    Future<?> submitter = parkedIn(() -> lane.execute(() -> ran.set(true)));
    assertThat(ran).isFalse();

    occupy(pool, 2);
    Lane free = pool.lane("free", limits -> limits.queueCapacity(0));
    for (int i = 0; i < 2; i++) {
      assertThat(get(free.submit(Thread::currentThread))).isSameAs(Thread.currentThread());
    }
    assertThat(free.stats()).returns(2L, LaneStats::ranInCaller).returns(0, LaneStats::running);
    gate.open();
    get(submitter);
    eventually(ran::get);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void backPressureKeepsTheOrderOfKeys(boolean callerRuns) {
    pool =
        build(
            builder()
                .threads(2)
                .queueCapacity(4)
                .whenFull(callerRuns ? Overload.callerRuns() : Overload.block()));
    KeyedExecutor<Integer> keyed = pool.keyed("k");
    int[] next = new int[5];
    AtomicInteger wrong = new AtomicInteger();
    for (int i = 0; i < 5_000; i++) {
      int key = i % 5;
      int number = i / 5;
      keyed.execute(key, () -> wrong.addAndGet(next[key]++ == number ? 0 : 1));
    }
    pool.close();

    assertThat(wrong).hasValue(0);
    assertThat(next).containsOnly(1_000);
  }

  @Test
  void fallbackTakesALanesTaskButNotAnOrderedKeys() {
    List<Runnable> elsewhere = new ArrayList<>();
    fillLane(Overload.fallback(elsewhere::add));
    lane.execute(NOTHING);

    assertThatThrownBy(() -> pool.keyed("db").execute("a", NOTHING))
        .hasMessageContaining("out of its key's order");
    assertThat(elsewhere).containsExactly(NOTHING);
  }

  @ParameterizedTest
  @ValueSource(strings = {"pool", "lane", "key", "keys"})
  void queueThatStaysBehindItsDelayRefusesAndRecovers(String where) {
    pool = build(builder().threads(1).maxQueueDelay(Duration.ofMillis(40)));
    AtomicInteger keys = new AtomicInteger();
    Executor executor =
        switch (where) {
          case "pool" -> pool;
          case "lane" -> pool.lane("db");
          case "key" -> task -> pool.keyed("db").execute(0, task);
          default -> task -> pool.keyed("db").execute(keys.incrementAndGet(), task);
        };
    gate = occupy(executor, 1);
    AtomicInteger accepted = new AtomicInteger();
    AtomicInteger ran = new AtomicInteger();

    assertThatThrownBy(
            () ->
                eventually(
                    () -> {
                      executor.execute(ran::incrementAndGet);
                      return accepted.incrementAndGet() < 0;
                    }))
        .hasMessageContaining("further behind than maxQueueDelay, 40 ms");
    pool.lane("other").execute(NOTHING);
    gate.open();
    eventually(() -> ran.get() == accepted.get());
    executor.execute(NOTHING);
  }

  @Test
  void slowKeyDoesNotGetAQuietOneRefused() {
    pool =
        build(
            builder().threads(2).maxQueueDelay(Duration.ofMillis(20)).whenFull(Overload.discard()));
    KeyedExecutor<String> keyed = pool.keyed("k");
    occupy(task -> keyed.execute("slow", task), 1);
    eventually(() -> keyed.submit("slow", NOTHING).isCancelled());

    assertThat(get(keyed.submit("quiet", () -> "ran"))).isEqualTo("ran");
  }

  @Test
  void submitterBlocksWhileThePoolIsBehindItsDelay() {
    pool = build(builder().threads(1).maxQueueDelay(Duration.ofMillis(20)));
    gate = occupy(pool, 1);
    assertThatThrownBy(() -> eventually(() -> pool.submit(NOTHING).isDone()))
        .isInstanceOf(RejectedExecutionException.class);
    pool.setRejectedExecutionHandler(Overload.block(Duration.ofMillis(30)));

    assertThatThrownBy(() -> pool.execute(NOTHING)).hasMessageContaining("no room within 30 ms");
    pool.setRejectedExecutionHandler(Overload.block());
    Future<?> submitter = parkedIn(() -> pool.execute(NOTHING));
    gate.open();
    get(submitter);
  }

  @Test
  void subclassThatRetriesStaysInTheLane() {
    AtomicInteger refusals = new AtomicInteger();
    pool =
        pools.manage(
            new MillraceExecutor(builder().threads(2)) {
              @Override
              public void execute(Runnable task) {
                try {
                  super.execute(task);
                } catch (RejectedExecutionException full) {
                  refusals.incrementAndGet();
                  super.execute(task);
                }
              }
            });
    lane = pool.lane("db", limits -> limits.maxConcurrency(1).queueCapacity(0));
    occupy(lane, 1);

    assertThatThrownBy(() -> lane.execute(NOTHING)).hasMessageContaining("lane \"db\"");
    assertThat(refusals).hasValue(1);
  }
}
