package dev.millrace.engine.lane;

import dev.millrace.engine.state.RunState;
import dev.millrace.internal.support.IntrusiveList;
import org.jspecify.annotations.Nullable;

/**
 * Decides where a worker gets its next task: round robin over the lanes that have a runnable task
 * and the plain queue. The lanes' lock guards it.
 */
final class Turns {
  private final RunState state;
  private final LaneHost host;

  /** Has every lane with a runnable task, and some that had one. The first is next. */
  private final IntrusiveList<LaneQueue> ring = new IntrusiveList<>();

  private int runnableLanes;

  /** How many of the runnable lanes hold an isolated kind. */
  private int runnableKinds;

  private int turnsSincePlain;

  Turns(RunState state, LaneHost host) {
    this.state = state;
    this.host = host;
  }

  void setRunnable(LaneQueue lane, int runnable) {
    int change = Integer.signum(runnable) - Integer.signum(lane.runnable);
    if (runnable > 0 && !lane.listed) {
      ring.addLast(lane);
      lane.listed = true;
    }
    runnableLanes += change;
    runnableKinds += lane.name == null ? change : 0;
    lane.runnable = runnable;
  }

  /**
   * Returns the lane whose turn it is, or null for the plain queue.
   *
   * @param running how many tasks of all lanes are running
   */
  @Nullable LaneQueue choose(boolean plainWaits, int running) {
    if (runnableKinds > 0) {
      // In a FIFO pool, a task may wait for an earlier one. Isolating a kind must not make that a
      // deadlock, so of the queues that have no thread, the one with the oldest task gets this one.
      LaneQueue starved = oldestStarvedKind();
      if (plainWaits
          && running >= state.workers() - 1
          && (starved == null || host.firstPlainArrival() - starved.firstArrival() < 0)) {
        return null;
      } else if (starved != null) {
        return starved;
      }
    }
    if (runnableLanes == 0 || (plainWaits && turnsSincePlain >= runnableLanes)) {
      turnsSincePlain = 0;
      return null;
    }
    turnsSincePlain += plainWaits ? 1 : 0;
    return nextInRing();
  }

  private @Nullable LaneQueue oldestStarvedKind() {
    LaneQueue oldest = null;
    for (LaneQueue lane = ring.first(); lane != null; lane = lane.next()) {
      boolean starved = lane.name == null && lane.runnable > 0 && lane.running == 0;
      if (starved && (oldest == null || lane.firstArrival() - oldest.firstArrival() < 0)) {
        oldest = lane;
      }
    }
    return oldest;
  }

  @SuppressWarnings("NullAway") // Some lane has a runnable task.
  private LaneQueue nextInRing() {
    LaneQueue lane = ring.first();
    for (; lane.runnable == 0; lane = ring.first()) {
      ring.remove(lane);
      lane.listed = false;
    }
    if (lane.next() != null) {
      ring.remove(lane);
      ring.addLast(lane);
    }
    return lane;
  }
}
