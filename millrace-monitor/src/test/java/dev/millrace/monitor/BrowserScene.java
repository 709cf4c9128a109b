package dev.millrace.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.PoolRegistry;
import dev.millrace.Tuner;
import dev.millrace.WatchedPool;
import dev.millrace.monitor.Fixture.Named;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.SettingsDocument;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * A console for the browser tests of {@code .ci/console}, with the token that its argument gives.
 * It prints its address, then obeys and echoes one command a line until its input ends.
 */
final class BrowserScene {
  private static final String MARKUP = "<img src=x onerror=alert(1)>";

  /** Keeps the idle pools from being collected. */
  private final List<ManagedPool> shards = new ArrayList<>();

  private final List<ExecutorService> jdkPools = new ArrayList<>();
  private final Tuner tuner = new Tuner("pools.yaml");
  private final Console.Builder builder;
  private Console console;

  private BrowserScene(String token) {
    Monitor monitor = Monitor.builder().interval(Duration.ofMillis(200)).instance(MARKUP).start();
    builder = Console.builder().token(token).monitor(monitor);
    console = builder.start();
  }

  public static void main(String[] args) throws IOException {
    BrowserScene scene = new BrowserScene(args[0]);
    System.out.println(scene.console.uri());
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String command = commands.readLine(); command != null; command = commands.readLine()) {
      scene.obey(command);
      System.out.println(command);
    }
    System.exit(0);
  }

  private void obey(String command) {
    switch (command) {
      case "add a pool full of markup" -> addMarkup();
      case "add a pool with lanes" -> addLanes();
      case "watch three pools" -> watchPools();
      case "fill the watched pool" -> {
        for (int i = 0; i < 9; i++) {
          jdkPools.get(0).execute(() -> {});
        }
      }
      case "refuse settings" -> tuner.refuse("max-threads is " + MARKUP + "w".repeat(120));
      case "accept settings" -> tuner.apply(SettingsDocument.of(Map.of()));
      case "add 1,000 pools" -> {
        while (shards.size() < 1_000) {
          shards.add(MillraceExecutor.builder("shard-" + shards.size()).build());
        }
      }
      case "end all pools" -> {
        PoolRegistry.pools().forEach(ManagedPool::shutdownNow);
        PoolRegistry.watched().forEach(WatchedPool::close);
        jdkPools.forEach(ExecutorService::shutdownNow);
        jdkPools.clear();
      }
      case "stop the console" -> console.close();
      case "start the console" -> console = builder.port(console.uri().getPort()).start();
      default -> throw new IllegalArgumentException(command);
    }
  }

  private void addMarkup() {
    PoolSettings settings =
        PoolSettings.of(Map.of("threads", "2", "alarms.stuck-task.threshold", "100ms"));
    MillraceExecutor pool =
        MillraceExecutor.builder(MARKUP + "w".repeat(120))
            .settings(settings)
            .onFailure(failure -> {})
            .build();
    pool.execute(new Named(MARKUP + "x".repeat(500), BrowserScene::waitForInterrupt));
    Runnable failing =
        () -> {
          throw new IllegalStateException("</pre><script>alert(2)</script>");
        };
    pool.execute(new Named(MARKUP, failing));
  }

  private void addLanes() {
    MillraceExecutor pool =
        MillraceExecutor.builder("orders").lane("partner", lane -> lane.maxRate(500)).build();
    pool.lane("<img src>" + "w".repeat(60)).execute(BrowserScene::waitForInterrupt);
  }

  private void watchPools() {
    jdkPools.add(new ThreadPoolExecutor(1, 4, 1, TimeUnit.MINUTES, new ArrayBlockingQueue<>(10)));
    jdkPools.add(new ScheduledThreadPoolExecutor(2));
    jdkPools.add(new ForkJoinPool(2));
    PoolRegistry.watch("legacy", jdkPools.get(0));
    PoolRegistry.watch("timers", jdkPools.get(1));
    PoolRegistry.watch("forks", jdkPools.get(2));
    jdkPools.get(0).execute(BrowserScene::waitForInterrupt);
  }

  private static void waitForInterrupt() {
    while (!Thread.interrupted()) {
      LockSupport.park();
    }
  }
}
