package dev.millrace.engine.task;

import dev.millrace.engine.config.PoolTraits;
import dev.millrace.internal.support.WeakIdentityMap;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the pool's future inside a wrapper that other code has created, so that the future does not
 * hang when the wrapper is dropped, or fails without running it.
 *
 * <p>A wrapper is matched on the thread that submits it. An {@link ExecutorCompletionService} asks
 * {@code newTaskFor} for a future and then executes its own task. A subclass's {@code execute} is
 * given a future and passes a decorator on. The match is stored in the wrapper's {@link
 * QueuedTask}, or in a weak map if the wrapper cannot have one.
 */
public final class WrapperTracker {
  /** The last result of {@code newTaskFor}. A JDK type, so no thread keeps our classes loaded. */
  private static final ThreadLocal<@Nullable Reference<SubmittedFuture<?>>> LAST_MADE =
      new ThreadLocal<>();

  /** The innermost call of a subclass's {@code execute} that this thread is in. */
  private static final ThreadLocal<ExecuteCall> CURRENT = new ThreadLocal<>();

  private final PoolTraits traits;

  /** Only a subclass can decorate, so other pools never read {@link #CURRENT}. */
  private final boolean subclassed;

  /** Until this is set, no task is checked for being a completion service's wrapper. */
  private volatile boolean newTaskForCalled;

  /** The class of that wrapper, once seen. A submitter that reads null finds it out again. */
  private @Nullable Class<?> serviceTaskClass;

  /** The future in each wrapper. The match is only probable if the value is an ExecuteCall. */
  private final WeakIdentityMap<Reference<? extends PoolFuture<?>>> futures =
      new WeakIdentityMap<>();

  /**
   * One call of a subclass's {@code execute} with a future. If exactly one task reaches the pool
   * during the call, that task is assumed to be the decorator. The count is final only when the
   * call returns, so an action on the future is deferred until then. The monitor guards {@code
   * returned} and {@code deferred}.
   */
  private final class ExecuteCall extends WeakReference<SubmittedFuture<?>> {
    /** Written by the submitter, before the call returns. */
    volatile int arrivals;

    boolean returned;
    @Nullable Consumer<SubmittedFuture<?>> deferred;

    ExecuteCall(SubmittedFuture<?> future) {
      super(future);
    }

    boolean belongsTo(WrapperTracker pool) {
      return pool == WrapperTracker.this;
    }

    @Nullable SubmittedFuture<?> likelyFuture() {
      return arrivals == 1 ? get() : null;
    }

    void apply(@Nullable Consumer<SubmittedFuture<?>> action) {
      SubmittedFuture<?> inside = likelyFuture();
      if (inside != null && action != null) {
        action.accept(inside);
      }
    }
  }

  public WrapperTracker(PoolTraits traits, boolean subclassed) {
    this.traits = traits;
    this.subclassed = subclassed;
  }

  /** Notes a future that {@code newTaskFor} is about to return, and returns it. */
  public <F extends SubmittedFuture<?>> F made(F future) {
    if (!newTaskForCalled) {
      newTaskForCalled = true;
    }
    LAST_MADE.set(new WeakReference<>(future));
    return future;
  }

  /** Passes a future to a subclass's {@code execute}, and counts the tasks that reach the pool. */
  public void executeThrough(Executor subclass, Runnable future) {
    LAST_MADE.set(null); // The future is for this call, not for a completion service.
    if (!(future instanceof SubmittedFuture<?> ours)) {
      subclass.execute(future);
      return;
    }
    ExecuteCall outer = CURRENT.get();
    ExecuteCall call = new ExecuteCall(ours);
    CURRENT.set(call);
    try {
      subclass.execute(future);
    } finally {
      CURRENT.set(outer);
      Consumer<SubmittedFuture<?>> deferred;
      synchronized (call) {
        call.returned = true;
        deferred = call.deferred;
      }
      call.apply(deferred);
    }
  }

  /** Notes a task that has reached the pool. Returns the owner's future that it is or wraps. */
  @SuppressWarnings("NonAtomicVolatileUpdate") // One thread writes it.
  public @Nullable SubmittedFuture<?> arrived(Runnable task, TaskOwner owner) {
    ExecuteCall current = subclassed ? CURRENT.get() : null;
    ExecuteCall call = current != null && current.belongsTo(this) ? current : null;
    if (call != null) {
      call.arrivals++;
      // An executor keeps a certain match in the QueuedTask, which is far cheaper than a weak
      // entry.
      boolean certain =
          traits.decoratorArrivesFirst() && !traits.isScheduler() && call.arrivals == 1;
      if (!certain && !(task instanceof SubmittedFuture)) {
        futures.put(task, call);
      }
    }
    if (task instanceof SubmittedFuture<?> future && future.owner() == owner) {
      return future;
    }
    if (newTaskForCalled && isFromCompletionService(task)) {
      if (futureOfService(task) instanceof SubmittedFuture<?> future && future.owner() == owner) {
        return future;
      }
    }
    SubmittedFuture<?> inside =
        call != null && traits.decoratorArrivesFirst() ? call.likelyFuture() : null;
    if (inside != null) {
      inside.decorated = true;
    }
    return inside;
  }

  private boolean isFromCompletionService(Runnable task) {
    Class<?> type = task.getClass();
    Class<?> known = serviceTaskClass;
    if (known != null || !(task instanceof Future)) {
      return type == known;
    }
    if (type.getNestHost() != ExecutorCompletionService.class) {
      return false;
    }
    serviceTaskClass = type;
    return true;
  }

  private @Nullable PoolFuture<?> futureOfService(Runnable task) {
    PoolFuture<?> known = futureOf(task); // A handler may submit it again.
    if (known != null) {
      return known;
    }
    Reference<SubmittedFuture<?>> made = LAST_MADE.get();
    LAST_MADE.set(null); // Far cheaper than remove(), which clears a weak reference.
    return made == null ? null : made.get();
  }

  /** Returns an entry's task for user code, and records its future in case it is resubmitted. */
  public Runnable unwrap(Runnable entry) {
    if (!(resolve(entry) instanceof QueuedTask queued)) {
      return entry;
    }
    if (queued.future != null && queued.future != queued.task) {
      link(queued.task, queued.future);
    }
    return queued.task;
  }

  /**
   * As {@link #unwrap}, for the user's queue or handler. Under a tracing agent, a task with no
   * future of ours has to carry its context itself.
   */
  public Runnable expose(Runnable entry) {
    AgentContext context = AgentContext.of(entry);
    return context == null || QueuedTask.futureOf(entry) != null
        ? unwrap(entry)
        : context.expose(unwrap(entry));
  }

  /** Under a tracing agent, returns the entry that an exposed task stands for. */
  public Runnable resolve(Runnable stored) {
    if (!AgentContext.PRESENT || stored instanceof QueuedTask) {
      return stored;
    }
    if (futureOf(stored) instanceof SubmittedFuture<?> future) {
      Runnable entry = future.entry();
      return QueuedTask.taskOf(entry) == stored ? entry : stored;
    }
    return AgentContext.resolve(stored);
  }

  /** Captures the agents' context. A task that a handler resubmits keeps its original context. */
  public AgentContext captureAgentContext(QueuedTask entry, boolean periodic) {
    AgentContext first = AgentContext.of(resolve(entry.task));
    return first != null && !first.isReleased() ? first : AgentContext.capture(entry, periodic);
  }

  public void link(Runnable wrapper, PoolFuture<?> future) {
    futures.put(wrapper, new WeakReference<>(future));
  }

  /** As {@link QueuedTask#futureOf}, but also for a wrapper queued without a QueuedTask. */
  public @Nullable PoolFuture<?> futureOf(Runnable entry) {
    if (entry instanceof PoolFuture || entry instanceof QueuedTask) {
      return QueuedTask.futureOf(entry);
    }
    Reference<? extends PoolFuture<?>> match = futures.get(entry);
    return match == null || match instanceof ExecuteCall ? null : match.get();
  }

  /** Returns an entry as a {@link QueuedTask}, making one if the entry is a bare task. */
  public QueuedTask inspect(Runnable entry) {
    return resolve(entry) instanceof QueuedTask queued
        ? queued
        : new QueuedTask(entry, futureOf(entry));
  }

  /** Returns the future that a task probably decorates, or null. */
  public @Nullable SubmittedFuture<?> likelyFutureIn(Object task) {
    return futures.get(task) instanceof ExecuteCall call ? call.likelyFuture() : null;
  }

  /** Applies an action to the future inside a task, if it turns out to have one. */
  public void withFutureIn(Object task, Consumer<SubmittedFuture<?>> action) {
    if (!(futures.get(task) instanceof ExecuteCall call)) {
      return;
    }
    synchronized (call) {
      if (!call.returned) {
        call.deferred = action;
        return;
      }
    }
    call.apply(action);
  }
}
