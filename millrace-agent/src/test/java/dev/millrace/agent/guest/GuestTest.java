package dev.millrace.agent.guest;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.Pools;
import dev.millrace.agent.AgentJvm;
import dev.millrace.agent.ConsoleApi;
import java.io.File;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import shop.OwnPools;
import shop.PlainFutures;

/** An application that has Millrace itself, on the module path, under the agent's jar. */
class GuestTest {
  private static AgentJvm jvm;
  private static ConsoleApi console;

  @BeforeAll
  static void start() throws Exception {
    String both = AgentJvm.classPath(Pools.class);
    String core = both.substring(both.indexOf(File.pathSeparator) + 1);
    jvm =
        new AgentJvm(
            List.of(
                AgentJvm.agent("console=0,token=" + AgentJvm.TOKEN),
                "--module-path=" + core,
                "--add-modules=dev.millrace",
                "-cp",
                AgentJvm.classPath(Assertions.class)));
    console = jvm.console();
  }

  @AfterAll
  static void stop() {
    jvm.close();
    assertThat(jvm.output().lines().filter(line -> line.contains("[millrace-agent]"))).hasSize(1);
  }

  @Test
  void poolsSeeIntoPlainFutures() throws Exception {
    assertThat(jvm.call(PlainFutures.class, "runAll"))
        .as(jvm::output)
        .isEqualTo(String.valueOf(PlainFutures.cases().size()));
  }

  @Test
  void consoleShowsAnIncidentAndEndsIt() throws Exception {
    jvm.call(OwnPools.class, "startOrders");

    JsonNode page =
        console.awaitPage(
            "orders",
            now -> {
              assertThat(now.get("alarms").toString()).containsIgnoringCase("stuck");
              assertThat(row(now.at("/kinds/rows"), "name", "partner").get("queued").asInt())
                  .isEqualTo(2);
            });
    JsonNode stats = page.at("/pool/stats");
    assertThat(stats.get("maxThreads").asInt()).isEqualTo(3);
    assertThat(stats.get("queueCapacity").asInt()).isEqualTo(50);
    assertThat(stats.get("activeThreads").asInt()).isOne();
    assertThat(stats.get("failed").asInt()).isOne();
    assertThat(page.at("/pool/unmeasured")).isEmpty();
    assertThat(page.get("failures").toString()).contains("card declined");
    assertThat(page.at("/advice/limit").asInt()).isEqualTo(3);
    assertThat(setting(page, "lanes.partner.max-concurrency").get("value").asInt()).isOne();
    assertThat(page.at("/running/tasks/0/task").asText()).contains("monthly");

    Map<String, String> run = Map.of("run", page.at("/running/tasks/0/run").asText());
    String path = "api/pools/" + page.at("/pool/ref").asText();
    assertThat(console.post(path + "/interrupt", run).body()).contains("\"interrupted\":true");
    jvm.call(OwnPools.class, "awaitInterrupt");
    console.awaitPage(
        "orders",
        now -> {
          assertThat(now.at("/pool/stats/succeeded").asInt()).isEqualTo(3);
          assertThat(now.get("history").findValues("ran")).anyMatch(JsonNode::isObject);
        });
  }

  @Test
  void retuneIsThePoolsOwnAndCanBeWithdrawn() throws Exception {
    jvm.call(OwnPools.class, "startTunable");
    String before = jvm.call(OwnPools.class, "sizes");

    retune("sizing", Map.of("max-threads", "12", "queue-capacity", "70"), 200);
    retune("timers", Map.of("max-threads", "6"), 200);
    assertThat(jvm.call(OwnPools.class, "sizes")).isEqualTo("true 12 70, 6");
    console.awaitPage(
        "sizing",
        page -> {
          assertThat(setting(page, "max-threads").at("/origin/type").asText()).isEqualTo("by-hand");
          assertThat(page.get("alarms").toString()).contains("max-threads from 8 to 12");
        });

    assertThat(retune("sizing", Map.of("core-threads", "99", "queue-capacity", "5"), 400))
        .contains("core-threads");
    assertThat(jvm.call(OwnPools.class, "sizes")).isEqualTo("true 12 70, 6");

    retune("sizing", Map.of("max-threads", "", "queue-capacity", ""), 200);
    retune("timers", Map.of("max-threads", ""), 200);
    assertThat(jvm.call(OwnPools.class, "sizes")).isEqualTo(before);
  }

  @Test
  void subclassIsShownOnceUnderItsOwnName() throws Exception {
    String name = jvm.call(OwnPools.class, "startSubclass");

    console.awaitPage(
        name, page -> assertThat(page.at("/pool/reachableThreads").asInt()).isEqualTo(2));
    assertThat(console.names()).noneMatch(other -> other.contains("OwnPools"));
  }

  @Test
  void poolOfAnotherClassLoaderIsShownAndKeepsNothingAlive() throws Exception {
    jvm.call(OwnPools.class, "deploy");
    console.awaitPage(
        "deployed", page -> assertThat(page.get("failures").toString()).contains("card declined"));

    AgentJvm.await().until(() -> jvm.call(OwnPools.class, "undeploy").equals("true"));
    AgentJvm.await().untilAsserted(() -> assertThat(console.names()).doesNotContain("deployed"));
  }

  private static String retune(String pool, Map<String, String> changes, int status)
      throws Exception {
    HttpResponse<String> response = console.post(console.pathOf(pool) + "/settings", changes);
    assertThat(response.statusCode()).as(response.body()).isEqualTo(status);
    return response.body();
  }

  private static JsonNode setting(JsonNode page, String key) {
    return row(page.get("settings"), "key", key);
  }

  private static JsonNode row(JsonNode rows, String field, String value) {
    List<JsonNode> found =
        rows.valueStream().filter(row -> row.get(field).asText().equals(value)).toList();
    assertThat(found).as("%s in %s", value, rows).hasSize(1);
    return found.get(0);
  }
}
