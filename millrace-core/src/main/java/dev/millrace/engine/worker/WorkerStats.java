package dev.millrace.engine.worker;

import dev.millrace.engine.report.Outcome;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * The task counts of one worker, which is their only writer. The object is reused by later workers,
 * so counts never have to be moved and a total is never seen to fall.
 */
public final class WorkerStats implements Outcome.Counter {
  private static final VarHandle CELL = MethodHandles.arrayElementVarHandle(long[].class);

  /** A cache line of unused cells on each side of the counts. */
  private static final int PADDING = 8;

  private final long[] cells = new long[2 * PADDING + Outcome.REJECTED.index() + 1];

  /** The next node in the registry's list of all stats. */
  final @Nullable WorkerStats older;

  /** The next node in the registry's stack of unused stats. */
  @Nullable WorkerStats nextUnused;

  /** Null while this object is unused, or its worker is an idle spare. */
  volatile @Nullable Worker worker;

  /** The task that was last seen running. If two samplers race, either wins. */
  private volatile @Nullable FirstSeen running;

  /** The task that the last tick found in a hook, or -1. Used by the housekeeper only. */
  private long inHook = -1;

  /** When a task was first seen. A task's number is the count of tasks that ended before it. */
  private record FirstSeen(long task, long nanoTime) {}

  WorkerStats(@Nullable WorkerStats older) {
    this.older = older;
  }

  public @Nullable Worker worker() {
    return worker;
  }

  @Override
  public void count(Outcome outcome) {
    int cell = PADDING + outcome.index();
    CELL.setVolatile(cells, cell, cells[cell] + 1);
  }

  long total(Outcome outcome) {
    return (long) CELL.getVolatile(cells, PADDING + outcome.index());
  }

  /** Returns how many tasks have ended here, which is also the running task's number. */
  public long completed() {
    return total(Outcome.SUCCEEDED)
        + total(Outcome.FAILED)
        + total(Outcome.CANCELLED)
        + total(Outcome.REJECTED);
  }

  /**
   * Returns when the running task was first seen, recording {@code now} the first time. This gives
   * tasks an age without the worker reading the clock.
   */
  public long noteRunning(long now) {
    long task = completed();
    Worker current = worker;
    FirstSeen seen = running;
    if (current == null || current.thread.isWaiting() || !current.isActive()) {
      return now;
    }
    if (seen == null || seen.task() != task) {
      seen = new FirstSeen(task, now);
      running = seen;
    }
    return seen.nanoTime();
  }

  /** Returns how long ago the task of this number was first seen running; 0 if it never was. */
  public long ageNanos(long task, long now) {
    FirstSeen seen = running;
    return seen != null && seen.task() == task ? Math.max(now - seen.nanoTime(), 0) : 0;
  }

  /**
   * Returns whether, at this tick and the last, the worker was marked idle because its task's
   * future is complete, but was still running a hook or a callback of that task.
   */
  boolean isStuckInHook() {
    long before = inHook;
    long task = completed();
    Worker current = worker;
    inHook = current != null && current.isMarkedIdle() && current.isActive() ? task : -1;
    return inHook >= 0 && inHook == before;
  }

  void release() {
    worker = null;
    running = null;
  }
}
