package dev.millrace.engine.future;

import dev.millrace.engine.admission.Placement;
import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.future.Batch.Goal;
import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.nested.NestedWaits;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.Text;
import java.util.ArrayList;
import java.util.Collection;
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
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** {@code invokeAll}, {@code invokeAny} and {@code forEach}. */
public final class Batches {
  public static final long UNTIMED = Deadline.FOREVER;

  private static final int MAX_SUPPRESSED = 10;

  // A batch uses these too.
  final PoolTraits traits;
  final RunState state;
  final NestedWaits nestedWaits;
  final Placement placement;
  final Submissions submissions;

  public Batches(
      PoolTraits traits,
      RunState state,
      NestedWaits nestedWaits,
      Placement placement,
      Submissions submissions) {
    this.traits = traits;
    this.state = state;
    this.nestedWaits = nestedWaits;
    this.placement = placement;
    this.submissions = submissions;
    Preload.beforeFirstUse(Batch.class, Goal.class, ConcurrentLinkedQueue.class);
  }

  /** Runs all the tasks; at a time-out or an exception, cancels those that have not ended. */
  public <T extends @Nullable Object> List<Future<T>> invokeAll(
      Collection<? extends Callable<T>> tasks, long nanos) throws InterruptedException {
    Deadline deadline = new Deadline(nanos);
    List<RunnableFuture<T>> futures =
        new ArrayList<>(Objects.requireNonNull(tasks, "tasks").size());
    for (Callable<T> task : tasks) {
      futures.add(submissions.newTaskFor(task));
    }
    Batch<T> batch = new Batch<>(this, Goal.ALL, deadline);
    try {
      for (int i = 0; i < futures.size() && batch.wantsMore(); i++) {
        if (futures.get(i) instanceof SubmittedFuture<T> ours) {
          batch.submit(ours);
        } else {
          submissions.execute(futures.get(i));
        }
      }
      if (!futures.isEmpty()) {
        batch.awaitWhilePending();
      }
      for (Future<T> future : futures) {
        awaitForeign(future, deadline);
      }
    } finally {
      cancelAll(futures);
    }
    return new ArrayList<>(futures);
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
    List<SubmittedFuture<T>> failed = new ArrayList<>();
    Batch<T> batch = new Batch<>(this, Goal.FIRST_SUCCESS, deadline);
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
      for (SubmittedFuture<T> ended = batch.take(); ended != null; ended = batch.take()) {
        if (ended.outcome() == Outcome.SUCCEEDED) {
          return ended.get();
        }
        failed.add(ended);
      }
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
    new ForEach<T>(this, action).run(Objects.requireNonNull(items, "items").iterator());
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
