package dev.millrace.monitor;

import static dev.millrace.settings.AlarmKind.SLOW_RUN;
import static dev.millrace.settings.AlarmKind.SLOW_WAIT;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.monitor.internal.alarm.Health;
import java.time.Duration;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SlowTaskAlarmTest extends Fixture {
  private static final Duration SLOW = Duration.ofMillis(200);
  private static final String BOTH_ON =
      "alarms.slow-run.threshold=200ms, alarms.slow-wait.threshold=200ms";

  @BeforeEach
  void startMonitor() {
    start(Monitor.builder());
  }

  /** Has one task run slowly and the next wait for it, among quick ones. Takes no reading. */
  private void runOneSlowTask(ManagedPool pool) throws Exception {
    for (int i = 0; i < 300; i++) {
      pool.submit(() -> {}).get();
    }
    pool.execute(new Job("export", this::waitAtGate));
    pool.execute(new Job("mail", () -> {}));
    eventually().until(() -> pool.oldestQueuedAge().compareTo(SLOW) >= 0);
    awaitRunning(pool, SLOW);
    gate.countDown();
    eventually().until(() -> pool.stats().succeeded() == 302);
  }

  private void reportRun(ManagedPool pool, long millis) {
    monitored(pool).taskRan(MILLISECONDS.toNanos(millis), 1, () -> "job");
  }

  @Test
  void oneSlowTaskAmongHundredsBetweenTwoReadingsRaisesBoth() throws Exception {
    MillraceExecutor pool = pool("orders", "threads=1");
    pool.retune("test", BOTH_ON);
    runOneSlowTask(pool);
    advance(1);

    assertThat(notices(pool, SLOW_RUN))
        .singleElement()
        .asString()
        .matches("RAISED A task of the kind \"export\" ran for .*s\\.");
    assertThat(notices(pool, SLOW_WAIT))
        .singleElement()
        .asString()
        .matches("RAISED A task of the kind \"mail\" waited for .*s\\.");
    assertThat(monitored(pool).status(pool).health()).isEqualTo(Health.WARNING);
  }

  @Test
  void slowTasksAreSeenInAForeignQueueAndInAScheduler() throws Exception {
    ManagedPool pool = manage(new MillraceExecutor(1, 1, 1, HOURS, new LinkedBlockingQueue<>()));
    ManagedPool scheduler = manage(new MillraceScheduler(1));
    pool.retune("test", BOTH_ON);
    scheduler.retune("test", BOTH_ON);
    occupy(scheduler, 1);
    enqueue(scheduler, 1);
    runOneSlowTask(pool);
    eventually().until(() -> scheduler.stats().succeeded() == 2);
    advance(1);

    assertThat(notices(pool, SLOW_RUN)).hasSize(1);
    assertThat(notices(pool, SLOW_WAIT)).hasSize(1);
    assertThat(notices(scheduler, SLOW_RUN)).hasSize(1);
    assertThat(notices(scheduler, SLOW_WAIT)).hasSize(1);
  }

  @Test
  void timersDelayIsNoWait() throws Exception {
    MillraceScheduler scheduler = manage(new MillraceScheduler(1));
    scheduler.retune("test", "alarms.slow-wait.threshold=500ms");
    var timer = scheduler.schedule(() -> {}, 600, MILLISECONDS);
    timer.get();
    advance(1);

    assertThat(notices(scheduler, SLOW_WAIT)).isEmpty();
  }

  @Test
  void taskThatStillRunsOrWaitsRaisesItOnce() throws Exception {
    MillraceExecutor pool = pool("orders", "threads=1");
    pool.retune("test", BOTH_ON);
    occupy(pool, 1);
    enqueue(pool, 1);
    awaitRunning(pool, SLOW);
    eventually().until(() -> pool.oldestQueuedAge().compareTo(SLOW) >= 0);
    advance(1);
    gate.countDown();
    eventually().until(() -> pool.stats().succeeded() == 2);
    advance(1);
    advance(60);
    advance(600);

    assertThat(notices(pool, SLOW_RUN))
        .hasSize(2)
        .first()
        .asString()
        .matches("RAISED A task has been running for .*s\\. It is lambda in .*Fixture\\.");
    assertThat(notices(pool, SLOW_WAIT))
        .hasSize(2)
        .first()
        .asString()
        .matches(
            "RAISED A task has been waiting for .*s\\. The kind \"Fixture.occupy\" holds 1 .*");
  }

  @Test
  void slowTaskThatHasEndedIsPreferredForItsKind() throws Exception {
    MillraceExecutor pool = pool("orders", "alarms.slow-run.threshold=100ms");
    occupy(pool, 1);
    awaitRunning(pool, SLOW);
    reportRun(pool, 150);
    advance(1);

    assertThat(notices(pool, SLOW_RUN))
        .containsExactly("RAISED A task of the kind \"job\" ran for 150 ms.");
  }

  @Test
  void batchPoolWithoutAThresholdIsHealthy() throws Exception {
    MillraceExecutor pool = pool("batch");
    monitored(pool).taskRan(HOURS.toNanos(1), 1, () -> "job");
    monitored(pool).taskWaited(HOURS.toNanos(9), 1, () -> "job");
    advance(1);

    assertThat(monitored(pool).alarms.noticesOldestFirst()).isEmpty();
    assertThat(monitored(pool).status(pool).health()).isEqualTo(Health.HEALTHY);
  }

  @Test
  void thresholdIsExactAndTheAlarmClearsAMinuteAfterTheLastSlowTask() throws Exception {
    MillraceExecutor pool = pool("orders", "alarms.slow-run.threshold=1100ms");
    monitored(pool).taskRan(MILLISECONDS.toNanos(1_100) - 1, 1, () -> "job");
    advance(1);
    assertThat(notices(pool, SLOW_RUN)).isEmpty();

    reportRun(pool, 1_100);
    advance(1);
    reportRun(pool, 5_000);
    advance(30);
    advance(59);
    assertThat(notices(pool, SLOW_RUN))
        .containsExactly("RAISED A task of the kind \"job\" ran for 1.1 s.");

    advance(1);
    assertThat(notices(pool, SLOW_RUN)).endsWith("CLEARED It was up for 90 s.");
  }

  @Test
  void slowestTaskOfTheQuietPeriodIsToldWhenItEnds() throws Exception {
    MillraceExecutor pool = pool("orders", "alarms.slow-run.threshold=1s");
    for (long seconds : new long[] {2, 9, 3}) {
      reportRun(pool, SECONDS.toMillis(seconds));
      advance(1);
      advance(60);
    }
    advance(117);
    assertThat(notices(pool, SLOW_RUN)).hasSize(2);

    advance(1);
    advance(1);
    assertThat(notices(pool, SLOW_RUN))
        .endsWith("RAISED A task of the kind \"job\" ran for 9 s.", "CLEARED It was up for 4 min.");
  }

  @Test
  void takingTheThresholdAwayClearsIt() throws Exception {
    MillraceExecutor pool = pool("orders", "alarms.slow-run.threshold=1s");
    reportRun(pool, 2_000);
    advance(1);
    pool.retune("test", "alarms.slow-run.threshold=none");
    reportRun(pool, 2_000);
    advance(1);

    assertThat(notices(pool, SLOW_RUN)).endsWith("CLEARED It was up for 1 s.");
  }
}
