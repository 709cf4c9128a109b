package dev.millrace.engine.helper;

import dev.millrace.internal.timer.Timer;
import dev.millrace.internal.timer.TimerQueue;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** A cancellable action that a {@link HelperExecutor} runs once, after a delay. */
public abstract class HelperTask implements Timer {
  private static final long RUSH_NANOS = 20_000_000;
  private static final int RUSH_TASKS = 1_000;

  private final HelperExecutor executor;
  private final long deadline;
  private long sequence;
  private @Nullable Object container;
  private int slot;

  /**
   * Keeps this task from running. Code that may have no stack left to call {@link #cancel} sets it
   * first. The task is then dropped with its batch, at its deadline, or when the executor closes.
   */
  public volatile boolean cancelled;

  /** Whether this task came from {@link HelperExecutor#post}. Written before it is queued. */
  boolean posted;

  /**
   * Keeps other tasks from loading {@link TimeoutBatch} when they are cancelled, which a full heap
   * would prevent. A canceller that reads a stale value sets {@link #cancelled} instead.
   */
  private boolean isTimeout;

  protected HelperTask(HelperExecutor executor, long delayNanos) {
    this(executor, executor.timers().now(), delayNanos);
  }

  HelperTask(HelperExecutor executor, long now, long delayNanos) {
    this.executor = executor;
    this.sequence = now;
    this.deadline = TimerQueue.after(now, delayNanos);
  }

  public static HelperTask of(HelperExecutor executor, long delayNanos, Runnable action) {
    return new HelperTask(executor, delayNanos) {
      @Override
      protected void run() {
        action.run();
      }
    };
  }

  /**
   * Does the work. It may still be called just after {@link #cancel}. If it runs out of memory it
   * is called again, so it must allocate before it changes anything, or be idempotent.
   */
  protected abstract void run();

  /** Queues this task. If this method throws, the task is not queued. */
  public final void schedule() {
    try {
      executor.timers().add(this);
    } catch (Throwable failure) {
      executor.timers().remove(this); // The task may be queued, with no thread to run it.
      throw failure;
    }
    // Paired with the fence in cancel(): either cancel() finds this task, or we see its flag.
    VarHandle.fullFence();
    if (cancelled) {
      executor.remove(this);
    }
  }

  /** As {@link #schedule}, but cheaper for a task that is likely to be cancelled soon. */
  public final void scheduleAsTimeout() {
    isTimeout = true;
    executor.addTimeout(this);
  }

  /** Cancels this task. Unless it is due by the time that this method returns, it will not run. */
  public void cancel() {
    if (!tryCancelEarly()) {
      cancelled = true;
      VarHandle.fullFence();
      executor.remove(this);
    }
  }

  /** Cancels a time-out that has no timer of its own yet. If this returns true, it never runs. */
  protected final boolean tryCancelEarly() {
    return isTimeout && TimeoutBatch.tryRemove(this);
  }

  /** Returns whether this task is late, and so many others wait that it should be brief. */
  protected final boolean isInRush() {
    return executor.timers().now() - deadline > RUSH_NANOS && executor.backlog() > RUSH_TASKS;
  }

  public final boolean isDue() {
    return executor.timers().now() >= deadline;
  }

  @Override
  public final long deadline() {
    return deadline;
  }

  @Override
  public final long sequence() {
    return sequence;
  }

  @Override
  public final void setSequence(long sequence) {
    this.sequence = sequence;
  }

  @Override
  public final void storedAt(@Nullable Object container, int slot) {
    this.container = container;
    this.slot = slot;
  }

  @Override
  public final @Nullable Object container() {
    return container;
  }

  @Override
  public final int slot() {
    return slot;
  }
}
