package dev.millrace.bench.service;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.Pools;
import dev.millrace.bench.measure.ChildJvm;
import dev.millrace.bench.measure.Runs;
import dev.millrace.bench.measure.Work;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;

/**
 * Measures {@link Pools#forIo} under more blocked submitters than its queue has room for.
 *
 * <p>Each run has a JVM of its own, which halts at the end: after a run that was given up, the
 * callers can take minutes to answer an interrupt.
 */
final class VirtualCallers {
  static final String KEY = "virtual";

  private static final String TITLE =
      "`" + KEY + "`: `Pools.forIo`, called by 100,000 virtual threads";
  private static final String FOR_IO = "forIo";
  private static final int CALLERS = 100_000;
  private static final int WARM_UP_CALLERS = 20_000;
  private static final int GIVE_UP_SECONDS = 15;

  private VirtualCallers() {}

  /** Returns the row. The two pools take turns. */
  static String row(int repeats) throws IOException, InterruptedException {
    if (Runtime.version().feature() < 21) {
      return RatioTable.skipped(TITLE, "needs Java 21; see `--java`");
    }
    List<double[]> ours = new ArrayList<>();
    List<double[]> fixed = new ArrayList<>();
    for (int i = 0; i < repeats; i++) {
      ours.add(ChildJvm.run(VirtualCallers.class, FOR_IO, 1));
      fixed.add(ChildJvm.run(VirtualCallers.class, "fixed", 1));
    }
    return RatioTable.row(
        TITLE,
        Runs.median(ours, run -> run[0]),
        "`Pools.fixed(256)`",
        Runs.median(fixed, run -> run[0]),
        0.8);
  }

  /** The child: warms up on a fixed pool, and prints the calls a second of the named one. */
  public static void main(String[] args) {
    int status = 1;
    try {
      ExecutorService warmUp = Pools.fixed(KEY, 256);
      callsPerSecond(warmUp, WARM_UP_CALLERS);
      warmUp.shutdownNow();
      ExecutorService pool = args[0].equals(FOR_IO) ? Pools.forIo(KEY) : Pools.fixed(KEY, 256);
      System.out.println(Math.round(callsPerSecond(pool, CALLERS)));
      status = 0;
    } catch (Exception | Error e) {
      System.err.println("The run failed: " + e);
    } finally {
      Runtime.getRuntime().halt(status);
    }
  }

  /** Counts the calls that returned until all had, or the run was given up. */
  private static double callsPerSecond(ExecutorService pool, int calls)
      throws InterruptedException, ReflectiveOperationException {
    // By reflection, since this module is compiled for Java 17.
    ExecutorService callers =
        (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    CountDownLatch unanswered = new CountDownLatch(calls);
    System.gc();
    long start = System.nanoTime();
    for (int i = 0; i < calls; i++) {
      callers.execute(() -> call(pool, unanswered));
    }
    unanswered.await(start + SECONDS.toNanos(GIVE_UP_SECONDS) - System.nanoTime(), NANOSECONDS);
    return (double) (calls - unanswered.getCount()) * 1e9 / (double) (System.nanoTime() - start);
  }

  private static void call(ExecutorService pool, CountDownLatch unanswered) {
    Callable<Boolean> task =
        () -> {
          Work.sleep(5).perform();
          return true;
        };
    try {
      pool.submit(task).get();
      unanswered.countDown();
    } catch (InterruptedException | ExecutionException | RejectedExecutionException e) {
      // The call stays unanswered, which lowers the rate.
    }
  }
}
