package dev.millrace.bench.service;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.MillraceExecutor;
import dev.millrace.bench.measure.ChildJvm;
import dev.millrace.bench.measure.Runs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Measures tiny tasks in a JVM's first seconds, before the JIT compiler or a pool has settled. */
final class FreshJvm {
  static final String KEY = "fresh";

  private static final String MILLRACE = "millrace";
  private static final int BURST = 5_000;
  private static final int RUN_SECONDS = 5;

  private FreshJvm() {}

  /** Returns a row for each second. The two pools take turns, each run in a JVM of its own. */
  static String rows(int repeats) throws IOException, InterruptedException {
    List<double[]> ours = new ArrayList<>();
    List<double[]> jdk = new ArrayList<>();
    for (int i = 0; i < repeats; i++) {
      ours.add(ChildJvm.run(FreshJvm.class, MILLRACE, RUN_SECONDS));
      jdk.add(ChildJvm.run(FreshJvm.class, "jdk", RUN_SECONDS));
    }
    StringBuilder rows = new StringBuilder();
    for (int i = 0; i < RUN_SECONDS; i++) {
      int second = i;
      rows.append(
          RatioTable.row(
              "`%s`: bursts of empty tasks in a new JVM, second %d".formatted(KEY, second + 1),
              Runs.median(ours, run -> run[second]),
              "JDK fixed CPUs",
              Runs.median(jdk, run -> run[second]),
              1.0));
    }
    return rows.toString();
  }

  /** The child: prints the tasks of the bursts that ended in each second since the first began. */
  public static void main(String[] args) throws InterruptedException {
    ExecutorService pool =
        args[0].equals(MILLRACE)
            ? MillraceExecutor.builder(KEY).build()
            : Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors());
    long[] tasks = new long[RUN_SECONDS];
    try {
      long start = System.nanoTime();
      while (burst(pool)) {
        int second = (int) NANOSECONDS.toSeconds(System.nanoTime() - start);
        if (second >= RUN_SECONDS) {
          break;
        }
        tasks[second] += BURST;
      }
    } finally {
      pool.shutdownNow();
    }
    for (long count : tasks) {
      System.out.println(count);
    }
  }

  /** Returns false if the burst outlasted a whole run. */
  private static boolean burst(ExecutorService pool) throws InterruptedException {
    CountDownLatch unfinished = new CountDownLatch(BURST);
    Runnable task = unfinished::countDown;
    for (int i = 0; i < BURST; i++) {
      pool.execute(task);
    }
    return unfinished.await(RUN_SECONDS, SECONDS);
  }
}
