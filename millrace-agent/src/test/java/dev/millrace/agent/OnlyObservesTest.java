package dev.millrace.agent;

import static dev.millrace.agent.AgentJvm.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import shop.Orders;
import shop.Plain;
import shop.Plugins;
import shop.Pools;

class OnlyObservesTest {
  @Test
  void mainCanStillConfigureTheJdk(@TempDir Path folder) throws Exception {
    Path file =
        Files.writeString(folder.resolve("pools.properties"), "millrace.pools.other.threads=2");
    try (AgentJvm jvm = AgentJvm.start("console=0,settings=" + file)) {
      assertThat(jvm.call(Plain.class, "logManager")).isEqualTo("OwnManager");
      assertThat(jvm.call(Plain.class, "threadsOfMainsGroup")).isEqualTo("1");
      assertThat(jvm.call(Plain.class, "commonParallelism")).isEqualTo("20");
    }
  }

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

  @Test
  void poolThatIsGarbageAtOnceKeepsNoClassLoaderAlive() throws Exception {
    try (AgentJvm jvm = AgentJvm.start("")) {
      for (int i = 0; i < 3; i++) { // A tick may come first.
        jvm.call(Plugins.class, "runBriefly");
        await().until(() -> jvm.call(Plugins.class, "isUnloaded").equals("true"));
      }
    }
  }

  @Test
  void onlySoManyPoolsAreWatchedUntilSomeHaveGone() throws Exception {
    try (AgentJvm jvm = AgentJvm.withConsole()) {
      ConsoleApi console = jvm.console();
      await()
          .untilAsserted(
              () -> {
                jvm.call(Pools.class, "leak");
                assertThat(console.names()).hasSize(2_000);
              });
      assertThat(jvm.output()).containsOnlyOnce("A new pool of shop.Pools is not watched");

      await()
          .untilAsserted(
              () -> {
                jvm.call(Pools.class, "dropAll");
                assertThat(console.names()).isEmpty();
              });
      jvm.call(Pools.class, "makeFixed");
      await().untilAsserted(() -> assertThat(console.names()).containsExactly("shop.Pools$Fixed"));
    }
  }
}
