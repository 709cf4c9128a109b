package dev.millrace.bench.sizing;

import static dev.millrace.bench.measure.Runs.median;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.MillraceExecutor;
import dev.millrace.bench.measure.Runs;
import dev.millrace.bench.measure.Saturation;
import dev.millrace.bench.measure.Work;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.LongAdder;
import org.apache.commons.math3.stat.StatUtils;

/** Measures how soon a self-sizing pool answers a burst, a barrier and random arrivals. */
final class Responses {
  private static final int CPU_PHASE_SECONDS = 4;
  private static final int IDLE_SECONDS = 3;
  private static final int GIVE_UP_SECONDS = 30;

  /** Short, so that a run need not wait a minute for the last surplus thread. */
  private static final Duration KEEP_ALIVE = Duration.ofSeconds(2);

  private record Arrivals(double p99Millis, double meanBusy, int threadsWhenIdle) {}

  private final Method method;

  Responses(Method method) {
    this.method = method;
  }

  static String header() {
    return Runs.header(List.of("Workload", "Measured", "Target"));
  }

  String burst() throws InterruptedException, ExecutionException {
    List<double[]> runs =
        repeat(
            () -> {
              try (MillraceExecutor pool = Contender.selfSizing().build()) {
                double cold = millisToFinish(pool, 60, Work.sleep(100));
                compute(pool);
                SECONDS.sleep(IDLE_SECONDS);
                return new double[] {cold, millisToFinish(pool, 60, Work.sleep(100))};
              }
            });
    return timeRow("60 waits of 100 ms, from cold", median(runs, run -> run[0]), 300)
        + timeRow("The same, after CPU work and 3 s idle", median(runs, run -> run[1]), 300);
  }

  String barrier() throws InterruptedException, ExecutionException {
    List<double[]> runs =
        repeat(
            () -> {
              CyclicBarrier barrier = new CyclicBarrier(16);
              try (MillraceExecutor cold = Contender.selfSizing().build();
                  MillraceExecutor warm = Contender.selfSizing().build()) {
                double first = millisToFinish(cold, 16, barrier::await);
                compute(warm);
                return new double[] {first, millisToFinish(warm, 16, barrier::await)};
              }
            });
    return timeRow("16 tasks at a barrier, from cold", median(runs, run -> run[0]), 1_000)
        + timeRow("The same, straight after CPU work", median(runs, run -> run[1]), 300);
  }

  String poisson() throws InterruptedException, ExecutionException {
    List<Callable<Arrivals>> runs = new ArrayList<>();
    for (int i = 0; i < method.repeats; i++) {
      int seed = i;
      runs.add(() -> arrive(Contender.selfSizing().keepAlive(KEEP_ALIVE).build(), seed));
    }
    for (int i = 0; i < method.repeats; i++) {
      int seed = i;
      runs.add(() -> arrive(Contender.selfSizing().threads(Contender.MAX).build(), seed));
    }
    List<Arrivals> results = Runs.all(runs, false);
    List<Arrivals> ours = results.subList(0, method.repeats);
    double p99 = median(ours, Arrivals::p99Millis);
    double fixedP99 = median(results.subList(method.repeats, results.size()), Arrivals::p99Millis);
    double mean = median(ours, Arrivals::meanBusy);
    double left = median(ours, Arrivals::threadsWhenIdle);
    return Runs.row(
        List.of(
            "Poisson arrivals, 200 a second, 20 ms",
            "all complete; mean %.1f; p99 wait %.1f ms, against %.1f ms; %.0f left when idle"
                .formatted(mean, p99, fixedP99, left),
            "mean ≤ 14, within 5 ms of a fixed 128, back to 1: "
                + Runs.verdict(mean <= 14 && p99 <= fixedP99 + 5 && left == 1)));
  }

  /** Times each task from when it was due, and throws unless all complete. */
  private Arrivals arrive(MillraceExecutor pool, int seed) throws Exception {
    SplittableRandom random = new SplittableRandom(seed);
    List<Future<Double>> waits = new ArrayList<>();
    LongAdder busyNanos = new LongAdder();
    long length = Math.round(method.seconds * 1e9);
    long start = System.nanoTime();
    int firstScored = 0;
    try (pool) {
      for (long at = 0; at < length; at += Math.round(random.nextExponential() * 5e6)) {
        long due = start + at;
        boolean scored = at >= length / 3;
        firstScored += scored ? 0 : 1;
        Work.sleepUntil(due);
        waits.add(
            pool.submit(
                () -> {
                  long began = System.nanoTime();
                  Work.sleep(20).perform();
                  busyNanos.add(scored ? System.nanoTime() - began : 0);
                  return (began - due) / 1e6;
                }));
      }
      double[] millis = new double[waits.size()];
      for (int i = 0; i < millis.length; i++) {
        millis[i] = waits.get(i).get(GIVE_UP_SECONDS, SECONDS);
      }
      NANOSECONDS.sleep(KEEP_ALIVE.plusSeconds(IDLE_SECONDS).toNanos());
      return new Arrivals(
          StatUtils.percentile(millis, firstScored, millis.length - firstScored, 99),
          busyNanos.doubleValue() / (length * 2 / 3.0),
          pool.getPoolSize());
    }
  }

  private <T> List<T> repeat(Callable<T> run) throws InterruptedException, ExecutionException {
    return Runs.all(Collections.nCopies(method.repeats, run), true);
  }

  private static void compute(ExecutorService pool) throws InterruptedException {
    new Saturation(pool).record(List.of(Work.cpu(4)), CPU_PHASE_SECONDS);
  }

  private static double millisToFinish(ExecutorService pool, int tasks, Work work)
      throws InterruptedException, ExecutionException {
    Callable<Boolean> task =
        () -> {
          work.perform();
          return true;
        };
    long start = System.nanoTime();
    for (Future<Boolean> ended :
        pool.invokeAll(Collections.nCopies(tasks, task), GIVE_UP_SECONDS, SECONDS)) {
      ended.get();
    }
    return (System.nanoTime() - start) / 1e6;
  }

  private static String timeRow(String title, double millis, int limit) {
    return Runs.row(
        List.of(
            title,
            "%,.0f ms".formatted(millis),
            "%,d ms: %s".formatted(limit, Runs.verdict(millis <= limit))));
  }
}
