package dev.millrace.monitor;

import static dev.millrace.monitor.ScenePools.MARKUP;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Tuner;
import dev.millrace.settings.SettingsDocument;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A console for the browser tests of {@code .ci/console}. Its arguments are the token, the port and
 * the monitor's interval in milliseconds. It prints its address, then obeys and echoes one command
 * a line until its input ends.
 */
final class BrowserScene {
  private final ScenePools pools = new ScenePools();
  private final Tuner tuner = new Tuner("pools.yaml");
  private final String token;
  private final Monitor monitor;
  private Console console;

  private BrowserScene(String token, int port, Duration interval) {
    this.token = token;
    monitor = Monitor.builder().interval(interval).instance(MARKUP).start();
    console = Console.builder().monitor(monitor).port(port).token(token).start();
  }

  public static void main(String[] args) throws Exception {
    BrowserScene scene =
        new BrowserScene(
            args[0], Integer.parseInt(args[1]), Duration.ofMillis(Long.parseLong(args[2])));
    // The pools' threads would keep the JVM alive, and the test waiting for an echo.
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, failure) -> {
              System.err.println("The scene failed: " + failure);
              System.exit(1);
            });
    System.out.println(scene.console.uri());
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String command = commands.readLine(); command != null; command = commands.readLine()) {
      scene.obey(command);
      System.out.println(command);
    }
    System.exit(0);
  }

  private void obey(String command) throws Exception {
    switch (command) {
      case "add orders" -> pools.addIdle("orders");
      case "add billing" -> pools.addIdle("billing");
      case "add a right-to-left pool" -> pools.addIdle("הזמנות");
      case "add 1,000 pools" -> IntStream.range(0, 1_000).forEach(i -> pools.addIdle("shard-" + i));
      case "add a pool full of markup" -> pools.addMarkup();
      case "add a pool with lanes" -> pools.addLanes();
      case "add a pool with one failure" -> pools.addOneFailure();
      case "add a backed-up pool" -> pools.addBackedUp();
      case "add a lane at its limit" -> pools.addLimitedLane();
      case "add a pool with timed tasks" -> pools.addTimed();
      case "add a pool with 128 kinds" -> pools.addManyKinds();
      case "flood it with another kind" -> pools.flood();
      case "add a pool with stuck tasks" -> pools.addStuck();
      case "end the first task" -> pools.endFirstTask();
      case "watch three pools" -> pools.watchThree();
      case "fill the watched pool" -> pools.fillWatched();
      case "watch the pools of libraries" -> pools.watchLibraries();
      case "take a reading" -> monitor.sampler().readNow().get();
      case "end all pools" -> pools.endAll();
      case "refuse settings" -> tuner.refuse("max-threads is " + MARKUP + "w".repeat(120));
      case "accept settings" -> tuner.apply(SettingsDocument.of(Map.of()));
      case "tune orders from a file" ->
          tuner.apply(SettingsDocument.of(Map.of("millrace.pools.orders.queue-capacity", "77")));
      case "stop the console" -> console.close();
      case "start the console" -> console = onSamePort().token(token).start();
      case "start the console without a token" -> console = onSamePort().start();
      default -> throw new IllegalArgumentException(command);
    }
  }

  private Console.Builder onSamePort() {
    return Console.builder().monitor(monitor).port(console.uri().getPort());
  }
}
