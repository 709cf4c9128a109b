package dev.millrace.engine.lane;

import java.util.function.Consumer;

/** What a self-sizing pool does to a lane while it is short of threads. */
public final class ThreadShares {
  private final Lanes lanes;

  ThreadShares(Lanes lanes) {
    this.lanes = lanes;
  }

  /**
   * Limits a lane's threads, without signalling a worker. Returns how many tasks this limit alone
   * keeps from starting.
   *
   * @param sharesRoom whether the lane of a kind must leave room in the pool's queue
   */
  public int setShare(LaneQueue lane, int threads, boolean sharesRoom) {
    lanes.lock.lock();
    try {
      lane.threadShare = threads;
      lane.sharesRoom = sharesRoom || lane.name != null;
      lanes.update(lane);
      lanes.publish();
      return Math.max(lane.allowedByOwnLimits() - lane.runnable, 0);
    } finally {
      lanes.lock.held = 0;
    }
  }

  /** Returns whether a task of the lane would start if the pool gave it a thread. */
  public boolean waitsForThreads(LaneQueue lane) {
    lanes.lock.lock();
    try {
      return lane.allowedByOwnLimits() > 0;
    } finally {
      lanes.lock.held = 0;
    }
  }

  /** Returns when the first task of a kind's lane arrived, or the present time if it has none. */
  public long firstArrival(LaneQueue lane) {
    lanes.lock.lock();
    try {
      return lane.firstArrival();
    } finally {
      lanes.lock.held = 0;
    }
  }

  /**
   * Runs an action under the lock, unless the pool is shut down. It is given a way to add tasks to
   * a kind's lane whatever the room, and no submitter can add one in between. No worker is
   * signalled.
   */
  public void moveIn(LaneQueue lane, Consumer<Consumer<LaneTask>> action) {
    synchronized (lanes.lock) {
      lanes.lock.lockInMonitor();
      try {
        if (lanes.state.isRunning()) {
          // A cell is reserved ahead, since a task that has left the plain queue must get in.
          lane.unkeyed.reserve();
          action.accept(
              task -> {
                lanes.append(task, false);
                lanes.publish();
                lane.unkeyed.reserve();
              });
        }
      } finally {
        lanes.lock.held = 0;
      }
    }
  }
}
