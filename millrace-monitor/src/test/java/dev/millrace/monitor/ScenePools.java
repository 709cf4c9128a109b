package dev.millrace.monitor;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.PoolRegistry;
import dev.millrace.WatchedPool;
import dev.millrace.monitor.Fixture.Job;
import dev.millrace.monitor.Fixture.Named;
import dev.millrace.settings.PoolSettings;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.RunningTask;
import dev.millrace.stats.TaskTimes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** The pools that a {@link BrowserScene} shows. */
final class ScenePools {
  static final String MARKUP = "<img src=x onerror=alert(1)>";

  /** Keeps idle pools from being collected. Oldest first. */
  private final List<ExecutorService> all = new ArrayList<>();

  private final Semaphore firstTaskMayEnd = new Semaphore(0);

  void addIdle(String name) {
    all.add(MillraceExecutor.builder(name).threads(8).build());
  }

  void addMarkup() {
    MillraceExecutor pool =
        add(
            MARKUP + "w".repeat(120),
            Map.of("threads", "2", "alarms.stuck-task.threshold", "100ms"));
    pool.execute(new Named(MARKUP + "x".repeat(500), ScenePools::waitForInterrupt));
    pool.execute(new Named(MARKUP, ScenePools::fail));
  }

  void addLanes() {
    MillraceExecutor pool = add("orders", Map.of("lanes.partner.max-rate", "500"));
    pool.lane("<img src>" + "w".repeat(60)).execute(ScenePools::waitForInterrupt);
  }

  void addOneFailure() {
    MillraceExecutor pool = add("newborn", Map.of());
    pool.execute(ScenePools::fail);
    await(() -> pool.stats().failed() == 1);
  }

  void addBackedUp() {
    submit(add("exports", Map.of("threads", "1")), "Export.write", 20);
  }

  /** A lane at its limit beside a free thread, which raises no alarm. */
  void addLimitedLane() {
    MillraceExecutor pool =
        add("mail", Map.of("threads", "2", "lanes.digest.max-concurrency", "1"));
    for (int i = 0; i < 5; i++) {
      pool.lane("digest").execute(ScenePools::waitForInterrupt);
    }
  }

  /** Six tasks of 50 ms on one thread, which reach the pool through the JDK's frames. */
  void addTimed() {
    Executor wrapped =
        Executors.unconfigurableExecutorService(add("quotes", Map.of("threads", "1")));
    CompletableFuture<?>[] quotes = new CompletableFuture<?>[6];
    for (int i = 0; i < quotes.length; i++) {
      quotes[i] = CompletableFuture.runAsync(ScenePools::workFor50Millis, wrapped);
    }
    CompletableFuture.allOf(quotes).join();
  }

  /** One kind has three of the four threads, and most of the queue. */
  void addManyKinds() {
    MillraceExecutor pool = add("crowded", Map.of("threads", "4", "queue-capacity", "1000"));
    pool.execute(new Job("Mail.send", ScenePools::fail));
    submit(pool, "Mail.send", 1);
    submit(pool, "Reports.render", 3);
    await(
        () ->
            pool.stats().failed() == 1 && pool.getActiveCount() == 4 && pool.getQueue().isEmpty());
    submit(pool, "Reports.render", 600);
    submit(pool, MARKUP + "k".repeat(400), 30);
    submit(pool, "דוח חודשי", 25);
    submit(pool, "\u202eoverride", 2);
    for (int i = 0; i < 28; i++) {
      pool.lane("partner").execute(ScenePools::waitForInterrupt);
    }
    for (int i = 0; i < 165; i++) {
      submit(pool, "tenant-" + i, 1);
    }
  }

  void flood() {
    ((ManagedPool) all.get(0)).retune("scene", "queue-capacity=1600");
    submit(all.get(0), "דוח חודשי", 675);
  }

  /** One thread, so that each task takes the place of the one before. */
  void addStuck() {
    MillraceExecutor pool = add("ledger", Map.of("threads", "1"));
    pool.execute(new Named("first\n" + MARKUP, this::waitForLeave));
    pool.execute(new Named("second", ScenePools::waitForInterrupt));
    pool.execute(new Named("third", ScenePools::waitForInterrupt));
  }

  void endFirstTask() {
    firstTaskMayEnd.release();
  }

  void watchThree() {
    watch("legacy", new ThreadPoolExecutor(1, 4, 1, TimeUnit.MINUTES, new ArrayBlockingQueue<>(10)))
        .execute(ScenePools::waitForInterrupt);
    watch("timers", new ScheduledThreadPoolExecutor(2));
    watch("forks", new ForkJoinPool(2));
  }

  void fillWatched() {
    for (int i = 0; i < 9; i++) {
      all.get(0).execute(() -> {});
    }
  }

  /** A hundred idle pools with two names, and a busy one with a probe. */
  void watchLibraries() {
    for (int i = 0; i < 100; i++) {
      watch(i < 60 ? "ChannelBuilder" : "TaskRunner", Executors.newFixedThreadPool(2));
    }
    FakeProbe probe = new FakeProbe();
    TaskTimes times = new TaskTimes(0, Duration.ZERO, 0, Duration.ZERO);
    String jdk = ThreadPoolExecutor.class.getName();
    List<StackTraceElement> caller = stack(jdk, "okhttp3.Dispatcher", "com.shop.Quotes");
    probe.show(
        new KindStats("AsyncCall", false, 0, 1, 0, 0, times, true, caller),
        new KindStats("Stage", false, 0, 0, 0, 0, times, false, stack(jdk, "java.lang.Thread")));
    probe.running =
        List.of(new RunningTask("1", "GET /", "io-1", Duration.ofSeconds(2), List.of()));
    ExecutorService busy = Executors.newFixedThreadPool(2);
    busy.execute(ScenePools::waitForInterrupt);
    all.add(busy);
    PoolRegistry.watch("TaskRunner", busy, probe);
  }

  void endAll() {
    PoolRegistry.watched().forEach(WatchedPool::close);
    all.forEach(ExecutorService::shutdownNow);
    all.clear();
    await(() -> PoolRegistry.pools().isEmpty());
  }

  private MillraceExecutor add(String name, Map<String, String> settings) {
    MillraceExecutor pool =
        MillraceExecutor.builder(name)
            .settings(PoolSettings.of(settings))
            .onFailure(failure -> {})
            .build();
    all.add(pool);
    return pool;
  }

  private ExecutorService watch(String name, ExecutorService pool) {
    all.add(pool);
    PoolRegistry.watch(name, pool);
    return pool;
  }

  private static void submit(ExecutorService pool, String kind, int tasks) {
    for (int i = 0; i < tasks; i++) {
      pool.execute(new Job(kind, ScenePools::waitForInterrupt));
    }
  }

  /** The scene runs without the test libraries. */
  private static void await(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) {
      LockSupport.parkNanos(1_000_000);
    }
  }

  private static void workFor50Millis() {
    long start = System.nanoTime();
    await(() -> System.nanoTime() - start >= 50_000_000);
  }

  private static List<StackTraceElement> stack(String... classes) {
    return Stream.of(classes)
        .map(name -> new StackTraceElement(name, "call", "A.java", 7))
        .toList();
  }

  private static void fail() {
    throw new IllegalStateException("</pre><script>alert(2)</script>");
  }

  private void waitForLeave() {
    try {
      firstTaskMayEnd.acquire();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static void waitForInterrupt() {
    while (!Thread.interrupted()) {
      LockSupport.park();
    }
  }
}
