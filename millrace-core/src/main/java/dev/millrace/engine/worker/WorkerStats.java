package dev.millrace.engine.worker;

import dev.millrace.engine.report.Outcome;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * The counts of one worker, which it alone writes. The object outlives its worker and is reused, so
 * totals never have to be moved and can never be seen to fall.
 */
public final class WorkerStats implements Outcome.Counter {
  private static final VarHandle CELL = MethodHandles.arrayElementVarHandle(long[].class);

  /** A cache line of unused cells on each side of the counts. */
  private static final int PADDING = 8;

  private final long[] cells = new long[2 * PADDING + Outcome.CANCELLED.index() + 1];

  /** The next in the registry's list of all. */
  final @Nullable WorkerStats older;

  /** The next in its stack of unused ones. */
  @Nullable WorkerStats nextUnused;

  /** Null while it is unused, or its worker is an idle spare. */
  volatile @Nullable Worker worker;

  /** The task that was last seen running. If two samplers race, either wins. */
  private volatile @Nullable FirstSeen running;

  /** The task that the last tick found in a hook, or -1. Used by the housekeeper only. */
  private long inHook = -1;

  /** When a task was first seen. A task is known by the number of those that ended before it. */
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

  /** Returns how many tasks have ended here, which is also the number of the one that runs. */
  public long completed() {
    return total(Outcome.SUCCEEDED) + total(Outcome.FAILED) + total(Outcome.CANCELLED);
  }

  /**
   * Returns when the running task was first seen, which is now if nobody has seen it yet. That is
   * how a task gets an age without a clock being read for it.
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
   * Returns whether, at this tick and the last, the worker was marked idle because its future is
   * complete, while a hook or a callback of that same task still had its thread.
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
