package dev.millrace.agent;

import static dev.millrace.agent.AgentJvm.agent;
import static dev.millrace.agent.AgentJvm.await;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import shop.Libraries;

/** The pools that libraries make for themselves. */
class LibrariesTest {
  private static AgentJvm jvm;
  private static ConsoleApi console;

  @BeforeAll
  static void start() throws IOException {
    jvm = new AgentJvm(List.of(agent("console=0,token=" + AgentJvm.TOKEN), "-cp", libraries()));
    console = jvm.console();
  }

  /** Returns the tests' class path without the agent's own classes. */
  private static String libraries() {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
        .filter(entry -> !entry.matches(".*millrace-agent.target.(classes|millrace-agent.*)"))
        .collect(joining(File.pathSeparator));
  }

  @AfterAll
  static void stop() {
    jvm.close();
    assertThat(jvm.output()).doesNotContain("A measurement failed", "raised the alarm");
  }

  @Test
  void hungGrpcHandlerIsFoundAndInterrupted() throws Exception {
    assertThat(jvm.call(Libraries.class, "grpc")).isEqualTo("tea costs 3");

    JsonNode[] hung = new JsonNode[1];
    String[] pool = new String[1];
    await()
        .until(
            () -> {
              for (JsonNode row : console.pools()) {
                pool[0] = "api/pools/" + row.get("ref").asText();
                if (row.get("name").asText().equals("io.grpc.internal.GrpcUtil")) {
                  hung[0] =
                      console
                          .get(pool[0] + "/stacks")
                          .get("tasks")
                          .valueStream()
                          .filter(task -> task.toString().contains("shop.Libraries.price"))
                          .findAny()
                          .orElse(null);
                  if (hung[0] != null) {
                    return true;
                  }
                }
              }
              return false;
            });
    assertThat(hung[0].get("thread").asText()).startsWith("grpc-default-executor-");
    assertThat(console.get(pool[0]).at("/kinds/rows/0/submitter").toString()).contains("io.grpc.");
    assertThat(console.interrupt(pool[0], hung[0].get("run").asText())).isTrue();
    assertThat(jvm.call(Libraries.class, "hungCall")).isEqualTo("interrupted");
  }

  @Test
  void okHttpsHungCallsAreShownAndItsIdleLoopIsNoAlarm() throws Exception {
    assertThat(jvm.call(Libraries.class, "okHttp")).isEqualTo("204");

    JsonNode page =
        console.awaitPage(
            "okhttp3.Dispatcher",
            seen -> assertThat(seen.at("/kinds/rows/0/running").asInt()).isEqualTo(3));
    assertThat(page.at("/kinds/rows/0/name").asText()).isEqualTo("RealCall.AsyncCall");
    assertThat(page.at("/kinds/rows/0/submitter").toString()).contains("shop.Libraries.call");
    assertThat(page.at("/kinds/rows/0/site").asText()).startsWith("shop.Libraries.call");
    JsonNode loop =
        console.awaitPage(
            "okhttp3.internal.concurrent.TaskRunner$RealBackend",
            seen -> assertThat(seen.at("/running/total").asInt()).isPositive());
    assertThat(stuckTaskAlarm(loop)).isEqualTo("false");
    assertThat(stuckTaskAlarm(page)).isEqualTo("true");
  }

  private static String stuckTaskAlarm(JsonNode page) {
    return page.get("settings")
        .valueStream()
        .filter(setting -> setting.get("key").asText().equals("alarms.stuck-task.enabled"))
        .findAny()
        .orElseThrow()
        .get("value")
        .asText();
  }

  @Test
  void hikarisPoolsComeAndGo() throws Exception {
    assertThat(jvm.call(Libraries.class, "hikari")).isEqualTo("5");

    await()
        .untilAsserted(
            () ->
                assertThat(hikarisKinds())
                    .contains("HikariPool.PoolEntryCreator", "HikariPool.HouseKeeper"));
    jvm.call(Libraries.class, "closeHikari");
    await()
        .untilAsserted(
            () -> assertThat(console.names()).noneMatch(name -> name.startsWith("com.zaxxer.")));
  }

  private static List<String> hikarisKinds() throws Exception {
    List<String> kinds = new ArrayList<>();
    for (JsonNode pool : console.pools()) {
      if (pool.get("name").asText().startsWith("com.zaxxer.hikari.")) {
        kinds.addAll(
            console.get("api/pools/" + pool.get("id")).at("/kinds/rows").findValuesAsText("name"));
      }
    }
    return kinds;
  }
}
