package dev.millrace.settings;

import static dev.millrace.settings.Texts.map;
import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ExecutorBuilder;
import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.policy.Growth;
import dev.millrace.policy.Overload;
import dev.millrace.queue.WorkQueue;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.SettingsChange;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetuneTest {
  @RegisterExtension final PoolExtension pools = new PoolExtension();

  private final ExecutorBuilder builder = MillraceExecutor.builder(uniqueName());

  private MillraceExecutor open(ExecutorBuilder plan) {
    return pools.manage(plan.build());
  }

  private static List<SettingsChange> retune(ManagedPool pool, String... lines) {
    return pool.retune("a test", map(lines));
  }

  private Gate block(ManagedPool pool, int tasks, int running) {
    Gate gate = pools.gate();
    for (int i = 0; i < tasks; i++) {
      pool.execute(gate);
    }
    gate.awaitArrivals(running);
    return gate;
  }

  @Test
  void sizesMoveInEitherDirectionAndQueuedTasksGetTheNewThreads() {
    MillraceExecutor pool = open(builder.threads(2));
    Gate gate = block(pool, 10, 2);

    retune(pool, "core-threads=6", "max-threads=8");
    gate.awaitArrivals(8);
    retune(pool, "max-threads=1", "core-threads=1", "queue-capacity=0");
    gate.open();

    eventually(() -> pool.stats().succeeded() == 10 && pool.getPoolSize() == 1);
  }

  @Test
  void eachChangeIsLoggedReturnedAndObserved() {
    MillraceExecutor pool = open(builder.threads(2));
    List<SettingsChange> heard = new CopyOnWriteArrayList<>();
    pool.observe(
        new PoolObserver() {
          @Override
          public void settingsChanged(List<SettingsChange> changes) {
            heard.addAll(changes);
          }
        });

    List<SettingsChange> changes =
        retune(pool, "core-threads=2", "keep-alive=PT5S", "alarms.failures.threshold=3");
    pool.setMaximumPoolSize(4);

    assertThat(pools.log().messages(pool.name()))
        .containsExactly(
            "Pool \"" + pool.name() + "\" changed keep-alive from 1m to 5s (a test).",
            "Pool \""
                + pool.name()
                + "\" changed alarms.failures.threshold from 10 to 3 (a test).");
    assertThat(heard)
        .hasSize(3)
        .containsAll(changes)
        .endsWith(new SettingsChange(pool.name(), "max-threads", "2", "4", "code"));
    assertThat(pool.settings().alarm(AlarmKind.FAILURES).threshold()).isEqualTo(3);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "core-threads=5|core-threads: 5, since that is more than max-threads (2)",
        "keep-alive=0s|keep-alive: 0s",
        "daemon=true|daemon: true, since that cannot change once a pool is built",
        "by-priority=true|by-priority: true",
        "when-full=custom|when-full: custom",
        "run-timeout=soon|run-timeout must be"
      })
  void refusalNamesTheSettingAndChangesNothing(String bad, String message) {
    MillraceExecutor pool = open(builder.threads(2));
    PoolSettings before = pool.settings();

    assertThatThrownBy(() -> retune(pool, "queue-capacity=7", "core-timeout=true", bad))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining(message);

    assertThat(pool.settings()).isEqualTo(before);
    assertThat(retune(pool, "growth=queue-first")).hasSize(1);
  }

  @Test
  void poolRefusesWhatItsKindCannotDo() {
    ManagedPool single = pools.manage(Pools.single(uniqueName()));
    ManagedPool scheduler = pools.manage(Pools.scheduled(uniqueName(), 1));
    ManagedPool onJdkQueue =
        pools.manage(new MillraceExecutor(1, 1, 1, SECONDS, new ArrayBlockingQueue<>(1)));

    assertThatThrownBy(() -> retune(single, "max-threads=2")).hasMessageContaining("single thread");
    assertThatThrownBy(() -> retune(single, "when-full=caller-runs"))
        .hasMessageContaining("second thread");
    assertThatThrownBy(() -> retune(scheduler, "growth=queue-first"))
        .hasMessageContaining("no such setting");
    assertThatThrownBy(() -> retune(scheduler, "queue-capacity=0"))
        .hasMessageContaining("queue-capacity: 0");
    assertThatThrownBy(() -> retune(scheduler, "when-full=caller-runs"))
        .hasMessageContaining("before it is due");
    assertThatThrownBy(() -> retune(onJdkQueue, "queue-capacity=5"))
        .hasMessageContaining("not a WorkQueue");
    assertThatThrownBy(() -> retune(onJdkQueue, "queue-timeout=5s"))
        .hasMessageContaining("not a WorkQueue");
    for (ManagedPool pool : List.of(single, scheduler, onJdkQueue)) {
      assertThat(pool.retune("itself", pool.settings().asMap())).isEmpty();
    }
  }

  @Test
  void terminatedPoolRefuses() {
    MillraceExecutor pool = open(builder);
    pool.close();

    assertThatThrownBy(() -> retune(pool, "threads=2")).hasMessageContaining("has terminated");
  }

  @Test
  void growthChangesLive() {
    MillraceExecutor pool = open(builder.threads(1, 4).growth(Growth.QUEUE_FIRST));
    Gate gate = block(pool, 4, 1);
    assertThat(pool.getPoolSize()).isEqualTo(1);

    retune(pool, "growth=threads-first");

    gate.awaitArrivals(4);
  }

  @Test
  void timeOutsComeAndGoLive() throws Exception {
    MillraceExecutor pool = open(builder.threads(1));
    Gate gate = block(pool, 1, 1);
    Future<?> patient = pool.submit(() -> {});

    retune(pool, "queue-timeout=10ms");
    assertThatThrownBy(pool.submit(() -> {})::get).hasCauseInstanceOf(TimeoutException.class);
    gate.open();
    assertThat(patient.get()).isNull();
    retune(pool, "queue-timeout=none", "run-timeout=10ms");

    assertThatThrownBy(pool.submit(pools.gate())::get)
        .hasMessageContaining("after running for 10 ms");
  }

  @Test
  void blockedSubmitterMeetsTheNewPolicyOrTheNewRoom() {
    MillraceExecutor pool = open(builder.threads(1).queueCapacity(0).whenFull(Overload.block()));
    block(pool, 1, 1);
    Background<?> admitted = Background.run(() -> pool.execute(() -> {})).parked();
    retune(pool, "queue-capacity=1");
    admitted.join();

    Background<?> refused =
        Background.run(
                () ->
                    assertThatThrownBy(() -> pool.execute(() -> {}))
                        .hasMessageContaining("no room within 10 ms"))
            .parked();
    retune(pool, "block-timeout=10ms");

    refused.join();
  }

  @Test
  void selfSizingGoesOffAndOnLive() {
    MillraceExecutor pool = open(builder.autoSize(1, 32));

    retune(pool, "auto-size=false");
    assertThat(pool.sizingAdvice().selfSizing()).isFalse();
    assertThat(pool.sizingAdvice().limit()).isEqualTo(32);
    retune(pool, "auto-size=", "max-threads=1000");

    assertThat(pool.sizingAdvice().selfSizing()).isTrue();
    assertThat(pool.sizingAdvice().limit()).isEqualTo(Runtime.getRuntime().availableProcessors());
    block(pool, 40, 40);
  }

  @Test
  void bothSizesEndSelfSizingOnlyWhereItWasTheDefault() {
    MillraceExecutor byDefault = open(builder);
    MillraceExecutor byChoice = open(MillraceExecutor.builder(uniqueName()).autoSize(1, 9));

    retune(byDefault, "max-threads=64");
    assertThat(byDefault.sizingAdvice().selfSizing()).isTrue();
    retune(byDefault, "core-threads=8");
    retune(byChoice, "core-threads=8", "max-threads=64");

    assertThat(byDefault.sizingAdvice().selfSizing()).isFalse();
    assertThat(byChoice.sizingAdvice().selfSizing()).isTrue();
    retune(byDefault, "threads=");
    assertThat(byDefault.settings()).isEqualTo(PoolSettings.defaults());
  }

  @Test
  void withdrawingAPolicyBringsBackTheVeryHandlerOfTheCode() {
    RejectedExecutionHandler own = (task, full) -> {};
    MillraceExecutor pool = open(builder.whenFull(own));

    assertThat(retune(pool, "when-full=discard").get(0).from()).isEqualTo("custom");
    retune(pool, "keep-alive=1s");
    assertThat(pool.getRejectedExecutionHandler()).isEqualTo(Overload.discard());
    retune(pool, "when-full=");

    assertThat(pool.getRejectedExecutionHandler()).isSameAs(own);
  }

  @Test
  void retuneKeepsWhatTheCodeHasChangedSince() {
    WorkQueue<Runnable> queue = new WorkQueue<>(10);
    MillraceExecutor pool = pools.manage(new MillraceExecutor(1, 2, 1, SECONDS, queue));
    retune(pool, "max-threads=8", "queue-capacity=20");

    pool.setMaximumPoolSize(5);
    queue.setCapacity(30);

    assertThat(retune(pool, "keep-alive=9s"))
        .extracting(SettingsChange::key)
        .containsExactly("keep-alive");
  }

  @Test
  void factoryAndObserversRunOutsideTheLock() {
    MillraceExecutor other = open(MillraceExecutor.builder(uniqueName()));
    AtomicInteger reached = new AtomicInteger();
    Runnable retuneElsewhere =
        () ->
            Background.run(() -> retune(other, "max-threads=" + reached.incrementAndGet())).join();
    MillraceExecutor pool = open(builder.threads(1));
    block(pool, 2, 1);
    pool.setThreadFactory(
        body -> {
          retuneElsewhere.run();
          return new Thread(body);
        });
    pool.observe(
        new PoolObserver() {
          @Override
          public void settingsChanged(List<SettingsChange> changes) {
            retuneElsewhere.run();
          }
        });

    retune(pool, "threads=2");

    assertThat(other.getMaximumPoolSize()).isEqualTo(2);
  }

  @Test
  void noTaskIsLostOrRunTwiceUnderConstantChange() {
    MillraceExecutor pool = open(builder.whenFull(Overload.block()));
    AtomicIntegerArray runs = new AtomicIntegerArray(100_000);
    Background<?> producer =
        Background.run(
            () ->
                IntStream.range(0, runs.length())
                    .forEach(i -> pool.execute(() -> runs.incrementAndGet(i))));
    SplittableRandom random = new SplittableRandom(1);

    for (int round = 0; round < 300; round++) {
      int core = random.nextInt(4);
      retune(
          pool,
          "core-threads=" + core,
          "max-threads=" + (core + 1 + random.nextInt(4)),
          "auto-size=" + random.nextBoolean(),
          "queue-capacity=" + (round == 299 ? 1_000 : random.nextInt(3) * 50),
          "keep-alive=" + random.nextInt(2) + "ms",
          "growth=" + (random.nextBoolean() ? "queue-first" : "threads-first"),
          "when-full=" + (random.nextBoolean() ? "block" : "caller-runs"),
          "run-timeout=" + random.nextInt(2) + "h");
      if (round % 3 == 0) {
        pool.renewThreads();
      }
    }
    producer.join();
    pool.close();

    assertThat(IntStream.range(0, runs.length()).filter(i -> runs.get(i) != 1)).isEmpty();
    assertThat(pool.stats().total()).isEqualTo(runs.length());
  }

  @Test
  void unrelatedChangeLeavesBlockedSubmittersTheirPolicy() {
    Overload policy = Overload.block(Duration.ofSeconds(9));
    MillraceExecutor pool = open(builder.whenFull(policy));

    retune(pool, "keep-alive=1s");

    assertThat(pool.getRejectedExecutionHandler()).isSameAs(policy);
  }

  @Test
  void schedulerIsNeverBothBoundedAndRunningTimersInTheCaller() {
    MillraceScheduler scheduler =
        pools.manage(new MillraceScheduler(1, new ThreadPoolExecutor.CallerRunsPolicy()));

    assertThatThrownBy(() -> retune(scheduler, "queue-capacity=1"))
        .hasMessageContaining("before it is due");
    assertThatThrownBy(() -> scheduler.setQueueCapacity(1))
        .hasMessageContaining("before it is due");
  }
}
