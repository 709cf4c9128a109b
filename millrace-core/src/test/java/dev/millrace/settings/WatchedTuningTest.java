package dev.millrace.settings;

import static dev.millrace.settings.Setting.CORE_THREADS;
import static dev.millrace.settings.Setting.KEEP_ALIVE;
import static dev.millrace.settings.Setting.MAX_THREADS;
import static dev.millrace.settings.Texts.document;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.PoolRegistry;
import dev.millrace.Pools;
import dev.millrace.RegisteredPool;
import dev.millrace.Tuner;
import dev.millrace.WatchedPool;
import dev.millrace.engine.tuning.Tuning;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.SettingsChange;
import dev.millrace.stats.SourceStatus;
import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class WatchedTuningTest {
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

  /** Has 2 to 4 threads. Its setter of the core size passes the value through a hook. */
  private ThreadPoolExecutor jdkPool(IntUnaryOperator onSetCore) {
    return pools.manage(
        new ThreadPoolExecutor(2, 4, 30, SECONDS, new ArrayBlockingQueue<>(10)) {
          @Override
          public void setCorePoolSize(int size) {
            super.setCorePoolSize(onSetCore.applyAsInt(size));
          }
        });
  }

  private ThreadPoolExecutor jdkPool() {
    return pools.manage(new ThreadPoolExecutor(2, 4, 30, SECONDS, new ArrayBlockingQueue<>(10)));
  }

  private WatchedPool watch(ExecutorService pool) {
    return PoolRegistry.watch(name, pool);
  }

  private static List<Setting<?>> givenByHand(RegisteredPool pool) {
    return pool.origins().entrySet().stream()
        .filter(key -> key.getValue().kind() == SettingOrigin.Kind.BY_HAND)
        .<Setting<?>>map(Map.Entry::getKey)
        .toList();
  }

  private static List<Integer> sizes(ThreadPoolExecutor pool) {
    return List.of(pool.getCorePoolSize(), pool.getMaximumPoolSize());
  }

  private static int refuse(int size) {
    throw new UnsupportedOperationException("not " + size);
  }

  private static int passAfter(Gate gate, int size) {
    gate.run();
    return size;
  }

  private static List<SettingsChange> heardFrom(RegisteredPool pool) {
    List<SettingsChange> heard = new CopyOnWriteArrayList<>();
    pool.observe(
        new PoolObserver() {
          @Override
          public void settingsChanged(List<SettingsChange> changes) {
            heard.addAll(changes);
          }
        });
    return heard;
  }

  @Test
  void sizesMoveInEitherDirectionAndAreLoggedAndObserved() {
    ThreadPoolExecutor pool = jdkPool();
    WatchedPool watched = watch(pool);
    List<SettingsChange> heard = heardFrom(watched);

    List<SettingsChange> changes = watched.retune("console", "core-threads=8, max-threads=9");

    assertThat(sizes(pool)).containsExactly(8, 9);
    assertThat(changes)
        .isEqualTo(heard)
        .containsExactly(
            new SettingsChange(name, "core-threads", "2", "8", "console"),
            new SettingsChange(name, "max-threads", "4", "9", "console"));
    assertThat(pools.log().messages(name))
        .containsExactly(
            "Pool \"" + name + "\" changed core-threads from 2 to 8 (console).",
            "Pool \"" + name + "\" changed max-threads from 4 to 9 (console).");
    watched.retune("console", "threads=1");
    assertThat(sizes(pool)).containsExactly(1, 1);
  }

  @Test
  void keepAliveAndCoreTimeoutMoveTogetherInEitherDirection() {
    ThreadPoolExecutor pool = jdkPool();
    pool.setKeepAliveTime(0, SECONDS);
    WatchedPool watched = watch(pool);

    watched.retune("console", "core-timeout=true, keep-alive=5s");
    assertThat(pool.allowsCoreThreadTimeOut()).isTrue();
    assertThat(pool.getKeepAliveTime(SECONDS)).isEqualTo(5);

    watched.retune("console", "core-timeout=, keep-alive=");
    assertThat(pool.allowsCoreThreadTimeOut()).isFalse();
    assertThat(pool.getKeepAliveTime(SECONDS)).isZero();
  }

  @Test
  void sizesThatDoNotFitAreRefusedInTheWordsOfMillracesOwnPools() {
    ThreadPoolExecutor pool = jdkPool();
    WatchedPool watched = watch(pool);
    PoolSettings before = watched.settings();

    assertThatThrownBy(() -> watched.retune("console", "keep-alive=1s, core-threads=5"))
        .isInstanceOf(SettingsException.class)
        .hasMessage(
            "Pool \"%s\" cannot take core-threads: 5, since that is more than max-threads (4).",
            name);
    assertThatThrownBy(() -> watched.retune("console", "keep-alive=0, core-timeout=true"))
        .hasMessageContaining("it must be positive while core threads may time out");

    assertThat(watched.settings()).isEqualTo(before);
  }

  @Test
  void withdrawnValueGoesBackToTheSourcesAndThenToTheCodes() {
    ThreadPoolExecutor pool = jdkPool();
    WatchedPool watched = watch(pool);
    file.apply(document(entry + "max-threads=6"));
    watched.retune("console", "max-threads=9");
    assertThat(givenByHand(watched)).containsExactly(MAX_THREADS);

    watched.retune("console", "max-threads=");
    assertThat(pool.getMaximumPoolSize()).isEqualTo(6);
    assertThat(givenByHand(watched)).isEmpty();

    file.apply(document());
    assertThat(pool.getMaximumPoolSize()).isEqualTo(4);
  }

  @Test
  void applicationsOwnSetterIsSeenAndNotFought() {
    ThreadPoolExecutor pool = jdkPool();
    WatchedPool watched = watch(pool);
    file.apply(document(entry + "max-threads=6"));
    watched.retune("console", "core-threads=3");
    List<SettingsChange> heard = heardFrom(watched);

    pool.setMaximumPoolSize(20);
    pool.setCorePoolSize(10);

    assertThat(givenByHand(watched)).isEmpty();
    assertThat(watched.settings().get(MAX_THREADS)).contains(20);
    assertThat(heard)
        .containsExactly(
            new SettingsChange(name, "core-threads", "3", "10", "code"),
            new SettingsChange(name, "max-threads", "6", "20", "code"));
    file.apply(document(entry + "max-threads=6", entry + "keep-alive=1s"));
    file.apply(document());
    assertThat(sizes(pool)).containsExactly(10, 20);
  }

  @Test
  void closedTunersValuesStayAsTheCodes() {
    ThreadPoolExecutor pool = jdkPool();
    WatchedPool watched = watch(pool);
    file.apply(document(entry + "max-threads=6"));
    file.close();

    watched.retune("console", "max-threads=9");
    watched.retune("console", "max-threads=");

    assertThat(pool.getMaximumPoolSize()).isEqualTo(6);
  }

  @Test
  void keyThatItLacksIsRefusedByNameButSkippedInTheDefaults() {
    ThreadPoolExecutor pool = jdkPool();
    WatchedPool watched = watch(pool);

    assertThatThrownBy(() -> watched.retune("console", "threads=3, queue-capacity=5"))
        .hasMessageContaining("cannot take queue-capacity: 5, since a watched ThreadPoolExecutor");
    assertThatThrownBy(() -> file.apply(document("lanes." + name + ".a.max-rate=5")))
        .hasMessageContaining("cannot take lanes.a.max-rate: 5");
    assertThat(sizes(pool)).containsExactly(2, 4);

    file.apply(document("defaults.queue-capacity=5", "defaults.threads=7", "pools." + name + "="));
    assertThat(sizes(pool)).containsExactly(7, 7);
    assertThat(watched.settings().get(Setting.QUEUE_CAPACITY)).isEmpty();
  }

  @Test
  void schedulersOnlySizeIsItsCoreSize() {
    ScheduledThreadPoolExecutor pool = pools.manage(new ScheduledThreadPoolExecutor(1));
    WatchedPool watched = watch(pool);

    file.apply(document("defaults.max-threads=2", "defaults.keep-alive=1h", entry + "threads=5"));
    assertThat(sizes(pool)).containsExactly(5, Integer.MAX_VALUE);
    watched.retune("console", "threads=3");
    assertThat(sizes(pool)).containsExactly(3, Integer.MAX_VALUE);
    watched.retune("console", "threads=");
    assertThat(sizes(pool)).containsExactly(5, Integer.MAX_VALUE);

    assertThat(watched.settings().keys())
        .contains(CORE_THREADS)
        .doesNotContain(MAX_THREADS, KEEP_ALIVE);
    assertThatThrownBy(() -> watched.retune("console", "max-threads=9"))
        .hasMessageContaining("cannot take max-threads: 9, since a watched Scheduled");
  }

  @Test
  void forkJoinPoolHasAlarmsAndNoSizes() {
    WatchedPool watched = watch(pools.manage(new ForkJoinPool(2)));

    file.apply(document("defaults.threads=3", entry + "alarms.threads-busy.threshold=50%"));

    assertThat(watched.settings().alarm(AlarmKind.THREADS_BUSY).threshold()).isEqualTo(0.5);
    assertThatThrownBy(() -> watched.retune("console", "threads=9"))
        .hasMessageContaining("a watched ForkJoinPool has only alarms");
    file.apply(document());
    assertThat(watched.settings().alarm(AlarmKind.THREADS_BUSY).threshold()).isEqualTo(1);
  }

  @Test
  void raisingAMaximumThatIsOutOfReachIsWarnedOf() {
    var queue = new LinkedBlockingQueue<Runnable>();
    WatchedPool watched = watch(pools.manage(new ThreadPoolExecutor(2, 2, 0, SECONDS, queue)));

    watched.retune("console", "threads=3");
    assertThat(pools.log().records(name, "unbounded")).isEmpty();
    watched.retune("console", "max-threads=9");
    assertThat(pools.log().records(name, "never grows past its core size of 3")).hasSize(1);
  }

  @Test
  void poolThatIsWatchedLaterIsTunedAtOnceUnlessOutOfScope() {
    ThreadPoolExecutor pool = jdkPool();
    file.apply(document(entry + "threads=7"));
    try (Tuner scoped = new Tuner("context", any -> false)) {
      scoped.apply(document(entry + "threads=9"));
      assertThat(file.missingPools()).containsExactly(name);

      watch(pool);

      assertThat(sizes(pool)).containsExactly(7, 7);
      assertThat(file.missingPools()).isEmpty();
    }
  }

  @Test
  void noSetterIsCalledIfAnyOtherPoolRefusesTheDocument() {
    AtomicInteger calls = new AtomicInteger();
    watch(jdkPool(size -> calls.incrementAndGet()));
    pools.manage(Pools.fixed(otherName, 2));

    assertThatThrownBy(
            () -> file.apply(document(entry + "threads=3", otherEntry + "core-threads=9")))
        .hasMessageContaining(otherName);

    assertThat(calls).hasValue(0);
  }

  @Test
  void setterThatThrowsRollsBackEveryPoolOfTheDocument() {
    ThreadPoolExecutor first = jdkPool();
    List<SettingsChange> heard = heardFrom(watch(first));
    ThreadPoolExecutor second = jdkPool(WatchedTuningTest::refuse);
    watch(second);
    MillraceExecutor own = pools.manage(Pools.fixed(name, 2));

    assertThatThrownBy(() -> file.apply(document(entry + "threads=8")))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("UnsupportedOperationException: not 8");

    assertThat(sizes(first)).containsExactly(2, 4);
    assertThat(sizes(second)).containsExactly(2, 4);
    assertThat(sizes(own)).containsExactly(2, 2);
    assertThat(heard).isEmpty();
    assertThat(pools.log().messages(name)).isEmpty();
  }

  @Test
  void setterThatDoesSomethingElseIsARefusal() {
    ThreadPoolExecutor pool = jdkPool(size -> Math.min(size, 5));

    assertThatThrownBy(() -> watch(pool).retune("console", "threads=8"))
        .hasMessageContaining("its setters left it at {core-threads=5}");

    assertThat(sizes(pool)).containsExactly(2, 4);
  }

  @Test
  void documentInForceIsNotTriedAgainOnSettersThatRefusedIt() {
    AtomicInteger calls = new AtomicInteger();
    file.apply(document(entry + "threads=8"));
    watch(jdkPool(size -> refuse(calls.incrementAndGet())));
    assertThat(pools.log().records(name, "keeps the settings that its code gave")).hasSize(1);

    assertThatThrownBy(() -> file.apply(document(entry + "threads=8")))
        .hasMessageContaining("not 1");

    assertThat(calls).hasValue(1);
  }

  @Test
  void slowSetterHoldsNoLockAndAPoolThatComesMeanwhileGetsTheDocument() {
    Gate gate = pools.gate();
    ThreadPoolExecutor slow = jdkPool(size -> passAfter(gate, size));
    WatchedPool watched = watch(slow);
    List<SettingsChange> heard = heardFrom(watched);
    var applying =
        Background.call(() -> file.apply(document(entry + "threads=8", otherEntry + "threads=5")));
    gate.awaitArrivals(1);

    synchronized (Tuning.LOCK) {
      assertThat(applying.isDone()).isFalse();
    }
    assertThat(watched.settings().get(MAX_THREADS)).contains(8);
    MillraceExecutor own = pools.manage(Pools.fixed(otherName, 2));
    ThreadPoolExecutor late = jdkPool();
    PoolRegistry.watch(otherName, late);
    gate.open();
    applying.join();

    assertThat(sizes(own)).containsExactly(5, 5);
    assertThat(sizes(late)).containsExactly(5, 5);
    assertThat(gate.arrivals()).isOne();
    assertThat(heard).extracting(SettingsChange::source).containsOnly("pools.yaml");
    file.apply(document());
    assertThat(sizes(slow)).containsExactly(2, 4);
  }

  @Test
  void rollbackKeepsWhatTheApplicationHasSetMeanwhile() {
    Gate gate = pools.gate();
    ThreadPoolExecutor first = jdkPool();
    watch(first);
    watch(jdkPool(size -> refuse(passAfter(gate, size))));
    var applying = Background.call(() -> file.apply(document(entry + "threads=8")));
    gate.awaitArrivals(1);

    first.setMaximumPoolSize(30);
    gate.open();

    assertThat(applying.failure()).isInstanceOf(SettingsException.class);
    assertThat(sizes(first)).containsExactly(2, 30);
  }

  @Test
  void setterThatHangsIsRefusedAndUndoneWhenItReturns() {
    Gate gate = pools.gate();
    ThreadPoolExecutor pool = jdkPool(size -> passAfter(gate, size));
    WatchedPool watched = watch(pool);
    List<SettingsChange> heard = heardFrom(watched);

    assertThatThrownBy(() -> watched.retune("console", "threads=8"))
        .hasMessageContaining("did not return within 5 s");
    assertThatThrownBy(() -> watched.retune("console", "threads=9"))
        .hasMessageContaining("has not returned");
    watched.settings();
    gate.open();

    Await.eventually(() -> sizes(pool).equals(List.of(2, 4)));
    assertThat(givenByHand(watched)).isEmpty();
    assertThat(heard).isEmpty();
  }

  @Test
  void workersThatAResizeStartsInheritNothingFromTheOperatorsThread() {
    Gate gate = pools.gate();
    var queue = new LinkedBlockingQueue<Runnable>();
    var pool =
        pools.manage(new ThreadPoolExecutor(1, 1, 0, SECONDS, queue, task -> new Thread(task)));
    pool.execute(gate);
    pool.execute(gate);
    WatchedPool watched = watch(pool);

    Background.run(
            () -> {
              Thread.currentThread().setContextClassLoader(null);
              watched.retune("console", "threads=2");
            })
        .join();

    gate.awaitArrivals(2);
    assertThat(gate.threads())
        .noneMatch(Thread::isDaemon)
        .extracting(Thread::getContextClassLoader)
        .containsOnly(Thread.currentThread().getContextClassLoader());
  }

  @Test
  void poolWhoseSizesCannotBeReadStillTakesAlarms() {
    WatchedPool watched =
        watch(
            pools.manage(
                new ThreadPoolExecutor(2, 4, 30, SECONDS, new ArrayBlockingQueue<>(10)) {
                  @Override
                  public int getMaximumPoolSize() {
                    return refuse(0);
                  }
                }));

    watched.retune("console", "alarms.queue-full.enabled=false");

    assertThat(watched.settings().alarm(AlarmKind.QUEUE_FULL).enabled()).isFalse();
    assertThat(watched.settings().get(MAX_THREADS)).isEmpty();
    assertThatThrownBy(() -> watched.retune("console", "threads=3"))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("not 0");
  }

  @Test
  void racingDocumentsLeaveEveryPoolWithTheSameOne() {
    List<ThreadPoolExecutor> all =
        List.of(jdkPool(), jdkPool(), pools.manage(Pools.fixed(name, 2)));
    WatchedPool first = watch(all.get(0));
    watch(all.get(1));
    List<SettingsChange> heard = heardFrom(first);

    for (int round = 0; round < 40; round++) {
      // Each round, one of the two is the document in force, which needs no setter at first.
      var one = Background.call(() -> file.apply(document(entry + "threads=5")));
      var other = Background.call(() -> file.apply(document(entry + "threads=9")));
      Await.eventually(
          () -> first.settings().get(MAX_THREADS).isPresent() && one.isDone() && other.isDone());
      one.join();
      other.join();
      assertThat(all.stream().map(WatchedTuningTest::sizes).distinct()).hasSize(1);
    }

    assertThat(heard).extracting(SettingsChange::source).containsOnly("pools.yaml");
    file.apply(document());
    assertThat(sizes(all.get(0))).containsExactly(2, 4);
  }

  @Test
  void endedPoolRefusesAnOperatorAndNoDocument() {
    ThreadPoolExecutor pool = jdkPool();
    WatchedPool watched = watch(pool);
    pool.shutdown();

    assertThat(file.apply(document(entry + "queue-capacity=5"))).isEmpty();
    assertThatThrownBy(() -> watched.retune("console", "threads=3"))
        .hasMessageContaining("it has terminated");
  }

  @Test
  void checkRefusesAsApplyWouldAndChangesNothing() {
    ThreadPoolExecutor pool = jdkPool();
    WatchedPool watched = watch(pool);

    file.check(document(entry + "threads=9", "defaults.when-full=discard"), watched);
    assertThatThrownBy(() -> file.check(document(entry + "core-threads=9"), watched))
        .hasMessageContaining("more than max-threads (4)");
    assertThatThrownBy(() -> file.check(document(entry + "when-full=discard"), watched))
        .hasMessageContaining("cannot take when-full");

    assertThat(sizes(pool)).containsExactly(2, 4);
    assertThat(file.status().refusal()).isEmpty();
    assertThat(watched.retune("console", "threads=3")).hasSize(2);
  }

  @Test
  void overridesOfMillracesOwnPoolEndWhenASourceOrASetterChangesTheKey() {
    MillraceExecutor pool = pools.manage(Pools.fixed(name, 2));
    file.apply(document(entry + "keep-alive=1s"));
    assertThat(givenByHand(pool)).isEmpty();
    pool.retune("console", "lanes.a.max-rate=5, threads=4");
    assertThat(givenByHand(pool))
        .containsExactly(CORE_THREADS, MAX_THREADS, LaneKeys.of("a").maxRate());

    file.apply(document(entry + "max-threads=9"));
    pool.setCorePoolSize(3);

    assertThat(givenByHand(pool)).containsExactly(LaneKeys.of("a").maxRate());
  }

  @Test
  void newPoolsRefusalOfADocumentThatHasBeenReplacedDoesNotStick() throws Exception {
    Gate gate = pools.gate();
    ThreadPoolExecutor pool = jdkPool(size -> refuse(passAfter(gate, size)));
    file.apply(document(entry + "core-threads=3"));
    ExecutorService watcher = pools.manage(MillraceExecutor.builder(uniqueName()).build());
    var watching = watcher.submit(() -> watch(pool));
    gate.awaitArrivals(1);

    file.apply(document(otherEntry + "core-threads=3"));
    gate.open();
    watching.get();

    assertThat(file.status().refusal()).isEmpty();
    assertThat(sizes(pool)).containsExactly(2, 4);
  }

  @Test
  void sourceRemembersARefusalUntilADocumentIsApplied() {
    watch(jdkPool());
    try (Tuner tuner = new Tuner(otherName)) {
      SettingsDocument bad = document(entry + "core-threads=9");
      assertThatThrownBy(() -> tuner.apply(bad)).isInstanceOf(SettingsException.class);
      SourceStatus refused = tuner.status();
      assertThat(refused.refusal().orElseThrow().reason()).contains("core-threads: 9");
      assertThatThrownBy(() -> tuner.apply(bad)).isInstanceOf(SettingsException.class);
      assertThat(PoolRegistry.sources()).contains(refused);

      tuner.refuse("Line 3\nis bad.");
      assertThat(tuner.status().refusal().orElseThrow().reason()).isEqualTo("Line 3 is bad.");

      tuner.apply(document(entry + "max-threads=4", entry + "core-threads=3"));
      assertThat(tuner.status().refusal()).isEmpty();
      tuner.apply(document(entry + "core-threads=3"));
      pools.manage(Pools.fixed(name, 2));
      assertThat(tuner.status().refusal().orElseThrow().reason()).contains("core-threads: 3");
    }
    assertThat(PoolRegistry.sources()).extracting(SourceStatus::source).doesNotContain(otherName);
  }
}
