package dev.millrace.engine.report;

import dev.millrace.engine.report.TaskKind.KindName;
import dev.millrace.policy.ContextPropagator.Scope;
import org.jspecify.annotations.Nullable;

/**
 * What a framework has said of the task that a worker's thread is running. A thread gets one on the
 * first such call, writes all its fields, and clears it after each task.
 */
public final class TaskNotes {
  private static final ThreadLocal<@Nullable TaskNotes> CURRENT = new ThreadLocal<>();

  /** Stands for the task's pool, by its identity. */
  private @Nullable Object pool;

  /** The user's task, or null if nothing has been said of it. */
  public @Nullable Object task;

  /** The scope of the kind that the task is in now. */
  public @Nullable Scope openScope;

  // The kind that the task entered last.
  public @Nullable TaskKind lastKind;
  public @Nullable KindName lastName;

  public @Nullable Throwable failure;
  public boolean failureIsLogged;
  public boolean rejected;

  private TaskNotes() {}

  public static @Nullable TaskNotes current() {
    return CURRENT.get();
  }

  /** Returns the calling worker thread's notes, which are about the given task from now on. */
  public static TaskNotes about(Object task, Object pool) {
    TaskNotes notes = CURRENT.get();
    if (notes == null) {
      EventDispatcher.useLabels();
      notes = new TaskNotes();
      CURRENT.set(notes);
    }
    if (notes.task == null) { // A future forgets its task when it completes.
      notes.task = task;
      notes.pool = pool;
    }
    return notes;
  }

  /** Returns whether a framework has logged this failure of the running task, or its cause. */
  static boolean isLogged(Throwable thrown) {
    TaskNotes notes = CURRENT.get();
    return notes != null
        && notes.failureIsLogged
        && (thrown == notes.failure || thrown.getCause() == notes.failure);
  }

  /** Returns the name of the kind that a task of this pool has entered and left on this thread. */
  public static @Nullable KindName kindLeftIn(Object pool) {
    TaskNotes notes = CURRENT.get();
    return notes == null || notes.pool != pool || notes.openScope != null ? null : notes.lastName;
  }

  public void clear() {
    if (openScope != null) {
      openScope.close();
    }
    pool = null;
    task = null;
    lastKind = null;
    lastName = null;
    failure = null;
    failureIsLogged = false;
    rejected = false;
  }
}
