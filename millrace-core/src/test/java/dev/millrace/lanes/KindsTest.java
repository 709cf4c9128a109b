package dev.millrace.lanes;

import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.stats.KindStats;
import dev.millrace.task.Named;
import dev.millrace.testing.Gate;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class KindsTest extends LaneFixture {
  private static final class Invoice implements Runnable {
    @Override
    public void run() {
      throw new IllegalStateException("expected");
    }
  }

  private record Request(String kindName) implements Runnable, Named {
    @Override
    public void run() {}
  }

  private static void bill(Executor pool, Gate gate) {
    pool.execute(() -> gate.run());
  }

  private static Future<?> quote(Executor pool, Gate gate) {
    return CompletableFuture.runAsync(gate, pool);
  }

  private static Future<?> ship(Executor pool, Gate gate) {
    return CompletableFuture.runAsync(gate, pool);
  }

  private static void decorated(Executor pool, Runnable task) {
    pool.execute(() -> task.run());
  }

  private static void pack(Executor pool) {
    decorated(pool, NOTHING);
  }

  private static KindStats kind(MillraceExecutor pool, String name) {
    List<KindStats> all = pool.kinds();
    return all.stream()
        .filter(kind -> kind.name().equals(name))
        .findFirst()
        .orElseThrow(() -> new AssertionError("No " + name + " in " + all));
  }

  @ParameterizedTest
  @EnumSource
  void saysWhichKindFillsTheQueueAndWhoSubmittedIt(PoolKind poolKind) {
    MillraceExecutor pool = pools.manage(poolKind.make());
    Gate gate = pools.gate();
    IntStream.range(0, 30).forEach(i -> bill(pool, gate));
    gate.awaitArrivals(4);
    var unused = List.of(quote(pool, gate), quote(pool, gate), ship(pool, gate));
    pack(pool);
    pool.execute(new Invoice());
    pool.execute(new Request("GET /orders"));
    pool.lane("db").execute(NOTHING);

    KindStats first = pool.kinds().get(0);
    assertThat(first)
        .returns("KindsTest.bill", KindStats::name)
        .returns(4, KindStats::running)
        .returns(26, KindStats::queued);
    assertThat(first.submitter().get(0).getMethodName()).isEqualTo("bill");
    assertThat(kind(pool, "KindsTest.quote").queued()).isEqualTo(2);
    assertThat(kind(pool, "db")).returns(true, KindStats::isLane).returns(1, KindStats::queued);
    gate.open();
    pool.close();
    assertThat(pool.kinds())
        .extracting(kind -> kind.name() + " " + kind.completed() + " " + kind.failed())
        .containsExactlyInAnyOrder(
            "KindsTest.bill 30 0",
            "KindsTest.quote 2 0",
            "KindsTest.ship 1 0",
            "KindsTest.pack 1 0",
            "KindsTest.Invoice 1 1",
            "GET /orders 1 0",
            "db 1 0");
    assertThat(kind(pool, "KindsTest.bill").times().runTotal()).isPositive();
  }

  @Test
  void schedulerHasKindsToo() {
    MillraceScheduler scheduler = pools.manage(MillraceScheduler.builder(uniqueName()).build());
    var unused = scheduler.schedule(new Invoice(), 1_000, SECONDS);

    assertThat(scheduler.kinds())
        .singleElement()
        .returns("KindsTest.Invoice", KindStats::name)
        .returns(1, KindStats::queued);
  }

  @Test
  void numberOfKindsIsBoundedAndNamesStayText() {
    MillraceExecutor pool = fixed(1);
    IntStream.range(0, 300).forEach(i -> pool.execute(new Request("line\n" + i)));
    pool.close();

    assertThat(pool.kinds()).hasSize(128);
    assertThat(kind(pool, "(other)").completed()).isEqualTo(173);
    assertThat(kind(pool, "line\\n0").completed()).isOne();
  }

  @Test
  void wrappersFromOnePlaceAreOneKindAtAnyRate() {
    MillraceExecutor pool = fixed(1);
    Gate gate = occupy(pool, 1);
    IntStream.range(0, 9_000).forEach(i -> assertThat(quote(pool, gate)).isNotDone());

    assertThat(kind(pool, "KindsTest.quote").queued()).isEqualTo(9_000);
  }

  @Test
  void methodsThatPassATaskOnAreToldApartUnderOneCaller() {
    MillraceExecutor pool = fixed(1);
    List<Executor> paths = List.of(task -> decorated(pool, task), task -> decorated(pool, task));
    for (Executor path : paths) {
      path.execute(NOTHING);
    }
    pool.close();

    assertThat(pool.kinds()).hasSize(2);
  }

  @Test
  void laneKeepsItsNameBesideAKindThatHadIt() {
    MillraceExecutor pool = fixed(1);
    get(pool.submit(new Request("db")));
    assertThat(kind(pool, "db").isLane()).isFalse();
    pool.lane("db").execute(NOTHING);

    assertThat(pool.kinds())
        .extracting(kind -> kind.name() + " " + kind.isLane())
        .containsExactlyInAnyOrder("db true", "db #2 false");
  }
}
