package dev.millrace;

import dev.millrace.engine.Engine;
import dev.millrace.engine.LaneParts;
import dev.millrace.engine.config.ConfigRules;
import dev.millrace.engine.future.Batches;
import dev.millrace.engine.future.Submissions;
import dev.millrace.engine.lane.LaneQueue;
import dev.millrace.engine.lane.LaneShutdown;
import dev.millrace.stats.LaneStats;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A lane of a {@link MillraceExecutor}. Every submission ends in {@link #execute(Object,
 * Runnable)}, which keeps the pool reachable, since {@code Pools.single} shuts down when it is
 * garbage-collected.
 */
final class PoolLane implements Lane {
  private final MillraceExecutor pool;
  private final Engine engine;
  private final LaneParts parts;
  private final LaneQueue lane;
  private final String name;
  private final Submissions submissions;

  PoolLane(MillraceExecutor pool, String name) {
    this.pool = pool;
    this.engine = pool.engine;
    this.parts = engine.lanes();
    this.lane = parts.named(name);
    this.name = name;
    this.submissions = engine.submissions.to(name, this);
  }

  <K> KeyedExecutor<K> keyed(int perKey) {
    parts.setPerKey(lane, perKey);
    return new Keyed<>();
  }

  private void execute(@Nullable Object key, Runnable task) {
    try {
      engine.admission.executeIn(lane, key, task);
    } finally {
      Reference.reachabilityFence(pool);
    }
  }

  private <F extends Runnable> F submitFuture(@Nullable Object key, F future) {
    execute(key, future);
    return future;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public void execute(Runnable task) {
    execute(null, task);
  }

  @Override
  public Future<?> submit(Runnable task) {
    return submitFuture(null, pool.<@Nullable Object>newFuture(task, null));
  }

  @Override
  public <T extends @Nullable Object> Future<T> submit(Runnable task, T result) {
    return submitFuture(null, pool.newFuture(task, result));
  }

  @Override
  public <T extends @Nullable Object> Future<T> submit(Callable<T> task) {
    return submitFuture(null, submissions.newTaskFor(task));
  }

  @Override
  public <T extends @Nullable Object> CompletableFuture<T> supply(Callable<T> task) {
    return engine.stages().supply(task, 0, submissions);
  }

  @Override
  public <T extends @Nullable Object> CompletableFuture<T> supply(
      Callable<T> task, Duration timeout) {
    return engine.stages().supply(task, ConfigRules.positiveNanos("timeout", timeout), submissions);
  }

  @Override
  public <T extends @Nullable Object> void forEach(
      Iterable<? extends T> items, Consumer<? super T> action)
      throws InterruptedException, ExecutionException {
    engine.batches(submissions).forEach(items, action);
  }

  @Override
  public <T extends @Nullable Object, R extends @Nullable Object> Stream<R> map(
      Iterable<? extends T> items, Function<? super T, ? extends R> function) {
    return engine.batches(submissions).map(items, function, pool);
  }

  @Override
  public <T extends @Nullable Object, R extends @Nullable Object> Stream<R> map(
      Stream<? extends T> items, Function<? super T, ? extends R> function) {
    return engine.batches(submissions).map(items, function, pool);
  }

  @Override
  public <T extends @Nullable Object> List<Future<T>> invokeAll(
      Collection<? extends Callable<T>> tasks) throws InterruptedException {
    return engine.batches(submissions).invokeAll(tasks, Batches.UNTIMED);
  }

  @Override
  public <T extends @Nullable Object> List<Future<T>> invokeAll(
      Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
      throws InterruptedException {
    return engine.batches(submissions).invokeAll(tasks, unit.toNanos(timeout));
  }

  @Override
  public <T extends @Nullable Object> T invokeAny(Collection<? extends Callable<T>> tasks)
      throws InterruptedException, ExecutionException {
    return engine.batches(submissions).invokeAny(tasks);
  }

  @Override
  public <T extends @Nullable Object> T invokeAny(
      Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    return engine.batches(submissions).invokeAny(tasks, unit.toNanos(timeout));
  }

  @Override
  public LaneStats stats() {
    return parts.stats(lane);
  }

  @Override
  public void shutdown() {
    LaneShutdown.shutdown(lane);
  }

  @Override
  public List<Runnable> shutdownNow() {
    return parts.shutdownNow(lane);
  }

  @Override
  public void close() {
    parts.close(lane);
  }

  @Override
  public boolean isShutdown() {
    return lane.isShutDown() || !engine.state.isRunning();
  }

  @Override
  public boolean isTerminated() {
    return LaneShutdown.isTerminated(lane);
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    return parts.awaitTermination(lane, unit.toNanos(timeout));
  }

  @Override
  public String toString() {
    LaneStats now = stats();
    return "Lane \"%s\" of %s[running = %s, queued = %s]"
        .formatted(name, pool.name(), now.running(), now.queued());
  }

  private final class Keyed<K> implements KeyedExecutor<K> {
    @Override
    public void execute(K key, Runnable task) {
      PoolLane.this.execute(Objects.requireNonNull(key, "key"), task);
    }

    @Override
    public Future<?> submit(K key, Runnable task) {
      Objects.requireNonNull(key, "key");
      return submitFuture(key, pool.<@Nullable Object>newFuture(task, null));
    }

    @Override
    public <T extends @Nullable Object> Future<T> submit(K key, Callable<T> task) {
      return submitFuture(Objects.requireNonNull(key, "key"), submissions.newTaskFor(task));
    }

    @Override
    public <T extends @Nullable Object> CompletableFuture<T> supply(K key, Callable<T> task) {
      Objects.requireNonNull(key, "key");
      return engine.stages().supply(task, 0, submissions.to(name, future -> execute(key, future)));
    }

    @Override
    public String toString() {
      return PoolLane.this.toString();
    }
  }
}
