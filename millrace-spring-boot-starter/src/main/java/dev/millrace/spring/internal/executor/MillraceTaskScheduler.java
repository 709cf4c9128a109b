package dev.millrace.spring.internal.executor;

import dev.millrace.MillraceScheduler;
import dev.millrace.SchedulerBuilder;
import dev.millrace.policy.ContextPropagator.Scope;
import dev.millrace.spi.CurrentTask;
import dev.millrace.spring.internal.context.ContextPools;
import dev.millrace.spring.internal.naming.HandledTask;
import dev.millrace.spring.internal.naming.LogContext;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ThreadFactory;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.support.DelegatingErrorHandlingRunnable;
import org.springframework.util.Assert;

/** Spring's scheduler on a Millrace one, with the same settings and lifecycle. */
// Not final, so that Spring can proxy it. "serial": the superclass is Serializable in name only, as
// its own pool is not.
@SuppressWarnings("serial")
public class MillraceTaskScheduler extends ThreadPoolTaskScheduler {
  private final String name;
  private final boolean drains;
  private final ContextPools pools;

  // The superclass has no getters for these.
  private volatile @Nullable TaskDecorator decorator;
  private volatile boolean waitsOnShutdown;
  private volatile boolean acceptsAfterClose;

  /** Null until the bean is initialised. */
  private volatile @Nullable Made made;

  /** The pool, and what the last {@code initialize()} gave it. */
  private record Made(Pool pool, InitArguments given) {}

  /**
   * Creates a scheduler whose pool will have the given name.
   *
   * @param drains whether {@link GracefulShutdown} waits for it
   */
  public MillraceTaskScheduler(String name, boolean drains, ContextPools pools) {
    this.name = name;
    this.drains = drains;
    this.pools = pools;
  }

  @Override
  protected ScheduledExecutorService createExecutor(
      int size, ThreadFactory threads, RejectedExecutionHandler whenFull) {
    InitArguments given = new InitArguments(threads, whenFull);
    Made before = made;
    Pool pool;
    if (before == null || before.pool.isShutdown()) {
      pool = newPool(size, threads, whenFull);
    } else {
      pool = before.pool;
      given.applyChanges(before.given, pool);
    }
    made = new Made(pool, given);
    return pool;
  }

  private Pool newPool(int size, ThreadFactory threads, RejectedExecutionHandler whenFull) {
    Pool pool =
        pools.build(
            tuner ->
                new Pool(
                    tuner
                        .scheduler(name)
                        .threads(size)
                        .queueCapacity(Integer.MAX_VALUE)
                        .threadFactory(threads)
                        .whenFull(whenFull)));
    // The JDK's default, which the superclass takes for granted.
    pool.setExecuteExistingDelayedTasksAfterShutdownPolicy(true);
    return pool;
  }

  @Override
  public void setTaskDecorator(TaskDecorator decorator) {
    this.decorator = decorator;
  }

  @Override
  public void setWaitForTasksToCompleteOnShutdown(boolean waits) {
    super.setWaitForTasksToCompleteOnShutdown(waits);
    waitsOnShutdown = waits;
  }

  @Override
  public void setAcceptTasksAfterContextClose(boolean accepts) {
    super.setAcceptTasksAfterContextClose(accepts);
    acceptsAfterClose = accepts;
  }

  // The superclass hides each task, and its failure, inside the error handler's wrapper.

  @Override
  public void execute(Runnable task) {
    var unused =
        giving(
            task,
            given -> {
              super.execute(given);
              return given;
            });
  }

  @Override
  public Future<?> submit(Runnable task) {
    return giving(task, given -> super.submit(given));
  }

  @Override
  @SuppressWarnings("try") // The scope is there to be closed.
  public <T> Future<T> submit(Callable<T> task) {
    try (var scope = submitFor(task)) {
      return super.submit(HandledTask.of(task));
    }
  }

  @Override
  @SuppressWarnings("try") // The scope is there to be closed.
  public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
    try (var scope = submitFor(task)) {
      return super.schedule(HandledTask.of(task), trigger);
    }
  }

  @Override
  public ScheduledFuture<?> schedule(Runnable task, Instant start) {
    return giving(task, given -> super.schedule(given, start));
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant start, Duration period) {
    return giving(task, given -> super.scheduleAtFixedRate(given, start, period));
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
    return giving(task, given -> super.scheduleAtFixedRate(given, period));
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Instant start, Duration delay) {
    return giving(task, given -> super.scheduleWithFixedDelay(given, start, delay));
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
    return giving(task, given -> super.scheduleWithFixedDelay(given, delay));
  }

  @SuppressWarnings("try") // The scope is there to be closed.
  private <T> T giving(Runnable task, Function<Runnable, T> submission) {
    try (var scope = submitFor(task)) {
      // Spring gives a task that has an error handler no second one, and tells that by its type.
      return submission.apply(
          task instanceof DelegatingErrorHandlingRunnable ? task : HandledTask.of(task));
    }
  }

  private Scope submitFor(Object task) {
    Assert.notNull(task, "The task must not be null");
    return CurrentTask.submitFor(task, decorator == null ? null : LogContext.capture());
  }

  private <V extends @Nullable Object> RunnableScheduledFuture<V> decorate(
      RunnableScheduledFuture<V> timer) {
    TaskDecorator current = decorator;
    return current == null ? timer : new DecoratedTimer<>(timer, current.decorate(timer));
  }

  private final class Pool extends MillraceScheduler implements Drainable {
    Pool(SchedulerBuilder builder) {
      super(builder);
      // Core keeps a cancelled timer queued if beforeExecute or afterExecute is overridden, in case
      // they release something. Spring's hooks do not, so it can be removed at once.
      setRemoveOnCancelPolicy(true);
    }

    /** For the JDK's scheduler the core size is the only size, so the maximum follows it. */
    @Override
    public void setCorePoolSize(int core) {
      int max = getMaximumPoolSize();
      resize(core, Math.max(core, max == getCorePoolSize() ? 1 : max));
    }

    @Override
    protected <V extends @Nullable Object> RunnableScheduledFuture<V> decorateTask(
        Runnable task, RunnableScheduledFuture<V> timer) {
      return decorate(timer);
    }

    @Override
    protected <V extends @Nullable Object> RunnableScheduledFuture<V> decorateTask(
        Callable<V> task, RunnableScheduledFuture<V> timer) {
      return decorate(timer);
    }

    /**
     * Cancels the periodic jobs first. They are always pending, and core would log them as lost.
     */
    @Override
    public void shutdown() {
      if (!getContinueExistingPeriodicTasksAfterShutdownPolicy()) {
        for (Runnable pending : getQueue()) {
          if (pending instanceof RunnableScheduledFuture<?> timer && timer.isPeriodic()) {
            timer.cancel(false);
          }
        }
      }
      super.shutdown();
    }

    @Override
    protected void beforeExecute(Thread thread, Runnable task) {
      MillraceTaskScheduler.this.beforeExecute(thread, task);
    }

    @Override
    protected void afterExecute(Runnable task, @Nullable Throwable thrown) {
      MillraceTaskScheduler.this.afterExecute(task, thrown);
    }

    @Override
    public boolean drains() {
      return drains;
    }

    @Override
    public boolean waitsOnShutdown() {
      return waitsOnShutdown;
    }

    @Override
    public boolean acceptsAfterClose() {
      return acceptsAfterClose;
    }

    /** Spring waits for a running job too. It counts here because it may submit to other pools. */
    @Override
    public boolean hasWorkToFinish() {
      return getActiveCount() > 0;
    }
  }
}
