package dev.millrace.engine.task;

import dev.millrace.engine.config.PoolTraits;
import dev.millrace.internal.support.WeakIdentityMap;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorCompletionService;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the pool's future inside a task that somebody else has wrapped round it, so that the future
 * does not hang when the wrapper is dropped, or fails without running it.
 *
 * <p>A wrapper is matched on the thread that submits it. An {@link ExecutorCompletionService} asks
 * {@code newTaskFor} for a future and then executes its own task. A subclass's {@code execute} is
 * given a future and passes a decorator on. While the wrapper is in a {@link QueuedTask}, that
 * holds the match. Where the wrapper has to be bare, a weak map holds it.
 */
public final class WrapperTracker {
  /** The last result of {@code newTaskFor}. A JDK type, so no thread keeps our classes loaded. */
  private static final ThreadLocal<Reference<SubmittedFuture<?>>> JUST_MADE = new ThreadLocal<>();

  /** The innermost call of a subclass's {@code execute} that this thread is in. */
  private static final ThreadLocal<Call> CURRENT = new ThreadLocal<>();

  private final PoolTraits traits;

  /** Only a subclass can decorate, so other pools never read {@link #CURRENT}. */
  private final boolean subclassed;

  /** Whether {@code newTaskFor} has been called. Until then no task's class is examined. */
  private volatile boolean anyMade;

  /** The future in each wrapper: for certain if it is a plain reference, likely if a Call. */
  private final WeakIdentityMap<Reference<? extends PoolFuture<?>>> futures =
      new WeakIdentityMap<>();

  /**
   * One call of a subclass's {@code execute} with a future. If exactly one task arrives from it,
   * that is taken for the decorator. This is known only when the call returns, so an action on the
   * future is deferred until then. The monitor guards {@code over} and {@code deferred}.
   */
  private final class Call extends WeakReference<SubmittedFuture<?>> {
    /** Written by the submitter, before the call is over. */
    volatile int arrivals;

    boolean over;
    @Nullable Consumer<SubmittedFuture<?>> deferred;

    Call(SubmittedFuture<?> future) {
      super(future);
    }

    boolean isOf(WrapperTracker pool) {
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

  // Tasks that enter the pool

  /** Notes a future that {@code newTaskFor} is about to return, and returns it. */
  public <F extends SubmittedFuture<?>> F made(F future) {
    if (!anyMade) {
      anyMade = true;
    }
    JUST_MADE.set(new WeakReference<>(future));
    return future;
  }

  /** Passes a future to a subclass's {@code execute}, and counts the tasks that reach the pool. */
  public void executeThrough(Executor subclass, Runnable future) {
    JUST_MADE.remove(); // It was made for this call, and not for a completion service.
    if (!(future instanceof SubmittedFuture<?> ours)) {
      subclass.execute(future);
      return;
    }
    Call outer = CURRENT.get();
    Call call = new Call(ours);
    CURRENT.set(call);
    try {
      subclass.execute(future);
    } finally {
      CURRENT.set(outer);
      Consumer<SubmittedFuture<?>> deferred;
      synchronized (call) {
        call.over = true;
        deferred = call.deferred;
      }
      call.apply(deferred);
    }
  }

  /** Notes a task that has reached the pool. Returns the owner's future that it is or wraps. */
  @SuppressWarnings("NonAtomicVolatileUpdate") // One thread writes it.
  public @Nullable SubmittedFuture<?> arrived(Runnable task, TaskOwner owner) {
    Call current = subclassed ? CURRENT.get() : null;
    Call call = current != null && current.isOf(this) ? current : null;
    if (call != null) {
      call.arrivals++;
      if (!(task instanceof SubmittedFuture)) {
        futures.put(task, call);
      }
    }
    if (task instanceof SubmittedFuture<?> future && future.owner() == owner) {
      return future;
    }
    if (anyMade && task.getClass().getNestHost() == ExecutorCompletionService.class) {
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

  private @Nullable PoolFuture<?> futureOfService(Runnable task) {
    PoolFuture<?> known = futureOf(task); // A handler may submit it again.
    if (known != null) {
      return known;
    }
    Reference<SubmittedFuture<?>> made = JUST_MADE.get();
    JUST_MADE.remove();
    return made == null ? null : made.get();
  }

  // Tasks that the user's code gets, and may give back

  /**
   * Returns an entry's task for the user's code, and remembers its future in case it comes back.
   */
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

  /** Captures the agents' context. A task that a handler submits again keeps its first. */
  public AgentContext captureAgentContext(QueuedTask entry, boolean periodic) {
    AgentContext first = AgentContext.of(resolve(entry.task));
    return first != null ? first : AgentContext.capture(entry, periodic);
  }

  public void link(Runnable wrapper, PoolFuture<?> future) {
    futures.put(wrapper, new WeakReference<>(future));
  }

  /** As {@link QueuedTask#futureOf}, also for a wrapper that has been queued bare. */
  public @Nullable PoolFuture<?> futureOf(Runnable entry) {
    if (entry instanceof PoolFuture || entry instanceof QueuedTask) {
      return QueuedTask.futureOf(entry);
    }
    Reference<? extends PoolFuture<?>> match = futures.get(entry);
    return match == null || match instanceof Call ? null : match.get();
  }

  /** Returns an entry as a {@link QueuedTask}, making one if the entry is a bare task. */
  public QueuedTask inspect(Runnable entry) {
    return resolve(entry) instanceof QueuedTask queued
        ? queued
        : new QueuedTask(entry, futureOf(entry));
  }

  // Likely decorators

  /** Returns the future that a task is the decorator of, as far as is known by now. */
  public @Nullable SubmittedFuture<?> likelyFutureIn(Object task) {
    return futures.get(task) instanceof Call call ? call.likelyFuture() : null;
  }

  /** Applies an action to the future inside a task, if it turns out to have one. */
  public void withFutureIn(Object task, Consumer<SubmittedFuture<?>> action) {
    if (!(futures.get(task) instanceof Call call)) {
      return;
    }
    synchronized (call) {
      if (!call.over) {
        call.deferred = action;
        return;
      }
    }
    call.apply(action);
  }
}
