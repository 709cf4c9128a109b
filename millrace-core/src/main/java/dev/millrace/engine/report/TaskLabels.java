package dev.millrace.engine.report;

import dev.millrace.engine.report.TaskKind.KindName;
import dev.millrace.internal.support.WeakIdentityMap;
import dev.millrace.policy.ContextPropagator.Scope;
import dev.millrace.policy.ContextPropagator.Snapshot;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * What frameworks have said of the tasks that they submit: a name, or the task inside a wrapper.
 * Labels are kept beside the tasks, in a weak map, so they pass through every sort of queue.
 *
 * <p>The engine calls this class only once {@link EventDispatcher#labelsInUse} is set.
 */
public final class TaskLabels {
  private static final ThreadLocal<@Nullable Label> SCOPE = new ThreadLocal<>();
  private static final WeakIdentityMap<Label> LABELS = new WeakIdentityMap<>();
  private static final Scope NO_SCOPE = () -> {};

  /** It holds a task weakly, since that may refer to its future, and so to the map's key. */
  private record Label(
      @Nullable KindName name,
      @Nullable WeakReference<Object> inner,
      @Nullable Snapshot logContext) {
    Object shownFor(Object task) {
      Object shown = inner == null ? name : inner.get();
      return shown == null ? task : shown;
    }
  }

  /** A task as a report shows it, for a report that another thread may write later. */
  record Pinned(Object shown, @Nullable Snapshot logContext) {}

  private TaskLabels() {}

  /** Opens a scope whose submissions get a name, or with null no label at all. */
  public static Scope openFor(@Nullable KindName name, @Nullable Snapshot logContext) {
    return open(name == null ? null : new Label(name, null, logContext));
  }

  /** Opens a scope whose submissions stand for a task, unless one is open. */
  public static Scope openForWrapperOf(Object task, @Nullable Snapshot logContext) {
    if (SCOPE.get() != null) {
      return NO_SCOPE;
    }
    Label own = LABELS.get(task);
    return open(
        own == null
            ? new Label(null, new WeakReference<>(task), logContext)
            : new Label(own.name, own.inner, logContext));
  }

  private static Scope open(@Nullable Label label) {
    EventDispatcher.useLabels();
    Label outer = SCOPE.get();
    SCOPE.set(label);
    return () -> SCOPE.set(outer);
  }

  /**
   * Labels a task that has reached a pool. The thread's scope is suspended until the result is
   * closed, since an overload policy may run any task on this thread.
   *
   * @param otherwise the task's name if there is no scope
   */
  public static Scope submitting(
      Object task, @Nullable Object future, @Nullable KindName otherwise) {
    Label label = SCOPE.get();
    if (label != null) {
      // The pool has found the user's own task, which others may be submitting too.
      boolean isUsers = label.inner != null && label.inner.refersTo(task);
      if (!isUsers) {
        LABELS.put(task, label);
      } else if (future != null && label.logContext != null) {
        LABELS.put(future, label);
      }
      return open(null);
    }
    if (otherwise != null && LABELS.get(task) == null) {
      LABELS.put(task, new Label(otherwise, null, null));
    }
    return NO_SCOPE;
  }

  /** Names a task until the result is closed, unless it has a label. */
  public static Scope nameBriefly(Object task, String name) {
    if (LABELS.get(task) != null) {
      return NO_SCOPE;
    }
    LABELS.put(task, new Label(new KindName(name), null, null));
    return () -> LABELS.remove(task);
  }

  /** Returns what a submitted task stands for: a {@link KindName}, another task, or itself. */
  public static Object shown(Object task) {
    Label label = LABELS.get(task);
    return label == null ? task : label.shownFor(task);
  }

  /** Returns a {@link Pinned}, or the task if nothing has been said of it. It is idempotent. */
  static Object pin(Object task, @Nullable Object future) {
    Label label = LABELS.get(task);
    if (label == null && future != null) {
      label = LABELS.get(future);
    }
    TaskNotes notes = TaskNotes.current();
    KindName entered = notes != null && notes.task == task ? notes.lastName : null;
    if (label == null) {
      return entered == null ? task : new Pinned(entered, null);
    }
    return new Pinned(entered == null ? label.shownFor(task) : entered, label.logContext);
  }
}
