package dev.millrace.engine.worker;

import dev.millrace.engine.report.EventDispatcher;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * The thread of one {@link Worker}: whether it has started, and when it may be woken.
 *
 * <pre>
 * NEW       to BUSY           it has reached the worker's loop
 * BUSY      to WAITING        it is about to block in the queue
 * WAITING   to INTERRUPTING   somebody is waking it; only that thread moves it back
 * WAITING   to BUSY           it has left the queue
 * </pre>
 *
 * <p>A wake-up interrupts only a WAITING thread, and that cannot become BUSY until it has been
 * delivered, so none reaches a task. While tasks keep coming, the phase does not change at all.
 */
public final class WorkerThread {
  private static final int NEW = 0;
  private static final int BUSY = 1;
  private static final int WAITING = 2;
  private static final int INTERRUPTING = 3;

  /** Not a VarHandle, whose first use at each call site allocates. */
  private static final AtomicIntegerFieldUpdater<WorkerThread> PHASE =
      AtomicIntegerFieldUpdater.newUpdater(WorkerThread.class, "phase");

  private final EventDispatcher events;
  private volatile int phase = NEW;

  /** Written by whoever starts it, before the start. */
  private volatile @Nullable Thread thread;

  WorkerThread(EventDispatcher events) {
    this.events = events;
  }

  /** Returns the thread, once there is one. */
  public @Nullable Thread get() {
    return thread;
  }

  public Thread.State state() {
    Thread started = thread;
    return started == null ? Thread.State.NEW : started.getState();
  }

  /**
   * Starts a thread from the factory, as the first or in place of one that died at its start. If
   * this throws, that thread will never run a task, and nothing has changed.
   */
  void start(Thread fresh) {
    if (fresh.getState() != Thread.State.NEW) {
      throw new IllegalThreadStateException(
          "The thread factory returned a thread that was already started");
    }
    Thread before = thread;
    thread = fresh;
    try {
      fresh.start();
    } catch (Throwable failure) {
      synchronized (this) { // An overridden start() may throw although the thread is running.
        if (phase == NEW) {
          thread = before;
          throw failure;
        }
      }
    }
  }

  /** Returns false if the caller must not work: a factory started it, or its start() threw. */
  synchronized boolean enter() {
    return thread == Thread.currentThread() && PHASE.compareAndSet(this, NEW, BUSY);
  }

  /**
   * Returns whether it ended before it entered, in code that a factory wrapped around the worker.
   */
  public boolean diedAtStart() {
    // The phase is read again, or a thread that did its work and ended in between would count.
    return phase == NEW && state() == Thread.State.TERMINATED && phase == NEW;
  }

  /**
   * A volatile write, paired with {@link #wakeIfWaiting}: whoever changes what the worker has based
   * its wait on either sees it WAITING, or is seen by its next read.
   */
  void beginWait() {
    phase = WAITING;
  }

  /** Returns once no wake-up is on its way. */
  void endWait() {
    while (!PHASE.compareAndSet(this, WAITING, BUSY)) {
      Thread.yield();
    }
  }

  public boolean isWaiting() {
    return phase == WAITING;
  }

  /** Interrupts the thread if it is waiting for a task, and returns whether it was. */
  boolean wakeIfWaiting() {
    if (!PHASE.compareAndSet(this, WAITING, INTERRUPTING)) {
      return false;
    }
    try {
      interrupt();
    } finally {
      phase = WAITING;
    }
    return true;
  }

  public void interrupt() {
    Thread target = thread;
    if (target != null) {
      events.interrupt(target);
    }
  }
}
