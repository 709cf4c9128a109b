package dev.millrace.settings;

import dev.millrace.internal.support.Text;

/** What an alarm watches for, and so what its {@link AlarmRule#threshold} measures. */
public enum AlarmKind {
  /** The share of the queue's capacity that is in use, from 0 to 1. */
  QUEUE_FULL,

  /** The share of the most threads that the pool can have that are busy, from 0 to 1. */
  THREADS_BUSY,

  /** The tasks that were refused or dropped within the last minute. */
  REJECTIONS,

  /** The tasks that failed within the last minute. */
  FAILURES,

  /** The seconds for which a task has been running. */
  STUCK_TASK,

  /** The seconds for which tasks have waited while none has ended. */
  STALLED,

  /** The changes of settings within the last minute. */
  SETTINGS_CHANGED,

  /**
   * The queued tasks that a self-sizing pool is {@linkplain dev.millrace.stats.KindStats#heldBack
   * holding back}, so that other kinds of task find a thread.
   */
  HELD_BACK,

  /** The seconds of the longest run within the last minute. A threshold of zero turns it off. */
  SLOW_RUN,

  /** The seconds of the longest wait within the last minute. A threshold of zero turns it off. */
  SLOW_WAIT,

  /**
   * The latest settings of a source, such as a file, were refused. It belongs to that source and
   * not to a pool, so it has no keys, and its rule is fixed.
   */
  SETTINGS_REFUSED;

  /** {@return its name in keys, such as {@code queue-full}} */
  public String key() {
    return Text.word(this);
  }
}
