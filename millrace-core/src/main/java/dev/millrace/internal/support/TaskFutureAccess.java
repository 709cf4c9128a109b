package dev.millrace.internal.support;

import java.util.Objects;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Gives the engine what {@code TaskFuture} keeps out of its public surface. */
public abstract class TaskFutureAccess {
  /** Set by the static initializer of {@code TaskFuture}. */
  private static @Nullable TaskFutureAccess instance;

  public static void install(TaskFutureAccess access) {
    instance = access;
  }

  public static TaskFutureAccess get() {
    return Objects.requireNonNull(instance);
  }

  /** Registers an action to run if the {@code TaskFuture} is cancelled before it starts. */
  public abstract void whenCancelled(Future<?> taskFuture, Runnable action);

  /**
   * Lets a {@code TaskFuture} of a {@code Runnable} run again, if the calling thread has left its
   * run without passing the {@code finally} block. The JVM may skip that on a full heap.
   */
  public abstract void releaseAbandonedRun(Future<?> taskFuture);
}
