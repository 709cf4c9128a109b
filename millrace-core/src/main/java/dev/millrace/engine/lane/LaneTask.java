package dev.millrace.engine.lane;

import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.task.QueuedTask;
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
 * see it in the queue. A task is BLOCKED or QUEUED while its key's queue contains it, and RUNNING
 * while it is the permit of a {@link PermitHolder}. So a worker changes nothing here when it starts
 * and ends a QUEUED task. Unless noted, the fields are guarded by the lanes' lock.
 */
public final class LaneTask implements QueuedTask.InLane {
  public final LaneQueue lane;
  public final QueuedTask entry;

  /** Null for a task with no key. */
  final @Nullable Object key;

  /** The queue of its key, as of its last offer. */
  KeyQueue queue;

  /** Its place in that queue. */
  int position;

  /** Whether it is BLOCKED. It is also read without the lock. */
  volatile boolean blocked;

  /** The submitter while it is BLOCKED, and the spare while one runs it for a waiter. */
  @Nullable Thread thread;

  /** Why its last offer found no room, or null. Used by the submitter. */
  Room.@Nullable Shortage shortage;

  /** Whether it was accepted only because a thread could take it at once. Used by the submitter. */
  boolean needsThread;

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

  public boolean isBlocked() {
    return blocked;
  }

  /** For a thread that is about to wait for this task. It takes no lock, since a guess will do. */
  public void letWorkersLead(long maxNanos) {
    lane.lanes.lock.letHoldersLead(lane.size, maxNanos);
  }

  boolean isWaiting() {
    return queue.contains(this);
  }

  @Override
  public void ended(Outcome how) {
    lane.lanes.count(lane, how);
  }
}
