package dev.millrace.engine.lane;

import dev.millrace.engine.state.RunState;
import dev.millrace.internal.support.StackGuard;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** Shuts one lane down. It terminates once it has no task waiting and none running. */
public final class LaneShutdown {
  private LaneShutdown() {}

  public static void shutdown(LaneQueue lane) {
    StackGuard.checkForSection();
    lane.lanes.lock.lock();
    try {
      lane.lanes.refresh(lane); // There may be no more ticks.
      lane.runState = Math.max(lane.runState, RunState.SHUTDOWN);
      wakeSubmitters(lane);
      lane.terminateIfDrained();
    } finally {
      lane.lanes.lock.held = 0;
    }
  }

  /**
   * Removes the waiting tasks and interrupts the running ones.
   *
   * @param removed receives their entries
   * @param end ends those entries, before the lane can terminate
   */
  public static void shutdownNow(
      LaneQueue lane, List<Runnable> removed, Consumer<Thread> interrupt, Runnable end) {
    Lanes lanes = lane.lanes;
    synchronized (lanes.lock) {
      lanes.lock.lockInMonitor();
      try {
        drainTo(lane, removed);
        lane.stopping++;
        lane.runState = RunState.STOP;
        lanes.update(lane); // No BLOCKED task may start now.
        lanes.publish();
        wakeSubmitters(lane);
      } finally {
        lanes.lock.held = 0;
      }
    }
    try {
      try {
        interruptRunning(lane, interrupt);
      } finally {
        lanes.host.roomFreed();
        end.run();
      }
    } finally {
      lanes.lock.lock();
      try {
        lane.stopping--;
        lane.terminateIfDrained();
      } finally {
        lanes.lock.held = 0;
      }
    }
  }

  /**
   * The lane is stopped first. A task whose thread has yet to start may be missed here, but that
   * thread then sees the state, and interrupts itself.
   */
  private static void interruptRunning(LaneQueue lane, Consumer<Thread> interrupt) {
    Map<LaneTask, Thread> running = new HashMap<>();
    synchronized (lane.lanes.lock) {
      lane.lanes.lock.lockInMonitor();
      try {
        for (PermitHolder holder : lane.lanes.host.holdersIn(lane)) {
          LaneTask task = Objects.requireNonNull(holder.permit());
          if (!task.interrupting) {
            running.put(task, holder.runner());
          }
        }
        running.keySet().forEach(task -> task.interrupting = true);
      } finally {
        lane.lanes.lock.held = 0;
      }
    }
    try {
      running.values().forEach(interrupt);
    } finally {
      running.keySet().forEach(task -> task.interrupting = false);
    }
  }

  public static boolean awaitTermination(LaneQueue lane, long nanos) throws InterruptedException {
    return isTerminated(lane) || lane.terminated.await(nanos, TimeUnit.NANOSECONDS);
  }

  public static boolean isTerminated(LaneQueue lane) {
    return lane.terminated.getCount() == 0;
  }

  /** Returns whether the calling thread is running one of the lane's tasks. */
  public static boolean isCallerIn(LaneQueue lane) {
    synchronized (lane.lanes.lock) {
      lane.lanes.lock.lockInMonitor();
      try {
        return lane.lanes.host.holdersIn(lane).stream()
            .anyMatch(holder -> holder.runner() == Thread.currentThread());
      } finally {
        lane.lanes.lock.held = 0;
      }
    }
  }

  /** Under the lock: removes the lane's QUEUED tasks, and adds their entries to the target. */
  static void drainTo(LaneQueue lane, List<Runnable> target) {
    List<LaneTask> tasks = new ArrayList<>();
    lane.anyQueue(queue -> LaneContents.addQueued(queue, tasks, Integer.MAX_VALUE));
    try {
      for (LaneTask task : tasks) {
        target.add(task.entry);
        lane.lanes.discard(task);
      }
    } finally {
      lane.lanes.publish();
    }
  }

  /** Under the lock: wakes the submitters of the lane's BLOCKED tasks. */
  static void wakeSubmitters(LaneQueue lane) {
    if (lane.size > lane.queued) {
      lane.anyQueue(
          queue -> {
            for (LaneTask task = queue.firstBlocked; task != null; task = queue.after(task)) {
              LockSupport.unpark(task.thread);
            }
            return false;
          });
    }
  }
}
