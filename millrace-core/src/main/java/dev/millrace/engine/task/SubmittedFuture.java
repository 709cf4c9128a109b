package dev.millrace.engine.task;

import dev.millrace.engine.report.Outcome;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** The future of a task that is to run as soon as it can. */
public class SubmittedFuture<V extends @Nullable Object> extends PoolFuture<V> {
  private final TaskOwner owner;
  private @Nullable Runnable wrapper;

  /** The bulk call that this future belongs to, if any. The group sets and clears this field. */
  public @Nullable TaskGroup group;

  /** In a scheduler, the timer that runs this future. Set before queueing; cleared when done. */
  public @Nullable PoolFuture<?> timer;

  /**
   * Whether a subclass has wrapped it in a decorator. The decorator stays queued if this future is
   * cancelled, since it may have something to release. Set before it is queued.
   */
  boolean decorated;

  /** The submitter sets this, then reads the outcome; {@link #onDone} does the reverse. */
  public volatile boolean waitsForRoom;

  /** Written only for the effect on the cache. */
  @SuppressWarnings("unused")
  private boolean prefetched;

  public SubmittedFuture(TaskOwner owner, Callable<V> task) {
    super(task);
    this.owner = owner;
  }

  public SubmittedFuture(TaskOwner owner, Runnable task, V result) {
    super(task, result);
    this.owner = owner;
  }

  @Override
  public void prefetch() {
    prefetched = true;
  }

  @Override
  public final TaskOwner owner() {
    return owner;
  }

  @Override
  public final Runnable entry() {
    Runnable seen = wrapper;
    return seen == null ? this : seen;
  }

  @Override
  public final void setEntry(@Nullable Runnable wrapper) {
    this.wrapper = wrapper;
  }

  @Override
  public final SubmittedFuture<?> submitted() {
    return this;
  }

  @Override
  public final PoolFuture<?> carrier() {
    PoolFuture<?> carrier = timer;
    return carrier == null ? this : carrier;
  }

  /** Notes that a handler may queue this future as {@code task}, at an unknown position. */
  public final void mayBeQueuedAs(Runnable task) {
    if (!AgentContext.PRESENT) { // An agent's context is found through the entry.
      setEntry(task == this ? null : task);
    }
    storedAt(this, 0);
  }

  /** Returns whether the user never gets this future, so that only the pool can cancel it. */
  public boolean isHidden() {
    TaskGroup call = group;
    return call != null && call.hidesFutures();
  }

  /** Enters the tracing context if user code, such as a handler, runs this future directly. */
  @Override
  public void run() {
    Runnable entry = entry();
    AgentContext context = AgentContext.of(entry);
    if (context != null && context.isPending() && QueuedTask.taskOf(entry) == this) {
      AgentContext.run(this, context);
    } else {
      super.run();
    }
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

  /** Marks the worker as idle before a caller can see the result and submit again. */
  private void releaseWorker() {
    if (hasCallbacks()) {
      owner.beforeCallbacks(carrier().entry());
    } else {
      owner.completing(entry());
    }
  }

  /** Returns whether {@code supply} set a time-out, which may expire before the task is queued. */
  public boolean hasOwnTimeout() {
    return false;
  }

  /** Returns whether completing this future will run user code. */
  public boolean hasCallbacks() {
    return false;
  }

  @Override
  protected void onDone() {
    if (outcome() != Outcome.SUCCEEDED) {
      leaveQueue();
    }
    AgentContext.release(entry());
    storedAt(null, 0);
    if (wrapper != null || timer != null) { // A needless write could cost a cache miss.
      wrapper = null;
      timer = null;
    }
    if (group != null) {
      group.taskEnded(this);
    }
  }

  /** Returns whether its entry must still pass through a worker if this future ends first. */
  public final boolean staysQueued() {
    return decorated || owner.hasExecuteHooks();
  }

  private void leaveQueue() {
    Runnable entry = entry();
    QueuedTask.leftQueue(entry);
    PoolFuture<?> carrier = carrier();
    boolean withdrawn = !staysQueued() && owner.withdraw(carrier);
    // A completion service adds this future to its result queue when its wrapper is cancelled.
    if (withdrawn && QueuedTask.taskOf(entry) instanceof Future<?> wrapper && wrapper != this) {
      wrapper.cancel(false);
    }
    if (withdrawn && carrier != this) {
      carrier.cancel(false);
    }
    if (waitsForRoom) {
      owner.wakeSubmitters();
    }
  }
}
