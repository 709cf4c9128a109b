package dev.millrace.stats;

import java.util.List;
import java.util.Map;

/**
 * A pool as JMX shows it, under {@code dev.millrace:type=Pool,name="NAME",id=ID}, until it
 * terminates. It appears at once if the platform's MBean server exists, and otherwise within three
 * seconds. {@code -Dmillrace.jmx=false} turns that off.
 */
public interface PoolMXBean {
  /** Returns the threads, the queue and the count of each outcome. */
  PoolStats getStats();

  /** Returns the workers alive. */
  int getThreads();

  /** Returns the workers that are running a task. */
  int getActiveThreads();

  /** Returns the tasks in the queue. */
  int getQueued();

  /** Returns the tasks that have ended on a worker. */
  long getCompleted();

  /** Returns the tasks that have failed. */
  long getFailed();

  /** Returns the tasks that were refused. */
  long getRejected();

  /** Returns the mean wait of all tasks so far. */
  double getMeanWaitMillis();

  /** Returns the mean run time of all tasks so far. */
  double getMeanRunMillis();

  /** Returns how long the oldest queued task has waited. */
  long getOldestQueuedMillis();

  /** Returns how long the oldest running task has run. */
  long getOldestRunningMillis();

  /** Returns how many threads the pool may have now. */
  int getThreadLimit();

  /** Returns the size that it should have and why, in words. */
  String getSizingAdvice();

  /** Returns the figures of each lane that has been used. */
  List<LaneStats> getLanes();

  /** Returns the settings in force, with the limits of lanes. */
  Map<String, String> getSettings();

  /** Returns each running task's thread, class, age and stack, oldest first. */
  List<String> dumpRunningTasks();

  /**
   * Returns each kind of task with its figures and a stack of its submitter, busiest first. It is
   * an operation and not an attribute, since it looks at every queued task.
   */
  List<String> dumpKinds();

  /**
   * Overrides settings, all or none, and returns what changed.
   *
   * @param changes as in {@code max-threads=16, lanes.partner.max-rate=50}; a key with nothing
   *     after its {@code =} loses its override
   * @throws IllegalArgumentException if they are refused
   */
  List<String> retune(String changes);
}
