package dev.millrace.engine.future;

import dev.millrace.engine.admission.Placement;
import dev.millrace.engine.config.ConfigRules;
import dev.millrace.engine.config.LaneConfig;
import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.future.Batch.Goal;
import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.nested.NestedWaits;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.task.AgentContext;
import dev.millrace.engine.task.SubmittedFuture;
import dev.millrace.engine.worker.WorkerRegistry;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.PaddedLong;
import dev.millrace.internal.support.Text;
import dev.millrace.internal.timer.ManualTime;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.Overload;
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
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** {@code invokeAll}, {@code invokeAny}, {@code forEach} and {@code map}. */
public final class Batches {
  public static final long UNTIMED = Deadline.FOREVER;

  private static final int MAX_SUPPRESSED = 10;

  /** How many more tasks a call may have in flight than the pool's maximum has threads. */
  private static final int MAX_QUEUED = 4096;

  private final LiveConfig config;
  private final @Nullable ContextPropagator propagator;

  // A batch uses these too.
  final PoolTraits traits;
  final RunState state;
  final WorkerRegistry registry;
  final NestedWaits nestedWaits;
  final Placement placement;
  final Submissions submissions;
  final @Nullable ManualTime clock;

  public Batches(
      LiveConfig config,
      @Nullable ContextPropagator propagator,
      RunState state,
      WorkerRegistry registry,
      NestedWaits nestedWaits,
      Placement placement,
      Submissions submissions,
      @Nullable ManualTime clock) {
    this.config = config;
    this.propagator = propagator;
    this.traits = config.traits;
    this.state = state;
    this.registry = registry;
    this.nestedWaits = nestedWaits;
    this.placement = placement;
    this.submissions = submissions;
    this.clock = clock;
    Preload.beforeFirstUse(
        Batch.class,
        Goal.class,
        ItemRun.class,
        Lookahead.class,
        ConcurrentLinkedQueue.class,
        PaddedLong.class,
        AtomicIntegerArray.class,
        AtomicReferenceArray.class);
  }

  /** Runs all the tasks; at a time-out or an exception, cancels those that have not ended. */
  public <T extends @Nullable Object> List<Future<T>> invokeAll(
      Collection<? extends Callable<T>> tasks, long nanos) throws InterruptedException {
    long deadline = Deadline.after(nanos);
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
  private static void awaitForeign(Future<?> future, long deadline) throws InterruptedException {
    try {
      if (!future.isDone() && Deadline.remainingNanos(deadline) > 0) {
        future.get(Deadline.remainingNanos(deadline), TimeUnit.NANOSECONDS);
      }
    } catch (ExecutionException | CancellationException | TimeoutException e) {
      // The future keeps its outcome for the caller.
    }
  }

  /** Returns the first result, and cancels the other tasks. */
  public <T extends @Nullable Object> T invokeAny(
      Collection<? extends Callable<T>> tasks, long nanos)
      throws InterruptedException, ExecutionException, TimeoutException {
    long deadline = Deadline.after(nanos);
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
    if (failed.size() < all.size() || Deadline.remainingNanos(deadline) <= 0) {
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
    Objects.requireNonNull(items, "items");
    Function<T, @Nullable Void> function =
        item -> {
          action.accept(item);
          return null;
        };
    this.<T>newRun("forEach", items, function, null).runAll();
  }

  /**
   * Returns the function's results in the order of the items. Nothing runs until one is asked for.
   *
   * @param pool what the stream must keep reachable, since {@code Pools.single} shuts down when it
   *     is collected
   */
  public <T extends @Nullable Object, R extends @Nullable Object> Stream<R> map(
      Iterable<? extends T> items, Function<? super T, ? extends R> function, Object pool) {
    return this.<T, R>map(Objects.requireNonNull(items, "items"), () -> {}, function, pool);
  }

  /** As above, and closes the given stream when the returned one ends. */
  public <T extends @Nullable Object, R extends @Nullable Object> Stream<R> map(
      Stream<T> items, Function<? super T, ? extends R> function, Object pool) {
    Objects.requireNonNull(items, "items");
    @SuppressWarnings("StreamToIterable") // It is iterated once.
    Iterable<T> source = items::iterator;
    return this.<T, R>map(source, items::close, function, pool);
  }

  private <T extends @Nullable Object, R extends @Nullable Object> Stream<R> map(
      Iterable<? extends T> items,
      Runnable closeSource,
      Function<? super T, ? extends R> function,
      Object pool) {
    Objects.requireNonNull(function, "function");
    OrderedMap<R> map =
        new OrderedMap<>(
            results -> this.<T>newRun("map", items, function, results), closeSource, pool);
    return StreamSupport.stream(map, false).onClose(map::close);
  }

  private <T extends @Nullable Object> ItemRun<T> newRun(
      String method,
      Iterable<? extends T> items,
      Function<? super T, ?> function,
      @Nullable Results<?> results) {
    Source<T> source = new Source<>(method, items.iterator());
    boolean sharesTasks =
        submissions.allowsSharedTasks()
            && !config.get().virtualThreads // No item may see another's thread-locals.
            && !mayEndQueuedTasks()
            && (source.isInMemory || (results != null && mayBatchLazyItems()));
    Feed<T> feed =
        sharesTasks
            ? new TimeSlicedFeed<>(config, propagator, source, sizeOf(items, source), results)
            : new SingleItemFeed<>(source, results);
    return new ItemRun<>(this, source, feed, function);
  }

  /** A source may set a context for each item, and a slice lasts for as long as it blocks. */
  private boolean mayBatchLazyItems() {
    return propagator == null && !AgentContext.PRESENT && config.get().runTimeoutNanos == 0;
  }

  /** Returns how many threads the pool has, or the lane may use of them. */
  long threads() {
    return Math.max(Math.min(state.workers(), maxThreads()), 1);
  }

  /** In a pool with no maximum each task may start a thread, so the bound must not follow them. */
  long maxInFlight() {
    int max = config.get().max;
    return max == Integer.MAX_VALUE ? MAX_QUEUED : (long) max + MAX_QUEUED;
  }

  private int maxThreads() {
    PoolConfig now = config.get();
    LaneConfig lane = submissions.laneName == null ? null : now.lanes.get(submissions.laneName);
    return lane == null ? now.max : Math.min(now.max, lane.maxConcurrency());
  }

  /** A task whose items others have taken stays queued. Losing it would fail a sound call. */
  private boolean mayEndQueuedTasks() {
    Overload policy = ConfigRules.policyOf(config.get().handler);
    return config.get().queueTimeoutNanos != 0
        || (policy != null && policy.kind() == Overload.Kind.DISCARD_OLDEST);
  }

  private static int sizeOf(Iterable<?> items, Source<?> source) {
    return source.isInMemory && items instanceof Collection<?> all ? all.size() : Integer.MAX_VALUE;
  }

  /** Cancels newest first, or an interrupted worker would go on to start the later tasks. */
  private static void cancelAll(List<? extends Future<?>> futures) {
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
