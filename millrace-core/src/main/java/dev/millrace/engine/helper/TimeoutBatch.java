package dev.millrace.engine.helper;

import dev.millrace.internal.support.HeapGuard;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Recent time-outs that share one timer. Most time-outs are cancelled soon, and here adding and
 * cancelling one take a CAS each. When the batch is due, those that are left get their own timers.
 *
 * <p>A batch is open, and then closed. A slot is empty or holds a time-out, which belongs to
 * whoever clears the slot: its canceller, the thread that added it, or {@link #run}.
 *
 * <p>Invariant: a batch is due no later than any time-out in it.
 */
final class TimeoutBatch extends HelperTask {
  static final int SIZE = 256;

  /** About 34 ms: the longest that a batch stays open, and so keeps an idle pool's helper busy. */
  static final long MAX_OPEN_NANOS = 1 << 25;

  private final AtomicReferenceArray<@Nullable HelperTask> slots;
  private volatile boolean closed;

  /** Where to look for an empty slot. Any thread that adds writes it; a stale value is harmless. */
  private int next;

  private TimeoutBatch(
      HelperExecutor executor,
      long now,
      long delay,
      AtomicReferenceArray<@Nullable HelperTask> slots) {
    super(executor, now, delay);
    this.slots = slots;
  }

  /** Schedules and returns an empty batch that is due before the given deadline is half reached. */
  static TimeoutBatch open(HelperExecutor executor, long deadline) {
    long now = executor.timers().now();
    // Due at a multiple of a power of two, so that one wake-up serves many batches.
    long period = Long.highestOneBit(Math.min(Math.max((deadline - now) / 2, 1), MAX_OPEN_NANOS));
    // The slots are allocated first, which keeps their header off the cache line of next.
    AtomicReferenceArray<@Nullable HelperTask> slots = new AtomicReferenceArray<>(SIZE);
    TimeoutBatch batch = new TimeoutBatch(executor, now, period - now % period, slots);
    batch.schedule();
    return batch;
  }

  /** Adds a time-out, unless this batch is full, closed or due too late. */
  boolean tryAdd(HelperTask timeout) {
    if (timeout.deadline() < deadline()) {
      return false;
    }
    for (int slot = next; slot < SIZE; slot++) {
      timeout.storedAt(slots, slot);
      if (slots.compareAndSet(slot, null, timeout)) {
        next = slot + 1;
        // Paired with the write of closed before the slots are read: either that thread finds the
        // time-out, or we see the flag and take it back.
        return !closed || !tryRemove(timeout);
      }
    }
    return false;
  }

  /** Removes a time-out from its batch. Returns false if it is in none. */
  @SuppressWarnings("unchecked") // Only tryAdd() records such a container.
  static boolean tryRemove(HelperTask timeout) {
    // A timer queue may be rewriting both fields. It has then cleared the slot, so the CAS fails.
    return timeout.container() instanceof AtomicReferenceArray<?> slots
        && ((AtomicReferenceArray<@Nullable HelperTask>) slots)
            .compareAndSet(timeout.slot() & (SIZE - 1), timeout, null);
  }

  @Override
  protected void run() {
    closed = true;
    for (int slot = 0; slot < SIZE; slot++) {
      HelperTask timeout = slots.get(slot);
      if (timeout != null && slots.compareAndSet(slot, timeout, null)) {
        while (!trySchedule(timeout)) {
          // The heap was full.
        }
      }
    }
  }

  private static boolean trySchedule(HelperTask timeout) {
    try {
      timeout.schedule();
      return true;
    } catch (Error failure) {
      HeapGuard.pauseOrThrow(failure);
      return false;
    }
  }

  /** Closes this batch, and cancels its timer unless a time-out still needs it. */
  void close() {
    closed = true;
    for (int slot = 0; slot < SIZE; slot++) {
      if (slots.get(slot) != null) {
        return;
      }
    }
    cancel();
  }
}
