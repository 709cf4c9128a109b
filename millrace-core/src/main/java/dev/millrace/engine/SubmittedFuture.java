package dev.millrace.engine;

import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** The future of a task that is to run as soon as it can. */
class SubmittedFuture<V extends @Nullable Object> extends PoolFuture<V> {
  private @Nullable Runnable wrapper;

  /** The call that it is part of, if any. Set before it is submitted, and cleared when done. */
  @Nullable Batch<?> batch;

  /** In a scheduler, the timer that runs it. Set before that is queued, and cleared when done. */
  @Nullable PoolFuture<?> timer;

  /**
   * Whether a subclass's decorator carries it. That stays queued whatever becomes of this future,
   * since it may have something to release. Set before it is queued.
   */
  boolean decorated;

  /** Set by its submitter, who then looks whether it is done; done() does the reverse. */
  volatile boolean waitsForRoom;

  SubmittedFuture(Engine engine, Callable<V> task) {
    super(engine, task);
  }

  SubmittedFuture(Engine engine, Runnable task, V result) {
    super(engine, task, result);
  }

  @Override
  final Runnable entry() {
    Runnable seen = wrapper;
    return seen == null ? this : seen;
  }

  @Override
  final void travelsAs(@Nullable Runnable wrapper) {
    this.wrapper = wrapper;
  }

  @Override
  final SubmittedFuture<?> submitted() {
    return this;
  }

  @Override
  final PoolFuture<?> holder() {
    PoolFuture<?> holder = timer;
    return holder == null ? this : holder;
  }

  /** Returns whether a call of ours waits for it, and so it can never be left to the user. */
  boolean isHidden() {
    Batch<?> call = batch;
    return call != null && call.hidesFutures();
  }

  @Override
  protected final void set(V result) {
    try {
      releaseWorker();
    } finally {
      super.set(result); // Also if there was no memory to admit a waiting submitter.
    }
  }

  @Override
  protected final void setException(Throwable failure) {
    try {
      releaseWorker();
    } finally {
      super.setException(failure);
    }
  }

  /** Has its worker counted as idle before a caller can see the result and submit again. */
  private void releaseWorker() {
    Worker worker = Worker.current(engine);
    if (worker != null && worker.entry() == entry() && !hasCallbacks()) {
      worker.becomeReady();
    }
  }

  /** Returns whether completing it will run code of the user's. */
  boolean hasCallbacks() {
    return false;
  }

  @Override
  protected void done() {
    super.done();
    if (outcome() != Count.SUCCEEDED) {
      leaveQueue();
    }
    Batch<?> call = batch;
    engine.bareContexts.release(entry());
    storedAt(null, 0);
    travelsAs(null);
    timer = null;
    if (call != null) {
      call.add(this);
      batch = null; // Only now, since this method is called again if the heap was full.
      call.countEnded(this);
    }
  }

  /** Returns whether its entry still gets its turn if this future ends first. */
  final boolean staysQueued() {
    return decorated || engine.submissions.hooksSeeAll;
  }

  private void leaveQueue() {
    Runnable entry = entry();
    Envelope.stopWaiting(entry);
    PoolFuture<?> holder = holder();
    boolean withdrawn = !staysQueued() && engine.departures.withdraw(holder);
    // Cancelling a completion service's wrapper is what publishes this future there.
    if (withdrawn && Envelope.taskOf(entry) instanceof Future<?> wrapper && wrapper != this) {
      wrapper.cancel(false);
    }
    if (withdrawn && holder != this) {
      holder.cancel(false);
    }
    if (waitsForRoom) {
      engine.queue.dismissSubmitters();
    }
  }
}
