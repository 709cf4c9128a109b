package dev.millrace.agent;

import static dev.millrace.agent.AgentJvm.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import shop.Batch;
import shop.Faults;
import shop.Orders;
import shop.Pools;
import shop.Reports;

/** What the console shows of an application that knows nothing of Millrace. */
class WatchingTest {
  private static AgentJvm jvm;
  private static ConsoleApi console;

  @BeforeAll
  static void start() throws IOException {
    jvm = AgentJvm.withConsole();
    console = jvm.console();
  }

  @AfterAll
  static void stop() {
    jvm.close();
    assertThat(jvm.output()).doesNotContain("A measurement failed");
  }

  @Test
  void poolIsNamedAfterTheClassThatMadeItUntilItEnds() throws Exception {
    jvm.call(Pools.class, "make");

    await()
        .untilAsserted(
            () ->
                assertThat(console.names())
                    .containsOnlyOnce(
                        "shop.Pools$Fixed",
                        "shop.Pools$Timers",
                        "shop.Pools$OfSubclass",
                        "shop.Pools$InLambda",
                        "shop.Pools$ByReference",
                        "shop.Pools$ByReflection",
                        "shop.Pools$InAnonymous",
                        "shop.Pools$OfSlow")
                    .allMatch(name -> name.startsWith("shop.")));
    jvm.call(Pools.class, "endFixed");
    await().untilAsserted(() -> assertThat(console.names()).doesNotContain("shop.Pools$Fixed"));
  }

  @Test
  void incidentShowsItsCulpritAndOneStuckTaskCanBeInterrupted() throws Exception {
    jvm.call(Orders.class, "fill");
    String pool = console.pathOf("shop.Orders");
    console.post(pool + "/settings", Map.of("alarms.stuck-task.threshold", "100ms"));

    JsonNode page =
        console.awaitPage(
            "shop.Orders",
            seen -> {
              assertThat(seen.at("/pool/reasons").findValuesAsText("kind")).contains("stuck-task");
              assertThat(seen.at("/pool/reasons").findValuesAsText("culprit"))
                  .contains("Orders.bill");

              assertThat(seen.at("/pool/oldestQueuedMillis").asLong()).isGreaterThanOrEqualTo(100);
              assertThat(kinds(seen))
                  .containsExactlyInAnyOrder(
                      "Orders.bill: 2 running, 3 queued",
                      "Orders.mail: 0 running, 1 queued",
                      "Orders.Audit: 0 running, 1 queued",
                      "(cancelled): 0 running, 1 queued");
            });
    assertThat(page.get("kinds").toString())
        .contains("shop.Orders.bill(Orders.java:")
        .doesNotContain("Millrace", "millrace");
    assertThat(console.get(pool + "/stacks").toString()).contains("shop.Orders.callDependency");
    await()
        .untilAsserted(
            () ->
                assertThat(jvm.output())
                    .contains("Pool \"shop.Orders\" raised the alarm stuck-task"));

    String run = page.at("/running/tasks/0/run").asText();
    assertThat(console.interrupt(pool, run)).isTrue();
    console.awaitPage(
        "shop.Orders",
        seen -> assertThat(kinds(seen)).contains("Orders.bill: 2 running, 2 queued"));
    assertThat(console.interrupt(pool, run)).isFalse();
    jvm.call(Orders.class, "recover");
    console.awaitPage(
        "shop.Orders", seen -> assertThat(seen.at("/pool/stats/completed").asInt()).isEqualTo(8));
    assertThat(jvm.call(Orders.class, "interrupted")).isEqualTo("1");
    assertThat(console.get(pool).at("/pool/oldestQueuedMillis").asLong()).isZero();
  }

  private static List<String> kinds(JsonNode page) {
    return page.at("/kinds/rows")
        .valueStream()
        .map(
            row ->
                "%s: %s running, %s queued"
                    .formatted(row.get("name").asText(), row.get("running"), row.get("queued")))
        .toList();
  }

  @Test
  void failuresAreSeenInsideFutures() throws Exception {
    jvm.call(Faults.class, "fail");

    JsonNode page =
        console.awaitPage(
            "shop.Faults",
            seen -> {
              assertThat(seen.at("/pool/stats/completed").asInt()).isEqualTo(8);
              assertThat(seen.get("failures").toString())
                  .contains(
                      ": execute",
                      ": submit",
                      ": runAsync",
                      ": thenRunAsync",
                      ": completion service");
            });
    assertThat(page.at("/pool/stats/failed").asInt()).isEqualTo(5);
  }

  @Test
  void timerThatDiesInItsFirstRunIsShown() throws Exception {
    jvm.call(Faults.Heartbeat.class, "die");

    console.awaitPage(
        "shop.Faults$Heartbeat",
        seen ->
            assertThat(seen.get("failures").toString())
                .contains("periodic-stopped", ": heartbeat"));
  }

  @Test
  void periodicFailureCountsOnceThoughAnEarlierRunEndsAfterIt() throws Exception {
    jvm.call(Faults.Overtaken.class, "failSecondRun");

    JsonNode page =
        console.awaitPage(
            "shop.Faults$Overtaken",
            seen -> {
              assertThat(seen.at("/pool/stats/completed").asInt()).isEqualTo(2);
              assertThat(seen.at("/running/total").asInt(-1)).isZero();
            });
    assertThat(page.at("/pool/stats/failed").asInt()).isOne();
  }

  @Test
  void lostTasksRaiseAnAlarm() throws Exception {
    jvm.call(Faults.Full.class, "overload");

    console.awaitPage(
        "shop.Faults$Full",
        seen ->
            assertThat(seen.at("/pool/reasons").toString()).contains("3 tasks refused or dropped"));
  }

  @Test
  void timesAndAdviceHoldForOneTaskThatIsSubmittedManyTimes() throws Exception {
    long meanWaitMillis = Long.parseLong(jvm.call(Batch.class, "run"));

    JsonNode page =
        console.awaitPage(
            "shop.Batch",
            seen -> {
              assertThat(seen.at("/pool/stats/completed").asInt()).isEqualTo(Batch.TASKS);
              assertThat(seen.at("/kinds/rows/0/running").asInt(-1)).isZero();
            });
    JsonNode kind = page.at("/kinds/rows/0");
    assertThat(kind.get("meanWaitNanos").asLong() / 1_000_000)
        .isCloseTo(meanWaitMillis, withinPercentage(10));
    assertThat(kind.get("meanRunNanos").asLong() / 1_000_000)
        .isBetween((long) Batch.TASK_MILLIS, meanWaitMillis / 20);
    assertThat(page.at("/advice/reason").asText()).isEqualTo("more-may-pay");
    assertThat(page.at("/advice/recommendedThreads").asInt()).isGreaterThan(2);
  }

  @Test
  void threadsThatAResizeStartsAreLikeTheApplications() throws Exception {
    jvm.call(Reports.class, "fill");

    assertThat(
            console
                .post(console.pathOf("shop.Reports") + "/settings", Map.of("threads", 3))
                .statusCode())
        .isEqualTo(200);
    assertThat(jvm.call(Reports.class, "threads"))
        .isEqualTo("[main app false, main app false, main app false]");
  }

  @Test
  void singleThreadExecutorKeepsItsOneThread() throws Exception {
    jvm.call(Reports.InOrder.class, "make");
    String pool = console.pathOf("shop.Reports$InOrder");

    assertThat(console.post(pool + "/settings", Map.of("threads", 2)).statusCode()).isEqualTo(400);
    assertThat(console.get(pool).at("/pool/stats/coreThreads").asInt()).isOne();
  }
}
