package dev.millrace.internal.wait;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.PaddedLong;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the consumers of one of the JDK's plain queues out of its blocking methods while elements
 * keep coming, since such a queue wakes a blocked consumer even if another is about to poll.
 *
 * <p>Invariant: a consumer that is kept out either spins, or is on {@link Standby}, or waits for
 * the one that is. All end soon after the elements stop or pile up, so an element that somebody
 * adds directly to the queue needs no signal from us.
 */
final class PollingAccess<E> extends QueueAccess<E> implements BooleanSupplier {
  /** How far a producer may get ahead while a consumer backs off, and how fast it can be. */
  private static final int MAX_LEAD = 4_096;

  private static final long MIN_NANOS_PER_ADD = 20;

  private static final long NONE = 0;
  private static final long WITH_CONSUMER = 1;
  private static final long WITH_PRODUCER = 2;

  private final PaddedLong taken;
  private final int capacity;
  private final Spinner spinner = new Spinner();
  private final Standby standby = new Standby();
  private final PaddedLong spinners = new PaddedLong();

  /** Whom a consumer last met inside the queue. Any consumer writes it; it is only a hint. */
  private final PaddedLong collision = spinners.neighbour();

  /** Written by producers without synchronization, since only its pace matters. */
  private final PaddedLong added = new PaddedLong();

  /** Opened when the consumer that stands by stops doing so. Null if there is none. */
  private final AtomicReference<@Nullable CountDownLatch> standbyEnded = new AtomicReference<>();

  PollingAccess(BlockingQueue<E> queue, PaddedLong taken) {
    super(queue);
    this.taken = taken;
    this.capacity = queue.remainingCapacity();
  }

  @Override
  public boolean offer(E element) {
    if (!queue.offer(element)) {
      return false;
    }
    added.setOpaque(added.getOpaque() + 1);
    return true;
  }

  /** Takes an element if there is one. After a collision, one consumer first backs off. */
  @Override
  public @Nullable E poll() {
    if (collision.getOpaque() != NONE) {
      backOff();
    }
    long takenBefore = taken.getOpaque();
    long addedBefore = added.getOpaque();
    E element = queue.poll();
    if (taken.getOpaque() != takenBefore) {
      collision.setOpaque(WITH_CONSUMER);
    } else if (added.getOpaque() != addedBefore) {
      collision.setOpaque(WITH_PRODUCER);
    }
    return element;
  }

  /** Contention also slows a producer, so one that runs alone gets only part of the room. */
  private void backOff() {
    long other = collision.getOpaque();
    collision.setOpaque(NONE);
    if (other == WITH_CONSUMER) {
      Backoff.whileAdvancing(taken, Backoff.CONSUMER_NANOS);
    } else {
      int lead = Math.min(capacity / 2, MAX_LEAD) - queue.size();
      Backoff.whileAdvancing(added, Math.min(lead * MIN_NANOS_PER_ADD, Backoff.CONSUMER_NANOS));
    }
  }

  @Override
  public @Nullable E take(long nanos) throws InterruptedException {
    if (nanos <= 0) {
      return super.take(nanos);
    }
    long deadline = Deadline.after(nanos);
    standby.drained(capacity);
    boolean maySpin = standby.maySpin(spinners.add(1));
    try {
      if (maySpin) {
        spinner.spinUntil(this);
      }
    } finally {
      spinners.add(-1);
    }
    if (!maySpin && standby.keepsUp()) {
      standBy(deadline);
    }
    return super.take(Deadline.remainingNanos(deadline));
  }

  /** Returns whether a spin should end. */
  @Override
  public boolean getAsBoolean() {
    return !queue.isEmpty() || Thread.currentThread().isInterrupted();
  }

  private void standBy(long deadline) throws InterruptedException {
    CountDownLatch ended = new CountDownLatch(1);
    CountDownLatch other = standbyEnded.compareAndExchange(null, ended);
    if (other != null) {
      var unused = other.await(Deadline.remainingNanos(deadline), NANOSECONDS);
      return;
    }
    try {
      while (standby.pause(deadline)) {
        // The active consumers still keep up.
      }
    } finally {
      standbyEnded.set(null);
      ended.countDown();
    }
  }
}
