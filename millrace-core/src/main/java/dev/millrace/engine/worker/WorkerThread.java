package dev.millrace.engine.worker;

import dev.millrace.engine.report.EventDispatcher;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * The thread of one {@link Worker}: whether it has started, and when it may be woken.
 *
 * <pre>
 * NEW       to BUSY           it has reached the worker's loop
 * NEW       to ABORTED        it could not be started, or died on the way there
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
  private static final int ABORTED = 4;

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

  // Its start

  /** Starts a thread from the factory. If this throws, that thread will never run a task. */
  void start(Thread fresh) {
    if (fresh.getState() != Thread.State.NEW) {
      throw new IllegalThreadStateException(
          "The thread factory returned a thread that was already started");
    }
    thread = fresh;
    try {
      fresh.start();
    } catch (Throwable failure) {
      if (abort()) {
        throw failure;
      }
    }
  }

  /** Returns false if the caller must not work: a factory started it, or its start() threw. */
  boolean enter() {
    return thread == Thread.currentThread() && PHASE.compareAndSet(this, NEW, BUSY);
  }

  /** Gives the thread up, unless it has entered. */
  boolean abort() {
    return PHASE.compareAndSet(this, NEW, ABORTED);
  }

  /** Returns whether it ended before it entered, in code that a factory put round the worker. */
  public boolean diedAtStart() {
    Thread started = thread;
    // The phase is read again, or a thread that did its work and ended in between would count.
    return phase == NEW
        && started != null
        && started.getState() == Thread.State.TERMINATED
        && phase == NEW;
  }

  /** Replaces a thread that died at its start. If that fails, it still counts as dead. */
  void restart(WorkerFactory factory, Worker worker) {
    Thread dead = thread;
    try {
      Thread fresh = Objects.requireNonNull(factory.newThread(worker));
      thread = fresh;
      fresh.start();
    } catch (Throwable again) {
      thread = phase == NEW ? dead : thread;
    }
  }

  // Its waits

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
