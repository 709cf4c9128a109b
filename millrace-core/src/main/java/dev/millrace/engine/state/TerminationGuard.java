package dev.millrace.engine.state;

import dev.millrace.internal.support.StackGuard;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Delays termination while a thread other than a worker does work for the pool, such as a
 * cancellation or a posted report. Each such piece of work takes a <em>hold</em>.
 *
 * <p>Invariant: whatever could be the last step before termination is followed by {@link
 * #tryTerminate}: a change of state, a worker's exit, a task's end, or the release of a hold.
 */
public final class TerminationGuard {
  public interface Terminator {
    /** Terminates the pool if it has no queued task, no worker and no hold. */
    void terminateIfDrained();
  }

  private final RunState state;
  private final Terminator terminator;
  private final AtomicInteger holds = new AtomicInteger();

  /** The threads between {@link #enter} and {@link #leave}. Guarded by itself. */
  private final List<Thread> entered = new ArrayList<>(2);

  public TerminationGuard(RunState state, Terminator terminator) {
    this.state = state;
    this.terminator = terminator;
  }

  /** Keeps the pool from terminating until {@link #release}, which any thread may call. */
  public void hold() {
    holds.incrementAndGet();
  }

  public void release() {
    int left = holds.decrementAndGet();
    assert left >= 0;
    tryTerminate();
  }

  public boolean isHeld() {
    return holds.get() > 0;
  }

  /** Records that termination waits for this thread, so {@code close()} must not block it. */
  public void enter() {
    synchronized (entered) {
      entered.add(Thread.currentThread());
    }
  }

  /** Undoes {@link #enter}, without allocating. */
  public void leave() {
    synchronized (entered) {
      entered.remove(Thread.currentThread());
    }
  }

  public boolean hasEntered(Thread thread) {
    synchronized (entered) {
      return entered.contains(thread);
    }
  }

  /** Runs an action, and keeps the pool from terminating until the action returns. */
  public void runHeld(Runnable work) {
    StackGuard.checkForSection();
    hold();
    try {
      enter();
      work.run();
    } finally {
      leave();
      release();
    }
  }

  public void tryTerminate() {
    if (!state.isRunning()) {
      terminator.terminateIfDrained();
    }
  }
}
