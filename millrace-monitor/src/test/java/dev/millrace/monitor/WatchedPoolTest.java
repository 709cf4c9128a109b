package dev.millrace.monitor;

import static dev.millrace.settings.AlarmKind.QUEUE_FULL;
import static dev.millrace.settings.AlarmKind.SETTINGS_CHANGED;
import static dev.millrace.settings.AlarmKind.STALLED;
import static dev.millrace.settings.AlarmKind.THREADS_BUSY;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.PoolRegistry;
import dev.millrace.WatchedPool;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class WatchedPoolTest extends Fixture {
  private final List<AlarmNotice> heard = new CopyOnWriteArrayList<>();
  private ConsoleClient client;

  @BeforeEach
  void startConsole() {
    start(Monitor.builder().onAlarm(heard::add));
    Console console = closeLater(Console.builder().monitor(monitor).token("t").start());
    client = ConsoleClient.of(console).with("Authorization", "Bearer t");
  }

  private WatchedPool watch(ExecutorService pool) {
    closeLater(
        () -> {
          pool.shutdownNow();
          assertThat(pool.awaitTermination(20, SECONDS)).isTrue();
        });
    return closeLater(PoolRegistry.watch("legacy", pool));
  }

  private static ThreadPoolExecutor oneThread() {
    return new ThreadPoolExecutor(1, 1, 1, MINUTES, new ArrayBlockingQueue<>(10));
  }

  private JsonNode page(WatchedPool pool) throws Exception {
    return client.get("/api/pools/" + pool.id()).json();
  }

  private static Iterable<String> fields(JsonNode object) {
    return object::fieldNames;
  }

  @Test
  void hungPoolRaisesTheAlarmsThatItCanAndTheyClearWhenItMoves() throws Exception {
    ThreadPoolExecutor jdk = oneThread();
    WatchedPool pool = watch(jdk);
    occupy(jdk, 1);
    enqueue(jdk, 9);
    advance(1);
    advance(60);

    assertThat(notices(pool, QUEUE_FULL))
        .containsExactly("RAISED The queue is 90% full (9 of 10).");
    assertThat(notices(pool, THREADS_BUSY)).containsExactly("RAISED 1 of 1 thread busy.");
    assertThat(monitor.activeAlarms())
        .extracting(AlarmNotice::kind)
        .containsExactlyInAnyOrder(QUEUE_FULL, THREADS_BUSY, STALLED);
    assertThat(page(pool).at("/pool/health").asText()).isEqualTo("critical");

    gate.countDown();
    eventually().until(() -> jdk.getCompletedTaskCount() == 10 && jdk.getActiveCount() == 0);
    advance(1);
    advance(10);
    assertThat(monitor.activeAlarms()).isEmpty();
    assertThat(page(pool).at("/pool/health").asText()).isEqualTo("no-alarm");
  }

  @Test
  void figuresThatItCannotGiveAreAbsentAndEarlierWorkIsInNoRate() throws Exception {
    ThreadPoolExecutor jdk = new ThreadPoolExecutor(1, 1, 1, MINUTES, new LinkedBlockingQueue<>());
    jdk.setMaximumPoolSize(8);
    enqueue(jdk, 100);
    eventually().until(() -> jdk.getCompletedTaskCount() == 100);
    WatchedPool pool = watch(jdk);
    assertThat(page(pool).at("/pool/health").asText()).isEqualTo("no-alarm");
    advance(1);
    enqueue(jdk, 6);
    eventually().until(() -> jdk.getCompletedTaskCount() == 106);
    advance(2);

    JsonNode page = page(pool);
    assertThat(page.at("/pool/watched").asBoolean()).isTrue();
    assertThat(page.at("/pool/reachableThreads").asInt()).isEqualTo(1);
    assertThat(fields(page)).doesNotContain("running", "advice", "failures");
    assertThat(fields(page.at("/pool"))).doesNotContain("oldestQueuedMillis");
    assertThat(fields(page.at("/pool/stats")))
        .contains("threads", "queued", "completed")
        .doesNotContain("queueCapacity", "succeeded", "failed", "rejected");
    assertThat(fields(page.at("/history/0")))
        .containsExactly("epochMillis", "threads", "activeThreads", "queued");
    assertThat(fields(page.at("/history/1"))).hasSize(5);
    assertThat(page.at("/history/1/completedPerSecond").asDouble()).isEqualTo(3);
    assertThat(page.path("settings").findValuesAsText("key"))
        .contains("max-threads", "alarms.stalled.threshold")
        .doesNotContain("queue-capacity", "alarms.failures.threshold");
    assertThat(client.get("/api/pools/" + pool.id() + "/stacks").status()).isEqualTo(404);
  }

  @Test
  void consoleResizesItWholeOrNotAtAll() throws Exception {
    ThreadPoolExecutor jdk = oneThread();
    WatchedPool pool = watch(jdk);
    String settings = "/api/pools/" + pool.id() + "/settings";

    String bad = "{\"max-threads\": 8, \"queue-capacity\": 5}";
    assertThat(client.send("POST", settings, bad).status()).isEqualTo(400);
    assertThat(jdk.getMaximumPoolSize()).isEqualTo(1);

    assertThat(client.send("POST", settings, "{\"max-threads\": 8}").status()).isEqualTo(200);
    advance(1);
    assertThat(jdk.getMaximumPoolSize()).isEqualTo(8);
    assertThat(notices(pool, SETTINGS_CHANGED))
        .singleElement()
        .asString()
        .contains("by console at", "max-threads from 1 to 8");
    assertThat(page(pool).at("/pool/health").asText()).isEqualTo("no-alarm");
  }

  @Test
  void setterOfTheApplicationIsAChangeUnlessItCameBeforeTheMonitor() throws Exception {
    monitor.close();
    ThreadPoolExecutor jdk = oneThread();
    WatchedPool pool = watch(jdk);
    jdk.setMaximumPoolSize(2);
    start(Monitor.builder());
    advance(1);
    jdk.setMaximumPoolSize(3);
    advance(1);

    assertThat(notices(pool, SETTINGS_CHANGED))
        .containsExactly("RAISED Changed by code: max-threads from 2 to 3.");
  }

  @Test
  void schedulerIsStalledOnlyByALiveTimerThatIsOverdue() throws Exception {
    ScheduledThreadPoolExecutor jdk = new ScheduledThreadPoolExecutor(1);
    WatchedPool pool = watch(jdk);
    occupy(jdk, 1);
    ScheduledFuture<?> later = jdk.schedule(() -> {}, 1, HOURS);
    advance(1);
    advance(10);
    jdk.schedule(() -> {}, 0, SECONDS).cancel(false);
    advance(1);
    advance(10);
    assertThat(notices(pool, STALLED)).isEmpty();

    enqueue(jdk, 1);
    advance(1);
    advance(10);
    assertThat(notices(pool, STALLED)).hasSize(1);
    assertThat(later.isDone()).isFalse();
  }

  @Test
  void forkJoinPoolCountsNoTasksAndSoIsNeverStalled() throws Exception {
    ForkJoinPool jdk = new ForkJoinPool(1);
    WatchedPool pool = watch(jdk);
    occupy(jdk, 1);
    enqueue(jdk, 1);
    advance(1);
    advance(60);

    assertThat(monitor.activeAlarms()).extracting(AlarmNotice::kind).containsExactly(THREADS_BUSY);
    assertThat(fields(page(pool).at("/pool/reading"))).doesNotContain("completedPerSecond");
  }

  @Test
  void alarmStaysUpWhileItsFigureCannotBeRead() throws Exception {
    AtomicBoolean broken = new AtomicBoolean();
    ThreadPoolExecutor jdk =
        new ThreadPoolExecutor(1, 1, 1, MINUTES, new ArrayBlockingQueue<>(10)) {
          @Override
          public int getActiveCount() {
            if (broken.get()) {
              throw new IllegalStateException();
            }
            return super.getActiveCount();
          }
        };
    WatchedPool pool = watch(jdk);
    occupy(jdk, 1);
    // A subclass's getters have a time limit, which a loaded machine can pass.
    eventually()
        .until(
            () -> {
              advance(60);
              return !notices(pool, THREADS_BUSY).isEmpty();
            });
    broken.set(true);
    advance(1);
    advance(60);

    assertThat(notices(pool, THREADS_BUSY)).hasSize(1);
    assertThat(fields(page(pool).at("/pool/stats"))).doesNotContain("activeThreads");
    assertThat(page(pool).at("/pool/reasons/0/text").asText()).contains("can no longer be read");
  }

  @Test
  void poolThatTerminatesLeavesAndItsAlarmsClear() throws Exception {
    ThreadPoolExecutor jdk = oneThread();
    WatchedPool pool = watch(jdk);
    occupy(jdk, 1);
    advance(1);
    jdk.shutdown();
    advance(60);
    assertThat(page(pool).at("/pool/shutDown").asBoolean()).isTrue();
    jdk.shutdownNow();
    assertThat(jdk.awaitTermination(20, SECONDS)).isTrue();
    advance(1);

    eventually().until(() -> heard.size() == 2);
    assertThat(heard.get(1).message()).isEqualTo("The pool has ended.");
    assertThat(client.get("/api/pools/" + pool.id()).status()).isEqualTo(404);
  }

  @Test
  void monitorAndConsoleKeepNoPoolAlive() throws Exception {
    List<ExecutorService> owner = new ArrayList<>(List.of(new ScheduledThreadPoolExecutor(1)));
    WatchedPool pool = closeLater(PoolRegistry.watch("abandoned", owner.get(0)));
    advance(1);
    assertThat(page(pool).at("/pool/name").asText()).isEqualTo("abandoned");
    WeakReference<?> reference = new WeakReference<>(owner.remove(0));

    eventually()
        .until(
            () -> {
              System.gc();
              return reference.refersTo(null);
            });
    advance(1);
    assertThat(monitored(pool)).isNull();
  }
}
