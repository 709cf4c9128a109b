package dev.millrace.engine;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorCompletionService;
import org.jspecify.annotations.Nullable;

/**
 * Finds our future inside somebody else's wrapper, so that dropping the wrapper does not strand it.
 *
 * <p>Two kinds of caller wrap. An {@link ExecutorCompletionService} asks {@code newTaskFor} for a
 * future and then executes a task of its own round it. A subclass's {@code execute} may decorate
 * what {@code submit} gives it. Both do so on one thread, which is how the two are matched.
 */
final class Pairing {
  /** Holds only JDK types between calls, so that a caller's thread does not keep us loaded. */
  private static final ThreadLocal<Reference<SubmittedFuture<?>>> JUST_MADE = new ThreadLocal<>();

  private static final ThreadLocal<SubmittedFuture<?>> BEING_SUBMITTED = new ThreadLocal<>();

  /** Weak on both sides, since a user can take wrappers from the queue without our knowing. */
  private final Map<Key, Reference<SubmittedFuture<?>>> pairs = new ConcurrentHashMap<>();

  private final ReferenceQueue<Runnable> collected = new ReferenceQueue<>();

  /** These spare a pool that never meets a wrapper all the look-ups. */
  private volatile boolean expectsWrappers;

  private volatile boolean hasPairs;

  private static final class Key extends WeakReference<Runnable> {
    private final int hash;

    Key(Runnable wrapper, @Nullable ReferenceQueue<Runnable> queue) {
      super(wrapper, queue);
      hash = System.identityHashCode(wrapper);
    }

    @Override
    public boolean equals(@Nullable Object other) {
      Runnable wrapper = get();
      return other == this
          || (other instanceof Key key && wrapper != null && key.refersTo(wrapper));
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  /** Notes a future that {@code newTaskFor} is about to return. */
  void made(SubmittedFuture<?> future) {
    if (!expectsWrappers) {
      expectsWrappers = true;
    }
    JUST_MADE.set(new WeakReference<>(future));
  }

  /** Calls a subclass's {@code execute}, and watches for a decorator round the future. */
  void executeThrough(Host host, Runnable task) {
    JUST_MADE.remove();
    if (task instanceof SubmittedFuture<?> future) {
      expectsWrappers = true;
      BEING_SUBMITTED.set(future);
    }
    try {
      host.pool().execute(task);
    } finally {
      BEING_SUBMITTED.remove();
    }
  }

  /** Notes that a future has arrived unwrapped, so that nothing else is taken for its wrapper. */
  void arrived() {
    if (expectsWrappers) {
      BEING_SUBMITTED.remove();
    }
  }

  /** Returns the future that a task given to {@code execute} wraps, if any. */
  @Nullable SubmittedFuture<?> claimFutureInside(Runnable task, Engine engine) {
    if (!expectsWrappers) {
      return null;
    }
    SubmittedFuture<?> future = BEING_SUBMITTED.get();
    BEING_SUBMITTED.remove();
    if (future == null && isCompletionWrapper(task)) {
      Reference<SubmittedFuture<?>> made = JUST_MADE.get();
      JUST_MADE.remove();
      future = made == null ? null : made.get();
    }
    return future != null && future.engine == engine ? future : null;
  }

  static boolean isCompletionWrapper(Runnable task) {
    return task.getClass().getNestHost() == ExecutorCompletionService.class;
  }

  /** Remembers a pair for a queue that cannot be given an {@link Envelope}. */
  void remember(Runnable wrapper, SubmittedFuture<?> future) {
    for (Reference<?> stale = collected.poll(); stale != null; stale = collected.poll()) {
      pairs.remove((Key) stale);
    }
    hasPairs = true;
    pairs.put(new Key(wrapper, collected), new WeakReference<>(future));
  }

  /** Returns the future that an entry completes, if it is one of ours. */
  @Nullable PoolFuture<?> futureOf(Runnable entry) {
    if (entry instanceof PoolFuture<?> future) {
      return future;
    }
    if (entry instanceof Envelope envelope) {
      return envelope.future;
    }
    Reference<SubmittedFuture<?>> pair = hasPairs ? pairs.get(new Key(entry, null)) : null;
    return pair == null ? null : pair.get();
  }
}
