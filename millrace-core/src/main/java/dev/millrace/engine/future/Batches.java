package dev.millrace.engine.future;

import dev.millrace.engine.admission.Placement;
import dev.millrace.engine.config.ConfigRules;
import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.future.Batch.Goal;
import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.nested.NestedWaits;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.PaddedLong;
import dev.millrace.internal.support.Text;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.Overload;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** {@code invokeAll}, {@code invokeAny} and {@code forEach}. */
public final class Batches {
  public static final long UNTIMED = Deadline.FOREVER;

  private static final int MAX_SUPPRESSED = 10;

  private final LiveConfig config;
  private final @Nullable ContextPropagator propagator;

  // A batch uses these too.
  final PoolTraits traits;
  final RunState state;
  final NestedWaits nestedWaits;
  final Placement placement;
  final Submissions submissions;

  public Batches(
      LiveConfig config,
      @Nullable ContextPropagator propagator,
      RunState state,
      NestedWaits nestedWaits,
      Placement placement,
      Submissions submissions) {
    this.config = config;
    this.propagator = propagator;
    this.traits = config.traits;
    this.state = state;
    this.nestedWaits = nestedWaits;
    this.placement = placement;
    this.submissions = submissions;
    Preload.beforeFirstUse(
        Batch.class,
        Goal.class,
        ConcurrentLinkedQueue.class,
        PaddedLong.class,
        AtomicIntegerArray.class);
  }

  /** Runs all the tasks; at a time-out or an exception, cancels those that have not ended. */
  public <T extends @Nullable Object> List<Future<T>> invokeAll(
      Collection<? extends Callable<T>> tasks, long nanos) throws InterruptedException {
    Deadline deadline = new Deadline(nanos);
    List<Future<T>> futures = new ArrayList<>(Objects.requireNonNull(tasks, "tasks").size());
    for (Callable<T> task : tasks) {
      futures.add(submissions.newTaskFor(task));
    }
    Batch batch = new Batch(this, Goal.ALL, deadline);
    int tracked = 0;
    try {
      for (int i = 0; i < futures.size() && batch.wantsMore(); i++) {
        if (futures.get(i) instanceof SubmittedFuture<T> ours) {
          batch.submit(ours);
          tracked++;
        } else {
          submissions.execute((Runnable) futures.get(i));
        }
      }
      if (!futures.isEmpty()) {
        batch.await();
      }
      for (int i = 0; tracked < futures.size() && i < futures.size(); i++) {
        awaitForeign(futures.get(i), deadline);
      }
    } finally {
      if (tracked < futures.size() || batch.unfinished() > 0) {
        cancelAll(futures);
      }
    }
    return futures;
  }

  /** Waits for a future from a subclass's {@code newTaskFor}, which no batch can track. */
  private static void awaitForeign(Future<?> future, Deadline deadline)
      throws InterruptedException {
    try {
      if (!future.isDone() && deadline.remainingNanos() > 0) {
        future.get(deadline.remainingNanos(), TimeUnit.NANOSECONDS);
      }
    } catch (ExecutionException | CancellationException | TimeoutException e) {
      // The future keeps its outcome for the caller.
    }
  }

  /** Returns the first result, and cancels the other tasks. */
  public <T extends @Nullable Object> T invokeAny(
      Collection<? extends Callable<T>> tasks, long nanos)
      throws InterruptedException, ExecutionException, TimeoutException {
    Deadline deadline = new Deadline(nanos);
    List<Callable<T>> all = new ArrayList<>(Objects.requireNonNull(tasks, "tasks"));
    all.forEach(task -> Objects.requireNonNull(task, "task"));
    if (all.isEmpty()) {
      throw new IllegalArgumentException("invokeAny needs at least one task");
    }
    List<RunnableFuture<T>> futures = new ArrayList<>();
    List<SubmittedFuture<?>> failed;
    Batch batch = new Batch(this, Goal.FIRST_SUCCESS, deadline);
    try {
      for (int i = 0; i < all.size() && (i == 0 || batch.wantsMore()); i++) {
        RunnableFuture<T> future = submissions.newTaskFor(all.get(i));
        futures.add(future);
        if (future instanceof SubmittedFuture<T> ours) {
          batch.submit(ours);
        } else {
          // A subclass's future does not report its end, so run it inside a SubmittedFuture.
          SubmittedFuture<T> wrapper = submissions.newFuture(() -> runAndGet(future));
          futures.add(wrapper);
          batch.submit(wrapper);
        }
      }
      batch.await();
      @SuppressWarnings("unchecked") // It is one of the futures above.
      Future<T> succeeded = (Future<T>) batch.decider();
      if (succeeded != null) {
        return succeeded.get();
      }
      failed = batch.failed();
    } finally {
      cancelAll(futures);
    }
    if (failed.size() < all.size() || deadline.remainingNanos() <= 0) {
      throw new TimeoutException("No task succeeded within " + Text.duration(nanos));
    }
    throw collectFailures(failed);
  }

  /** As {@link #invokeAny(Collection, long)}, with no time limit. */
  public <T extends @Nullable Object> T invokeAny(Collection<? extends Callable<T>> tasks)
      throws InterruptedException, ExecutionException {
    try {
      return invokeAny(tasks, UNTIMED);
    } catch (TimeoutException e) {
      throw new AssertionError("An untimed call timed out", e);
    }
  }

  private static <T extends @Nullable Object> T runAndGet(RunnableFuture<T> future)
      throws Exception {
    future.run();
    try {
      return future.get();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof Exception cause ? cause : e;
    }
  }

  /** Runs an action on each item with a bounded number in flight, and stops at a failure. */
  public <T extends @Nullable Object> void forEach(
      Iterable<? extends T> items, Consumer<? super T> action)
      throws InterruptedException, ExecutionException {
    Objects.requireNonNull(action, "action");
    Iterator<? extends T> source = Objects.requireNonNull(items, "items").iterator();
    Feed<T> feed =
        submissions.allowsSharedTasks()
                && !mayEndQueuedTasks()
                && TimeSlicedFeed.mayReadAhead(source)
            ? new TimeSlicedFeed<>(config, propagator, source, sizeOf(items))
            : new SingleItemFeed<>(source);
    new ForEach<>(this, feed, action).run();
  }

  /** A task whose items others have taken stays queued. Losing it would fail a sound call. */
  private boolean mayEndQueuedTasks() {
    Overload policy = ConfigRules.policyOf(config.get().handler);
    return config.get().queueTimeoutNanos != 0
        || (policy != null && policy.kind() == Overload.Kind.DISCARD_OLDEST);
  }

  private static int sizeOf(Iterable<?> items) {
    return items instanceof Collection<?> all ? all.size() : Integer.MAX_VALUE;
  }

  /** Cancels newest first, or an interrupted worker would go on to start the later tasks. */
  static void cancelAll(List<? extends Future<?>> futures) {
    for (int i = futures.size() - 1; i >= 0; i--) {
      if (!futures.get(i).isDone()) {
        futures.get(i).cancel(true);
      }
    }
  }

  /** Returns the first failure that is not a cancellation, with a few others suppressed. */
  private static ExecutionException collectFailures(List<? extends SubmittedFuture<?>> futures)
      throws InterruptedException {
    ExecutionException first = null;
    for (SubmittedFuture<?> future : futures) {
      try {
        if (!future.isCancelled()) {
          future.get();
        }
      } catch (ExecutionException e) {
        if (first == null) {
          first = e;
        } else if (first.getSuppressed().length < MAX_SUPPRESSED) {
          first.addSuppressed(e.getCause());
        }
      }
    }
    return first != null ? first : new ExecutionException(dropped());
  }

  static CancellationException dropped() {
    return new CancellationException("The task was dropped or cancelled");
  }
}
