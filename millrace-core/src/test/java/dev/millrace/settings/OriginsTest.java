package dev.millrace.settings;

import static dev.millrace.settings.Texts.document;
import static dev.millrace.settings.Texts.settings;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.PoolRegistry;
import dev.millrace.Pools;
import dev.millrace.RegisteredPool;
import dev.millrace.Tuner;
import dev.millrace.WatchedPool;
import dev.millrace.policy.Growth;
import dev.millrace.policy.Overload;
import dev.millrace.queue.WorkQueue;
import dev.millrace.testing.PoolExtension;
import dev.millrace.testing.VirtualThreads;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor.AbortPolicy;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class OriginsTest {
  @RegisterExtension final PoolExtension pools = new PoolExtension();

  private final String name = uniqueName();
  private final String entry = "pools." + name + ".";
  private final Tuner file = new Tuner("file");
  private final Tuner node = new Tuner("node");

  @AfterEach
  void closeTuners() {
    file.close();
    node.close();
  }

  private ExecutorBuilder builder() {
    return MillraceExecutor.builder(name);
  }

  private MillraceExecutor build(ExecutorBuilder builder) {
    return pools.manage(builder.build());
  }

  /** Returns each origin other than the default, as {@code key: origin}. */
  private static List<String> given(RegisteredPool pool) {
    assertThat(pool.origins().keySet()).containsAll(pool.settings().keys());
    return pool.origins().entrySet().stream()
        .filter(key -> !key.getValue().equals(SettingOrigin.DEFAULT))
        .map(key -> key.getKey() + ": " + key.getValue())
        .toList();
  }

  private static List<String> byCode(String keys) {
    return List.of(keys.split(" ")).stream().map(key -> key + ": code").toList();
  }

  @Test
  void untouchedBuilderHasOnlyDefaultsInTheUsualOrder() {
    MillraceExecutor pool = build(builder());

    assertThat(given(pool)).isEmpty();
    assertThat(pool.origins().keySet().stream().map(Setting::key))
        .containsExactlyElementsOf(pool.settings().asMap().keySet());
    assertThat(given(pools.manage(MillraceScheduler.builder(name).build()))).isEmpty();
  }

  @Test
  void buildersValueIsTheCodesEvenIfItEqualsTheDefault() {
    Duration minute = Duration.ofMinutes(1);
    ExecutorBuilder executor =
        builder()
            .autoSize(1, 256)
            .keepAlive(minute)
            .queueCapacity(10_000)
            .growth(Growth.THREADS_FIRST)
            .whenFull(Overload.block())
            .queueTimeout(minute)
            .runTimeout(minute)
            .maxQueueDelay(minute)
            .daemon(false)
            .byPriority()
            .settings(settings("core-timeout=false", "alarms.stalled.enabled=true"))
            .lane("a", lane -> lane.maxConcurrency(1).maxQueueDelay(minute));
    MillraceScheduler scheduler =
        MillraceScheduler.builder(name)
            .threads(1, 64)
            .keepAlive(minute)
            .queueCapacity(5)
            .whenFull(Overload.reject())
            .runTimeout(minute)
            .daemon(false)
            .build();

    assertThat(given(pools.manage(scheduler)))
        .isEqualTo(
            byCode(
                "core-threads max-threads keep-alive queue-capacity when-full run-timeout daemon"));
    assertThat(given(build(executor)))
        .isEqualTo(
            byCode(
                "core-threads max-threads auto-size core-timeout keep-alive queue-capacity growth"
                    + " when-full block-timeout queue-timeout run-timeout max-queue-delay daemon"
                    + " by-priority alarms.stalled.enabled lanes.a.max-concurrency"
                    + " lanes.a.max-queue-delay"));
    assertThat(given(pools.manage(Pools.single(name))))
        .isEqualTo(byCode("core-threads max-threads auto-size when-full block-timeout"));
  }

  @Test
  void constructorGivesOnlyItsArguments() {
    var plain = new MillraceExecutor(1, 2, 1, SECONDS, new LinkedBlockingQueue<>());
    var withHandler = new MillraceExecutor(1, 2, 1, SECONDS, new WorkQueue<>(3), new AbortPolicy());

    assertThat(given(pools.manage(plain))).isEqualTo(byCode("core-threads max-threads keep-alive"));
    assertThat(given(pools.manage(withHandler)))
        .isEqualTo(byCode("core-threads max-threads keep-alive queue-capacity when-full"));
    assertThat(given(pools.manage(new MillraceScheduler(2)))).isEqualTo(byCode("core-threads"));
  }

  @Test
  void settersGiveTheirKeysUnlessTheyThrow() {
    MillraceExecutor pool = build(builder());
    assertThatThrownBy(() -> pool.resize(5, 4)).isInstanceOf(IllegalArgumentException.class);
    pool.setKeepAliveTime(60, SECONDS);
    pool.allowCoreThreadTimeOut(false);
    pool.setRejectedExecutionHandler(Overload.discard());
    pool.lane("a", lane -> lane.maxRate(5).queueCapacity(1));
    ((WorkQueue<?>) pool.getQueue()).setCapacity(7);
    MillraceScheduler scheduler = pools.manage(MillraceScheduler.builder(name).build());
    scheduler.setCorePoolSize(100);

    assertThat(given(pool))
        .isEqualTo(
            byCode(
                "core-timeout keep-alive queue-capacity when-full lanes.a.max-rate"
                    + " lanes.a.queue-capacity"));
    assertThat(given(scheduler)).isEqualTo(byCode("core-threads max-threads"));
  }

  @Test
  void withdrawalUncoversEachEarlierOrigin() {
    MillraceExecutor pool = build(builder().keepAlive(Duration.ofSeconds(1)));
    file.apply(document(entry + "keep-alive=2s", entry + "alarms.failures.threshold=10"));
    node.apply(document(entry + "keep-alive=3s"));
    pool.retune("ann", "keep-alive=4s");
    pool.retune("bob\nby JMX", "keep-alive=4s");
    assertThat(pool.origins().get(Setting.KEEP_ALIVE).kind()).isEqualTo(SettingOrigin.Kind.BY_HAND);
    assertThat(pool.origins().get(Setting.KEEP_ALIVE).name())
        .startsWith("bob")
        .doesNotContain("\n");

    pool.retune("ann", "keep-alive=");
    assertThat(given(pool)).containsExactly("keep-alive: node", "alarms.failures.threshold: file");
    node.apply(document());
    assertThat(given(pool)).containsExactly("keep-alive: file", "alarms.failures.threshold: file");
    file.apply(document());
    assertThat(given(pool)).containsExactly("keep-alive: code");
  }

  @Test
  void refusedChangeLeavesTheOrigins() {
    MillraceExecutor pool = build(builder());
    file.apply(document("defaults.keep-alive=2s", "pools." + name + "="));

    assertThatThrownBy(() -> file.apply(document(entry + "keep-alive=2s", entry + "daemon=true")))
        .isInstanceOf(SettingsException.class);
    assertThatThrownBy(() -> pool.retune("ann", "keep-alive=3s, core-threads=999"))
        .isInstanceOf(SettingsException.class);

    assertThat(given(pool)).containsExactly("keep-alive: file (defaults)");
  }

  @Test
  void valueThatMovesOutOfTheDefaultsChangesItsOriginAlone() {
    MillraceExecutor pool = build(builder());
    file.apply(document("defaults.keep-alive=2s", "pools." + name + "="));
    assertThat(given(pool)).containsExactly("keep-alive: file (defaults)");

    assertThat(file.apply(document("defaults.keep-alive=9s", entry + "keep-alive=2s"))).isEmpty();

    assertThat(given(pool)).containsExactly("keep-alive: file");
  }

  @Test
  void setterOverrulesEvenIfItLaterRestoresTheValue() {
    MillraceExecutor pool = build(builder());
    pool.retune("ann", "max-threads=8");
    pool.setMaximumPoolSize(8);
    assertThat(given(pool)).containsExactly("max-threads: by hand (ann)");
    pool.retune("ann", "max-threads=");
    assertThat(given(pool)).isEmpty();

    pool.retune("ann", "max-threads=8");
    pool.setMaximumPoolSize(9);
    pool.setMaximumPoolSize(8);

    assertThat(given(pool)).containsExactly("max-threads: code");
  }

  @Test
  void impliedValuesHaveTheOriginOfTheKeyThatImpliesThem() {
    MillraceExecutor pool = build(builder());
    file.apply(document(entry + "max-threads=9"));
    assertThat(given(pool)).containsExactly("max-threads: file");
    pool.retune("ann", "core-threads=2");
    assertThat(given(pool)).contains("max-threads: file", "auto-size: by hand (ann)");
    pool.retune("ann", "threads=");
    assertThat(given(pool)).containsExactly("max-threads: file");

    file.apply(document(entry + "threads=3"));
    assertThat(given(pool))
        .containsExactly("core-threads: file", "max-threads: file", "auto-size: file");
    assertThat(given(build(builder().settings(settings("threads=2"))))).contains("auto-size: code");
  }

  @Test
  void virtualThreadsImplyOnlyThatSelfSizingIsOff() {
    assertThat(given(build(VirtualThreads.assumed(builder()))))
        .isEqualTo(byCode("auto-size virtual-threads"));

    String other = uniqueName();
    file.apply(document("pools." + other + ".virtual-threads=true"));

    assertThat(given(build(file.executor(other))))
        .containsExactly("auto-size: file", "virtual-threads: file");
  }

  @Test
  void sourcesBuilderShowsTheKeysThatAreNotLive() {
    file.apply(document(entry + "daemon=true", entry + "by-priority=false"));

    assertThat(given(build(file.executor(name).daemon(false).queueCapacity(5))))
        .containsExactly("queue-capacity: code", "daemon: file", "by-priority: file");
  }

  @Test
  void closedSourceIsNamedUntilTheCodeSetsTheKey() {
    MillraceExecutor pool = build(builder());
    file.apply(document(entry + "threads=3", "lanes." + name + ".a.max-rate=5"));
    pool.retune("ann", "max-threads=4");
    file.close();
    assertThat(given(pool)).contains("core-threads: file", "max-threads: by hand (ann)");

    pool.retune("ann", "max-threads=");
    pool.setCorePoolSize(3);

    assertThat(given(pool))
        .containsExactly(
            "core-threads: code", "max-threads: file", "auto-size: file", "lanes.a.max-rate: file");
  }

  @Test
  void liftingALanesLastLimitShows() {
    MillraceExecutor pool = build(builder().lane("a", lane -> lane.maxRate(5)));

    pool.retune("ann", "lanes.a.max-rate=none");
    assertThat(given(pool)).containsExactly("lanes.a.max-rate: by hand (ann)");

    pool.retune("ann", "lanes.a.max-rate=");
    assertThat(given(pool)).containsExactly("lanes.a.max-rate: code");
  }

  @Test
  void watchedPoolHasOriginsForTheKeysThatItHas() {
    var jdk = pools.manage(new ThreadPoolExecutor(2, 4, 1, SECONDS, new LinkedBlockingQueue<>(1)));
    WatchedPool pool = PoolRegistry.watch(name, jdk);
    assertThat(given(pool)).isEqualTo(byCode("core-threads max-threads keep-alive"));

    file.apply(document("defaults.alarms.stalled.enabled=false", entry + "threads=3"));
    pool.retune("ann", "keep-alive=5s");
    jdk.setMaximumPoolSize(6);
    jdk.allowCoreThreadTimeOut(true);
    file.close();

    assertThat(given(pool))
        .containsExactly(
            "core-threads: file",
            "max-threads: code",
            "core-timeout: code",
            "keep-alive: by hand (ann)",
            "alarms.stalled.enabled: file (defaults)");
    jdk.setCorePoolSize(1);
    jdk.allowCoreThreadTimeOut(false);
    assertThat(given(pool)).contains("core-threads: code", "core-timeout: code");
    assertThat(given(PoolRegistry.watch(name, pools.manage(new ScheduledThreadPoolExecutor(1)))))
        .isEqualTo(byCode("core-threads"));
    assertThat(given(PoolRegistry.watch(name, pools.manage(new ForkJoinPool(1))))).isEmpty();
  }
}
