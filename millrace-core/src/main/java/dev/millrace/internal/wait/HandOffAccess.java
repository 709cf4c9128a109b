package dev.millrace.internal.wait;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets one consumer of a {@code SynchronousQueue} spin before it blocks. The queue would not know
 * of that consumer, so producers first try a slot beside it.
 *
 * <pre>
 * null     to WAITING   a consumer begins to spin, and owns the slot until it is null again
 * WAITING  to element   a producer has handed the element to that consumer
 * any      to null      the consumer leaves, with the element if there is one
 * </pre>
 */
final class HandOffAccess<E> extends QueueAccess<E> implements BooleanSupplier {
  private static final long WAKE_UP_NANOS = 3_000;

  private final Object waiting = new Object();
  private final AtomicReference<@Nullable Object> slot = new AtomicReference<>();
  private final Spinner spinner = Spinner.withoutYielding();

  /** Whether the last element went through the slot. Any producer writes it; it is only a hint. */
  private boolean slotWasUsed;

  HandOffAccess(BlockingQueue<E> queue) {
    super(queue);
    slot.compareAndSet(null, null); // Links the call site, which a full heap would prevent.
  }

  @Override
  public boolean offer(E element) {
    if (slotWasUsed && slot.get() != waiting) {
      awaitConsumer();
    }
    boolean handed = slot.get() == waiting && slot.compareAndSet(waiting, element);
    if (handed != slotWasUsed) {
      slotWasUsed = handed;
    }
    return handed || queue.offer(element);
  }

  /** The consumer of the last element may be back sooner than another could be woken. */
  private void awaitConsumer() {
    long start = System.nanoTime();
    while (slot.get() != waiting && System.nanoTime() - start < WAKE_UP_NANOS) {
      Thread.onSpinWait();
    }
  }

  /** Producers that are blocked in the queue go before those that would find the slot. */
  @Override
  public @Nullable E poll() {
    return queue.poll();
  }

  @Override
  @SuppressWarnings("unchecked") // Only offer() puts anything else there.
  public @Nullable E take(long nanos) throws InterruptedException {
    if (nanos > 0 && slot.get() == null && slot.compareAndSet(null, waiting)) {
      try {
        spinner.spinUntil(this);
      } catch (VirtualMachineError noRoom) {
        // A producer may have filled the slot, and the element must not be lost.
      }
      if (!slot.compareAndSet(waiting, null)) {
        E element = (E) slot.get();
        slot.set(null);
        return element;
      }
    }
    return super.take(nanos);
  }

  /** Returns whether a spin should end. */
  @Override
  public boolean getAsBoolean() {
    return slot.get() != waiting || Thread.currentThread().isInterrupted();
  }
}
