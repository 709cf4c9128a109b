package dev.millrace.engine.report;

import dev.millrace.engine.report.TaskKind.KindName;
import dev.millrace.internal.support.WeakIdentityMap;
import dev.millrace.policy.ContextPropagator.Scope;
import dev.millrace.policy.ContextPropagator.Snapshot;
import dev.millrace.task.Prioritized;
import java.lang.ref.WeakReference;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * What frameworks have said of the tasks that they submit: a name, or the task inside a wrapper.
 * Labels are kept beside the tasks, in a weak map, so they pass through every sort of queue.
 *
 * <p>A label is removed once a worker has run each submission of its task. Leaving that to the
 * collector would cost several times what the task does, so only tasks that end otherwise rely on
 * it. The commonest case needs no map: a named lambda in one of the pool's futures is wrapped in a
 * {@link LabelledCall}.
 *
 * <p>The engine calls this class only once {@link EventDispatcher#labelsInUse} is set.
 */
public final class TaskLabels {
  private static final ThreadLocal<@Nullable OpenScope> SCOPE = new ThreadLocal<>();
  private static final WeakIdentityMap<Use> LABELS = new WeakIdentityMap<>();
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

  /** A lambda that carries its label. Only the pool's future refers to it. */
  private static final class LabelledCall<T extends @Nullable Object> implements Callable<T> {
    final Callable<T> task;
    final Label label;

    LabelledCall(Callable<T> task, Label label) {
      this.task = task;
      this.label = label;
    }

    @Override
    public T call() throws Exception {
      return task.call();
    }

    @Override
    public String toString() {
      return label.shownFor(task).toString();
    }
  }

  /** A task's label, and how many of its submissions have yet to end. At zero it is spent. */
  private static final class Use {
    final AtomicInteger submissions = new AtomicInteger(1);
    volatile Label label;

    Use(Label label) {
      this.label = label;
    }

    boolean tryJoin() {
      int seen = submissions.get();
      while (seen > 0 && !submissions.compareAndSet(seen, seen + 1)) {
        seen = submissions.get();
      }
      return seen > 0;
    }

    /** Runs of one object cannot be told apart, and no context is better than another user's. */
    @SuppressWarnings("ReferenceEquality")
    void relabel(Label next) {
      label = next.logContext == label.logContext ? next : new Label(next.name, next.inner, null);
    }
  }

  /** One of a thread's nested scopes. A thread that has none holds nothing of ours. */
  private static final class OpenScope implements Scope {
    final @Nullable OpenScope outer = SCOPE.get();
    final @Nullable Label label;
    final boolean inSubmission;

    OpenScope(@Nullable Label label, boolean isSubmission) {
      this.label = label;
      inSubmission = isSubmission || (outer != null && outer.inSubmission);
    }

    /** Closes those inside it too. Does nothing the second time, or on another thread. */
    @Override
    public void close() {
      for (OpenScope open = SCOPE.get(); open != null; open = open.outer) {
        if (open == this) {
          SCOPE.set(outer);
          return;
        }
      }
    }
  }

  /** A task as a report shows it, for a report that another thread may write later. */
  record Pinned(Object shown, @Nullable Snapshot logContext) {}

  private TaskLabels() {}

  /** Opens a scope whose submissions get a name, or with null no label at all. */
  public static Scope openFor(@Nullable KindName name, @Nullable Snapshot logContext) {
    return open(name == null ? null : new Label(name, null, logContext), false);
  }

  /** Opens a scope whose submissions stand for a task, unless one is open. */
  public static Scope openForWrapperOf(Object task, @Nullable Snapshot logContext) {
    if (labelOfScope() != null) {
      return NO_SCOPE;
    }
    Label own = labelOf(task);
    return open(
        own == null
            ? new Label(null, new WeakReference<>(task), logContext)
            : new Label(own.name, own.inner, logContext),
        false);
  }

  private static Scope open(@Nullable Label label, boolean isSubmission) {
    EventDispatcher.useLabels();
    OpenScope scope = new OpenScope(label, isSubmission);
    SCOPE.set(scope);
    return scope;
  }

  private static @Nullable Label labelOfScope() {
    OpenScope scope = SCOPE.get();
    return scope == null ? null : scope.label;
  }

  /** Returns whether this thread is inside a submission, where it may be running that task. */
  public static boolean isSubmitting() {
    OpenScope scope = SCOPE.get();
    return scope != null && scope.inSubmission;
  }

  /** Returns what a new future should run. Other classes of task may mean something to a queue. */
  static <T extends @Nullable Object> Callable<T> forFuture(Callable<T> task) {
    Label label = labelOfScope();
    boolean plain =
        task.getClass().isHidden() && !(task instanceof Prioritized || task instanceof Comparable);
    return label != null && label.name != null && plain ? new LabelledCall<>(task, label) : task;
  }

  /**
   * Labels a task that has reached a pool. The thread's scope is suspended until the result is
   * closed, since an overload policy may run any task on this thread.
   *
   * @param otherwise the task's name if there is no scope
   */
  public static Scope submitting(
      Object task, @Nullable Object future, @Nullable KindName otherwise) {
    if (task instanceof LabelledCall) {
      return open(null, true);
    }
    Label label = labelOfScope();
    // The pool may have found the user's own task, which others may be submitting too.
    if (label != null && (label.inner == null || !label.inner.refersTo(task))) {
      attach(task, label);
    } else {
      if (label != null && future != null && label.logContext != null) {
        attach(future, label);
      }
      Use use = LABELS.get(task);
      if ((use == null || !use.tryJoin()) && label == null && otherwise != null) {
        attach(task, new Label(otherwise, null, null));
      }
    }
    return open(null, true);
  }

  private static void attach(Object task, Label label) {
    while (!LABELS.add(task, new Use(label))) {
      Use use = LABELS.get(task);
      if (use != null && use.tryJoin()) {
        use.relabel(label);
        return;
      } else if (use != null) {
        LABELS.remove(task, use);
      }
    }
  }

  /**
   * Closes the scopes that a worker's task has left open, and ends its submission.
   *
   * @param task null if the submission goes on, or had no label
   */
  public static void afterRun(@Nullable Object task, @Nullable Object future) {
    if (SCOPE.get() != null) {
      SCOPE.set(null);
    }
    if (task != null && !(task instanceof LabelledCall)) {
      release(task);
      if (future != null && future != task) {
        release(future);
      }
    }
  }

  private static void release(Object task) {
    Use use = LABELS.get(task);
    if (use != null && use.submissions.decrementAndGet() == 0) {
      LABELS.remove(task, use);
    }
  }

  private static @Nullable Label labelOf(Object task) {
    if (task instanceof LabelledCall<?> call) {
      return call.label;
    }
    Use use = LABELS.get(task);
    return use == null ? null : use.label;
  }

  /** Names a task until the result is closed, unless it has a label. */
  public static Scope nameBriefly(Object task, String name) {
    Use use = new Use(new Label(new KindName(name), null, null));
    return LABELS.add(task, use) ? () -> release(task) : NO_SCOPE;
  }

  /** Returns what a submitted task stands for: a {@link KindName}, another task, or itself. */
  public static Object shown(Object task) {
    Label label = labelOf(task);
    return label == null ? task : label.shownFor(task);
  }

  /** Returns a {@link Pinned}, or the task if nothing has been said of it. It is idempotent. */
  static Object pin(Object task, @Nullable Object future) {
    Label label = labelOf(task);
    if (label == null && future != null) {
      label = labelOf(future);
    }
    TaskNotes notes = TaskNotes.current();
    KindName entered = notes != null && notes.task == task ? notes.lastName : null;
    if (label == null) {
      return entered == null ? task : new Pinned(entered, null);
    }
    return new Pinned(entered == null ? label.shownFor(task) : entered, label.logContext);
  }
}
