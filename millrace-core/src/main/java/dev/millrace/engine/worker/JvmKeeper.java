package dev.millrace.engine.worker;

import dev.millrace.engine.helper.CleanThreadFactory;
import dev.millrace.engine.queue.QueueState;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.state.TerminationGuard;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the JVM from exiting while a pool of virtual threads has tasks. Virtual threads are
 * daemons, so a {@code main} that submits tasks and returns would otherwise lose them.
 *
 * <p>Invariant: while the pool has work, one non-daemon thread is alive. A submitter adds its work
 * and then reads {@link #thread}; that thread clears the field and then looks for work again.
 */
public final class JvmKeeper implements Runnable {
  /** An idle pool that is not shut down delays the JVM's exit by up to this long. */
  private static final long POLL_NANOS = 500_000_000;

  private final String name;
  private final RunState state;
  private final TerminationGuard guard;
  private final QueueState queue;

  /** Written under the monitor. */
  private volatile @Nullable Thread thread;

  public JvmKeeper(String pool, RunState state, TerminationGuard guard, QueueState queue) {
    this.name = pool + "-keeper";
    this.state = state;
    this.guard = guard;
    this.queue = queue;
  }

  /** Called after work was added. If a thread, heap or stack is lacking, the next call retries. */
  void workAdded() {
    if (thread == null) {
      try {
        start();
      } catch (VirtualMachineError noResources) {
        // The task is accepted already.
      }
    }
  }

  private synchronized void start() {
    if (thread == null) {
      Thread fresh = CleanThreadFactory.helper(name, this);
      fresh.setDaemon(false);
      fresh.start();
      thread = fresh;
    }
  }

  /** Called once the pool has terminated. */
  synchronized void close() {
    LockSupport.unpark(thread);
  }

  @Override
  public void run() {
    do {
      if (!state.isTerminated()) {
        Thread.interrupted();
        LockSupport.parkNanos(this, POLL_NANOS);
      }
    } while (hasWork() || !tryEnd());
  }

  private synchronized boolean tryEnd() {
    thread = null;
    if (hasWork()) {
      thread = Thread.currentThread();
    }
    return thread == null;
  }

  /** A task goes from the queue to a worker, and so the queue is read first. */
  private boolean hasWork() {
    return !state.isTerminated()
        && (!queue.isEmpty() || state.workers() > 0 || guard.isHeld() || !state.isRunning());
  }
}
