package dev.millrace.engine.lane;

import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.internal.support.IntrusiveList;
import org.jspecify.annotations.Nullable;

/**
 * A task's place in a lane, and then its permit.
 *
 * <pre>
 * OUTSIDE  to QUEUED    there is room
 * OUTSIDE  to BLOCKED   there is none, and its submitter waits
 * BLOCKED  to QUEUED    there is room now
 * any      to RUNNING   a thread starts it, and so holds its permit
 * any      to OUTSIDE   it is removed, or its permit is returned
 * </pre>
 *
 * <p>A BLOCKED task stands in line and may start in its turn, but takes no room, and users do not
 * see it in the queue. Unless noted, the fields are guarded by the lanes' lock.
 */
public final class LaneTask extends IntrusiveList.Node<LaneTask> implements QueuedTask.InLane {
  // Not an enum, whose static initializer could first run on a full heap.
  static final byte OUTSIDE = 0;
  static final byte BLOCKED = 1;
  static final byte QUEUED = 2;
  static final byte RUNNING = 3;

  public final LaneQueue lane;
  public final QueuedTask entry;

  /** Null for a task with no key. */
  final @Nullable Object key;

  /** The queue of its key, as of its last offer. */
  KeyQueue queue;

  byte state;

  /** Whether the state is BLOCKED, for readers without the lock. */
  volatile boolean blocked;

  /** The submitter while it is BLOCKED, and the runner while it is RUNNING. */
  @Nullable Thread thread;

  /** Why its last offer found no room, or null. Used by the submitter. */
  Room.@Nullable Shortage shortage;

  /** Whether it was accepted only because a thread could take it at once. Used by the submitter. */
  boolean needsThread;

  /**
   * Set by the runner once the task's own code has ended, and published by the task's future. Its
   * permit then counts as room, so a caller who gets the result and submits again is not refused.
   */
  boolean finishing;

  /** Written by the runner, and counted when the permit is returned. */
  @Nullable Outcome outcome;

  /** The last tasks to start on this task's permit, in its lane and for its key. */
  @Nullable LaneTask laneBorrower;

  @Nullable LaneTask keyBorrower;

  /** Set under the lock while the lane's {@code shutdownNow} interrupts the runner. */
  volatile boolean interrupting;

  public LaneTask(LaneQueue lane, @Nullable Object key, QueuedTask entry) {
    this.lane = lane;
    this.key = key;
    this.entry = entry;
    this.queue = lane.unkeyed;
  }

  /** Returns an entry's place in a lane, or null if it is a plain task. */
  public static @Nullable LaneTask of(@Nullable Runnable entry) {
    return entry instanceof QueuedTask queued ? (LaneTask) queued.lane : null;
  }

  /** Returns whether the tasks of its key must never overlap. */
  public boolean isOrdered() {
    return key != null && lane.perKey == 1;
  }

  public boolean isIn(Lanes lanes) {
    return lane.lanes == lanes;
  }

  public boolean needsThread() {
    return needsThread;
  }

  /** Called by the runner, just before it publishes the task's result. */
  public void markFinishing() {
    finishing = true;
  }

  public boolean isBlocked() {
    return blocked;
  }

  boolean isWaiting() {
    return state == BLOCKED || state == QUEUED;
  }

  @Override
  public void ended(Outcome how) {
    if (thread == Thread.currentThread() && state == RUNNING) {
      outcome = how;
      finishing = true;
    } else {
      lane.lanes.count(lane, how);
    }
  }
}
