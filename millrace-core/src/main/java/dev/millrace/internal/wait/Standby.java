package dev.millrace.internal.wait;

import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.PaddedLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Tells when the active consumers of a queue keep up so well that a further one cannot help.
 *
 * <p>If they have emptied the queue hundreds of times in a row, each time within about the time of
 * a wake-up, a woken consumer would only take a core from them. One consumer then <em>stands
 * by</em>: nobody wakes it, and it checks at short intervals that they still keep up. So the first
 * element that blocks after such a run can hold up those behind it for one interval.
 *
 * <p>Any consumer writes the counts, without synchronization. A lost update only makes a run seem
 * shorter or longer by one.
 */
public final class Standby {
  /** The longest time between two drains of a run. */
  private static final long MAX_GAP_NANOS = 20_000;

  /** Long enough that a load with one slow element in fifty almost never gets there. */
  private static final int MIN_DRAINS = 256;

  private static final long CHECK_NANOS = 100_000;

  /** A smaller queue could overflow between two checks, and so never has a standby. */
  private static final int MIN_CAPACITY = 1_000;

  /** More spinning consumers than this only take cores from the producers. */
  private static final int MAX_SPINNERS =
      Math.max(1, Runtime.getRuntime().availableProcessors() / 2);

  private final PaddedLong lastDrain = new PaddedLong();
  private final PaddedLong drains = lastDrain.neighbour();

  /** Notes that a consumer has found a queue of this capacity empty. */
  public void drained(int capacity) {
    if (capacity < MIN_CAPACITY) {
      return;
    }
    long now = System.nanoTime();
    drains.setOpaque(now - lastDrain.getOpaque() < MAX_GAP_NANOS ? drains.getOpaque() + 1 : 0);
    lastDrain.setOpaque(now);
  }

  /**
   * Returns whether so many consumers may spin. On few cores, a second one shares a producer's
   * core, which pays unless the first keeps up alone.
   */
  public boolean maySpin(long consumers) {
    return consumers <= MAX_SPINNERS || (consumers == 2 && !keepsUp());
  }

  /** Returns whether the active consumers keep up. */
  public boolean keepsUp() {
    return drains.getOpaque() >= MIN_DRAINS
        && System.nanoTime() - lastDrain.getOpaque() < MAX_GAP_NANOS;
  }

  /** Parks for one interval at most, and returns whether the caller should go on standing by. */
  public boolean pause(long deadline) {
    LockSupport.parkNanos(this, Math.min(CHECK_NANOS, Deadline.remainingNanos(deadline)));
    return keepsUp() && !Deadline.isOver(deadline);
  }
}
