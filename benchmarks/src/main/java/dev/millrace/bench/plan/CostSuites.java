package dev.millrace.bench.plan;

import static dev.millrace.bench.plan.PoolSuite.HEAP;
import static dev.millrace.bench.plan.PoolSuite.SUBMITTERS;
import static dev.millrace.bench.plan.PoolSuite.rate;
import static dev.millrace.bench.report.Figure.CHURN_RATE;
import static dev.millrace.bench.report.Figure.TASK_RATE;
import static dev.millrace.bench.report.Results.OURS;
import static dev.millrace.bench.report.Target.Rule.RATIO_AT_MOST;

import dev.millrace.bench.plan.Workload.Variant;
import dev.millrace.bench.report.Baseline;
import dev.millrace.bench.report.Target;
import dev.millrace.bench.timer.Churn;
import java.util.List;
import java.util.Map;

/** Compares our pool with itself: what its features cost, and what size does. */
final class CostSuites {
  private static final Baseline WATCHED =
      new Baseline("itself with the meters and the console", List.of("watched"));

  /** Room for every burst that is in flight. */
  private static final Map<String, String> ROOMY = Map.of("capacity", "100000");

  private CostSuites() {}

  static Suite features() {
    return new Suite(
        "features",
        List.of(OURS, "watched", "default"),
        List.of(2, 16),
        HEAP,
        List.of(
            // Long enough for several scrapes, and for their code to be compiled.
            rate("watched", "Bursts on a bare pool", "burst")
                .variants(SUBMITTERS)
                .timing(3, 4, 1_000)
                .target(new Target(TASK_RATE, RATIO_AT_MOST, 1 / 0.9, WATCHED)),
            selfSizing("default", "in a new JVM", 2),
            // The first resizes take branches that the compiled code had left out.
            selfSizing("settled", "once compiled", 10)));
  }

  private static Workload selfSizing(String name, String when, int warmUpSeconds) {
    return rate(name, "Bursts on a fixed pool and on a self-sizing one, " + when, "burst")
        .variants(SUBMITTERS)
        .workers(2)
        .timing(warmUpSeconds, 5, 1_000)
        .alsoRun(new Baseline("", List.of("default")))
        .alsoShow(TASK_RATE);
  }

  static Suite limit() {
    return new Suite(
        "limit",
        List.of(OURS, "ring"),
        List.of(1),
        HEAP,
        List.of(
            rate("ring", "Bursts beside a ring that never sleeps", "burst")
                .alsoRun(new Baseline("", List.of("ring")))
                .alsoShow(TASK_RATE)));
  }

  static Suite scale() {
    return new Suite(
        "scale",
        List.of(OURS),
        List.of(16),
        HEAP,
        List.of(
            rate("workers", "Ten times the workers", "burst")
                .workers(200, 2_000)
                .timing(4, 5, 500)
                .alsoShow(TASK_RATE),
            // Tells what the workers cost the pool from what so many threads cost the process.
            rate("bystanders", "As many threads, nine in ten outside the pool", "burst")
                .workers(200)
                .variants(new Variant("1,800 bystanders", 1, Map.of("bystanders", "1800")))
                .timing(4, 5, 500)
                .alsoShow(TASK_RATE),
            rate("submitters", "Ten times the submitters", "burst")
                .timing(6, 5, 500)
                .variants(
                    new Variant("4 submitters", 4, ROOMY), new Variant("40 submitters", 40, ROOMY))
                .alsoShow(TASK_RATE),
            rate("length", "Ten times the queue: bursts of 20,000", "longBurst")
                .variants(new Variant("", 1, ROOMY))
                .alsoShow(TASK_RATE),
            churn("many-timers", "Ten times the timers", "4g")
                .variants(pending("1000000"), pending("10000000")),
            // The collector copies the timers that outlive the young generation, which is a share
            // of the heap. Here as many do as of ten million in 4 GB.
            churn("small-heap", "A tenth of the timers in a tenth of the heap", "400m")
                .variants(pending("1000000"))));
  }

  private static Workload churn(String name, String title, String heap) {
    return new Workload(name, title, Churn.class, "replace")
        .workers(1)
        .timing(2, 3, 1_000)
        .jvmArguments(List.of("-Xms" + heap, "-Xmx" + heap))
        .alsoShow(CHURN_RATE);
  }

  private static Variant pending(String timers) {
    return new Variant(timers + " pending", 1, Map.of("pending", timers));
  }
}
