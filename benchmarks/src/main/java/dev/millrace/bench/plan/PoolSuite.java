package dev.millrace.bench.plan;

import static dev.millrace.bench.report.Figure.ALLOCATION;
import static dev.millrace.bench.report.Figure.DRAINED_POOL;
import static dev.millrace.bench.report.Figure.IDLE_CPU;
import static dev.millrace.bench.report.Figure.NEW_POOL;
import static dev.millrace.bench.report.Figure.SETTLING_CPU;
import static dev.millrace.bench.report.Figure.START_MEDIAN;
import static dev.millrace.bench.report.Figure.START_P99;
import static dev.millrace.bench.report.Figure.TASK_CPU;
import static dev.millrace.bench.report.Figure.TASK_RATE;
import static dev.millrace.bench.report.Figure.WORKER_RATE;
import static dev.millrace.bench.report.Target.Rule.AT_MOST;
import static dev.millrace.bench.report.Target.Rule.MEAN_RATIO_AT_LEAST;
import static dev.millrace.bench.report.Target.Rule.RATIO_AT_LEAST;
import static dev.millrace.bench.report.Target.Rule.RATIO_AT_MOST;
import static dev.millrace.bench.report.Target.Rule.UNDER;

import dev.millrace.bench.measure.Heap;
import dev.millrace.bench.plan.Workload.Variant;
import dev.millrace.bench.pool.Contenders;
import dev.millrace.bench.pool.Footprint;
import dev.millrace.bench.pool.LightLoad;
import dev.millrace.bench.pool.Overheads;
import dev.millrace.bench.pool.Throughput;
import dev.millrace.bench.report.Baseline;
import dev.millrace.bench.report.Target;
import java.util.List;
import java.util.Map;

/** The pool's workloads and targets. */
final class PoolSuite {
  private static final Baseline JDK =
      new Baseline("the better JDK pool", List.of("jdk-linked", "jdk-array"));
  private static final Baseline PEERS =
      new Baseline("the fastest peer", Contenders.NAMES.subList(1, Contenders.NAMES.size()));

  /** Touched in advance, or page faults would slow the pools that allocate. */
  static final List<String> HEAP = List.of("-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch");

  static final Variant[] SUBMITTERS = {
    new Variant("1 submitter", 1, Map.of()), new Variant("4 submitters", 4, Map.of())
  };
  private static final Map<String, String> NOT_PRESTARTED = Map.of("prestarted", "false");
  private static final Variant BUSY = new Variant("", 1, Map.of("busy", "true"));

  private static final Target KEEPS_UP = new Target(TASK_RATE, RATIO_AT_LEAST, 0.95, PEERS);
  private static final Target NO_BACKFIRE = new Target(TASK_RATE, RATIO_AT_LEAST, 0.9, JDK);

  private PoolSuite() {}

  static Suite create() {
    return new Suite(
        "pool",
        Contenders.NAMES,
        List.of(2, 16, 200),
        HEAP,
        List.of(
            rate("burst", "Bursts of 2,000 empty tasks", "latchedBurst")
                .variants(
                    new Variant("1 submitter", 1, NOT_PRESTARTED),
                    new Variant("4 submitters", 4, NOT_PRESTARTED))
                .target(new Target(TASK_RATE, MEAN_RATIO_AT_LEAST, 2, JDK))
                .target(new Target(TASK_RATE, MEAN_RATIO_AT_LEAST, 2, PEERS))
                .target(new Target(TASK_RATE, RATIO_AT_LEAST, 1, PEERS))
                .target(new Target(TASK_RATE, MEAN_RATIO_AT_LEAST, 3, PEERS)),
            rate("submit", "Bursts through submit and get", "submit")
                .variants(SUBMITTERS)
                .target(new Target(TASK_RATE, RATIO_AT_LEAST, 2, JDK)),
            rate("roundtrip", "Round trips", "roundTrip")
                .target(new Target(TASK_RATE, RATIO_AT_LEAST, 3, PEERS)),
            rate("1us", "Tasks of 1 µs", "oneMicro").shortRunWorkers(2, 200).target(KEEPS_UP),
            // At these two rates the JIT compiler starts late, and takes a core when it does.
            rate("100us", "Tasks of 100 µs", "hundredMicros")
                .timing(10, 4, 200)
                .shortRunWorkers(2, 200)
                .target(KEEPS_UP),
            rate("sleep", "Tasks that sleep 1 ms", "sleep")
                .timing(10, 4, 200)
                .shortRunWorkers(2, 200)
                .target(new Target(WORKER_RATE, RATIO_AT_LEAST, 0.95, PEERS)),
            rate("nested", "Tasks that submit tasks", "nested")
                .shortRunWorkers(2, 200)
                .target(KEEPS_UP),
            new Workload("light", "One task every 500 µs", LightLoad.class, "trickle")
                .timing(1, 5, 300)
                .target(new Target(START_MEDIAN, RATIO_AT_MOST, 1.25, JDK))
                .target(new Target(START_P99, RATIO_AT_MOST, 2, JDK))
                .target(new Target(TASK_CPU, RATIO_AT_MOST, 1.25, JDK)),
            starved("busy-burst", "Bursts on busy cores", "burst")
                .variants(BUSY)
                .target(NO_BACKFIRE),
            starved("busy-roundtrip", "Round trips on busy cores", "roundTrip")
                .variants(BUSY)
                .target(KEEPS_UP),
            starved("onecpu-burst", "Bursts on one CPU", "burst").onOneCpu().target(NO_BACKFIRE),
            starved("onecpu-roundtrip", "Round trips on one CPU", "roundTrip")
                .onOneCpu()
                .target(KEEPS_UP),
            new Workload("alloc", "Allocation in bursts", Overheads.class, "allocation")
                .timing(2, 3, 150)
                .workers(16)
                .alsoRun(JDK)
                .target(new Target(ALLOCATION, UNDER, 8)),
            new Workload("empty", "An empty pool", Footprint.class, "emptyPool")
                .variants(capacity(16), capacity(1_000_000))
                .timing(1, 1, 0)
                .workers(2)
                .jvmArguments(Heap.EXACT)
                .alsoRun(JDK)
                .target(new Target(NEW_POOL, UNDER, 16))
                .target(new Target(DRAINED_POOL, UNDER, 16)),
            new Workload("idle", "An idle pool", Overheads.class, "idle")
                .timing(0, 1, 0)
                .workers(16)
                .alsoShow(SETTLING_CPU)
                .target(new Target(IDLE_CPU, AT_MOST, 0))));
  }

  static Workload rate(String name, String title, String method) {
    return new Workload(name, title, Throughput.class, method);
  }

  /** The JIT compiler is short of CPU too, and gets longer. */
  private static Workload starved(String name, String title, String method) {
    return rate(name, title, method).timing(6, 5, 200).shortRunWorkers(2, 200);
  }

  private static Variant capacity(int capacity) {
    return new Variant("capacity " + capacity, 1, Map.of("capacity", String.valueOf(capacity)));
  }
}
