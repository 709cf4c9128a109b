package dev.millrace.monitor;

import static dev.millrace.settings.AlarmKind.FAILURES;
import static dev.millrace.settings.AlarmKind.QUEUE_FULL;
import static dev.millrace.settings.AlarmKind.REJECTIONS;
import static dev.millrace.settings.AlarmKind.SLOW_RUN;
import static dev.millrace.settings.AlarmKind.SLOW_WAIT;
import static dev.millrace.settings.AlarmKind.STUCK_TASK;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.WatchedPool;
import dev.millrace.monitor.internal.alarm.Health;
import dev.millrace.monitor.internal.sampling.StoredReading;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingOrigin;
import dev.millrace.spi.ManagedProbe;
import dev.millrace.stats.LaneStats;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.RunningTask;
import dev.millrace.stats.SettingsChange;
import dev.millrace.stats.TaskFailure;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class ProbedPoolTest extends ProbeFixture {
  private void showRunning(String id, Object task, int minutes) {
    probe.running =
        List.of(new RunningTask(id, task, "io-1", Duration.ofMinutes(minutes), List.of()));
  }

  @Test
  void calmPoolIsHealthyAndIsNotScanned() throws Exception {
    WatchedPool pool = idlePool();
    advance(1);
    advance(60);

    assertThat(health(pool)).isEqualTo(Health.HEALTHY);
    assertThat(probe.scans).hasValue(0);
  }

  @Test
  void whatHappensBeforeItsFirstReadingCounts() throws Exception {
    probe.failed = 10;
    probe.rejected = 2;
    WatchedPool pool = idlePool();
    probe.observer.taskWaited(5_000_000, 1, () -> "call");
    probe.observer.taskFailed(
        new TaskFailure("library", "call 7", new IllegalStateException(), TaskFailure.Kind.THREW));
    advance(2);

    assertThat(notices(pool, FAILURES))
        .containsExactly("RAISED 10 tasks failed in the last minute.");
    assertThat(notices(pool, REJECTIONS)).hasSize(1);
    StoredReading reading = monitored(pool).status(pool).reading();
    assertThat(reading.failedPerSecond()).isEqualTo(5);
    assertThat(reading.rejectedPerSecond()).isEqualTo(1);
    assertThat(reading.waited().p50Nanos()).isBetween(4_900_000L, 5_100_000L);
    eventually().until(() -> monitored(pool).failures.oldestFirst().size() == 1);
  }

  @Test
  void slowTasksRaiseTheirAlarms() throws Exception {
    WatchedPool pool = idlePool();
    pool.retune("test", "alarms.slow-run.threshold=1s, alarms.slow-wait.threshold=1s");
    probe.observer.taskRan(SECONDS.toNanos(2), 1, () -> "call");
    probe.oldestQueued = Duration.ofSeconds(3);
    advance(1);

    assertThat(notices(pool, SLOW_RUN))
        .containsExactly("RAISED A task of the kind \"call\" ran for 2 s.");
    assertThat(notices(pool, SLOW_WAIT)).containsExactly("RAISED A task has been waiting for 3 s.");
  }

  @Test
  void reasonNamesEachStuckTaskAndAsksItOnlyOnce() throws Exception {
    AtomicInteger asked = new AtomicInteger();
    Object task =
        new Object() {
          @Override
          public String toString() {
            return "export " + asked.incrementAndGet();
          }
        };
    WatchedPool pool = idlePool();
    showRunning("1", task, 3);
    advance(1);
    showRunning("1", task, 4);
    advance(1);
    assertThat(reasons(pool))
        .containsExactly("A task has been running for 4 min on io-1. It is export 1.");

    showRunning("2", "import", 4);
    advance(1);
    assertThat(reasons(pool)).singleElement().asString().endsWith("It is import.");
  }

  @Test
  void probeThatThrowsCostsOnlyItsOwnFigures() throws Exception {
    WatchedPool pool = fullPool(1, 2, probe);
    FakeProbe other = new FakeProbe();
    WatchedPool otherPool = watch(jdkPool(1, 1), other);
    showRunning("1", "export", 3);
    advance(1);
    probe.broken = true;
    other.rejected = 1;
    advance(10);

    assertThat(notices(pool, QUEUE_FULL))
        .containsExactly("RAISED The queue is 100% full (2 of 2).");
    assertThat(notices(pool, STUCK_TASK)).singleElement().asString().startsWith("RAISED");
    assertThat(reasons(pool))
        .contains("The statistics for the alarm stuck-task can no longer be read.");
    assertThat(monitored(pool).kinds(pool)).isNull();
    assertThat(notices(otherPool, REJECTIONS)).hasSize(1);
    assertThat(log).anyMatch(line -> line.contains("a broken probe"));

    probe.broken = false;
    probe.running = List.of();
    advance(1);
    assertThat(notices(pool, STUCK_TASK)).last().asString().startsWith("CLEARED");
  }

  @Test
  void kindWhoseNameThrowsLosesNoNotice() throws Exception {
    WatchedPool pool = idlePool();
    pool.retune("test", "alarms.slow-run.threshold=1s");
    probe.rejected = 1;
    probe.observer.taskRan(
        SECONDS.toNanos(2),
        1,
        () -> {
          throw new IllegalStateException();
        });
    advance(1);

    assertThat(notices(pool, REJECTIONS)).hasSize(1);
  }

  @Test
  void poolOfAnotherCopyIsJudgedAsOneOfOurOwn() throws Exception {
    MillraceExecutor original = pool("orders", "threads=4");
    occupy(original.lane("db", lane -> lane.maxConcurrency(1)), 1);
    enqueue(original.lane("db"), 3);
    // What the getters alone show: its only thread is busy, and tasks are queued.
    ThreadPoolExecutor getters = jdkPool(1, 100);
    occupy(getters, 1);
    enqueue(getters, 3);
    CopyProbe copy = new CopyProbe(original);
    copy.oldestQueued = Duration.ofMinutes(5);
    WatchedPool pool = watch(getters, copy);
    for (int i = 0; i < 4; i++) {
      advance(30);
    }

    assertThat(monitored(pool).status(pool).snapshot().stats()).isEqualTo(original.stats());
    assertThat(reasons(pool)).isEmpty();
  }

  private static final class CopyProbe extends FakeProbe implements ManagedProbe {
    private final MillraceExecutor pool;

    CopyProbe(MillraceExecutor pool) {
      this.pool = pool;
    }

    @Override
    public PoolStats stats() {
      return pool.stats();
    }

    @Override
    public List<LaneStats> lanes() {
      return pool.lanes();
    }

    @Override
    public PoolSettings settings() {
      return pool.settings();
    }

    @Override
    public Map<Setting<?>, SettingOrigin> origins() {
      return pool.origins();
    }

    @Override
    public List<SettingsChange> retune(String source, Map<String, String> changes) {
      return pool.retune(source, changes);
    }
  }
}
