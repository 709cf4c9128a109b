package dev.millrace.internal.sizing;

/**
 * One measurement of a pool: what has happened since the last one, and its state now.
 *
 * @param time when it was taken, in seconds from any origin
 * @param seconds the time since the last sample; 0 after a gap in sampling, and then so are the
 *     three counts that follow
 * @param completed the tasks that ended in any way
 * @param failed those of them that failed
 * @param cpuSeconds the CPU time that the workers used
 * @param running the tasks that have a worker now
 * @param computing those of them that are on a CPU, or would be if one were free
 * @param waiting the tasks that wait, or were refused, because the limit allows no more workers
 */
public record Sample(
    double time,
    double seconds,
    long completed,
    long failed,
    double cpuSeconds,
    Tasks running,
    Tasks computing,
    long waiting) {

  /** Tasks this short cannot have blocked, since parking and waking a thread takes longer. */
  private static final double TINY_TASK_SECONDS = 20e-6;

  /** Returns the number of workers that have a task. */
  public int busy() {
    return running.count();
  }

  /** Returns whether the pool did nothing. */
  public boolean isIdle() {
    return busy() == 0 && completed == 0;
  }

  /** Returns whether a task waits for the limit to allow it a worker. */
  public boolean isBacklogged() {
    return waiting > 0;
  }

  /** Returns whether the tasks that have ended were too short to have blocked. */
  public boolean hasTinyTasks() {
    return (double) completed * TINY_TASK_SECONDS > seconds * Math.max(busy(), 1);
  }

  /** Returns how many CPUs the workers use, or would use if nobody else did. */
  double cpusWanted() {
    double used = seconds == 0 ? 0 : cpuSeconds / seconds;
    return hasTinyTasks() ? busy() : Math.max(computing.count(), Math.min(used, busy()));
  }
}
