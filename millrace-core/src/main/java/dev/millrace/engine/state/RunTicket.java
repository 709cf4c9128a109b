package dev.millrace.engine.state;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/**
 * The right to interrupt one run on one worker. It is made only when running tasks are listed.
 *
 * <pre>
 * OPEN  to HELD     a thread is sending an interrupt, or is looking at {@link #used}
 * HELD  to OPEN     it has finished
 * HELD  to CLOSED   the run is over
 * </pre>
 *
 * <p>Invariant: an interrupt is sent only while the ticket is HELD. So once {@link #close} has
 * returned, none is on its way and none will follow, and the worker can clear its interrupt status.
 */
public final class RunTicket {
  private static final int OPEN = 0;
  private static final int HELD = 1;
  private static final int CLOSED = 2;

  public final String id;

  /** The number of the worker's task that the run belongs to. */
  public final long task;

  private final AtomicInteger state = new AtomicInteger(OPEN);

  /** Whether an interrupt has been sent. Written while HELD, and published by the next state. */
  private boolean used;

  public RunTicket(String id, long task) {
    this.id = id;
    this.task = task;
  }

  /** Waits until it is the caller's, or returns false if it is closed. */
  private boolean hold() {
    while (!state.compareAndSet(OPEN, HELD)) {
      if (state.get() == CLOSED) {
        return false;
      }
      Thread.yield();
    }
    return true;
  }

  /**
   * Sends an interrupt unless the ticket is closed, and returns whether it did.
   *
   * @param interrupt returns false if it has found the run over, and has done nothing
   */
  public boolean use(BooleanSupplier interrupt) {
    if (!hold()) {
      return false;
    }
    try {
      boolean sent = interrupt.getAsBoolean();
      used |= sent;
      return sent;
    } finally {
      state.set(OPEN);
    }
  }

  /** Returns whether an interrupt has been sent, after waiting for one that is on its way. */
  public boolean isUsed() {
    return moveTo(OPEN);
  }

  /** As {@link #isUsed}, and refuses any later interrupt. It is idempotent. */
  public boolean close() {
    return moveTo(CLOSED);
  }

  private boolean moveTo(int next) {
    if (!hold()) {
      return used;
    }
    boolean sent = used;
    state.set(next);
    return sent;
  }
}
