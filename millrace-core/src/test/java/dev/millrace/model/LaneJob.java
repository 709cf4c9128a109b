package dev.millrace.model;

import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;

/** A task that runs until it is told to end. It notes interrupts, and does not obey them. */
final class LaneJob implements Runnable {
  final int id;
  final LaneModel.Line line;

  // Written by the thread that runs it.
  volatile Thread runner;
  volatile boolean wasInterrupted;

  // Written by the test's thread.
  private volatile boolean released;
  private volatile boolean throwsAtEnd;

  /** Null if it was given to {@code execute}, or refused. */
  Future<?> future;

  // What the model expects.
  boolean shouldHaveStarted;
  boolean shouldBeInterrupted;
  boolean shouldBeCancelled;
  boolean shouldHaveEnded;

  LaneJob(int id, LaneModel.Line line) {
    this.id = id;
    this.line = line;
  }

  @Override
  public void run() {
    if (runner != null) {
      throw new AssertionError(this + " ran twice");
    }
    runner = Thread.currentThread();
    while (!released) {
      if (Thread.interrupted()) {
        wasInterrupted = true;
      }
      LockSupport.park(this);
    }
    if (throwsAtEnd) {
      throw new IllegalStateException("planned");
    }
  }

  void release(boolean throwing) {
    throwsAtEnd = throwing;
    released = true;
    LockSupport.unpark(runner);
  }

  /** Returns the object by which the pool knows it. */
  Runnable asQueued() {
    return future == null ? this : (Runnable) future;
  }

  @Override
  public String toString() {
    return "job " + id + " in " + line;
  }
}
