package dev.millrace.examples;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import java.io.PrintStream;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;

/** Gives a default pool three kinds of work in turn, and prints what it decides and why. */
public final class ChangingLoad {
  private static final BigInteger MODULUS = BigInteger.TWO.pow(2048).subtract(BigInteger.ONE);

  private final PrintStream out;
  private final Instant start = Instant.now();
  private final Semaphore connections = new Semaphore(10, true);

  /** What a task does when its turn comes, so that a change shows at once. */
  private volatile Callable<?> work = ChangingLoad::compute;

  ChangingLoad(PrintStream out) {
    this.out = out;
  }

  /** Runs for 36 seconds. */
  public static void main(String[] args) {
    new ChangingLoad(System.out).run(Duration.ofSeconds(12));
  }

  void run(Duration phase) {
    try (MillraceExecutor pool =
        MillraceExecutor.builder("demo")
            .whenFull(Overload.block())
            .queueCapacity(1_000)
            .onSizing(
                decision ->
                    out.printf(
                        "%5.1f s %4d threads  %-15s  %s%n",
                        Duration.between(start, decision.time()).toMillis() / 1e3,
                        decision.to(),
                        decision.reason(),
                        decision.explanation()))
            .build()) {
      load(pool, phase, "Tasks that compute", ChangingLoad::compute);
      load(pool, phase, "Tasks that wait 50 ms", () -> waitAbout(50));
      load(pool, phase, "Queries of 20 ms on a database with 10 connections", this::query);
      work = () -> 0;
    }
  }

  // The pool reports a failure that nobody collects, so the futures can be dropped.
  @SuppressWarnings("FutureReturnValueIgnored")
  private void load(MillraceExecutor pool, Duration phase, String title, Callable<?> task) {
    out.printf("%n== %s%n", title);
    work = task;
    long end = System.nanoTime() + phase.toNanos();
    while (System.nanoTime() - end < 0) {
      pool.submit(() -> work.call());
    }
    out.printf("Advice: %s%n", pool.sizingAdvice().explanation());
  }

  private static BigInteger compute() {
    return BigInteger.valueOf(3).modPow(MODULUS, MODULUS);
  }

  private static int waitAbout(int millis) throws InterruptedException {
    int actual = ThreadLocalRandom.current().nextInt(millis / 2, millis * 3 / 2);
    Thread.sleep(actual);
    return actual;
  }

  private int query() throws InterruptedException {
    connections.acquire();
    try {
      return waitAbout(20);
    } finally {
      connections.release();
    }
  }
}
