package dev.millrace.examples;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.monitor.Console;
import dev.millrace.monitor.Monitor;
import dev.millrace.settings.PoolSettings;
import dev.millrace.task.Named;
import java.io.PrintStream;
import java.math.BigInteger;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Runs a small shop's pools under a load that comes in waves, and shows them in the console. */
public final class ConsoleDemo {
  private static final int DEFAULT_SECONDS = 600;
  private static final int STEP_MILLIS = 20;
  private static final double WAVE_SECONDS = 40;

  /** In each round, the carrier is slow from the first of these seconds until the second. */
  private static final int SLOW_FROM = 15;

  private static final int SLOW_UNTIL = 75;
  private static final int ROUND_SECONDS = 120;

  private final Checkout checkout = new Checkout();
  private final MillraceExecutor payments =
      MillraceExecutor.builder("payments").threads(8).queueCapacity(200).build();
  private final MillraceExecutor thumbnails =
      MillraceExecutor.builder("thumbnails").threads(2).queueCapacity(500).build();
  private final MillraceExecutor reports =
      MillraceExecutor.builder("reports")
          .threads(4)
          .settings(PoolSettings.of(Map.of("alarms.stuck-task.threshold", "10s")))
          .build();
  private final MillraceScheduler chores = MillraceScheduler.builder("chores").build();

  private int orders;

  /**
   * Runs for ten minutes, or for the seconds given. Settings can be changed and tasks interrupted
   * in the console if the environment variable {@code MILLRACE_TOKEN} holds a token.
   */
  public static void main(String[] args) throws InterruptedException {
    if (args.length > 1 || (args.length == 1 && !args[0].matches("[1-9]\\d{0,4}"))) {
      System.err.println("Usage: ./demo console [SECONDS]");
      System.exit(2);
    }
    int seconds = args.length == 0 ? DEFAULT_SECONDS : Integer.parseInt(args[0]);
    // The failures are staged, and their stacks would scroll the address away.
    Logger.getLogger("").getHandlers()[0].setFilter(line -> line.getThrown() == null);
    new ConsoleDemo().run(Duration.ofSeconds(seconds), System.getenv("MILLRACE_TOKEN"), System.out);
  }

  // The pools report a failure that nobody collects, so the futures can be dropped.
  @SuppressWarnings("FutureReturnValueIgnored")
  void run(Duration length, @Nullable String token, PrintStream out) throws InterruptedException {
    Console.Builder builder = token == null ? Console.builder() : Console.builder().token(token);
    try (Monitor monitor = Monitor.builder().instance("shop-1").start();
        Console console = builder.monitor(monitor).start()) {
      out.println("The console is at " + console.uri());
      out.printf("The demo ends after %d s, or at Ctrl-C.%n", length.toSeconds());
      if (token == null) {
        out.println("To change settings or interrupt a task, put a token in MILLRACE_TOKEN.");
      }
      reports.submit(
          new Job("Ledger.export", "Export the yearly ledger", ConsoleDemo::waitForLedgerLock));
      chores.repeat("expire carts", Duration.ZERO, Duration.ofMillis(250), () -> compute(256));

      long start = System.nanoTime();
      for (long elapsed = 0; elapsed < length.toNanos(); elapsed = System.nanoTime() - start) {
        long second = Duration.ofNanos(elapsed).toSeconds() % ROUND_SECONDS;
        checkout.carrierIsSlow = second >= SLOW_FROM && second < SLOW_UNTIL;
        submitStep((1 - Math.cos(2 * Math.PI * elapsed / 1e9 / WAVE_SECONDS)) / 2);
        MILLISECONDS.sleep(STEP_MILLIS);
      }
    } finally {
      List.of(checkout.pool, payments, thumbnails, reports, chores)
          .forEach(ExecutorService::shutdownNow);
    }
  }

  /** The tide runs from 0 to 1. At its height the payments outrun their eight threads. */
  private void submitStep(double tide) {
    checkout.placeOrder(++orders);
    submit(payments, 40 + 150 * tide, "Card.charge", "Charge", ConsoleDemo::charge);
    submit(thumbnails, 40 - 20 * tide, "Photo.scale", "Scale the photo of", () -> compute(768));
    submit(reports, 4, "Invoice.print", "Print the invoice of", () -> waitAbout(200));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // As above.
  private void submit(
      MillraceExecutor pool, double perSecond, String kind, String verb, Callable<?> work) {
    int count = (int) (perSecond * STEP_MILLIS / 1000 + ThreadLocalRandom.current().nextDouble());
    try {
      for (int i = 0; i < count; i++) {
        pool.submit(new Job(kind, verb + " order " + ++orders, work));
      }
    } catch (RejectedExecutionException full) {
      // The pool has counted it, and the console shows it.
    }
  }

  /** A task's {@code toString} is its name in the console, and {@code kindName} its kind's. */
  record Job(String kindName, String title, Callable<?> work) implements Callable<Object>, Named {
    @Override
    public Object call() throws Exception {
      return work.call();
    }

    @Override
    public String toString() {
      return title;
    }
  }

  private static int charge() throws InterruptedException, SocketTimeoutException {
    int millis = waitAbout(50);
    int luck = ThreadLocalRandom.current().nextInt(400);
    if (luck == 0) {
      throw new SocketTimeoutException("The card network did not answer");
    }
    if (luck == 1) {
      throw new IllegalStateException("The order has no billing address");
    }
    return millis;
  }

  private static int waitForLedgerLock() throws InterruptedException {
    new CountDownLatch(1).await();
    return 0;
  }

  /** Waits for a time with a long tail, as a remote call does. */
  static int waitAbout(int millis) throws InterruptedException {
    int actual = (int) (millis * (0.7 + 0.3 * ThreadLocalRandom.current().nextExponential()));
    MILLISECONDS.sleep(actual);
    return actual;
  }

  private static BigInteger compute(int bits) {
    BigInteger modulus = BigInteger.TWO.pow(bits).subtract(BigInteger.ONE);
    return BigInteger.valueOf(3).modPow(modulus, modulus);
  }
}
