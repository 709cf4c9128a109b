package dev.millrace.internal.sizing;

/**
 * One look at a pool: what has happened since the last, and how things stand now.
 *
 * @param seconds the time since the last look; 0 after a pause, of which nothing is reported
 * @param arrived the tasks that were offered, refused ones too
 * @param completed the tasks that ended in any way
 * @param failed those of them that failed
 * @param cpuSeconds the CPU time that the workers used
 * @param busy the workers that have a task now
 * @param computing those of them that are on a CPU, or would be if one were free
 * @param backlogged whether work waits, or was refused, for want of a thread
 */
public record Sample(
    double seconds,
    long arrived,
    long completed,
    long failed,
    double cpuSeconds,
    int busy,
    double computing,
    boolean backlogged) {

  /** Returns whether the pool did nothing. */
  public boolean isIdle() {
    return busy == 0 && completed == 0;
  }

  /** Returns whether the workers use the CPUs, or would if nobody else did. */
  boolean wantsAll(int cpus) {
    return computing >= cpus || Window.EMPTY.plus(this).isCpuBusy(cpus);
  }
}
