package dev.millrace.engine;

import dev.millrace.internal.timer.Timer;
import dev.millrace.internal.timer.TimerQueue;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** Something that a {@link Notifier} does once, at a set time, unless it is disarmed first. */
abstract class Alarm implements Timer {
  private final Notifier notifier;
  private final long deadline;
  private long sequence;
  private @Nullable Object container;
  private int slot;
  private volatile boolean disarmed;

  Alarm(Notifier notifier, long delayNanos) {
    this.notifier = notifier;
    this.sequence = notifier.timers().now();
    this.deadline = TimerQueue.after(sequence, delayNanos);
  }

  static Alarm of(Notifier notifier, long delayNanos, Runnable action) {
    return new Alarm(notifier, delayNanos) {
      @Override
      void fire() {
        action.run();
      }
    };
  }

  /**
   * Does the work. It may still be called just after {@link #disarm}. If it runs out of memory it
   * is called again, so it must allocate before it changes anything, or be idempotent.
   */
  abstract void fire();

  /**
   * Returns whether a hold on the pool's termination was taken for it. A type test could have to
   * load a class, and lose the alarm if the heap is full.
   */
  boolean hasHold() {
    return false;
  }

  /** Sets the alarm. If this throws, it is not set. */
  void arm() {
    try {
      notifier.timers().add(this);
    } catch (Throwable failure) {
      notifier.timers().remove(this); // It may be queued, with no thread to fire it.
      throw failure;
    }
    // Paired with disarm(): either it finds us in the queue, or we see that it has been called.
    VarHandle.fullFence();
    if (disarmed) {
      notifier.remove(this);
    }
  }

  void disarm() {
    disarmed = true;
    VarHandle.fullFence();
    notifier.remove(this);
  }

  final boolean isDue() {
    return notifier.timers().now() >= deadline;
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
