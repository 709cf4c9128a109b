package dev.millrace.agent;

import static dev.millrace.agent.AgentJvm.agent;
import static dev.millrace.agent.AgentJvm.await;
import static dev.millrace.agent.AgentJvm.classPath;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import shop.Faults;
import shop.Plain;
import shop.Reports;

class StartTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "consol=8686|consol",
        "console=0,address=0.0.0.0|address",
        "settings=no-such-file.yaml|settings"
      })
  void badOptionStopsStartUp(String options, String named) throws Exception {
    try (AgentJvm jvm = AgentJvm.start(options)) {
      assertThat(jvm.exitStatus()).isOne();
      assertThat(jvm.output().lines())
          .singleElement()
          .asString()
          .startsWith("[millrace-agent] Bad option \"" + named + "\": ");
    }
  }

  @Test
  void consoleIsReadOnlyWithoutATokenAndAFileSetsSizes(@TempDir Path folder) throws Exception {
    Path file =
        Files.writeString(
            folder.resolve("pools.yaml"),
            "millrace:\n  pools:\n    shop.Reports:\n      threads: 2\n");
    try (AgentJvm jvm = AgentJvm.start("console=0,settings=" + file)) {
      jvm.call(Reports.class, "fill");
      ConsoleApi console = jvm.console();

      console.awaitPage(
          "shop.Reports", page -> assertThat(page.at("/pool/stats/threads").asInt()).isEqualTo(2));
      assertThat(
              console
                  .post(console.pathOf("shop.Reports") + "/settings", Map.of("threads", 3))
                  .statusCode())
          .isEqualTo(403);
    }
  }

  @Test
  void applicationRunsIfThePortIsTakenAndTheAgentIsGivenTwice() throws Exception {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        AgentJvm jvm =
            new AgentJvm(
                List.of(agent("console=" + taken.getLocalPort()), agent(""), "-cp", classPath()))) {
      assertThat(jvm.call(Plain.class, "firstThreadName")).isEqualTo("pool-1-thread-1");

      assertThat(jvm.exitStatus()).isZero();
      assertThat(jvm.output())
          .contains("cannot listen on", "port " + taken.getLocalPort(), "given twice");
    }
  }

  @Test
  void poolsAreWatchedWithTimingOff() throws Exception {
    try (AgentJvm jvm =
        new AgentJvm(List.of("-Dmillrace.timing=false", agent("console=0"), "-cp", classPath()))) {
      jvm.call(Faults.class, "fail");

      jvm.console()
          .awaitPage(
              "shop.Faults",
              page -> assertThat(page.at("/pool/stats/failed").asInt()).isEqualTo(5));
    }
  }

  @Test
  void runtimeWithoutTheConsolesModuleStillGetsAlarms() throws Exception {
    try (AgentJvm jvm =
        new AgentJvm(
            List.of(
                "--limit-modules", "java.instrument", agent("console=0"), "-cp", classPath()))) {
      jvm.call(Faults.Full.class, "overload");

      await()
          .untilAsserted(
              () ->
                  assertThat(jvm.output())
                      .contains("--add-modules jdk.httpserver", "raised the alarm rejections"));
    }
  }
}
