package dev.millrace.engine.execution;

import dev.millrace.engine.helper.HelperExecutor;
import dev.millrace.engine.helper.HelperTask;
import dev.millrace.engine.helper.Maintenance;
import dev.millrace.internal.support.Deadline;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Cancels the futures of many tasks that have left the queue together.
 *
 * <p>Cancelling one runs its callbacks, and those may wait for another that has not had its turn.
 * So when the caller makes no progress, the rest are also posted to the callback executor, which
 * adds threads as they block. Whichever thread first takes an entry cancels it.
 */
final class BulkCancellation {
  private static final long STUCK_NANOS = 2 * Maintenance.TICK_NANOS;
  private static final long START_NANOS = 1_000_000_000;

  /** If this many are blocked, another is unlikely to free them. */
  private static final int MAX_AWAITED_HELPERS = 3;

  private final HelperExecutor callbacks;
  private final AtomicReferenceArray<@Nullable Runnable> entries;
  private final Consumer<Runnable> cancel;
  private final CountDownLatch unfinished;

  /** The threads that are cancelling an entry now. */
  private final Set<Thread> threads = ConcurrentHashMap.newKeySet();

  /** {@code cancel} is applied to each entry once, and must not throw. */
  BulkCancellation(HelperExecutor callbacks, List<Runnable> entries, Consumer<Runnable> cancel) {
    this.callbacks = callbacks;
    this.entries = new AtomicReferenceArray<>(entries.toArray(new Runnable[0]));
    this.cancel = cancel;
    this.unfinished = new CountDownLatch(entries.size());
  }

  /** Cancels the entries on the calling thread, with help if that blocks. */
  void runInCaller() {
    HelperTask check = scheduleCheck();
    for (int i = 0; i < entries.length(); i++) {
      cancelIfFirst(i);
    }
    check.cancel();
  }

  /**
   * Cancels the entries on helpers, and waits until those have finished or are all blocked. This is
   * for a caller that hands tasks to the user: a callback may wait for one of their futures too.
   */
  void runOnHelpers() {
    postRemaining();
    Deadline forFirstHelper = new Deadline(START_NANOS);
    boolean interrupted = false;
    for (long seen = unfinished.getCount(); seen > 0; seen = unfinished.getCount()) {
      try {
        if (!unfinished.await(STUCK_NANOS, TimeUnit.NANOSECONDS)
            && unfinished.getCount() == seen
            && (threads.isEmpty() ? forFirstHelper.remainingNanos() <= 0 : areAllBlocked())) {
          break;
        }
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    if (unfinished.getCount() == entries.length() && threads.isEmpty()) {
      runInCaller(); // No helper could be started.
    }
  }

  private boolean areAllBlocked() {
    return threads.size() >= Math.min(unfinished.getCount(), MAX_AWAITED_HELPERS)
        && threads.stream().noneMatch(thread -> thread.getState() == Thread.State.RUNNABLE);
  }

  private HelperTask scheduleCheck() {
    long seen = unfinished.getCount();
    HelperTask check = HelperTask.of(callbacks, STUCK_NANOS, () -> postUnlessMovedFrom(seen));
    check.schedule();
    return check;
  }

  private void postUnlessMovedFrom(long seen) {
    if (unfinished.getCount() == seen) {
      postRemaining();
    } else if (unfinished.getCount() > 0) {
      scheduleCheck();
    }
  }

  private void postRemaining() {
    IntStream.range(0, entries.length())
        .filter(i -> entries.get(i) != null)
        .forEach(i -> callbacks.post(() -> cancelIfFirst(i)));
  }

  private void cancelIfFirst(int index) {
    threads.add(Thread.currentThread());
    try {
      Runnable entry = entries.getAndSet(index, null);
      if (entry != null) {
        cancel.accept(entry);
        unfinished.countDown();
      }
    } finally {
      threads.remove(Thread.currentThread());
    }
  }
}
