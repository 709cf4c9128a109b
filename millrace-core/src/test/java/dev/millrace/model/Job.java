package dev.millrace.model;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** A task that records what happens to it. Each of the two pools gets a copy of its own. */
final class Job implements Runnable, Callable<Integer> {
  enum Kind {
    RETURNS,
    BLOCKS,
    THROWS,
    BLOCKS_THEN_THROWS,
    LEAVES_AN_INTERRUPT,
    REFUSED_BY_HOOK
  }

  final int id;
  final Kind kind;
  private final Workers workers;
  private final Thread driver = Thread.currentThread();
  private final AtomicInteger runs = new AtomicInteger();
  private volatile Thread runner;
  private volatile boolean released;
  private volatile boolean interrupted;

  /** What stands for this job in the pool: itself or a future. Null until the pool shows it. */
  volatile Object handle;

  /** The future that the caller got, if any. Only the driver touches it. */
  Future<?> future;

  Job(int id, Kind kind, Workers workers) {
    this.workers = workers;
    this.id = id;
    this.kind = kind;
  }

  @Override
  public void run() {
    runner = Thread.currentThread();
    runs.incrementAndGet();
    // Under caller-runs, blocking would stop the test itself.
    boolean onWorker = runner != driver;
    if (onWorker && (kind == Kind.BLOCKS || kind == Kind.BLOCKS_THEN_THROWS)) {
      while (!released && !runner.isInterrupted()) {
        LockSupport.park(this);
      }
    }
    interrupted = runner.isInterrupted();
    if (kind == Kind.THROWS || kind == Kind.BLOCKS_THEN_THROWS) {
      if (onWorker) {
        workers.awaitEndOfCall();
      }
      throw new IllegalStateException(this + " failed");
    }
    if (onWorker && kind == Kind.LEAVES_AN_INTERRUPT) {
      runner.interrupt();
    }
  }

  @Override
  public Integer call() {
    run();
    return id;
  }

  void release() {
    released = true;
    LockSupport.unpark(runner);
  }

  boolean isReleased() {
    return released;
  }

  boolean isBlocked() {
    return runner != null && LockSupport.getBlocker(runner) == this;
  }

  boolean hasStarted() {
    return runs.get() > 0;
  }

  /** Returns all that can be seen of this job from outside the pool. */
  String status() {
    return this
        + " ran "
        + runs
        + (runner == driver ? " in the caller" : "")
        + (interrupted ? ", interrupted" : "")
        + (future == null ? "" : ", " + outcome(future));
  }

  private static String outcome(Future<?> future) {
    if (!future.isDone()) {
      return "pending";
    }
    try {
      return future.isCancelled() ? "cancelled" : "gave " + future.get();
    } catch (ExecutionException e) {
      return "threw " + e.getCause();
    } catch (InterruptedException e) {
      throw new AssertionError("The pool interrupted its caller", e);
    }
  }

  @Override
  public String toString() {
    return "#" + id;
  }
}
