package dev.millrace.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.MillraceExecutor;
import dev.millrace.PoolRegistry;
import dev.millrace.WatchedPool;
import dev.millrace.spi.CurrentTask;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

class ConsoleViewTest extends Fixture {
  private ConsoleClient client;

  @BeforeEach
  void startConsole() {
    client =
        ConsoleClient.of(closeLater(Console.builder().monitor(start(Monitor.builder())).start()));
  }

  private JsonNode page(MillraceExecutor pool, String rest) throws Exception {
    return client.get("/api/pools/" + pool.id() + rest).json();
  }

  @Test
  void poolsComeWorstFirstAndSayWhy() throws Exception {
    pool("a-calm");
    fail(pool("b-failing"), 10, new IllegalStateException());
    MillraceExecutor refusing =
        pool("c-full", "threads=1", "queue-capacity=1", "when-full=discard");
    occupy(refusing, 1);
    enqueue(refusing, 2);
    advance(1);

    JsonNode pools = client.get("/api/pools").json().path("pools");

    assertThat(pools.findValuesAsText("name")).containsExactly("c-full", "b-failing", "a-calm");
    assertThat(pools)
        .extracting(pool -> pool.path("health").asText())
        .containsExactly("critical", "warning", "healthy");
    assertThat(pools.get(0).findValuesAsText("text"))
        .containsExactly(
            "1 task refused or dropped in the last minute. The kind \"Fixture.occupy\" holds 1 of 1"
                + " busy thread.",
            "The queue is 100% full (1 of 1).");
  }

  @Test
  void poolIsListedFromItsBirthToItsEnd() throws Exception {
    MillraceExecutor first = pool("twin");
    MillraceExecutor second = pool("twin");
    assertThat(client.get("/api/pools").json().path("total").asInt()).isEqualTo(2);
    assertThat(page(first, "").at("/pool/name").asText()).isEqualTo("twin");

    first.close();

    assertThat(client.get("/api/pools").json().findValuesAsText("id"))
        .containsExactly(Long.toString(second.id()));
    assertThat(client.get("/api/pools/" + first.id()).status()).isEqualTo(404);
    assertThat(monitor.history(first)).isEmpty();
  }

  @Test
  @EnabledForJreRange(min = JRE.JAVA_21)
  void virtualThreadsAreAllCountedAndTheOldestIsListedFirst() throws Exception {
    MillraceExecutor pool = pool("calls", "virtual-threads=true");
    pool.execute(new Named("oldest", this::waitAtGate));
    occupy(pool, 3_000);
    advance(1);

    JsonNode running = page(pool, "").path("running");

    assertThat(running.path("total").asInt()).isEqualTo(3_001);
    assertThat(running.at("/tasks/0/task").asText()).isEqualTo("oldest");
    assertThat(running.at("/tasks/0/thread").asText()).isEqualTo("calls-1");
  }

  @Test
  void longListIsFilteredAndCut() throws Exception {
    for (int i = 0; i < 150; i++) {
      pool("Shard é " + i);
    }

    assertThat(client.get("/api/pools").json().path("pools")).hasSize(100);
    JsonNode some = client.get("/api/pools?name=shard+%C3%A9+14&limit=2").json();
    assertThat(some.findValuesAsText("name")).containsExactly("Shard é 14", "Shard é 140");
    assertThat(List.of(some.get("total").asInt(), some.get("matching").asInt()))
        .containsExactly(150, 11);
    assertThat(client.get("/api/pools?limit=-1").body()).contains("limit must be a whole number");
  }

  @Test
  void poolsPageHasHistoryAdviceFailuresAlarmsAndSettings() throws Exception {
    MillraceExecutor pool = pool("<b>\"orders\"", "threads=3");
    fail(pool, 10, new IllegalStateException("</script>"));
    eventually().until(() -> !page(pool, "").path("failures").isEmpty());
    advance(2);
    advance(1);

    JsonNode page = page(pool, "");

    assertThat(page.at("/pool/name").asText()).isEqualTo("<b>\"orders\"");
    assertThat(page.at("/history/0/failedPerSecond").asDouble()).isEqualTo(5);
    assertThat(page.at("/advice/explanation").asText()).isNotEmpty();
    assertThat(page.at("/advice/work").asText()).matches("unknown|mixed|(cpu|wait)-bound");
    assertThat(page.at("/failures/0/kind").asText()).isEqualTo("threw");
    assertThat(page.at("/failures/0/time").asText()).matches("\\d{4}-.+T.+Z");
    assertThat(page.at("/failures/0/trace").asText()).contains("</script>");
    assertThat(page.at("/alarms/0/kind").asText()).isEqualTo("failures");
    assertThat(page.path("settings").toString()).contains("\"max-threads\",\"value\":\"3\"");
    assertThat(page(pool, "?after=" + page.at("/history/0/epochMillis")).path("history"))
        .containsExactly(page.at("/history/1"));
  }

  @Test
  void settingsIncludeEachLaneThatHasALimitOrIsInUse() throws Exception {
    MillraceExecutor pool = pool("orders", "lanes.limited.max-rate=5");
    pool.lane("free").submit(() -> {}).get();

    assertThat(page(pool, "").path("settings"))
        .extracting(setting -> setting.path("key").asText() + "=" + setting.path("value").asText())
        .filteredOn(line -> line.startsWith("lanes."))
        .hasSize(8)
        .contains("lanes.free.max-concurrency=none", "lanes.limited.max-rate=5");
  }

  @Test
  @SuppressWarnings("try") // The scope is only there to be closed.
  void namedTaskInALaneCountsOnceInTheWholeOfWhichKindsAreShares() throws Exception {
    MillraceExecutor pool = pool("orders", "threads=1");
    occupy(pool, 1);
    enqueue(pool, 2);
    for (int i = 0; i < 6; i++) {
      try (var unused = CurrentTask.submitAs("Orders.bill", null)) {
        pool.lane("partner").execute(new Named("bill " + i, () -> {}));
      }
    }
    advance(1);

    JsonNode kinds = page(pool, "").path("kinds");

    assertThat(kinds.path("rows"))
        .filteredOn(row -> row.path("queued").asInt() == 6)
        .extracting(row -> row.path("name").asText())
        .containsExactlyInAnyOrder("partner", "Orders.bill");
    assertThat(kinds.path("queued").asInt()).isEqualTo(8);
  }

  @Test
  void probeThatThrowsCostsThePageOnlyItsOwnParts() throws Exception {
    FakeProbe probe = new FakeProbe();
    probe.broken = true;
    ExecutorService jdk = Executors.newFixedThreadPool(1);
    closeLater(jdk::shutdownNow);
    WatchedPool pool = closeLater(PoolRegistry.watch("library", jdk, probe));
    advance(1);

    JsonNode page = client.get("/api/pools/" + pool.id()).json();

    assertThat(page.fieldNames())
        .toIterable()
        .contains("pool", "history", "settings")
        .doesNotContain("kinds", "running", "advice");
  }

  @Test
  void stacksAreTakenOnlyOnRequest() throws Exception {
    MillraceExecutor pool = pool("orders");
    pool.execute(new Named("export", this::waitAtGate));
    awaitRunning(pool, Duration.ofMillis(50));

    JsonNode task = page(pool, "").at("/running/tasks/0");

    assertThat(task.path("task").asText()).isEqualTo("export");
    assertThat(task.path("thread").asText()).isEqualTo("orders-1");
    assertThat(task.path("ageMillis").asLong()).isGreaterThanOrEqualTo(50);
    assertThat(task.path("stack")).isEmpty();
    assertThat(page(pool, "/stacks").at("/tasks/0/stack").toString()).contains("waitAtGate");
  }

  @Test
  void taskWhoseNameIsLockedCostsOneThreadHoweverOftenItIsShown() throws Exception {
    MillraceExecutor pool = pool("orders", "threads=2");
    pool.execute(new LockedTask());
    awaitRunning(pool, Duration.ofMillis(50));
    pool.execute(new Named("export", this::waitAtGate));
    eventually().until(() -> pool.getActiveCount() == 2);
    page(pool, "");

    for (int i = 0; i < 20; i++) {
      assertThat(page(pool, "").path("running").findValuesAsText("task"))
          .containsExactly(LockedTask.class.getName(), "export");
    }
    assertThat(ourThreads())
        .filteredOn(thread -> thread.getName().contains("text"))
        .filteredOn(thread -> thread.getState() == Thread.State.BLOCKED)
        .hasSize(1);
  }

  @Test
  void everyFileThatThePageRefersToComesFromTheConsole() throws Exception {
    Pattern reference = Pattern.compile("(?:src=|href=|from )\"(?:\\./)?([^\"#]+)\"");
    Set<String> seen = new HashSet<>();
    for (Deque<String> toGet = new ArrayDeque<>(List.of("")); !toGet.isEmpty(); ) {
      String file = toGet.pop();
      ConsoleClient.Reply reply = client.get("/" + file);
      assertThat(reply.status()).as(file).isEqualTo(200);
      assertThat(reply.head()).contains("default-src 'none'", "frame-ancestors 'none'", "nosniff");
      if (!file.startsWith("uPlot")) {
        reference
            .matcher(reply.body())
            .results()
            .map(m -> m.group(1))
            .filter(seen::add)
            .forEach(toGet::add);
      }
    }

    assertThat(seen).contains("uPlot.iife.min.js", "console.css", "settings.js");
  }
}
