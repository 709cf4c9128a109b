package dev.millrace.engine;

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a future from hanging when a subclass's {@code execute} has hidden it inside a decorator,
 * and that is dropped or fails without running it.
 *
 * <p>If {@code submit} gives {@code execute} a future, and exactly one other task arrives from that
 * call, we take it for the decorator. That is certain only when the call returns, so anything that
 * would end the future waits until then.
 */
final class Decorators {
  private static final ThreadLocal<Call> CURRENT = new ThreadLocal<>();

  private final WeakTaskMap<Call> calls = new WeakTaskMap<>();

  /** Only a subclass can decorate, so other pools are spared the thread-local. */
  private final boolean expected;

  Decorators(boolean subclassed) {
    this.expected = subclassed;
  }

  /**
   * One call of {@code execute} with a future. Its monitor guards {@code over} and {@code owed}.
   */
  private static final class Call {
    final Decorators owner;
    final Reference<SubmittedFuture<?>> future;

    /** Written by the submitter, before the call is over. */
    volatile int arrivals;

    boolean over;
    @Nullable Consumer<SubmittedFuture<?>> owed;

    Call(Decorators owner, SubmittedFuture<?> future) {
      this.owner = owner;
      this.future = new WeakReference<>(future);
    }

    @Nullable SubmittedFuture<?> likelyFuture() {
      return arrivals == 1 ? future.get() : null;
    }

    void apply(@Nullable Consumer<SubmittedFuture<?>> action) {
      SubmittedFuture<?> inside = likelyFuture();
      if (inside != null && action != null) {
        action.accept(inside);
      }
    }
  }

  /** Passes a future to a subclass's {@code execute}, and watches what arrives. */
  void executeThrough(Host host, SubmittedFuture<?> future) {
    Call outer = CURRENT.get();
    Call call = new Call(this, future);
    CURRENT.set(call);
    try {
      host.pool().execute(future);
    } finally {
      CURRENT.set(outer);
      Consumer<SubmittedFuture<?>> owed;
      synchronized (call) {
        call.over = true;
        owed = call.owed;
      }
      call.apply(owed);
    }
  }

  /** Notes a task that has reached the engine. */
  void arrived(Runnable task) {
    Call call = expected ? CURRENT.get() : null;
    if (call != null && call.owner == this) {
      int before = call.arrivals;
      call.arrivals = before + 1;
      if (!(task instanceof SubmittedFuture)) {
        calls.put(task, call);
      }
    }
  }

  /**
   * Returns the future of the call in progress, if the task that has just arrived is its first. A
   * builder's subclass has promised that this is the decorator, so there is no need to wait.
   */
  @Nullable SubmittedFuture<?> futureInFirstArrival() {
    Call call = expected ? CURRENT.get() : null;
    SubmittedFuture<?> inside = call != null && call.owner == this ? call.likelyFuture() : null;
    if (inside != null) {
      inside.decorated = true;
    }
    return inside;
  }

  /** Returns how a task ended that returned normally: as the future inside it did, if any. */
  Count outcomeOf(Runnable task) {
    Call call = calls.get(task);
    SubmittedFuture<?> inside = call == null ? null : call.likelyFuture();
    return inside == null ? Count.SUCCEEDED : inside.outcome();
  }

  /** Returns whether a task may turn out to have a future inside. */
  boolean mayHideFuture(Object task) {
    return calls.get(task) != null;
  }

  /** Applies an action to the future inside a task, if it turns out to have one. */
  void withFutureInside(Object task, Consumer<SubmittedFuture<?>> action) {
    Call call = calls.get(task);
    if (call == null) {
      return;
    }
    synchronized (call) {
      if (!call.over) {
        call.owed = action;
        return;
      }
    }
    call.apply(action);
  }
}
