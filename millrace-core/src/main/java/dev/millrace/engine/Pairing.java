package dev.millrace.engine;

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.concurrent.ExecutorCompletionService;
import org.jspecify.annotations.Nullable;

/**
 * Finds the future that a queue entry completes.
 *
 * <p>That is plain but for an {@link ExecutorCompletionService}, which asks {@code newTaskFor} for
 * a future and then executes a task of its own round it. It does both on one thread, which is how
 * the two are matched.
 */
final class Pairing {
  /** Of a JDK type, so that a caller's thread does not keep our classes loaded. */
  private static final ThreadLocal<Reference<SubmittedFuture<?>>> JUST_MADE = new ThreadLocal<>();

  private final WeakTaskMap<Reference<SubmittedFuture<?>>> pairs = new WeakTaskMap<>();

  /** Spares most pools the thread-local. */
  private volatile boolean expectsWrappers;

  /** Notes a future that {@code newTaskFor} is about to return. */
  void made(SubmittedFuture<?> future) {
    if (!expectsWrappers) {
      expectsWrappers = true;
    }
    JUST_MADE.set(new WeakReference<>(future));
  }

  /** Notes that the future just made was for a call of ours, and will not be wrapped. */
  void forgetMade() {
    JUST_MADE.remove();
  }

  /** Returns the future inside a task, if that is a completion service's. */
  @Nullable SubmittedFuture<?> claimFutureInside(Runnable task, Engine engine) {
    if (!expectsWrappers || task.getClass().getNestHost() != ExecutorCompletionService.class) {
      return null;
    }
    Reference<SubmittedFuture<?>> made = JUST_MADE.get();
    forgetMade();
    SubmittedFuture<?> future = made == null ? null : made.get();
    return future != null && future.engine == engine ? future : null;
  }

  /** Remembers a pair for a queue that cannot be given an {@link Envelope}. */
  void remember(Runnable wrapper, SubmittedFuture<?> future) {
    pairs.put(wrapper, new WeakReference<>(future));
  }

  /** Returns the future that an entry completes, if it is one of ours. */
  @Nullable PoolFuture<?> futureOf(Runnable entry) {
    if (entry instanceof PoolFuture<?> future) {
      return future;
    }
    if (entry instanceof Envelope envelope) {
      return envelope.future;
    }
    Reference<SubmittedFuture<?>> pair = pairs.get(entry);
    return pair == null ? null : pair.get();
  }
}
