package dev.millrace.stats;

import java.time.Duration;
import java.util.List;

/**
 * How many threads a pool should have, and why. It describes the last few seconds in which the pool
 * had work.
 *
 * @param pool the pool's name
 * @param selfSizing whether the pool acts on this advice; if not, it only observes
 * @param limit how many threads the pool may have now; an experiment moves this for a moment
 * @param recommendedThreads how many it should have
 * @param reason why
 * @param work what its tasks spend their time on
 * @param evidence what was measured
 * @param explanation the reason and the evidence, in plain words
 * @param decisions the last 64 decisions of a self-sizing pool, oldest first
 */
public record SizingAdvice(
    String pool,
    boolean selfSizing,
    int limit,
    int recommendedThreads,
    Reason reason,
    Work work,
    Evidence evidence,
    String explanation,
    List<SizingDecision> decisions) {

  /**
   * Creates advice, as a test might.
   *
   * @param pool the pool's name
   * @param selfSizing whether the pool acts on this advice
   * @param limit how many threads the pool may have now
   * @param recommendedThreads how many it should have
   * @param reason why
   * @param work what its tasks spend their time on
   * @param evidence what was measured
   * @param explanation the reason and the evidence, in plain words
   * @param decisions oldest first; the list is copied
   */
  public SizingAdvice {
    decisions = List.copyOf(decisions);
  }

  /** Why a size is recommended or was chosen. */
  public enum Reason {
    /** What has been seen supports no other size than the present one. */
    INCONCLUSIVE,

    /** Work waits, and nothing has shown that more threads would not help. */
    MORE_MAY_PAY,

    /** An experiment showed that more threads give more throughput. */
    MORE_PAID,

    /** The pool keeps up, so it needs the threads that are busy and some to spare. */
    DEMAND,

    /** The workers use the CPUs, so more of them would only take turns. */
    CPU_LIMIT,

    /** More threads only slowed the tasks, although the CPUs had time: they wait for something. */
    SHARED_RESOURCE,

    /** Work waits, and the maximum size forbids more threads. */
    AT_MAXIMUM,

    /** Work waits and nothing completes, as in a deadlock or an outage. */
    BLOCKED,

    /** Some types of task compute and others wait, and no one size suits both. */
    SPLIT_POOL
  }

  /** What tasks spend their time on. */
  public enum Work {
    /** Too little has been seen. */
    UNKNOWN,

    /** They compute, or wait for a CPU, for three quarters of their time or more. */
    CPU_BOUND,

    /** They compute for less than a twentieth of their time. */
    WAIT_BOUND,

    /** Anything between. */
    MIXED
  }

  /**
   * Averages over a period. Threads are counted at intervals, so these are estimates.
   *
   * @param observed the length of the period
   * @param throughput the tasks that ended, per second
   * @param busyThreads the threads that had a task
   * @param taskTime how long a task ran
   * @param cpuUse the share of all available CPUs that the workers used, from 0 to 1
   * @param backlogShare the share of the time in which work waited for a thread, from 0 to 1
   * @param failureShare the share of the tasks that failed, from 0 to 1
   */
  public record Evidence(
      Duration observed,
      double throughput,
      double busyThreads,
      Duration taskTime,
      double cpuUse,
      double backlogShare,
      double failureShare) {}
}
