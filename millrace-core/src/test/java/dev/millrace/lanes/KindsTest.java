package dev.millrace.lanes;

import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.stats.KindStats;
import dev.millrace.task.Named;
import dev.millrace.testing.Gate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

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

    assertThat(pool.kinds()).hasSize(129);
    assertThat(kind(pool, "(other)").completed()).isEqualTo(172);
    assertThat(kind(pool, "line\\n0").completed()).isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"class", "site", "lane"})
  void sickKindLeavesThreadsAndRoomForHealthyWork(String form) {
    MillraceExecutor pool = build(builder().autoSize(1, 90).queueCapacity(900));
    Gate database = pools.gate();
    Executor sick =
        switch (form) {
          case "class" -> unused -> bill(pool, database);
          case "site" -> unused -> assertThat(quote(pool, database)).isNotDone();
          default -> unused -> pool.lane("db").execute(database);
        };
    Runnable healthy = () -> CompletableFuture.runAsync(NOTHING, pool).join();
    healthy.run();
    fill(sick, NOTHING);
    eventually(() -> pool.kinds().get(0).heldBack() && database.arrivals() >= 79);
    fill(sick, NOTHING);

    IntStream.range(0, 100).forEach(i -> healthy.run());
    assertThat(pool.kinds().get(0).running()).isBetween(79, 81);
    database.open();
    eventually(
        () -> pool.getQueue().isEmpty() && pool.kinds().stream().noneMatch(KindStats::heldBack));
  }

  @Test
  void isolatedKindKeepsItsOrderAndItsFuturesStayCancellable() {
    MillraceExecutor pool = build(builder().autoSize(1, 18));
    get(pool.submit(NOTHING));
    BlockingQueue<Integer> started = new LinkedBlockingQueue<>();
    List<Gate> gates = new ArrayList<>();
    List<Future<?>> futures = new ArrayList<>();
    Runnable submit =
        () -> {
          int number = gates.size();
          Gate gate = pools.gate();
          gates.add(gate);
          futures.add(
              pool.submit(
                  () -> {
                    started.add(number);
                    gate.run();
                  }));
        };
    IntStream.range(0, 40).forEach(i -> submit.run());
    eventually(() -> pool.kinds().get(0).heldBack() && started.size() >= 16);
    IntStream.range(0, 10).forEach(i -> submit.run());
    int queued = pool.getQueue().size();
    futures.get(39).cancel(false);
    futures.get(49).cancel(false);

    assertThat(pool.getQueue()).hasSize(queued - 2);
    assertThat(pool.shutdownNow())
        .map(task -> Arrays.asList(futures.toArray()).indexOf(task))
        .isSorted()
        .endsWith(38, 40, 41, 42, 43, 44, 45, 46, 47, 48);
  }

  @Test
  void kindThatIsAloneMayUseEveryThread() {
    MillraceExecutor pool = build(builder().autoSize(1, 40));
    Gate gate = pools.gate();
    IntStream.range(0, 100).forEach(i -> bill(pool, gate));

    gate.awaitArrivals(40);
    assertThat(pool.kinds()).noneMatch(KindStats::heldBack);
  }

  @Test
  void poolThatStopsSizingItselfLiftsTheLimit() {
    MillraceExecutor pool = build(builder().autoSize(1, 40));
    get(pool.submit(NOTHING));
    Gate gate = pools.gate();
    IntStream.range(0, 100).forEach(i -> bill(pool, gate));
    eventually(() -> pool.kinds().get(0).heldBack());

    pool.retune("test", "auto-size=false");
    gate.awaitArrivals(40);
  }

  @Test
  void fixedPoolKeepsOneOrder() {
    MillraceExecutor pool = fixed(20);
    get(pool.submit(NOTHING));
    Gate gate = pools.gate();
    IntStream.range(0, 100).forEach(i -> bill(pool, gate));

    gate.awaitArrivals(20);
  }
}
