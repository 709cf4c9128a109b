package dev.millrace.agent;

import static dev.millrace.agent.AgentJvm.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Test;
import shop.Orders;
import shop.Plain;
import shop.Plugins;

class OnlyObservesTest {
  @Test
  void applicationSeesNothingOfTheAgentAndExits() throws Exception {
    try (AgentJvm jvm = AgentJvm.withConsole()) {
      assertThat(jvm.call(Plain.class, "firstThreadName")).isEqualTo("pool-1-thread-1");
      assertThat(jvm.call(Plain.class, "logManager")).isEqualTo("OwnManager");
      assertThat(jvm.call(Plain.class, "visibleLibraries")).isEqualTo("[]");
      assertThat(jvm.call(Plain.class, "jdkIsOpen")).isEqualTo("false");
      assertThat(jvm.call(Plain.class, "tasksAreUnwrapped")).isEqualTo("[true, true, true, true]");
      jvm.console().pools();

      assertThat(jvm.exitStatus()).isZero();
      assertThat(jvm.output().lines())
          .singleElement()
          .asString()
          .startsWith("[millrace-agent] The console is at http://127.0.0.1:");
    }
  }

  @Test
  void agentsFailureDoesNotReachTheApplication() throws Exception {
    try (AgentJvm jvm = AgentJvm.withConsole()) {
      assertThat(jvm.call(Plain.class, "lostOnAShortStack")).isEqualTo("0");
      assertThat(jvm.call(Plain.class, "runsOnAQueueWithoutASize")).isEqualTo("100");

      await()
          .untilAsserted(
              () ->
                  assertThat(jvm.output())
                      .containsOnlyOnce("A measurement failed")
                      .contains("said once: java.lang.UnsupportedOperationException: no size"));
      jvm.call(Orders.class, "fill");
      jvm.console()
          .awaitPage(
              "shop.Orders",
              page -> assertThat(page.at("/kinds/rows/0/name").asText()).isEqualTo("Orders.bill"));
    }
  }

  @Test
  void neitherPoolNorClassLoaderIsKeptAlive() throws Exception {
    try (AgentJvm jvm = AgentJvm.withConsole()) {
      ConsoleApi console = jvm.console();
      jvm.call(Plugins.class, "deploy");
      await()
          .untilAsserted(
              () ->
                  assertThat(console.names())
                      .containsExactlyInAnyOrder(
                          "shop.Plugins", "shop.Plugin", "shop.Plugin", "shop.Plugin"));
      for (JsonNode pool : console.pools()) {
        console.get("api/pools/" + pool.get("id"));
        console.get("api/pools/" + pool.get("id") + "/stacks");
      }
      console.awaitPage(
          "shop.Plugins", page -> assertThat(page.get("failures").toString()).contains("Broken"));
      assertThat(jvm.call(Plugins.class, "isUnloaded")).isEqualTo("false");

      jvm.call(Plugins.class, "undeploy");

      await().until(() -> jvm.call(Plugins.class, "isUnloaded").equals("true"));
      await().untilAsserted(() -> assertThat(console.names()).containsExactly("shop.Plugins"));
    }
  }
}
