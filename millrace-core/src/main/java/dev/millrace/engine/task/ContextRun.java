package dev.millrace.engine.task;

import dev.millrace.policy.ContextPropagator.Snapshot;
import org.jspecify.annotations.Nullable;

/**
 * One run of a task inside a snapshot. The snapshot is the user's code, which must not be able to
 * lose the task, repeat it, move it to another thread or hide its failure.
 */
public abstract class ContextRun implements Runnable {
  private final Thread thread = Thread.currentThread();

  // Used by that thread only.
  private boolean mayStart = true;
  private boolean started;
  private @Nullable Throwable thrown;

  public static ContextRun of(Runnable task) {
    return new ContextRun() {
      @Override
      protected void runTask() {
        task.run();
      }
    };
  }

  protected abstract void runTask();

  /** Runs the task, and throws whatever it or the snapshot throws. */
  @SuppressWarnings("try") // The scope is there to be closed.
  public final void runIn(Snapshot context) {
    try (var scope = context.install()) {
      context.run(this);
      if (!started) {
        throw new IllegalStateException("A context propagator returned without running its task");
      }
      if (thrown != null) {
        ContextRun.<RuntimeException>rethrow(thrown);
      }
    } finally {
      mayStart = false;
    }
  }

  @Override
  public final void run() {
    if (Thread.currentThread() != thread || !mayStart) {
      throw new IllegalStateException(
          "A context propagator must run its task once, on the thread that calls it, before it returns");
    }
    mayStart = false;
    started = true;
    try {
      runTask();
    } catch (Throwable failure) {
      thrown = failure;
      throw failure;
    }
  }

  public final boolean hasStarted() {
    return started;
  }

  /** Returns whether a failure is the task's, and not the snapshot's. */
  public final boolean taskThrew(Throwable failure) {
    return failure == thrown;
  }

  @SuppressWarnings("unchecked") // A task can throw a checked exception without declaring it.
  private static <T extends Throwable> void rethrow(Throwable failure) throws T {
    throw (T) failure;
  }
}
