package dev.millrace.bench.plan;

import static dev.millrace.bench.report.Figure.CHURN_RATE;
import static dev.millrace.bench.report.Figure.DRAIN_CPU;
import static dev.millrace.bench.report.Figure.DRAIN_RATE;
import static dev.millrace.bench.report.Figure.LATENESS_MEDIAN;
import static dev.millrace.bench.report.Figure.LATENESS_P99;
import static dev.millrace.bench.report.Figure.TIMER_BYTES;
import static dev.millrace.bench.report.Target.Rule.EXCESS_AT_MOST;
import static dev.millrace.bench.report.Target.Rule.MEAN_RATIO_AT_LEAST;
import static dev.millrace.bench.report.Target.Rule.RATIO_AT_LEAST;
import static dev.millrace.bench.report.Target.Rule.RATIO_AT_MOST;

import dev.millrace.bench.measure.Heap;
import dev.millrace.bench.plan.Workload.Variant;
import dev.millrace.bench.report.Baseline;
import dev.millrace.bench.report.Target;
import dev.millrace.bench.timer.Churn;
import dev.millrace.bench.timer.Expiry;
import dev.millrace.bench.timer.PendingMemory;
import dev.millrace.bench.timer.Schedulers;
import java.util.List;
import java.util.Map;

/** The scheduler's workloads and targets. */
final class TimerSuite {
  private static final Baseline JDK = new Baseline("the JDK's scheduler", List.of("jdk"));
  private static final Baseline PEERS =
      new Baseline("the fastest peer", Schedulers.NAMES.subList(1, Schedulers.NAMES.size()));

  private static final Baseline NETTY = new Baseline("Netty's wheel", List.of("netty"));
  private static final String MILLION = "1000000";

  private TimerSuite() {}

  static Suite create() {
    return new Suite(
        "timers",
        Schedulers.NAMES,
        // Netty has no more, and a second worker only contends for the JDK's lock.
        List.of(1),
        List.of("-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch"),
        List.of(
            new Workload("churn", "Cancel one timer, schedule one", Churn.class, "replace")
                .variants(churn("1000", 1), churn("1000", 4), churn(MILLION, 1), churn(MILLION, 4))
                .timing(2, 3, 400)
                .target(new Target(CHURN_RATE, MEAN_RATIO_AT_LEAST, 2.5, JDK))
                .target(new Target(CHURN_RATE, RATIO_AT_LEAST, 1, NETTY))
                .target(new Target(CHURN_RATE, MEAN_RATIO_AT_LEAST, 1.2, PEERS)),
            new Workload("drain", "A million timers due within 1 s", Expiry.class, "drain")
                .variants(new Variant("", 1, Map.of("pending", MILLION)))
                .timing(1, 3, 0)
                .alsoRun(PEERS)
                .alsoShow(DRAIN_CPU)
                .note(
                    "a scheduler that keeps up scores a million a second, and none can score more. The CPU time shows how much room it has.")
                .target(new Target(DRAIN_RATE, RATIO_AT_LEAST, 1.5, JDK)),
            new Workload("lateness", "Timers of 1 to 50 ms", Expiry.class, "lateness")
                .timing(1, 3, 500)
                .alsoRun(PEERS)
                .target(new Target(LATENESS_MEDIAN, EXCESS_AT_MOST, 100, JDK))
                .target(new Target(LATENESS_P99, EXCESS_AT_MOST, 100, JDK)),
            new Workload("pending", "A million pending timers", PendingMemory.class, "perTimer")
                .variants(
                    new Variant("Runnable", 1, Map.of("pending", MILLION)),
                    new Variant("Callable", 1, Map.of("pending", MILLION, "callable", "true")))
                .timing(0, 1, 0)
                .jvmArguments(Heap.EXACT)
                .alsoRun(PEERS)
                .target(new Target(TIMER_BYTES, RATIO_AT_MOST, 1, JDK))));
  }

  private static Variant churn(String pending, int threads) {
    String callers = threads == 1 ? "1 thread" : threads + " threads";
    return new Variant(pending + " pending, " + callers, threads, Map.of("pending", pending));
  }
}
