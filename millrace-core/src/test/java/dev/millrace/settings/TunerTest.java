package dev.millrace.settings;

import static dev.millrace.settings.Texts.document;
import static dev.millrace.settings.Texts.map;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.Tuner;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.SettingsChange;
import dev.millrace.testing.Background;
import dev.millrace.testing.PoolExtension;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class TunerTest {
  @RegisterExtension final PoolExtension pools = new PoolExtension();

  private final String name = uniqueName();
  private final String otherName = uniqueName();
  private final String entry = "pools." + name + ".";
  private final String otherEntry = "pools." + otherName + ".";
  private final Tuner file = new Tuner("pools.yaml");

  @AfterEach
  void closeTuner() {
    file.close();
  }

  private MillraceExecutor fixed(String poolName) {
    return pools.manage(Pools.fixed(poolName, 2));
  }

  @Test
  void removedKeyGoesBackToWhatTheCodeGave() {
    MillraceExecutor pool = fixed(name);
    PoolSettings original = pool.settings();
    file.apply(
        document(
            entry + "max-threads=9", entry + "when-full=discard", "defaults.queue-capacity=5"));
    assertThat(pool.stats().queueCapacity()).isEqualTo(5);

    assertThat(file.apply(document(entry + "when-full=discard", "defaults.queue-capacity=5")))
        .containsExactly(new SettingsChange(name, "max-threads", "9", "2", "pools.yaml"));
    file.apply(document("defaults.queue-capacity=5"));

    assertThat(pool.settings()).isEqualTo(original);
  }

  @Test
  void oneRefusalLeavesEveryPoolAndTheDocumentAsTheyWere() {
    MillraceExecutor first = fixed(name);
    fixed(otherName);
    file.apply(document(entry + "threads=3"));

    assertThatThrownBy(
            () -> file.apply(document(entry + "threads=4", otherEntry + "core-threads=9")))
        .hasMessageStartingWith("Pool \"" + otherName + "\" cannot take core-threads: 9");

    assertThat(first.getCorePoolSize()).isEqualTo(3);
    assertThat(fixed(name).getCorePoolSize()).isEqualTo(3);
  }

  @Test
  void poolThatComesLaterIsMissingUntilThenAndTunedBeforeItsFirstTask() {
    file.apply(document(entry + "threads=7"));
    assertThat(file.missingPools()).containsExactly(name);

    assertThat(fixed(name).getMaximumPoolSize()).isEqualTo(7);

    assertThat(file.missingPools()).isEmpty();
  }

  @Test
  void laterPoolThatCannotTakeItsSettingsIsBuiltAndReported() {
    file.apply(document(entry + "threads=7", entry + "daemon=true"));

    assertThat(fixed(name).getMaximumPoolSize()).isEqualTo(2);

    assertThat(pools.log().await(name, "takes none from pools.yaml").getMessage())
        .contains("daemon: true");
  }

  @Test
  void ownBuilderTakesWhatCannotChangeLiveAndThenKeepsIt() throws Exception {
    file.apply(
        document(entry + "core-threads=300", entry + "max-threads=400", entry + "daemon=true"));
    MillraceExecutor pool = pools.manage(file.executor(name).build());
    assertThat(pool.submit(() -> Thread.currentThread().isDaemon()).get()).isTrue();
    assertThat(pool.sizingAdvice().selfSizing()).isFalse();

    assertThatThrownBy(() -> file.apply(document(entry + "threads=1")))
        .hasMessageContaining("daemon: false");
    file.apply(document(entry + "daemon=true"));

    assertThat(pool.settings()).isEqualTo(PoolSettings.defaults().with(Setting.DAEMON, true));
  }

  @Test
  void settingsThatDoNotFitAreRefusedBeforeAnythingIsBuilt() {
    SettingsDocument document = document(entry + "core-threads=300");
    file.apply(document);

    assertThatThrownBy(() -> file.executor(name).build())
        .hasMessageContaining("more than max-threads (256)");
    assertThatThrownBy(() -> Tuner.effective(document))
        .hasMessageContaining("more than max-threads (256)");
    assertThat(file.missingPools()).containsExactly(name);
  }

  @Test
  void effectiveSettingsAreThoseOfABuiltPool() {
    SettingsDocument document =
        document("defaults.when-full=block", entry + "threads=3", entry + "block-timeout=1s");
    file.apply(document);

    assertThat(Tuner.effective(document))
        .containsExactly(entry(name, pools.manage(file.executor(name).build()).settings()));
  }

  @Test
  void schedulerSkipsDefaultsThatItLacksButRefusesThemAsItsOwn() {
    file.apply(document("defaults.growth=queue-first", entry + "threads=3"));
    MillraceScheduler scheduler = pools.manage(file.scheduler(name).build());

    assertThat(scheduler.getCorePoolSize()).isEqualTo(3);
    assertThatThrownBy(() -> file.apply(document(entry + "growth=queue-first")))
        .hasMessageContaining("no such setting");
  }

  @Test
  void valueGivenByHandStandsUntilTheSourceChangesThatKey() {
    MillraceExecutor pool = fixed(name);
    file.apply(document(entry + "max-threads=9"));
    pool.retune("console", map("max-threads=50"));

    file.apply(document(entry + "max-threads=9", entry + "keep-alive=1s"));
    assertThat(pool.getMaximumPoolSize()).isEqualTo(50);
    pool.retune("JMX", map("max-threads="));
    assertThat(pool.getMaximumPoolSize()).isEqualTo(9);
    pool.retune("console", map("max-threads=50"));
    file.apply(document(entry + "max-threads=10"));

    assertThat(pool.getMaximumPoolSize()).isEqualTo(10);
  }

  @Test
  void keyRemovedFromOneSourceFallsBackOnTheOther() {
    MillraceExecutor pool = fixed(name);
    try (Tuner fleet = new Tuner("fleet")) {
      file.apply(document(entry + "max-threads=9"));
      fleet.apply(document(entry + "max-threads=20"));
      assertThat(pool.getMaximumPoolSize()).isEqualTo(20);

      file.apply(document(entry + "max-threads=9", entry + "keep-alive=1s"));
      assertThat(pool.getMaximumPoolSize()).isEqualTo(20);
      fleet.apply(document());

      assertThat(pool.getMaximumPoolSize()).isEqualTo(9);
    }
  }

  @Test
  void closedTunerLeavesItsSettingsAndFollowsNoMore() {
    MillraceExecutor pool = pools.manage(MillraceExecutor.builder(name).build());
    file.apply(document(entry + "threads=7"));

    file.close();

    assertThat(pool.retune("console", map("keep-alive=1s"))).hasSize(1);
    assertThat(pool.getMaximumPoolSize()).isEqualTo(7);
    assertThat(fixed(name).getMaximumPoolSize()).isEqualTo(2);
    assertThatThrownBy(() -> file.apply(document())).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void scopeKeepsOtherPoolsOfTheNameOut() {
    MillraceExecutor stranger = fixed(name);
    try (Tuner scoped = new Tuner("context", pool -> false)) {
      scoped.apply(document(entry + "threads=7"));
      assertThat(scoped.missingPools()).containsExactly(name);

      MillraceExecutor own = pools.manage(scoped.executor(name).build());
      scoped.apply(document(entry + "threads=8"));

      assertThat(own.getMaximumPoolSize()).isEqualTo(8);
      assertThat(stranger.getMaximumPoolSize()).isEqualTo(2);
    }
  }

  @Test
  void poolsBuiltDuringChangesEndOnTheLastDocument() {
    List<MillraceExecutor> built = new CopyOnWriteArrayList<>();
    Background<?> builder =
        Background.run(() -> IntStream.range(0, 60).forEach(i -> built.add(fixed(name))));
    int last = 2;

    while (built.size() < 50) {
      file.apply(document(entry + "threads=" + ++last));
    }
    builder.join();

    assertThat(built).extracting(MillraceExecutor::getMaximumPoolSize).containsOnly(last);
  }

  @Test
  void ownBuilderMayStillMakeRoomAndBringAFactory() {
    file.apply(document("defaults.daemon=true", entry + "core-threads=300"));

    MillraceExecutor pool =
        pools.manage(file.executor(name).threads(1, 500).threadFactory(Thread::new).build());

    assertThat(pool.getCorePoolSize()).isEqualTo(300);
  }

  @Test
  void olderSourceIsNotRefusedForWhatTheBuildingOneGave() {
    file.apply(document(entry + "keep-alive=9s"));
    try (Tuner building = new Tuner("later.yaml")) {
      building.apply(document(entry + "daemon=true"));

      MillraceExecutor pool = pools.manage(building.executor(name).build());

      assertThat(pool.settings().asMap())
          .contains(entry("keep-alive", "9s"), entry("daemon", "true"));
    }
  }

  @Test
  void setterDoesNotBringSelfSizingBack() {
    MillraceExecutor pool = pools.manage(MillraceExecutor.builder(name).build());
    file.apply(document(entry + "core-threads=8", entry + "max-threads=32"));
    pool.setMaximumPoolSize(40);

    assertThat(pool.retune("console", map("keep-alive=1s")))
        .extracting(SettingsChange::key)
        .containsExactly("keep-alive");
  }

  @Test
  void handlerThatTheCodeSetLastIsTheOneThatStays() {
    MillraceExecutor pool =
        pools.manage(MillraceExecutor.builder(name).whenFull((task, full) -> {}).build());
    file.apply(document(entry + "when-full=reject"));
    RejectedExecutionHandler last = new ThreadPoolExecutor.AbortPolicy();
    pool.setRejectedExecutionHandler(last);

    file.apply(document());

    assertThat(pool.getRejectedExecutionHandler()).isSameAs(last);
  }

  @Test
  void selfSizingLimitChangesInTheSameStepAsTheSizes() {
    MillraceExecutor first = fixed(otherName);
    MillraceExecutor second = pools.manage(MillraceExecutor.builder(name).build());
    List<Integer> limits = new ArrayList<>();
    first.observe(
        new PoolObserver() {
          @Override
          public void settingsChanged(List<SettingsChange> changes) {
            limits.add(second.sizingAdvice().limit());
          }
        });

    file.apply(
        document(otherEntry + "threads=3", entry + "core-threads=1", entry + "max-threads=250"));
    file.apply(document(otherEntry + "threads=4"));
    file.apply(document(otherEntry + "threads=5", entry + "queue-capacity=0"));

    assertThat(limits).containsExactly(250, Runtime.getRuntime().availableProcessors(), 256);
  }

  @Test
  void documentMayReplaceAHandlerThatItsPrioritiesRuleOut() {
    file.apply(document(entry + "by-priority=true", entry + "when-full=reject"));

    MillraceExecutor pool =
        pools.manage(file.executor(name).whenFull(Overload.discardOldest()).build());

    assertThat(pool.settings().asMap())
        .containsEntry("by-priority", "true")
        .containsEntry("when-full", "reject");
  }
}
