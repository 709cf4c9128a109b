package dev.millrace.engine.helper;

import dev.millrace.internal.timer.Timer;
import dev.millrace.internal.timer.TimerQueue;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** A cancellable action that a {@link HelperExecutor} runs once, after a delay. */
public abstract class HelperTask implements Timer {
  private final HelperExecutor executor;
  private final long deadline;
  private long sequence;
  private @Nullable Object container;
  private int slot;
  private volatile boolean cancelled;

  /** Whether this task came from {@link HelperExecutor#post}. Written before it is queued. */
  boolean posted;

  protected HelperTask(HelperExecutor executor, long delayNanos) {
    this.executor = executor;
    this.sequence = executor.timers().now();
    this.deadline = TimerQueue.after(sequence, delayNanos);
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
  public void schedule() {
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

  public void cancel() {
    cancelled = true;
    VarHandle.fullFence();
    executor.remove(this);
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
