package dev.millrace.spring.internal.executor;

import dev.millrace.MillraceScheduler;
import dev.millrace.SchedulerBuilder;
import dev.millrace.spring.internal.context.ContextPools;
import java.util.concurrent.Callable;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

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
