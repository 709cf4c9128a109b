package dev.millrace.engine.worker;

import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.engine.state.RunTicket;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The thread of one {@link Worker}: whether it has started, and when it may be interrupted.
 *
 * <pre>
 * NEW       to BUSY           it has reached the worker's loop
 * BUSY      to WAITING        it is about to block in the queue
 * WAITING   to INTERRUPTING   somebody is waking it; only that thread moves it back
 * WAITING   to BUSY           it has left the queue
 * BUSY      to NEW            the worker moves to another thread
 * </pre>
 *
 * <p>A wake-up interrupts only a WAITING thread, which cannot become BUSY until the interrupt is
 * delivered, so no wake-up reaches a task. While tasks keep coming, the phase does not change.
 *
 * <p>An operator's interrupt needs a {@link RunTicket}, which the thread that lists a run leaves
 * here. Between any two runs the worker reads that field, closes a ticket of the earlier run, and
 * only then clears its interrupt status. A ticket that it has missed came too late for that run.
 */
public final class WorkerThread {
  private static final int NEW = 0;
  private static final int BUSY = 1;
  private static final int WAITING = 2;
  private static final int INTERRUPTING = 3;

  /** Not a VarHandle, whose first use at each call site allocates. */
  private static final AtomicIntegerFieldUpdater<WorkerThread> PHASE =
      AtomicIntegerFieldUpdater.newUpdater(WorkerThread.class, "phase");

  private static final AtomicLong LAST_RUN_ID = new AtomicLong();

  private final EventDispatcher events;
  private volatile int phase = NEW;

  /** Written by the worker, and published by its next write of the phase. */
  private int waits;

  /** Written by the starting thread, before {@code Thread.start}. */
  private volatile @Nullable Thread thread;

  /** Null unless a run has been listed lately. Written under the monitor. */
  private volatile @Nullable RunTicket ticket;

  WorkerThread(EventDispatcher events) {
    this.events = events;
  }

  public @Nullable Thread get() {
    return thread;
  }

  /** Returns whether a thread waits for another thread. {@code Thread.sleep} does not count. */
  public static boolean isParked(Thread thread) {
    Thread.State state = thread.getState();
    return state == Thread.State.WAITING
        || (state == Thread.State.TIMED_WAITING && LockSupport.getBlocker(thread) != null);
  }

  public Thread.State state() {
    Thread started = thread;
    return started == null ? Thread.State.NEW : started.getState();
  }

  /**
   * Starts the worker's first thread, or replaces one that has left it or died at its start. If
   * this throws, the new thread will never run a task, and nothing has changed.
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

  /** Returns false if the caller must not run tasks: its factory started it, or start() threw. */
  synchronized boolean enter() {
    return thread == Thread.currentThread() && PHASE.compareAndSet(this, NEW, BUSY);
  }

  /** Lets another thread be started for the worker, and {@link #enter} it. */
  void leave() {
    phase = NEW;
  }

  /** Returns whether the thread died before {@link #enter}, in a wrapper of the factory's. */
  public boolean diedAtStart() {
    // Read the phase again, or a thread that entered and ended between the reads would match.
    // Read the thread again too, or the worker might have moved on from it in the meantime.
    Thread seen = thread;
    return phase == NEW
        && seen != null
        && seen.getState() == Thread.State.TERMINATED
        && phase == NEW
        && thread == seen;
  }

  /**
   * A volatile write, paired with {@link #wakeIfWaiting}: a thread that changes the run state or
   * the config either sees WAITING, or the worker's next read sees the change.
   */
  void beginWait() {
    waits++;
    phase = WAITING;
  }

  /** Returns how many waits it has begun. */
  public int waits() {
    int unused = phase; // For the ordering.
    return waits;
  }

  /** Moves to BUSY, after any wake-up in progress has delivered its interrupt. */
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

  @Nullable RunTicket ticket() {
    return ticket;
  }

  /** Returns the ticket of the run under way in a task, or null if a later task has one. */
  @Nullable RunTicket ticketFor(long task) {
    while (true) {
      RunTicket seen = ticket;
      if (seen != null && seen.task >= task) {
        return seen.task == task ? seen : null;
      }
      if (seen != null) {
        seen.close(); // The worker may never see it, and so would not wait for its interrupt.
      }
      RunTicket fresh = new RunTicket(Long.toString(LAST_RUN_ID.incrementAndGet()), task);
      if (replaceTicket(seen, fresh)) {
        return fresh;
      }
    }
  }

  synchronized boolean replaceTicket(@Nullable RunTicket closed, @Nullable RunTicket next) {
    if (ticket != closed) {
      return false;
    }
    ticket = next;
    return true;
  }

  public void interrupt() {
    Thread target = thread;
    if (target != null) {
      events.interrupt(target);
    }
  }
}
