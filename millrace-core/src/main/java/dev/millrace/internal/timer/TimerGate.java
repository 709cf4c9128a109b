package dev.millrace.internal.timer;

import org.jspecify.annotations.Nullable;

/**
 * Lets the due timers of a queue on a manual clock out one at a time, so that each has run before
 * the next starts, however many consumers there are.
 *
 * <pre>
 * OPEN    to CLOSED   the clock is being advanced
 * CLOSED  to AJAR     it is the first timer's turn
 * CLOSED  to OPEN     the same, in a queue whose ties go together
 * AJAR    to CLOSED   a consumer has taken a timer, or none is due any more
 * any     to OPEN     the advance has ended
 * </pre>
 *
 * <p>Invariant: the clock moves only while the gate is CLOSED, or is AJAR for a timer that no
 * thread is free to take. The monitor guards the changes of state.
 */
public final class TimerGate {
  private static final int OPEN = 0;
  private static final int CLOSED = 1;
  private static final int AJAR = 2;

  final ManualTime time;
  private final TimerQueue queue;

  /**
   * Its write pairs with a consumer's registration, after which the consumer reads it: either the
   * consumer sees that it may poll, or the writer finds the consumer and wakes it.
   */
  private volatile int state = OPEN;

  private volatile boolean tiesTogether;

  /** The last time at which a timer was added with no delay. */
  private volatile long noDelayAt = TimerQueue.NEVER;

  TimerGate(TimerQueue queue, ManualTime time) {
    this.queue = queue;
    this.time = time;
  }

  /** For time-outs, of which thousands may share a deadline, and whose order shows nowhere. */
  public void releaseTiesTogether() {
    tiesTogether = true;
  }

  /** Returns whether due timers are being held back. */
  public boolean isClosed() {
    return state == CLOSED;
  }

  void added(long deadline) {
    if (deadline <= time.getAsLong()) {
      noDelayAt = deadline;
    }
  }

  /** Returns whether it holds back a timer with no delay, for which a running task may wait. */
  boolean holdsUndelayed() {
    return isClosed() && noDelayAt == time.getAsLong() && queue.firstIsDue();
  }

  synchronized @Nullable Timer poll() {
    Timer timer = state == CLOSED ? null : queue.pollFirst();
    if (timer != null && state == AJAR) {
      state = CLOSED;
    }
    return timer;
  }

  /**
   * Closes the gate, and returns a time before which nothing is due. If the last timer that was let
   * out still waits for a thread, this leaves the gate ajar and returns NEVER.
   */
  synchronized long close() {
    if (state == AJAR && queue.firstIsDue()) {
      return TimerQueue.NEVER;
    }
    state = CLOSED;
    return queue.earliest();
  }

  /** Lets the first timer out, if it is due. */
  void release() {
    if (queue.firstIsDue()) {
      set(tiesTogether ? OPEN : AJAR);
    }
  }

  void open() {
    set(OPEN);
  }

  private void set(int next) {
    synchronized (this) {
      state = next;
    }
    queue.ensureLeader(queue.earliest());
  }
}
