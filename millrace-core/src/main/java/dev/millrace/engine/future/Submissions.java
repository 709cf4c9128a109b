package dev.millrace.engine.future;

import dev.millrace.engine.config.PoolHooks;
import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.engine.task.TaskOwner;
import dev.millrace.engine.task.WrapperTracker;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.RunnableFuture;
import org.jspecify.annotations.Nullable;

/** Makes a pool's futures, and passes them to its overridable {@code execute}. */
public final class Submissions {
  /** Whether the queue may be a priority queue of the user's. */
  private final boolean mayBeSorted;

  private final PoolHooks hooks;
  private final WrapperTracker wrappers;
  private final TaskOwner owner;

  /** Where the futures go; null for the pool itself. */
  private final @Nullable Executor lane;

  final @Nullable String laneName;

  public Submissions(PoolTraits traits, PoolHooks hooks, WrapperTracker wrappers, TaskOwner owner) {
    this(traits.queueKind() == PoolTraits.QueueKind.FOREIGN, hooks, wrappers, owner, null, null);
  }

  private Submissions(
      boolean mayBeSorted,
      PoolHooks hooks,
      WrapperTracker wrappers,
      TaskOwner owner,
      @Nullable Executor lane,
      @Nullable String laneName) {
    this.mayBeSorted = mayBeSorted;
    this.lane = lane;
    this.laneName = laneName;
    this.hooks = hooks;
    this.wrappers = wrappers;
    this.owner = owner;
  }

  /** Returns submissions that go to one of the pool's lanes. */
  public Submissions to(String name, Executor target) {
    return new Submissions(mayBeSorted, hooks, wrappers, owner, target, name);
  }

  public <T extends @Nullable Object> SubmittedFuture<T> newFuture(Callable<T> task) {
    return mayBeSorted && task instanceof Comparable<?> key
        ? new ComparableFuture<>(owner, task, key)
        : new SubmittedFuture<>(owner, EventDispatcher.labelled(task));
  }

  public <T extends @Nullable Object> SubmittedFuture<T> newFuture(Runnable task, T result) {
    return mayBeSorted && task instanceof Comparable<?> key
        ? new ComparableFuture<>(owner, task, result, key)
        : new SubmittedFuture<>(owner, task, result);
  }

  /** Calls the pool's {@code newTaskFor}, which a subclass may override. */
  public <T extends @Nullable Object> RunnableFuture<T> newTaskFor(Callable<T> task) {
    Objects.requireNonNull(task, "task");
    return hooks.isSubclassed() ? hooks.newTaskFor(task) : newFuture(task);
  }

  public <F extends Runnable> F execute(F future) {
    if (lane != null) {
      lane.execute(future);
    } else if (hooks.isSubclassed()) {
      wrappers.executeThrough(hooks.pool(), future);
    } else {
      hooks.pool().execute(future);
    }
    return future;
  }

  TaskOwner owner() {
    return owner;
  }

  /** Returns whether items may share a task. A lane's limits and a subclass's hooks need each. */
  boolean allowsSharedTasks() {
    return lane == null && !hooks.isSubclassed();
  }

  /** Returns whether an executor is this pool, and may have overridden {@code execute}. */
  public boolean isSubclassedPool(Executor executor) {
    return hooks.isSubclassed() && hooks.weakPool().get() == executor;
  }
}
