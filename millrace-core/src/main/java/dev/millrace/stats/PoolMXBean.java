package dev.millrace.stats;

import java.util.List;
import java.util.Map;

/**
 * A pool as JMX shows it, under {@code dev.millrace:type=Pool,name="NAME",id=ID}, until it
 * terminates. It appears at once if the platform's MBean server exists, and otherwise within three
 * seconds. {@code -Dmillrace.jmx=false} turns that off.
 */
public interface PoolMXBean {
  /** {@return the threads, the queue and the count of each outcome} */
  PoolStats getStats();

  /** {@return how many workers are alive} */
  int getThreads();

  /** {@return how many workers are running a task} */
  int getActiveThreads();

  /** {@return how many tasks are queued} */
  int getQueued();

  /** {@return how many tasks have ended on a worker} */
  long getCompleted();

  /** {@return how many tasks have failed} */
  long getFailed();

  /** {@return how many tasks were refused} */
  long getRejected();

  /** {@return the mean wait of all tasks so far, in milliseconds} */
  double getMeanWaitMillis();

  /** {@return the mean run time of all tasks so far, in milliseconds} */
  double getMeanRunMillis();

  /** {@return how long the oldest queued task has waited, in milliseconds; 0 if there is none} */
  long getOldestQueuedMillis();

  /** {@return how long the oldest running task has run, in milliseconds; 0 if there is none} */
  long getOldestRunningMillis();

  /** {@return how many threads the pool may have now} */
  int getThreadLimit();

  /** {@return the size that it should have and why, in words} */
  String getSizingAdvice();

  /** {@return the statistics of each lane that has been used} */
  List<LaneStats> getLanes();

  /** {@return the settings in force, with the limits of lanes} */
  Map<String, String> getSettings();

  /** {@return each running task's thread, class, age and stack, oldest first} */
  List<String> dumpRunningTasks();

  /**
   * {@return each {@linkplain KindStats kind of task} with its statistics and a stack of its
   * submitter, busiest first} It is an operation and not an attribute, since it looks at every
   * queued task.
   */
  List<String> dumpKinds();

  /**
   * Overrides settings, all or none.
   *
   * @param changes as in {@code max-threads=16, lanes.partner.max-rate=50}; a key with nothing
   *     after its {@code =} loses its override
   * @return a line for each setting whose value changed
   * @throws IllegalArgumentException if they are refused
   */
  List<String> retune(String changes);
}
