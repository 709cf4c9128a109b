package dev.millrace.settings;

import static dev.millrace.settings.Texts.document;
import static dev.millrace.settings.Texts.settings;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ExecutorBuilder;
import dev.millrace.Lane;
import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Tuner;
import dev.millrace.stats.SettingsChange;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import java.time.Duration;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LaneTuningTest {
  @RegisterExtension final PoolExtension pools = new PoolExtension();

  private final String name = uniqueName();
  private final String db = "lanes." + name + ".db.";
  private final ExecutorBuilder builder = MillraceExecutor.builder(name).threads(8);
  private final Tuner file = new Tuner("pools.yaml");

  @AfterEach
  void closeTuner() {
    file.close();
  }

  private MillraceExecutor open(ExecutorBuilder plan) {
    return pools.manage(plan.build());
  }

  private static String value(ManagedPool pool, String key) {
    return pool.settings().asMap().get(key);
  }

  @Test
  void settingsShowEachLaneThatHasALimitAndReadBack() {
    MillraceExecutor pool =
        open(
            builder
                .maxQueueDelay(Duration.ofMillis(100))
                .lane("db", lane -> lane.maxRate(0.5).queueCapacity(0))
                .lane("free", lane -> {}));

    assertThat(pool.settings().lanes()).containsExactly("db");
    assertThat(pool.settings().asMap())
        .containsEntry("max-queue-delay", "100ms")
        .containsEntry("lanes.db.max-concurrency", "none")
        .containsEntry("lanes.db.max-rate", "0.5")
        .containsEntry("lanes.db.queue-capacity", "0");
    assertThat(pool.retune("itself", pool.settings().asMap())).isEmpty();
  }

  @Test
  void builderMergesSettingsWithItsOwnOptions() {
    MillraceExecutor pool =
        open(
            builder
                .lane("db", lane -> lane.maxRate(5))
                .settings(settings("lanes.db.max-concurrency=2", "max-queue-delay=1s"))
                .lane("db", lane -> lane.queueCapacity(9)));

    assertThat(pool.settings().only(LaneKeys.of("db").all()).asMap().values())
        .containsExactly("2", "5", "9", "none");
    assertThat(value(pool, "max-queue-delay")).isEqualTo("1s");
  }

  @Test
  void laneThatOnlyASourceLimitsComesAndGoesWithItsKey() {
    MillraceExecutor pool = open(builder);
    PoolSettings original = pool.settings();

    assertThat(file.apply(document(db + "max-rate=5", "defaults.threads=1")))
        .containsExactly(new SettingsChange(name, "lanes.db.max-rate", "none", "5", "pools.yaml"));
    pool.retune("a test", "keep-alive=");
    assertThat(file.apply(document()))
        .containsExactly(new SettingsChange(name, "lanes.db.max-rate", "5", "none", "pools.yaml"));

    assertThat(pool.settings()).isEqualTo(original);
  }

  @Test
  void eachLayerAppliesAgainWhenTheOneOverItIsWithdrawn() {
    MillraceExecutor pool = open(builder.lane("db", lane -> lane.maxConcurrency(1)));
    file.apply(document(db + "max-concurrency=2"));

    pool.retune("a test", "lanes.db.max-concurrency=none");
    file.apply(document(db + "max-concurrency=2", "pools." + name + ".keep-alive=1s"));
    assertThat(pool.settings().lanes()).isEmpty();

    pool.retune("a test", "lanes.db.max-concurrency=");
    assertThat(value(pool, "lanes.db.max-concurrency")).isEqualTo("2");
    file.apply(document());
    assertThat(value(pool, "lanes.db.max-concurrency")).isEqualTo("1");
  }

  @Test
  void closedSourceLeavesItsLimitsAsTheCodes() {
    MillraceExecutor pool = open(builder);
    file.apply(document(db + "max-rate=5"));
    pool.retune("a test", "lanes.db.max-rate=7");

    file.close();
    pool.retune("a test", "lanes.db.max-rate=");

    assertThat(value(pool, "lanes.db.max-rate")).isEqualTo("5");
  }

  @Test
  void poolThatIsNamedOnlyUnderLanesIsMissingUntilItIsBuilt() {
    file.apply(document(db + "max-rate=5"));
    assertThat(file.missingPools()).containsExactly(name);

    assertThat(value(open(file.executor(name)), "lanes.db.max-rate")).isEqualTo("5");
    assertThat(file.missingPools()).isEmpty();
  }

  @Test
  void refusalOfAnotherKeyLeavesTheLanesAsTheyWere() {
    MillraceExecutor pool = open(builder);

    assertThatThrownBy(() -> pool.retune("a test", "lanes.db.max-rate=5, core-threads=9"))
        .hasMessageContaining("core-threads: 9");

    assertThat(pool.settings().lanes()).isEmpty();
  }

  @Test
  void schedulerRefusesLanesAndDelayButSkipsADefaultDelay() {
    MillraceScheduler timers = pools.manage(MillraceScheduler.builder(name).build());

    assertThatThrownBy(() -> file.apply(document(db + "max-rate=none")))
        .hasMessageEndingWith("lanes.db.max-rate: none, since a scheduler has no such setting.");
    assertThatThrownBy(() -> timers.retune("a test", "max-queue-delay=1s"))
        .hasMessageEndingWith("max-queue-delay: 1s, since a scheduler has no such setting.");
    file.apply(document("defaults.max-queue-delay=1s", "pools." + name + "="));

    assertThat(timers.settings().get(Setting.MAX_QUEUE_DELAY)).isEmpty();
  }

  @Test
  void limitOnLanesCountsThoseOfAllLayers() {
    MillraceExecutor pool = open(builder.lane("db", lane -> lane.maxRate(1)));
    SettingsDocument most =
        document(
            IntStream.range(0, 256)
                .mapToObj(i -> "lanes." + name + ".l" + i + ".max-rate=1")
                .toArray(String[]::new));

    assertThatThrownBy(() -> file.apply(most))
        .isInstanceOf(SettingsException.class)
        .hasMessageEndingWith("limits for 257 lanes, since a pool has at most 256 lanes.");
    pool.retune("a test", "lanes.db.max-rate=none");

    assertThat(file.apply(most)).hasSize(256);
  }

  @Test
  void optionsGivenToALivePoolOverruleOnlyTheirOwnKeys() {
    MillraceExecutor pool = open(builder);
    file.apply(document(db + "max-concurrency=2", db + "max-rate=5"));

    pool.lane("db", lane -> lane.maxConcurrency(3));
    file.apply(document());

    assertThat(value(pool, "lanes.db.max-concurrency")).isEqualTo("3");
    assertThat(value(pool, "lanes.db.max-rate")).isEqualTo("none");
  }

  @Test
  void waitingTasksStartWhenALimitIsRaisedOrWithdrawn() {
    MillraceExecutor pool = open(builder);
    file.apply(document(db + "max-concurrency=1"));
    Lane lane = pool.lane("db");
    Gate gate = pools.gate();
    for (int i = 0; i < 5; i++) {
      lane.execute(gate);
    }
    gate.awaitArrivals(1);
    assertThat(lane.stats().queued()).isEqualTo(4);

    pool.retune("a test", "lanes.db.max-concurrency=3");
    gate.awaitArrivals(3);
    assertThat(lane.stats().queued()).isEqualTo(2);

    file.apply(document());
    pool.retune("a test", "lanes.db.max-concurrency=");
    gate.awaitArrivals(5);
  }

  @Test
  void tasksThatWaitForASlowRateStartWhenItIsLifted() throws Exception {
    MillraceExecutor pool = open(builder.lane("db", lane -> lane.maxRate(0.001)));
    pool.lane("db").submit(() -> "first").get();
    var second = pool.lane("db").submit(() -> "second");

    pool.retune("a test", "lanes.db.max-rate=1000");

    assertThat(second.get()).isEqualTo("second");
  }

  @Test
  void constructorsPoolOnTheUsersQueueTakesThemToo() {
    MillraceExecutor pool =
        pools.manage(new MillraceExecutor(2, 2, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>()));
    pool.retune(
        "a test", "max-queue-delay=1h, lanes.db.max-concurrency=1, lanes.db.queue-capacity=0");
    Gate gate = pools.gate();
    pool.lane("db").execute(gate);
    gate.awaitArrivals(1);

    assertThatThrownBy(() -> pool.lane("db").execute(gate))
        .isInstanceOf(RejectedExecutionException.class);
  }
}
