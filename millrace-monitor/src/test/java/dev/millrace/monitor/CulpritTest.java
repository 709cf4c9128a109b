package dev.millrace.monitor;

import static dev.millrace.monitor.FakeProbe.kind;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.RegisteredPool;
import dev.millrace.WatchedPool;
import dev.millrace.monitor.internal.alarm.Health;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.Test;

class CulpritTest extends ProbeFixture {
  private String culprit(RegisteredPool pool) {
    return monitored(pool).status(pool).reasons().get(0).culprit();
  }

  @Test
  void slowKindThatHoldsTheThreadsIsNamedOnceAndNotTheKindBehindIt() throws Exception {
    MillraceExecutor pool = pool("orders", "threads=4", "queue-capacity=50");
    occupy(task -> pool.execute(new Job("report", task)), 4);
    enqueue(task -> pool.execute(new Job("ping", task)), 50);
    advance(1);
    advance(10);

    assertThat(reasons(pool))
        .containsExactly(
            "Tasks are waiting, and none has ended for 10 s. The kind \"report\" holds 4 of 4 busy"
                + " threads.",
            "The queue is 100% full (50 of 50).");
    assertThat(monitored(pool).status(pool).reasons())
        .extracting(Health.Reason::culprit)
        .containsOnly("report");
  }

  @Test
  void laneAtItsOwnLimitFillsTheQueueWhoeverHasTheThreads() throws Exception {
    MillraceExecutor pool = pool("orders", "threads=4", "queue-capacity=100");
    Lane db = pool.lane("db", lane -> lane.maxConcurrency(1));
    occupy(db, 1);
    occupy(pool, 3);
    enqueue(db, 80);
    advance(1);

    assertThat(culprit(pool)).isEqualTo("db");
  }

  @Test
  void noneIsNamedIfSeveralKindsShareTheThreads() throws Exception {
    WatchedPool pool = fullPool(4, 10, probe);
    probe.show(kind("ping", 0, 10), kind("report", 2, 0), kind("export", 2, 0));
    advance(1);
    assertThat(reasons(pool)).containsExactly("The queue is 100% full (10 of 10).");

    probe.show(kind("(other)", 4, 10));
    advance(1);
    assertThat(culprit(pool)).isNull();
  }

  @Test
  void kindThatFloodsTheQueueIsNamedIfNoOtherHasAsManyThreads() throws Exception {
    WatchedPool pool = fullPool(4, 10, probe);
    probe.show(kind("import", 2, 9), kind("report", 1, 1), kind("export", 1, 0));
    advance(1);

    assertThat(reasons(pool))
        .singleElement()
        .asString()
        .endsWith("The kind \"import\" has 2 threads and 9 tasks queued.");
  }

  @Test
  void shortTasksAreJudgedByTheirTimeAndNotByWhichIsRunningJustNow() throws Exception {
    WatchedPool pool = fullPool(1, 10, probe);
    probe.show(
        kind("ping", 1, 9, 900, 0, ofSeconds(1)), kind("report", 0, 1, 100, 0, ofSeconds(9)));
    advance(10);
    assertThat(reasons(pool).get(0)).endsWith("\"report\" takes 90% of the threads' time.");

    // Then a ping hangs.
    advance(5);
    assertThat(reasons(pool)).anyMatch(text -> text.endsWith("\"ping\" holds 1 of 1 busy thread."));
  }

  @Test
  void moreThreadsDoNotMakeACulpritOfWhatHappensToRun() throws Exception {
    ThreadPoolExecutor jdk = jdkPool(2, 10);
    WatchedPool pool = watch(jdk, probe);
    occupy(jdk, 2);
    for (int i = 0; i < 10; i++) {
      jdk.execute(this::waitAtGate);
    }
    advance(9);
    pool.retune("test", "threads=3");
    eventually().until(() -> jdk.getActiveCount() == 3 && jdk.getQueue().size() == 9);
    probe.show(kind("mail", 2, 5, 200, 0, ofSeconds(10)), kind("sms", 1, 4, 200, 0, ofSeconds(10)));
    advance(1);

    assertThat(reasons(pool).get(0)).isEqualTo("The queue is 90% full (9 of 10).");
  }

  @Test
  void kindThatFailsNowIsNamedAndNotOneThatFailedLastWeek() throws Exception {
    WatchedPool pool = idlePool();
    probe.failed = 5_000;
    probe.show(kind("old", 0, 0, 5_000, 5_000, ZERO));
    advance(1);
    advance(61);
    advance(7 * 24 * 3_600);
    probe.failed = 5_012;
    probe.show(kind("old", 0, 0, 9_000, 5_001, ZERO), kind("new", 0, 0, 11, 11, ZERO));
    advance(1);

    assertThat(reasons(pool))
        .containsExactly(
            "12 tasks failed in the last minute. The kind \"new\" has most of the failures.");
  }

  @Test
  void failuresFromBeforeTheMonitorBlameNobody() throws Exception {
    monitor.close();
    WatchedPool pool = idlePool();
    probe.failed = 5_000;
    probe.show(kind("old", 0, 0, 5_000, 5_000, ZERO));
    start(Monitor.builder());
    advance(1);
    probe.failed = 5_010;
    probe.show(kind("old", 0, 0, 5_000, 5_000, ZERO), kind("new", 0, 0, 10, 10, ZERO));
    advance(1);

    assertThat(culprit(pool)).isEqualTo("new");
  }

  @Test
  void noneIsNamedIfAllKindsFailAlike() throws Exception {
    WatchedPool pool = idlePool();
    probe.failed = 20;
    probe.show(kind("a", 0, 0, 11, 11, ZERO), kind("b", 0, 0, 9, 9, ZERO));
    advance(1);

    assertThat(reasons(pool)).containsExactly("20 tasks failed in the last minute.");
  }

  @Test
  void refusalsAreNotPutDownToWhatRunsOnceThePoolHasRoomAgain() throws Exception {
    ThreadPoolExecutor jdk = jdkPool(4, 10);
    WatchedPool pool = watch(jdk, probe);
    probe.rejected = 1;
    advance(1);
    jdk.prestartAllCoreThreads();
    eventually().until(() -> jdk.getActiveCount() == 0);
    probe.show(kind("ping", 0, 1));
    advance(1);

    assertThat(reasons(pool)).containsExactly("1 task refused or dropped in the last minute.");
  }
}
