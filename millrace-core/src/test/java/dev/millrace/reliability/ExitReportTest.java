package dev.millrace.reliability;

import static dev.millrace.testing.Await.await;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.queue.WorkQueue;
import dev.millrace.testing.Application;
import dev.millrace.testing.ForkedJvm;
import dev.millrace.testing.Threads;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.ResourceBundle;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.LogManager;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a pool has yet to log when the JVM exits is printed, and once. */
class ExitReportTest {
  private static final String CAUSE = "IllegalStateException: forgotten";

  private static String outputOf(String scenario, String... flags) throws Exception {
    return ForkedJvm.run(Program.class, List.of(flags), scenario).outputOfSuccess();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "logging not started",
        "constructor",
        "scheduler",
        "main returns",
        "class loader closed",
        "hook closes the pool",
        "hook leaves the pool open"
      })
  void failureIsPrintedOnce(String scenario) throws Exception {
    assertThat(outputOf(scenario)).containsOnlyOnce(CAUSE).containsOnlyOnce("WARNING: Pool");
  }

  @Test
  void countThatWasHeldBackIsPrinted() throws Exception {
    assertThat(outputOf("storm")).containsOnlyOnce("15 more tasks failed");
  }

  @Test
  void exitWaitsForAWarningThatIsBeingWritten() throws Exception {
    assertThat(outputOf("slow handler")).containsOnlyOnce("handler finished");
  }

  @Test
  void loggerThatWasSwitchedOffStaysSilent() throws Exception {
    assertThat(outputOf("muted")).isEmpty();
  }

  @Test
  void otherBackEndGetsTheFailureAndStandardErrorDoesNot(@TempDir Path folder) throws Exception {
    Path services = Files.createDirectories(folder.resolve("META-INF/services"));
    Files.writeString(
        services.resolve(System.LoggerFinder.class.getName()), OtherBackEnd.class.getName());

    assertThat(outputOf("logging not started", "-Xbootclasspath/a:" + folder).lines())
        .containsExactly("other back end: java.lang." + CAUSE);
  }

  @Test
  void logManagerThatKeepsItsHandlersGetsTheFailure() throws Exception {
    assertThat(
            outputOf(
                "constructor",
                "-Djava.util.logging.manager=" + LastingManager.class.getName(),
                "-Djava.util.logging.SimpleFormatter.format=handled: %5$s%6$s%n"))
        .containsOnlyOnce(CAUSE)
        .containsOnlyOnce("handled: Pool");
  }

  @Test
  void taskWhoseDescriptionBlocksDoesNotKeepTheJvmFromExiting() throws Exception {
    assertThat(outputOf("blocked")).contains("describing");
  }

  @Test
  void terminatedPoolWritesItsCountWithoutWaitingForTheWindowToEnd() throws Exception {
    assertThat(outputOf("drops after termination")).contains("counted early: true");
  }

  static final class Program {
    private static final Runnable FAILING = new Failing();

    public static void main(String[] arguments) throws Exception {
      switch (arguments[0]) {
        case "logging not started" -> failIn(Pools.fixed("exit", 1), FAILING);
        case "constructor" -> {
          startLogging();
          failIn(new MillraceExecutor(1, 1, 0, TimeUnit.SECONDS, new WorkQueue<>(9)), FAILING);
        }
        case "scheduler" -> {
          startLogging();
          failIn(new MillraceScheduler(1), FAILING);
        }
        case "main returns" -> {
          startLogging();
          failIn(MillraceExecutor.builder("exit").threads(1).daemon(true).build(), FAILING);
          return;
        }
        case "class loader closed" -> {
          try (Application application = new Application()) {
            application.run(Bundled.class);
          }
        }
        case "hook closes the pool" -> {
          MillraceExecutor pool = Pools.fixed("exit", 1);
          onceHandlersAreClosed(
              () -> {
                pool.execute(FAILING);
                pool.close();
              });
        }
        case "hook leaves the pool open" -> onceHandlersAreClosed(Program::failAndAwaitReport);
        case "storm" -> {
          MillraceExecutor pool = Pools.fixed("exit", 1);
          for (int i = 0; i < 20; i++) {
            pool.execute(FAILING);
          }
          pool.submit(() -> {}).get();
        }
        case "slow handler" -> {
          MillraceExecutor pool = Pools.fixed("exit", 1);
          Runnable slowly =
              () -> {
                Tasks.pause(Duration.ofMillis(500));
                System.out.println("handler finished");
              };
          try (LogHook handler = new LogHook(pool, slowly)) {
            pool.execute(FAILING);
            eventually(() -> handler.calls() == 1);
          }
        }
        case "muted" -> {
          Logger.getLogger("").setLevel(Level.OFF);
          MillraceExecutor pool = Pools.fixed("exit", 1);
          pool.execute(FAILING);
          failIn(pool, FAILING);
        }
        case "blocked" -> {
          Runnable task = new SynchronizedFailing();
          failIn(Pools.fixed("exit", 1), task);
          synchronized (task) {
            System.exit(0);
          }
        }
        case "drops after termination" -> dropAfterTermination();
        default -> throw new IllegalArgumentException(arguments[0]);
      }
      System.exit(0);
    }

    /** The pool has one thread, so it has noted the failure when the next task runs. */
    static void failIn(ExecutorService pool, Runnable task) {
      CountDownLatch next = new CountDownLatch(1);
      pool.submit(task);
      pool.execute(next::countDown);
      await(next);
    }

    private static void startLogging() {
      Logger.getLogger("").getHandlers();
    }

    private static void onceHandlersAreClosed(Runnable action) {
      startLogging();
      Runnable hook =
          () -> {
            eventually(() -> Logger.getLogger("").getHandlers().length == 0);
            action.run();
          };
      Runtime.getRuntime().addShutdownHook(new Thread(hook));
    }

    private static void failAndAwaitReport() {
      ByteArrayOutputStream errors = captureErrors();
      failIn(Pools.fixed("exit", 1), FAILING);
      eventually(() -> errors.toString(StandardCharsets.UTF_8).contains(CAUSE));
      System.out.print(errors.toString(StandardCharsets.UTF_8));
    }

    private static void dropAfterTermination() {
      ByteArrayOutputStream errors = captureErrors();
      MillraceExecutor pool =
          new MillraceExecutor(
              1,
              1,
              0,
              TimeUnit.SECONDS,
              new WorkQueue<>(1),
              new ThreadPoolExecutor.DiscardPolicy());
      pool.close();
      long start = System.nanoTime();
      for (int i = 0; i < 20; i++) {
        pool.execute(FAILING);
      }
      eventually(() -> Threads.named("millrace-housekeeper").isEmpty());
      boolean early = System.nanoTime() - start < TimeUnit.SECONDS.toNanos(9);
      boolean counted = errors.toString(StandardCharsets.UTF_8).contains("15 more");
      System.out.println("counted early: " + (early && counted));
    }

    private static ByteArrayOutputStream captureErrors() {
      ByteArrayOutputStream errors = new ByteArrayOutputStream();
      System.setErr(new PrintStream(errors, true, StandardCharsets.UTF_8));
      return errors;
    }
  }

  private static class Failing implements Runnable {
    @Override
    public void run() {
      throw new IllegalStateException("forgotten");
    }
  }

  private static final class SynchronizedFailing extends Failing {
    @Override
    public String toString() {
      System.out.println("describing");
      synchronized (this) {
        return "a task";
      }
    }
  }

  public static final class Bundled implements Runnable {
    @Override
    public void run() {
      Program.failIn(new MillraceScheduler(1), new Failing());
    }
  }

  public static final class LastingManager extends LogManager {
    @Override
    public void reset() {}
  }

  public static final class OtherBackEnd extends System.LoggerFinder implements System.Logger {
    @Override
    public System.Logger getLogger(String name, Module module) {
      return this;
    }

    @Override
    public String getName() {
      return "other";
    }

    @Override
    public boolean isLoggable(System.Logger.Level level) {
      return level.compareTo(System.Logger.Level.INFO) >= 0;
    }

    @Override
    public void log(
        System.Logger.Level level, ResourceBundle bundle, String text, Throwable cause) {
      System.out.println("other back end: " + cause);
    }

    @Override
    public void log(
        System.Logger.Level level, ResourceBundle bundle, String format, Object... values) {
      System.out.println("other back end: " + format);
    }
  }
}
