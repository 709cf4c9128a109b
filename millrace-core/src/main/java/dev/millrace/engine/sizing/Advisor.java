package dev.millrace.engine.sizing;

import dev.millrace.internal.sizing.Decision;
import dev.millrace.internal.sizing.Decision.Trial;
import dev.millrace.internal.sizing.Demand;
import dev.millrace.internal.sizing.Window;
import dev.millrace.internal.support.Text;
import dev.millrace.stats.SizingAdvice;
import dev.millrace.stats.SizingAdvice.Evidence;
import dev.millrace.stats.SizingAdvice.Reason;
import dev.millrace.stats.SizingAdvice.Work;
import java.time.Duration;
import java.util.List;

/** Turns measurements and the controller's decisions into reasons and sentences. */
final class Advisor {
  private static final int MIN_COMPLETIONS = 10;

  /** Without an experiment, the advised size is at most this multiple of the busy threads. */
  private static final int MAX_GUESS = 4;

  /** A size, with the reason for it as a code and in words. */
  record Verdict(int threads, Reason reason, String explanation) {}

  private final Window seen;
  private final int cpus;

  Advisor(Window seen, int cpus) {
    this.seen = seen;
    this.cpus = cpus;
  }

  /** Returns the advice for a pool of virtual threads, which is not sampled. */
  static SizingAdvice forVirtualThreads(String pool, int limit, boolean workWaits) {
    String explanation =
        workWaits
            ? "Work waits for the limit of "
                + limit
                + " virtual threads. Raise it if what the tasks call can take more."
            : "Each task gets a virtual thread, and the limit of " + limit + " holds none back.";
    Evidence none = new Advisor(Window.empty(), 1).evidence();
    Reason reason = workWaits ? Reason.AT_MAXIMUM : Reason.DEMAND;
    return new SizingAdvice(
        pool, false, limit, limit, reason, Work.UNKNOWN, none, explanation, List.of());
  }

  Evidence evidence() {
    return new Evidence(
        duration(seen.seconds()),
        seen.throughput(),
        seen.busy(),
        duration(seen.completed() == 0 ? 0 : seen.taskSeconds()),
        cpuUse(),
        seen.backloggedShare(),
        seen.failedShare());
  }

  Work work() {
    if (seen.completed() < MIN_COMPLETIONS || seen.busy() < 0.25) {
      return Work.UNKNOWN;
    }
    if (seen.computing() >= 0.75 * seen.busy()) {
      return Work.CPU_BOUND;
    }
    // On an overloaded machine CPU time is low even for runnable threads, so test both.
    boolean waits = seen.cpusUsed() < 0.05 * seen.busy() && seen.computing() < 0.25 * seen.busy();
    return waits ? Work.WAIT_BOUND : Work.MIXED;
  }

  /** Returns advice for a pool of the given size from measurements alone, with no experiment. */
  Verdict observe(int size) {
    if (seen.completed() == 0 && seen.isBacklogged() && !seen.isCpuBusy(cpus)) {
      return new Verdict(
          size,
          Reason.BLOCKED,
          "Work waits and no task has ended lately: the tasks are long, or wait for one another"
              + " or for something that is down.");
    }
    if (seen.completed() < MIN_COMPLETIONS) {
      return new Verdict(size, Reason.INCONCLUSIVE, "Inconclusive: too little work has been seen.");
    }
    // The size that fills the CPUs: one thread for each CPU, plus the threads that are waiting.
    int filling = cpus + (int) Math.round(Math.max(seen.busy() - seen.computing(), 0));
    if (!seen.isBacklogged()) {
      int needed = (int) Math.max(Demand.withHeadroom(seen.busy()), 1);
      needed = work() == Work.CPU_BOUND ? Math.min(needed, filling) : needed;
      return new Verdict(needed, Reason.DEMAND, "Use " + threads(needed) + ": " + keepsUp());
    }
    if (seen.isCpuBusy(cpus) || (work() == Work.CPU_BOUND && size >= cpus)) {
      return new Verdict(filling, Reason.CPU_LIMIT, "Use " + threads(filling) + ": " + cpuLimit());
    }
    double factor = Math.min(cpus / seen.cpusUsed(), MAX_GUESS);
    int guess = (int) Math.max(Math.round(seen.busy() * factor), size + 1L);
    return new Verdict(
        guess,
        Reason.MORE_MAY_PAY,
        "Try "
            + threads(guess)
            + ": "
            + cpuIdles()
            + " Only an experiment can tell whether the tasks wait for a shared resource.");
  }

  /** Returns the advice to split the pool if its task types call for that, or else the verdict. */
  Verdict orSplit(Verdict verdict, TaskTypes types) {
    String computes = types.computingType();
    String waits = types.waitingType();
    if (computes == null || waits == null || seen.completed() < MIN_COMPLETIONS) {
      return verdict;
    }
    return new Verdict(
        verdict.threads(),
        Reason.SPLIT_POOL,
        "Use two pools: %s computes and needs %s, while %s waits and may need many more."
            .formatted(Text.oneLine(computes), threads(cpus), Text.oneLine(waits)));
  }

  /** Explains a decision whose evidence this advisor was given. */
  Verdict explain(Decision decision, int max) {
    int to = decision.to();
    boolean grows = to > decision.from();
    String move =
        (grows ? "Growing to " : to < decision.from() ? "Shrinking to " : "Holding at ") + to;
    return switch (decision.cause()) {
      case BACKLOG -> new Verdict(to, Reason.MORE_MAY_PAY, move + ": " + asksForMore());
      case NO_BACKLOG -> new Verdict(to, Reason.DEMAND, move + ": " + keepsUp());
      case CPUS -> new Verdict(to, Reason.CPU_LIMIT, move + ": work waits, but " + cpuLimit());
      case MAXIMUM -> atMaximum(to, move + ": work waits, and ");
      case OVERLOAD ->
          new Verdict(
              to,
              Reason.SHARED_RESOURCE,
              move
                  + ": work waits, but tasks were quick with "
                  + threads(to)
                  + " and slow with more, so something that they share is overloaded.");
      case IDLE -> new Verdict(to, Reason.DEMAND, "Back to " + to + ": the pool is idle.");
      case SEARCH -> explainSearch(decision, max, move + ": ");
    };
  }

  private Verdict explainSearch(Decision decision, int max, String opening) {
    int to = decision.to();
    Trial trial = decision.trial();
    String text = trial == null ? opening : opening + compare(trial);
    boolean grows = to > decision.from();
    if (grows) {
      return new Verdict(to, Reason.MORE_PAID, text.strip());
    }
    if (seen.isCpuBusy(cpus) || (work() == Work.CPU_BOUND && to < max)) {
      return new Verdict(to, Reason.CPU_LIMIT, text + cpuLimit());
    }
    if (to == max) {
      return atMaximum(to, text);
    }
    if (trial == null || trial.more() <= to) {
      return new Verdict(to, Reason.INCONCLUSIVE, text + "More threads are yet to be tried.");
    }
    return new Verdict(
        to, Reason.SHARED_RESOURCE, text + cpuUseIs() + ", so a shared resource is the limit.");
  }

  private Verdict atMaximum(int max, String opening) {
    return new Verdict(max, Reason.AT_MAXIMUM, opening + cpuUseIs() + ", but this is the maximum.");
  }

  private String asksForMore() {
    return seen.computing() >= cpus ? "work waits behind long computations." : cpuIdles();
  }

  private static String compare(Trial trial) {
    double slowdown = trial.withMore().taskSeconds() / trial.withFewer().taskSeconds();
    return "%s threads gave %s throughput than %s, and %s tasks. "
        .formatted(
            trial.more(),
            change(trial.gain(), "more", "less"),
            trial.fewer(),
            change(slowdown, "slower", "faster"));
  }

  private String keepsUp() {
    return "the pool keeps up, with " + tenths(seen.busy()) + " threads busy on average.";
  }

  private String cpuIdles() {
    return "work waits, and " + cpuUseIs() + ".";
  }

  private String cpuLimit() {
    return cpuUseIs() + " and the tasks could use more, so CPU time is the limit.";
  }

  private String cpuUseIs() {
    return "CPU use is " + Math.round(100 * cpuUse()) + "%";
  }

  private double cpuUse() {
    return Math.min(seen.cpusUsed() / cpus, 1);
  }

  private static String change(double factor, String up, String down) {
    return Math.round(100 * Math.abs(factor - 1)) + "% " + (factor >= 1 ? up : down);
  }

  private static String threads(int count) {
    return count == 1 ? "1 thread" : count + " threads";
  }

  private static double tenths(double value) {
    return (double) Math.round(10 * value) / 10;
  }

  private static Duration duration(double seconds) {
    return Duration.ofNanos(Math.round(seconds * 1e9));
  }
}
