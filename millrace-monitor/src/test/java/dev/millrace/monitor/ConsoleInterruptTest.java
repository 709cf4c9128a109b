package dev.millrace.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.MillraceExecutor;
import dev.millrace.monitor.ConsoleClient.Reply;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ConsoleInterruptTest extends Fixture {
  private final List<String> interrupted = new CopyOnWriteArrayList<>();

  private MillraceExecutor pool;
  private ConsoleClient stranger;
  private ConsoleClient operator;
  private String path;
  private String firstRun;

  @BeforeEach
  void startAStuckTask() throws IOException {
    pool = pool("orders", "threads=1");
    pool.execute(stuck("first\r\nSEVERE: forged"));
    pool.execute(stuck("second"));
    Console.Builder builder = Console.builder().monitor(start(Monitor.builder())).token("sesame");
    stranger = ConsoleClient.of(closeLater(builder.start()));
    operator = stranger.with("Authorization", "Bearer sesame");
    eventually().until(() -> pool.runningTasks(false).size() == 1);
    JsonNode page = operator.get("/api/pools/" + pool.id()).json();
    path = "/api/pools/" + page.at("/pool/ref").asText() + "/interrupt";
    firstRun = "{\"run\": \"" + page.at("/running/tasks/0/run").asText() + "\"}";
  }

  private Runnable stuck(String name) {
    return new Named(
        name,
        () -> {
          waitAtGate();
          if (Thread.interrupted()) {
            interrupted.add(name);
          }
        });
  }

  private void finishTasks() {
    gate.countDown();
    awaitRest(pool);
  }

  private static void assertRefused(Reply reply, int status, String reason) throws IOException {
    assertThat(reply.status()).isEqualTo(status);
    assertThat(reply.json().path("refused").asBoolean()).isTrue();
    assertThat(reply.json().path("error").asText()).contains(reason);
  }

  @Test
  void repeatedRequestReachesOneTaskAndIsLoggedOnceOnOneLine() throws IOException {
    assertThat(operator.send("POST", path, firstRun).body()).contains("\"interrupted\":true");
    eventually()
        .until(() -> operator.get(path.replace("/interrupt", "")).body().contains("second"));
    assertThat(operator.send("POST", path, firstRun).body()).contains("\"interrupted\":false");

    finishTasks();
    assertThat(interrupted).singleElement().asString().startsWith("first");
    assertThat(log)
        .filteredOn(line -> line.contains("interrupted"))
        .singleElement()
        .asString()
        .containsPattern(
            "Pool \"orders\": console at \\S+ interrupted the task \"first SEVERE: forged\","
                + " which had been running for [\\d.]+ m?s on orders-1\\.");
  }

  @Test
  void itHasAllTheGuardsOfAWrite() throws IOException {
    ConsoleClient readOnly =
        ConsoleClient.of(closeLater(Console.builder().monitor(monitor).start()));
    ConsoleClient otherSite = operator.with("Sec-Fetch-Site", "cross-site");
    ConsoleClient form = operator.with("Content-Type", "text/plain");

    assertRefused(stranger.send("POST", path, firstRun), 401, "needs its token");
    assertRefused(readOnly.send("POST", path, firstRun), 403, "read-only");
    assertRefused(otherSite.send("POST", path, firstRun), 403, "another origin");
    assertRefused(form.send("POST", path, firstRun), 415, "application/json");
    assertRefused(operator.get(path), 405, "Use POST");
    assertRefused(operator.send("POST", path, "{}"), 400, "one key, run");
    assertRefused(operator.send("POST", path, "{\"run\": 1, \"all\": true}"), 400, "one key, run");

    finishTasks();
    assertThat(interrupted).isEmpty();
  }

  @Test
  void noRequestThatMayBeForAnotherJvmReachesThePool() throws IOException {
    String earlier = "/api/pools/000000000000-" + pool.id();
    String anyJvm = "/api/pools/" + pool.id() + "/interrupt";

    assertRefused(operator.send("POST", anyJvm, firstRun), 400, "by its ref");
    assertRefused(operator.send("POST", earlier + "/interrupt", firstRun), 410, "restarted");
    assertRefused(
        operator.send("POST", earlier + "/settings", "{\"threads\": 2}"), 410, "restarted");
    assertRefused(operator.get(earlier + "/stacks"), 410, "restarted");
    assertRefused(operator.get(earlier), 410, "restarted");
    assertRefused(operator.get(earlier + "000"), 410, "restarted");

    finishTasks();
    assertThat(interrupted).isEmpty();
    assertThat(pool.getMaximumPoolSize()).isEqualTo(1);
  }
}
