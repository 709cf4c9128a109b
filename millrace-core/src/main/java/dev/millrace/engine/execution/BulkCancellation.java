package dev.millrace.engine.execution;

import dev.millrace.engine.helper.HelperExecutor;
import dev.millrace.engine.helper.HelperTask;
import dev.millrace.engine.helper.Maintenance;
import dev.millrace.engine.state.TerminationGuard;
import dev.millrace.internal.support.Deadline;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Cancels the futures of many tasks that have left the queue together.
 *
 * <p>Cancelling a future runs its callbacks, which may wait for a future later in the list. So if
 * there is no progress, a helper thread starts cancelling from the end of the list.
 *
 * <p>Tasks that are handed to the user keep their futures pending, and a callback may wait for
 * those futures too. The caller then runs no callback itself, and waits for the helpers only until
 * they have ended or are all blocked.
 */
final class BulkCancellation {
  private static final long STUCK_NANOS = 2 * Maintenance.TICK_NANOS;
  private static final long HELPER_START_NANOS = 1_000_000_000;

  /** If this many helper threads are blocked, one more is unlikely to unblock them. */
  private static final int MAX_AWAITED_HELPERS = 3;

  private final TerminationGuard guard;
  private final HelperExecutor callbacks;
  private final Deque<Runnable> remaining;
  private final Consumer<Runnable> cancel;
  private final CountDownLatch unfinished;
  private final Set<Thread> helpers = ConcurrentHashMap.newKeySet();

  BulkCancellation(
      TerminationGuard guard,
      HelperExecutor callbacks,
      List<Runnable> entries,
      Consumer<Runnable> cancel) {
    this.guard = guard;
    this.callbacks = callbacks;
    this.remaining = new ConcurrentLinkedDeque<>(entries);
    this.cancel = cancel;
    this.unfinished = new CountDownLatch(entries.size());
  }

  /** Applies {@code cancel}, which must not throw, to each entry once. */
  void run(boolean handsOver) {
    HelperTask check = scheduleCheck();
    if (handsOver) {
      leaveToHelpers();
    }
    // Blocked helpers, which may be waiting for a lock that the caller holds, finish the rest
    // later.
    if (!handsOver || helpers.isEmpty()) {
      drain(remaining::pollFirst);
      check.cancel();
    }
  }

  /** Returns when the helpers have finished or are all blocked, or if none could be started. */
  private void leaveToHelpers() {
    callbacks.execute(() -> help(remaining::pollFirst));
    long forFirstHelper = Deadline.after(HELPER_START_NANOS);
    boolean interrupted = false;
    for (long seen = unfinished.getCount(); seen > 0; seen = unfinished.getCount()) {
      try {
        if (!unfinished.await(STUCK_NANOS, TimeUnit.NANOSECONDS)
            && unfinished.getCount() == seen
            && (helpers.isEmpty()
                ? Deadline.remainingNanos(forFirstHelper) <= 0
                : areAllBlocked())) {
          break;
        }
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private boolean areAllBlocked() {
    return (remaining.isEmpty() || helpers.size() >= MAX_AWAITED_HELPERS)
        && helpers.stream().noneMatch(helper -> helper.getState() == Thread.State.RUNNABLE);
  }

  private HelperTask scheduleCheck() {
    long seen = unfinished.getCount();
    HelperTask check = HelperTask.of(callbacks, STUCK_NANOS, () -> helpIfNoProgress(seen));
    check.schedule();
    return check;
  }

  private void helpIfNoProgress(long seen) {
    if (remaining.isEmpty()) {
      return;
    }
    boolean stuck = unfinished.getCount() == seen;
    scheduleCheck(); // This helper may get stuck too.
    if (stuck) {
      help(remaining::pollLast);
    }
  }

  private void help(Supplier<@Nullable Runnable> next) {
    helpers.add(Thread.currentThread());
    try {
      guard.runHeld(() -> drain(next));
    } finally {
      helpers.remove(Thread.currentThread());
    }
  }

  private void drain(Supplier<@Nullable Runnable> next) {
    for (Runnable entry = next.get(); entry != null; entry = next.get()) {
      cancel.accept(entry);
      unfinished.countDown();
    }
  }
}
