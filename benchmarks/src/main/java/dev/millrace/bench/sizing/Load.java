package dev.millrace.bench.sizing;

import static dev.millrace.bench.sizing.Contender.CPUS;
import static dev.millrace.bench.sizing.Contender.MAX;

import dev.millrace.bench.measure.Trace;
import dev.millrace.bench.measure.Work;
import java.util.Arrays;
import java.util.List;
import java.util.function.DoubleFunction;

/**
 * A workload that keeps a pool saturated, and its targets.
 *
 * @param computes whether it uses the CPUs, so that its runs cannot be side by side
 * @param work makes the work for a run of so many seconds
 * @param sweep the fixed sizes among which the best is looked for
 * @param share the least throughput, as a share of the best fixed size's
 * @param mean the most busy threads on average
 * @param peak the most busy threads at any time
 * @param settleSeconds by when it must have settled, or 0
 */
record Load(
    String key,
    String title,
    boolean computes,
    DoubleFunction<Work> work,
    List<Integer> sweep,
    double share,
    int mean,
    int peak,
    int settleSeconds) {

  static final int RECOVERY_SECONDS = 10;
  private static final int OUTAGE_SECONDS = 3;

  private static final List<Integer> FEW = sizes(1, CPUS, CPUS + 1, CPUS * 2, CPUS * 8, MAX);
  private static final List<Integer> MANY = sizes(32, 64, MAX);
  private static final List<Integer> MIDDLE = sizes(4, 6, 8, 10, 11, 12, 13, 16, 24);
  private static final List<Integer> PER_CPU = sizes(CPUS * 10, CPUS * 12, CPUS * 16, CPUS * 24);

  static final Load CPU =
      new Load("cpu", "CPU, 4 ms", true, run -> Work.cpu(4), FEW, .95, CPUS + 1, MAX, 0);
  static final Load SLEEP =
      new Load("sleep", "Sleep, 50 ms", false, run -> Work.sleep(50), MANY, .95, MAX, MAX, 5);
  static final Load MIXED =
      new Load(
          "mixed",
          "CPU 2 ms, sleep 18 ms",
          true,
          run -> Work.mixed(),
          PER_CPU,
          .9,
          16 * CPUS,
          MAX,
          5);
  static final Load DATABASE =
      limited("database", "Database, 10 connections", run -> Work.database(), .95, 13, 24);

  /** The outage begins after a third of the run, and the mean is judged once it has recovered. */
  static final Load OUTAGE =
      limited(
          "outage",
          "The same, 3 s outage",
          run -> Work.databaseWithOutage(run / 3, OUTAGE_SECONDS),
          0,
          DATABASE.mean(),
          MAX);

  static final List<Load> ALL =
      List.of(
          CPU,
          new Load("empty", "Empty tasks", true, run -> Work.EMPTY, FEW, .9, MAX, MAX, 0),
          SLEEP,
          new Load("slow", "Sleep, 1 s", false, run -> Work.sleep(1000), MANY, .9, MAX, MAX, 0),
          MIXED,
          DATABASE,
          OUTAGE,
          limited("hikari", "HikariCP and H2", run -> new H2Work(), .95, 13, 24),
          limited("lock", "4 ms under a lock, 16 outside", run -> Work.lock(), .9, 10, MAX),
          limited("thrash", "A service that thrashes", run -> Work.thrashing(), .88, 15, MAX));

  /** The phases of the changing load. */
  static final List<Load> PHASES = List.of(CPU, SLEEP, DATABASE, MIXED);

  /** Returns the mean busy threads over the part of a run that is judged; NaN if under a second. */
  double meanBusy(Trace run) {
    if (!equals(OUTAGE)) {
      return run.scored().meanBusy();
    }
    int end = run.slots().size();
    int recovered = end / 3 + (OUTAGE_SECONDS + RECOVERY_SECONDS) * Trace.SLOTS_PER_SECOND;
    return end - recovered < Trace.SLOTS_PER_SECOND
        ? Double.NaN
        : run.slice(recovered, end).meanBusy();
  }

  private static Load limited(
      String key, String title, DoubleFunction<Work> work, double share, int mean, int peak) {
    return new Load(key, title, false, work, MIDDLE, share, mean, peak, 0);
  }

  private static List<Integer> sizes(int... threads) {
    return Arrays.stream(threads).map(n -> Math.min(n, MAX)).distinct().boxed().toList();
  }
}
