package dev.millrace.monitor;

import static dev.millrace.monitor.FakeProbe.kind;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.WatchedPool;
import dev.millrace.monitor.internal.inspection.KindTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.Test;

class KindTableTest extends ProbeFixture {
  private KindTable table(WatchedPool pool) {
    return monitored(pool).kinds(pool);
  }

  @Test
  void incidentInAnOldPoolIsNotHiddenByItsTotals() throws Exception {
    WatchedPool pool = idlePool();
    advance(7 * 24 * 3_600);
    probe.show(kind("call", 0, 0, 1_000_000_000, 0, ofDays(1)));
    assertThat(table(pool).windowMillis()).isZero();
    assertThat(table(pool).rows().get(0).completedPerSecond()).isNull();

    probe.failed = 3;
    probe.show(kind("call", 0, 0, 1_000_000_020, 3, ofDays(1).plusSeconds(40)));
    advance(10);
    assertThat(table(pool).rows())
        .containsExactly(new KindTable.Row(probe.kinds.get(0), 3, 2f, 1_000_000L, 2_000_000_000L));

    for (int i = 0; i < 12; i++) {
      advance(5);
      table(pool);
    }
    assertThat(table(pool).windowMillis()).isEqualTo(60_000);
    assertThat(table(pool).rows())
        .containsExactly(new KindTable.Row(probe.kinds.get(0), 0, 0f, null, null));
  }

  @Test
  void siteIsTheSubmittersOwnFrame() {
    var pool = pool("orders");
    CompletableFuture.runAsync(() -> {}, pool).join();
    awaitRest(pool);

    assertThat(monitored(pool).kinds(pool).rows().get(0).site().orElseThrow().getMethodName())
        .isEqualTo("siteIsTheSubmittersOwnFrame");
  }

  @Test
  void stageThatAnotherPoolsWorkerSubmitsHasNoSiteInMillrace() {
    var pool = pool("orders");
    var stage = pool("stock").supply(() -> gate.await(1, MINUTES)).thenRunAsync(() -> {}, pool);
    gate.countDown();
    // A thread that joins a stage may submit it itself.
    eventually().until(stage::isDone);
    awaitRest(pool);

    KindTable.Row row = monitored(pool).kinds(pool).rows().get(0);
    assertThat(row.stats().submitter())
        .anyMatch(frame -> frame.getClassName().startsWith("dev.millrace.engine."));
    assertThat(row.site()).isEmpty();
  }

  @Test
  void kindThatThePoolForgotStartsAgain() throws Exception {
    WatchedPool pool = idlePool();
    advance(100);
    probe.show(kind("call", 0, 0, 500, 0, ofSeconds(500)));
    table(pool);
    probe.show(kind("call", 0, 0, 4, 0, ofSeconds(8)));
    advance(2);

    assertThat(table(pool).rows().get(0).completedPerSecond()).isEqualTo(2);
  }

  @Test
  void longQueueIsScannedRarelyAndDoesNotDelayAShortOne() throws Exception {
    ThreadPoolExecutor jdk = jdkPool(1, 500_000);
    occupy(jdk, 1);
    jdk.getQueue().addAll(Collections.nCopies(500_000, () -> {}));
    WatchedPool pool = watch(jdk, probe);
    closeLater(jdk.getQueue()::clear);
    FakeProbe small = new FakeProbe();
    fullPool(1, 10, small);
    probe.show(kind("report", 1, 500_000));
    for (int second = 0; second < 20; second++) {
      advance(1);
      assertThat(table(pool).ageMillis()).isLessThan(12_000);
      assertThat(reasons(pool).get(0)).contains("\"report\"");
    }

    assertThat(probe.scans).hasValueBetween(2, 4);
    assertThat(small.scans).hasValue(20);
  }

  @Test
  void thousandPoolsInTroubleTakeTurns() throws Exception {
    monitor.close();
    start(Monitor.builder().logAlarms(false));
    List<FakeProbe> probes = new ArrayList<>();
    for (int i = 0; i < 1_000; i++) {
      probes.add(new FakeProbe());
      watch(jdkPool(1, 1), probes.get(i));
      probes.get(i).failed = 10;
    }
    for (int second = 0; second < 6; second++) {
      advance(1);
    }

    assertThat(probes).allMatch(each -> each.scans.get() == 3);
  }
}
