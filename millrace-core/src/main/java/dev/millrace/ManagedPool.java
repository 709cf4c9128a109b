package dev.millrace;

import dev.millrace.engine.Engine;
import dev.millrace.engine.Idleness;
import dev.millrace.engine.config.ConfigRules;
import dev.millrace.engine.config.PoolTraits;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingOrigin;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.LaneStats;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.RunningTask;
import dev.millrace.stats.SettingsChange;
import dev.millrace.stats.ShutdownReport;
import dev.millrace.stats.SizingAdvice;
import dev.millrace.stats.Subscription;
import dev.millrace.stats.TaskTimes;
import dev.millrace.task.AsyncExecutor;
import dev.millrace.task.TaskInspector;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an executor and a scheduler both add to the JDK's methods: ways to run tasks, and to watch
 * and retune the pool. Both are {@link ThreadPoolExecutor}s too. {@link PoolRegistry} lists those
 * that are alive.
 *
 * <pre>{@code
 * try (MillraceExecutor pool = Pools.fixed("orders", 4)) {
 *   pool.resize(8, 8);
 *   System.out.println(pool.stats().queued() + " tasks are queued");
 *   System.out.println(pool.sizingAdvice().explanation());
 * }
 * }</pre>
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public sealed interface ManagedPool extends AsyncExecutor, RegisteredPool, TaskInspector
    permits MillraceExecutor, MillraceScheduler {

  /** {@return the name that its threads and messages carry} Other pools may have it too. */
  @Override
  default String name() {
    return engine().traits.name();
  }

  @Override
  default long id() {
    return engine().id;
  }

  @Override
  default <T extends @Nullable Object> CompletableFuture<T> supply(Callable<T> task) {
    return supplyWithin(task, 0);
  }

  @Override
  default <T extends @Nullable Object> CompletableFuture<T> supply(
      Callable<T> task, Duration timeout) {
    return supplyWithin(task, ConfigRules.positiveNanos("timeout", timeout));
  }

  @Override
  default <T extends @Nullable Object> void forEach(
      Iterable<? extends T> items, Consumer<? super T> action)
      throws InterruptedException, ExecutionException {
    try {
      submitting().batches().forEach(items, action);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  default <T extends @Nullable Object, R extends @Nullable Object> Stream<R> map(
      Iterable<? extends T> items, Function<? super T, ? extends R> function) {
    return submitting().batches().map(items, function, this);
  }

  @Override
  default <T extends @Nullable Object, R extends @Nullable Object> Stream<R> map(
      Stream<? extends T> items, Function<? super T, ? extends R> function) {
    return submitting().batches().map(items, function, this);
  }

  /**
   * Waits until no task is queued or running, and the statistics, listeners, observers and
   * callbacks of time-outs have caught up. All that the tasks did happens-before the return. Timers
   * that are not yet due do not count, nor do tasks that wait for their lane's rate on a manual
   * clock.
   *
   * <p>It is meant for tests: another thread may submit a task at any moment after the pool was
   * seen idle. A failure in a stage's callback that nobody has read goes to the listener now.
   *
   * @param timeout how long to wait, in real time
   * @throws TimeoutException if that passes first; it names the tasks that are queued or running
   * @throws InterruptedException if interrupted
   * @throws IllegalArgumentException if the time-out is negative
   * @throws IllegalStateException if the caller is one of the pool's tasks or listeners
   */
  default void awaitIdle(Duration timeout) throws InterruptedException, TimeoutException {
    new Idleness(engine()).await(timeout);
  }

  /**
   * {@return a snapshot of the threads, the queue and the count of each outcome} It never blocks.
   */
  default PoolStats stats() {
    return engine().snapshots().stats();
  }

  @Override
  default List<KindStats> kinds() {
    return engine().snapshots().kinds();
  }

  /**
   * {@return the statistics of each {@link Lane} that has been used, oldest first} A scheduler has
   * none.
   */
  default List<LaneStats> lanes() {
    return engine().snapshots().lanes();
  }

  @Override
  default TaskTimes times() {
    return engine().timings.totals();
  }

  @Override
  default Duration oldestQueuedAge() {
    return engine().snapshots().oldestQueuedAge();
  }

  @Override
  default List<RunningTask> runningTasks(boolean withStacks) {
    return engine().snapshots().running(withStacks);
  }

  @Override
  default boolean interruptTask(String runId) {
    return engine().snapshots().interrupt(Objects.requireNonNull(runId, "runId"));
  }

  @Override
  default SizingAdvice sizingAdvice() {
    return engine().sizer.advice();
  }

  /**
   * Attaches an observer until the pool terminates or the subscription is closed.
   *
   * @param observer called with this pool's events
   * @return the subscription, which does not keep the pool reachable
   */
  @Override
  default Subscription observe(PoolObserver observer) {
    Objects.requireNonNull(observer, "observer");
    var observers = engine().events.observers;
    Object owner = new Object();
    observers.add(owner, observer);
    return () -> observers.remove(owner);
  }

  /**
   * {@return the settings in force} It leaves out those that this pool does not have: a scheduler
   * or a pool on a queue other than a {@code WorkQueue} has no growth, self-sizing, queue time-out
   * or priority; the latter has no queue capacity either; and a pool with a thread factory of its
   * own has no {@code daemon}.
   */
  @Override
  default PoolSettings settings() {
    return engine().tuning.settings();
  }

  @Override
  default Map<Setting<?>, SettingOrigin> origins() {
    return engine().tuning.origins();
  }

  @Override
  default List<SettingsChange> retune(String source, Map<String, String> changes) {
    return engine().tuning.retuneByHand(source, changes);
  }

  /**
   * Changes the queue's bound. Queued tasks stay, and raising it admits waiting submitters.
   *
   * @param capacity how many tasks may wait; 0 or more, and in a scheduler 1 or more
   * @throws IllegalArgumentException if it is out of range, or a scheduler's overload policy does
   *     not allow a bound
   * @throws UnsupportedOperationException if an executor's queue is not a {@link
   *     dev.millrace.queue.WorkQueue}
   */
  default void setQueueCapacity(int capacity) {
    if (engine().traits.queueKind() == PoolTraits.QueueKind.FOREIGN) {
      throw new UnsupportedOperationException(
          "queueCapacity cannot be set to "
              + capacity
              + ": the queue is a "
              + engine().queueView.getClass().getName()
              + ". Give the pool a WorkQueue.");
    }
    engine().tuning.set(List.of("queue-capacity"), next -> next.queueCapacity = capacity);
  }

  /**
   * Sets the core and maximum size together, in either direction. In a self-sizing pool these are
   * the bounds, and it goes on sizing itself between them.
   *
   * @param core how many threads stay when idle; from 0 to {@code max}
   * @param max the most threads; 1 or more, and only 1 for {@link Pools#single}
   * @throws IllegalArgumentException if either is out of range; then nothing has changed
   */
  default void resize(int core, int max) {
    engine()
        .tuning
        .set(
            List.of("core-threads", "max-threads"),
            next -> {
              next.core = core;
              next.max = max;
            });
  }

  /**
   * Shuts down, and gives the queued and running tasks some time to end. If the pool has not
   * terminated by then, this calls {@link #shutdownNow} and waits up to half a second more. An
   * interrupt skips the waiting, and the caller's interrupt status stays set.
   *
   * @param timeout how long the tasks get; zero or more
   * @return how many tasks finished, and which never started or are still running
   * @throws IllegalArgumentException if the time-out is negative
   */
  default ShutdownReport shutdownGracefully(Duration timeout) {
    return engine().shutdown.shutdownGracefully(this, timeout);
  }

  private <T extends @Nullable Object> CompletableFuture<T> supplyWithin(
      Callable<T> task, long nanos) {
    try {
      return submitting().stages().supply(task, nanos);
    } finally {
      Reference.reachabilityFence(this); // Pools.single shuts down when garbage-collected.
    }
  }

  /** Returns the engine, which from now on calls back this object. */
  private Engine submitting() {
    engine().hooks.calledOn((ThreadPoolExecutor) this);
    return engine();
  }

  private Engine engine() {
    return PoolRegistry.engineOf(this);
  }
}
