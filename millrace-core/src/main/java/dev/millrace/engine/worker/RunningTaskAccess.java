package dev.millrace.engine.worker;

import dev.millrace.engine.report.TaskKind;
import dev.millrace.engine.report.TaskKind.KindName;
import dev.millrace.engine.report.TaskLabels;
import dev.millrace.engine.report.TaskNotes;
import dev.millrace.policy.ContextPropagator.Scope;
import org.jspecify.annotations.Nullable;

/** Applies what a framework says to the task that the calling thread runs, in whichever pool. */
public final class RunningTaskAccess {
  private static final Scope NO_SCOPE = () -> {};

  private RunningTaskAccess() {}

  /** The time during which a task is of a kind that it has entered. */
  public static final class Entered implements Scope {
    public final KindName name;
    public final TaskKind kind;
    private final Worker worker;
    private final TaskNotes notes;

    private Entered(KindName name, TaskKind kind, Worker worker, TaskNotes notes) {
      this.name = name;
      this.kind = kind;
      this.worker = worker;
      this.notes = notes;
    }

    /** Does nothing the second time, or on another thread. The task's end closes it anyway. */
    @Override
    public void close() {
      if (TaskNotes.current() == notes && notes.openScope == this) {
        notes.openScope = null;
        worker.setEntered(null);
      }
    }
  }

  public static Scope enter(KindName name) {
    Worker worker = currentWorker();
    TaskNotes notes = notesOf(worker);
    if (worker == null || notes == null || notes.openScope != null) {
      return NO_SCOPE;
    }
    TaskKind kind = worker.pool.runner.kinds.ofName(name);
    kind.entered(System.nanoTime());
    Entered scope = new Entered(name, kind, worker, notes);
    notes.openScope = scope;
    notes.lastKind = kind;
    notes.lastName = name;
    worker.setEntered(scope);
    return scope;
  }

  public static void failed(Throwable failure, boolean isLogged) {
    TaskNotes notes = notesOf(currentWorker());
    if (notes != null && notes.failure == null) {
      notes.failure = failure;
    }
    if (notes != null && notes.failure == failure) {
      notes.failureIsLogged |= isLogged;
    }
  }

  public static void rejected() {
    TaskNotes notes = notesOf(currentWorker());
    if (notes != null) {
      notes.rejected = true;
      if (notes.lastKind != null) {
        notes.lastKind.refused(System.nanoTime());
      }
    }
  }

  private static @Nullable Worker currentWorker() {
    if (TaskLabels.isSubmitting()) {
      return null; // A task that runs in its caller is not the worker's.
    }
    Worker pooled = PooledWorker.current();
    return pooled != null ? pooled : VirtualRegistry.currentWorkerOfAny();
  }

  private static @Nullable TaskNotes notesOf(@Nullable Worker worker) {
    Runnable entry = worker == null ? null : worker.entry();
    return worker == null || entry == null ? null : worker.pool.runner.notesOn(entry);
  }
}
