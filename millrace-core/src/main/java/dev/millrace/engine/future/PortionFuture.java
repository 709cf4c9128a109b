package dev.millrace.engine.future;

import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.engine.task.TaskOwner;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The future of a task of an {@link ItemRun}. It can be waited for even after it is cancelled. */
final class PortionFuture extends SubmittedFuture<@Nullable Void> {
  /** The task, unless it has succeeded, so that the call's failure can name the item. */
  @Nullable Runnable named;

  /** The thread that is in the task, if any. That thread writes it. */
  volatile @Nullable Thread runner;

  private @Nullable PortionFuture older;

  PortionFuture(TaskOwner owner, Runnable task) {
    super(owner, task, null);
    this.named = task;
  }

  private boolean hasSucceeded() {
    return isDone() && outcome() == Outcome.SUCCEEDED;
  }

  private boolean isRunningOnAnotherThread() {
    Thread seen = runner;
    return seen != null && seen != Thread.currentThread();
  }

  @Override
  protected void onDone() {
    if (hasSucceeded()) {
      named = null;
    }
    super.onDone();
  }

  /**
   * A call's futures that are not known to have succeeded, newest first. Only the caller changes
   * the list. Another thread that walks it meanwhile may also meet some that have been unlinked.
   */
  static final class Chain {
    /** Only one of several threads that wait at once is woken. The others look this often. */
    private static final long POLL_NANOS = 50_000_000;

    private volatile @Nullable PortionFuture newest;
    private int size;

    /** Set before the runners are read, and read after one is cleared. */
    private volatile @Nullable Thread waiter;

    void add(PortionFuture future, long inFlight) {
      future.older = newest;
      if (++size > 2 * inFlight + 1) {
        unlinkSucceededAfter(future);
      }
      newest = future;
    }

    private void unlinkSucceededAfter(PortionFuture first) {
      PortionFuture kept = first;
      for (PortionFuture next = kept.older; next != null; next = kept.older) {
        if (next.hasSucceeded()) {
          kept.older = next.older;
          size--;
        } else {
          kept = next;
        }
      }
    }

    /** Notes that a future's thread has left its task. */
    void left(PortionFuture future) {
      future.runner = null;
      LockSupport.unpark(waiter);
    }

    /** Cancels newest first, or an interrupted worker would go on to start the later tasks. */
    void cancelAll() {
      for (PortionFuture future = newest; future != null; future = future.older) {
        if (!future.isDone()) {
          future.cancel(future.runner != Thread.currentThread());
        }
      }
    }

    /** Waits, through interrupts, until no other thread is in one of the tasks. */
    void awaitRunners() {
      boolean interrupted = false;
      waiter = Thread.currentThread();
      for (PortionFuture future = newest; future != null; future = future.older) {
        while (future.isRunningOnAnotherThread()) {
          LockSupport.parkNanos(this, POLL_NANOS);
          interrupted |= Thread.interrupted();
        }
      }
      waiter = null;
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
