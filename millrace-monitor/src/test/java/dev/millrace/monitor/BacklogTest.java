package dev.millrace.monitor;

import static dev.millrace.settings.AlarmKind.THREADS_BUSY;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.monitor.internal.alarm.Health;
import java.time.Duration;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.Test;

/** Pools whose tasks have long been waiting, although their queues are far from full. */
class BacklogTest extends ProbeFixture {
  /** Returns a pool whose queued tasks seem to have waited for 34 s, and that is never stalled. */
  private MillraceExecutor backedUp(int core, int max) {
    MillraceExecutor pool =
        new MillraceExecutor(core, max, 1, HOURS, new LinkedBlockingQueue<>(1_000)) {
          private long completed;

          @Override
          public Duration oldestQueuedAge() {
            return Duration.ofSeconds(stats().queued() > 0 ? 34 : 0);
          }

          @Override
          public synchronized long getCompletedTaskCount() {
            return completed++;
          }
        };
    return manage(pool);
  }

  private void fill(MillraceExecutor pool) {
    for (int i = 0; i < 100; i++) {
      pool.execute(new Job("report", this::waitAtGate));
    }
    eventually().until(() -> pool.runningTasks(false).size() == pool.getCorePoolSize());
  }

  @Test
  void raisingTheThreadsByTooFewStillSaysHowLongTasksWait() throws Exception {
    MillraceExecutor pool = backedUp(2, 2);
    fill(pool);
    advance(1);
    pool.retune("console", "threads=3");
    eventually().until(() -> pool.runningTasks(false).size() == 3);
    advance(1);

    assertThat(health(pool)).isEqualTo(Health.WARNING);
    assertThat(reasons(pool)).hasSize(2).last().asString().startsWith("Changed by console");
    assertThat(reasons(pool).get(0))
        .isEqualTo(
            "3 of 3 threads busy, and a task has waited 34 s. The kind \"report\" holds 3 of 3 busy"
                + " threads.");
    assertThat(notices(pool, THREADS_BUSY)).isEmpty();
  }

  @Test
  void maximumThatThePoolDoesNotUseNeitherRestartsNorClearsTheAlarm() throws Exception {
    MillraceExecutor pool = backedUp(2, 2);
    fill(pool);
    advance(1);
    pool.setMaximumPoolSize(50);
    advance(30);
    advance(30);
    advance(30);

    assertThat(briefNotices(pool, THREADS_BUSY))
        .singleElement()
        .asString()
        .startsWith("RAISED 2 of 2 threads (at most 50) busy, and a task has waited 34 s.");

    gate.countDown();
    awaitRest(pool);
    advance(1);
    advance(10);
    assertThat(health(pool)).isEqualTo(Health.HEALTHY);
  }

  @Test
  void workerThatIsBetweenTwoTasksAtEachReadingIsBusy() throws Exception {
    ThreadPoolExecutor jdk = jdkPool(1, 10);
    var pool = watch(jdk, probe);
    advance(1);
    enqueue(jdk, 5);
    eventually().until(() -> jdk.getCompletedTaskCount() == 5 && jdk.getActiveCount() == 0);
    probe.oldestQueued = Duration.ofSeconds(34);
    advance(1);

    assertThat(reasons(pool)).containsExactly("1 of 1 thread busy, and a task has waited 34 s.");
  }

  @Test
  void lanesBacklogCountsOnlyWhileThePoolHasNoThreadForIt() throws Exception {
    MillraceExecutor pool = backedUp(2, 2);
    occupy(pool.lane("db", lane -> lane.maxConcurrency(1)), 1);
    enqueue(pool.lane("db"), 5);
    for (int i = 0; i < 3; i++) {
      advance(1);
      assertThat(health(pool)).isEqualTo(Health.HEALTHY);
    }

    occupy(pool, 1);
    for (int i = 0; i < 3; i++) {
      advance(1);
    }
    assertThat(reasons(pool)).anyMatch(text -> text.contains("a task has waited 34 s"));
  }

  @Test
  void settingsCanSayThatSuchWaitsAreNormal() throws Exception {
    for (String setting :
        new String[] {
          "threads-busy.enabled=false", "threads-busy.duration=1h", "slow-wait.threshold=1m"
        }) {
      MillraceExecutor pool = backedUp(1, 1);
      pool.retune("test", "alarms." + setting);
      fill(pool);
      advance(1);

      assertThat(health(pool)).as(setting).isEqualTo(Health.HEALTHY);
    }
  }
}
