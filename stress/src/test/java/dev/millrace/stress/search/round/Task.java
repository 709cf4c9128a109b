package dev.millrace.stress.search.round;

import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** A task that records what happens to it. Its result is itself. */
public final class Task implements Runnable, Callable<Task> {
  /** What a task throws when the seed says that it fails. */
  public static final class PlannedFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    PlannedFailure() {
      super("planned", null, false, false);
    }
  }

  /** What its submitter knows. */
  enum Admission {
    NOT_YET,
    ACCEPTED,
    REFUSED,
    /** It was part of a bulk call, which need not have submitted it, and may cancel it. */
    IN_BULK
  }

  final boolean fails;
  final AtomicInteger runs = new AtomicInteger();

  /** How often {@code shutdownNow} or {@code remove} gave it back. */
  final AtomicInteger givenBack = new AtomicInteger();

  // Written by its submitter.
  volatile Admission admission = Admission.NOT_YET;
  volatile Thread submitter;
  volatile Future<?> future;
  volatile boolean periodic;
  volatile boolean cameAfterShutdown;

  // Written by the thread that runs it.
  volatile boolean ranInCaller;
  volatile boolean wasInterrupted;

  volatile boolean cancelRequested;

  /** Whether it is in a lane that the scenario may stop. */
  volatile boolean mayBeStopped;

  private final Ledger ledger;
  private final int id;
  private final boolean leaf;
  private final Choices choices;
  private final Action body;
  private final AtomicBoolean running = new AtomicBoolean();
  private final CountDownLatch ended = new CountDownLatch(1);

  Task(Ledger ledger, int id, boolean leaf, boolean fails, Choices choices, Action body) {
    this.ledger = ledger;
    this.id = id;
    this.leaf = leaf;
    this.fails = fails;
    this.choices = choices;
    this.body = body;
  }

  @Override
  public void run() {
    Round round = ledger.round;
    round.check(runs.incrementAndGet() == 1 || periodic, "%s ran twice", this);
    round.check(!running.getAndSet(true), "two runs of %s overlap", this);
    boolean inCaller = Thread.currentThread().equals(submitter);
    ranInCaller = inCaller;
    if (!inCaller) {
      ledger.taskBegan(leaf);
    }
    try {
      body.run(choices);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (Throwable thrown) {
      round.fail(this + " got " + Report.stackOf(thrown));
    }
    if (!inCaller) {
      wasInterrupted = wasInterrupted || Thread.currentThread().isInterrupted();
      ledger.taskEnded(leaf);
    }
    running.set(false);
    ended.countDown();
    if (fails) {
      throw new PlannedFailure();
    }
  }

  @Override
  public Task call() {
    run();
    return this;
  }

  /** Returns null if it was refused, or given to {@code execute}. */
  public Future<?> future() {
    return future;
  }

  /** Allows what a lane's {@code shutdownNow} does: an interrupt, or a cancellation. */
  public void allowStop() {
    mayBeStopped = true;
  }

  public boolean fails() {
    return fails;
  }

  public boolean hasStarted() {
    return runs.get() > 0;
  }

  public boolean isRunning() {
    return running.get();
  }

  /** Cancels its future, if it has one. */
  public void cancel(boolean interrupt) {
    if (future != null) {
      cancelRequested = true;
      boolean cancelled = future.cancel(interrupt);
      ledger.round.check(future.isDone(), "%s is not done after cancel()", this);
      ledger.round.check(
          !cancelled || future.isCancelled(), "%s is not cancelled, as cancel() said", this);
    }
  }

  /** Waits for its outcome, if it was accepted and the outcome can be seen. */
  public void await() throws InterruptedException {
    if (future != null) {
      outcome();
    } else if (admission == Admission.ACCEPTED && !ledger.allows(Allowed.DROP)) {
      ended.await();
    }
  }

  /** Waits for its future, if it has one, and returns false if the time passes first. */
  public boolean await(long nanos) throws InterruptedException {
    try {
      if (future != null) {
        future.get(nanos, TimeUnit.NANOSECONDS);
      }
      return true;
    } catch (ExecutionException | CancellationException e) {
      return true; // The audit judges the outcome.
    } catch (TimeoutException e) {
      return false;
    }
  }

  /** Waits for its future, and returns the result, the failure or the cancellation. */
  Object outcome() throws InterruptedException {
    try {
      return future.get();
    } catch (ExecutionException e) {
      return e.getCause();
    } catch (CancellationException e) {
      return e;
    }
  }

  void noteGivenBack() {
    givenBack.incrementAndGet();
    ended.countDown();
  }

  String describe() {
    return "%s: %s, runs %d%s%s%s%s"
        .formatted(
            this,
            admission,
            runs.get(),
            running.get() ? ", running" : "",
            givenBack.get() > 0 ? ", given back" : "",
            cancelRequested ? ", cancel() called" : "",
            future == null
                ? ""
                : ", "
                    + future.getClass().getSimpleName()
                    + (future.isDone() ? " done" : " pending"));
  }

  @Override
  public String toString() {
    return (leaf ? "task " : "parent task ") + id;
  }
}
