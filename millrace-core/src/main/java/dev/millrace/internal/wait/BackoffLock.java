package dev.millrace.internal.wait;

import dev.millrace.internal.support.PaddedLong;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.locks.LockSupport;

/**
 * A lock for short sections that every task passes. It is not reentrant, and needs no memory.
 *
 * <p>Under a stream of tiny tasks, a monitor hands itself from core to core for each task, with all
 * the data that it guards. Here a thread that finds the lock held {@linkplain Backoff backs off}
 * while its rival gets on quickly, which is two to three times as fast. After that it waits its
 * turn: one waiter polls, and the others block on a monitor.
 *
 * <p>Any call can overflow the stack. So none follows the acquisition, and the holder releases the
 * lock by writing 0 to {@link #held} in a {@code finally} block. On a full heap the JVM may skip
 * that block, though it does release monitors. So a section that allocates, unless every task
 * passes it, is also inside this object's monitor: see {@link #lockInMonitor}.
 */
public final class BackoffLock {
  private static final int HELD_IN_MONITOR = 2;

  private static final int YIELDS_BEFORE_PARKING = 100;
  private static final long PARK_NANOS = 100_000;

  /**
   * Longer than a holder is likely to be preempted, since blocked virtual threads form a convoy.
   */
  private static final long VIRTUAL_SPIN_NANOS = 20_000_000;

  private static final int IN_STEP_DRAINS = 4;
  private static final long IN_STEP_NANOS = 20_000;

  /** After a needless back-off, as when the producer waits for each result. */
  private static final int DRAINS_TO_SKIP = 12;

  // A consumer's back-off can be longer than on a queue, since more data follows this lock to
  // another core. The fastest producer takes over twice NANOS_PER_PLACE to fill a place.
  private static final long MIN_CONSUMER_NANOS = 60_000;
  private static final long MAX_CONSUMER_NANOS = 300_000;
  private static final long NANOS_PER_PLACE = 30;

  private static final AtomicIntegerFieldUpdater<BackoffLock> HELD =
      AtomicIntegerFieldUpdater.newUpdater(BackoffLock.class, "held");

  /** Loaded now, since the first contention may come when the heap is full. */
  @SuppressWarnings("unused")
  private static final Class<?>[] PRELOADED = {Backoff.class, LockSupport.class, Math.class};

  static {
    var unused = Spinner.isOnVirtualThread(); // Initializes that class, for the same reason.
  }

  public volatile int held;

  /** Rises by two for each acquisition, which Backoff then allows twice its usual time. */
  private final PaddedLong progress = new PaddedLong();

  // Written by consumers without synchronization: a race costs one back-off too many or too few.
  private int drains;
  private long firstDrainAt;

  /** Acquires the lock, with the short back-off of a thread whose caller is waiting. */
  public void lock() {
    if (!tryLock()) {
      Backoff.whileAdvancing(progress, Backoff.PRODUCER_NANOS);
      lockInTurn();
    }
  }

  /**
   * Acquires the lock, with the long back-off of a consumer.
   *
   * @param capacity the bound that a producer should not reach meanwhile
   */
  public void lockAsConsumer(int capacity) {
    if (isInStep() || !tryLock()) {
      long before = progress.getOpaque();
      long nanos = Math.max(capacity * NANOS_PER_PLACE, MIN_CONSUMER_NANOS);
      Backoff.whileAdvancing(progress, Math.min(nanos, MAX_CONSUMER_NANOS));
      if (progress.getOpaque() == before) {
        drains = -DRAINS_TO_SKIP;
      }
      lockInTurn();
    }
  }

  /** Called by a consumer that has just found nothing more to consume. */
  public void drained() {
    if (drains++ == 0) {
      firstDrainAt = System.nanoTime();
    }
  }

  /**
   * A consumer that keeps up with a producer comes for each element just after the producer has
   * left, so it never finds the lock held. Yet it makes the producer several times slower. It shows
   * by running out of elements several times in quick succession.
   */
  private boolean isInStep() {
    if (drains < IN_STEP_DRAINS) {
      return false;
    }
    drains = 0;
    return System.nanoTime() - firstDrainAt < IN_STEP_NANOS;
  }

  /** As {@link Backoff#letConsumersLead}, for elements that are consumed under this lock. */
  public void letHoldersLead(long elements, long maxNanos) {
    Backoff.letConsumersLead(progress, elements, maxNanos);
  }

  private void lockInTurn() {
    if (!tryLock() && !(Spinner.isOnVirtualThread() && trySpinning())) {
      synchronized (this) {
        acquireInMonitor();
      }
    }
  }

  /**
   * Acquires the lock for a caller that holds this object's monitor until it has released the lock.
   * If the release is skipped, the next thread in the monitor takes the lock over.
   */
  public void lockInMonitor() {
    acquireInMonitor();
    held = HELD_IN_MONITOR;
  }

  private void acquireInMonitor() {
    if (held == HELD_IN_MONITOR) {
      held = 0; // Its holder has left the monitor.
    }
    while (!tryLock()) {
      awaitRelease();
    }
  }

  private boolean trySpinning() {
    long start = System.nanoTime();
    while (System.nanoTime() - start < VIRTUAL_SPIN_NANOS) {
      if (tryLock()) {
        return true;
      }
      Thread.onSpinWait();
    }
    return false;
  }

  private boolean tryLock() {
    if (held != 0) {
      return false;
    }
    progress.setOpaque(progress.getOpaque() + 2);
    return HELD.compareAndSet(this, 0, 1);
  }

  private void awaitRelease() {
    boolean parked = false;
    for (int tries = 0; held != 0; tries++) {
      if (tries < YIELDS_BEFORE_PARKING || Thread.currentThread().isInterrupted()) {
        Thread.yield();
      } else {
        parked = true;
        LockSupport.parkNanos(PARK_NANOS); // The holder is preempted, or scans a long queue.
      }
    }
    if (parked) {
      LockSupport.unpark(Thread.currentThread()); // The park may have used up the caller's wake-up.
    }
  }
}
