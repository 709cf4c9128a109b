package dev.millrace.spring.internal.properties;

import dev.millrace.policy.Growth;
import java.time.Duration;
import java.util.Map;
import org.springframework.boot.context.properties.ConfigurationProperties;

/**
 * The keys of pools, in the form from which an IDE completes them. Nothing is bound to it: the
 * values are read by {@link dev.millrace.settings.SettingsDocument}, as those of a file are.
 *
 * @param pools Named pools. Each becomes a bean, except applicationTaskExecutor, taskScheduler,
 *     mvcTaskExecutor and tomcat, which retune the starter's own.
 * @param defaults Settings for every pool that is named under millrace.pools.
 * @param lanes The limits of lanes, by pool and then by lane. Each lane becomes a bean whose name
 *     is millrace.lanes.POOL.LANE.
 */
@ConfigurationProperties("millrace")
public record PoolProperties(
    Map<String, Pool> pools, Pool defaults, Map<String, Map<String, Lane>> lanes) {

  /**
   * One pool's settings.
   *
   * @param threads A fixed size: sets both core-threads and max-threads.
   * @param coreThreads The threads that stay when idle.
   * @param maxThreads The most threads there may be.
   * @param autoSize Whether the pool finds its own size between the two. Giving both makes the
   *     default false.
   * @param coreTimeout Whether idle core threads end too.
   * @param keepAlive How long a thread idles before it ends.
   * @param queueCapacity How many tasks may wait; 0 is a direct hand-off.
   * @param growth Whether a new thread or the queue comes first.
   * @param whenFull What a full pool does with a task.
   * @param blockTimeout How long a submitter waits for room, if when-full is block; or none.
   * @param queueTimeout How long a task may wait; or none.
   * @param runTimeout How long a task may run; or none.
   * @param maxQueueDelay The longest wait that a new task may expect; or none.
   * @param daemon Whether the threads are daemons. It cannot change live.
   * @param byPriority Whether queued tasks run by priority. It cannot change live.
   * @param virtualThreads Whether each task runs on a new virtual thread. It cannot change live.
   * @param alarms When the monitor raises an alarm.
   */
  public record Pool(
      Integer threads,
      Integer coreThreads,
      Integer maxThreads,
      Boolean autoSize,
      Boolean coreTimeout,
      Duration keepAlive,
      Integer queueCapacity,
      Growth growth,
      WhenFull whenFull,
      String blockTimeout,
      String queueTimeout,
      String runTimeout,
      String maxQueueDelay,
      Boolean daemon,
      Boolean byPriority,
      Boolean virtualThreads,
      Alarms alarms) {}

  /**
   * One lane's limits.
   *
   * @param maxConcurrency How many of its tasks may run at once; or none.
   * @param maxRate How many of its tasks may start in a second; or none.
   * @param queueCapacity How many of its tasks may wait; or none.
   * @param maxQueueDelay The longest wait that a new task may expect; or none, for the pool's.
   */
  public record Lane(
      String maxConcurrency, String maxRate, String queueCapacity, String maxQueueDelay) {}

  /** The policies of {@link dev.millrace.policy.Overload} that a property can name. */
  public enum WhenFull {
    REJECT,
    CALLER_RUNS,
    DISCARD,
    DISCARD_OLDEST,
    BLOCK
  }

  /**
   * One pool's alarms.
   *
   * @param queueFull The queue is nearly full.
   * @param threadsBusy All threads are busy.
   * @param rejections Tasks are refused or dropped.
   * @param failures Tasks fail.
   * @param stuckTask A task has run for too long.
   * @param stalled Tasks wait and none ends.
   * @param settingsChanged The pool was retuned.
   * @param heldBack The pool is holding back a kind of task.
   * @param slowRun Any one task runs for too long. It is off until it has a threshold.
   * @param slowWait Any one task waits for too long. It is off until it has a threshold.
   */
  public record Alarms(
      Alarm queueFull,
      Alarm threadsBusy,
      Alarm rejections,
      Alarm failures,
      Alarm stuckTask,
      Alarm stalled,
      Alarm settingsChanged,
      Alarm heldBack,
      Alarm slowRun,
      Alarm slowWait) {}

  /**
   * One alarm.
   *
   * @param enabled Whether this alarm is raised at all.
   * @param threshold What is alarming: a share such as 80%, a number a minute, or an age.
   * @param duration For how long that must last.
   * @param quietPeriod The least time between two notices.
   */
  public record Alarm(Boolean enabled, String threshold, Duration duration, Duration quietPeriod) {}
}
