package dev.millrace.spring.internal.executor;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.ExecutorBuilder;
import dev.millrace.policy.Growth;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.spring.internal.context.ContextPools;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/**
 * Spring's executor on a Millrace pool, with the same settings and lifecycle.
 *
 * <p>The superclass keeps its pool and some settings private. So each method that would use that
 * pool is overridden, and so is each setter whose value is needed here.
 */
// Not final, so that Spring can proxy it. "serial": the superclass is Serializable in name only, as
// its own pool is not.
@SuppressWarnings("serial")
public class MillraceTaskExecutor extends ThreadPoolTaskExecutor {
  private final String name;
  private final boolean drains;
  private final ContextPools pools;

  /** The futures inside the decorated tasks that a handler was given, and may have queued. */
  private final Map<Runnable, Future<?>> handedOver =
      Collections.synchronizedMap(new WeakHashMap<>());

  private volatile @Nullable TaskDecorator decorator;
  private boolean coreTimesOut;
  private boolean prestart;
  private volatile boolean waitsOnShutdown;
  private volatile boolean acceptsAfterClose;

  // Null until the bean is initialised.
  private volatile @Nullable Pool pool;
  private @Nullable Fixed fixed;

  /**
   * Creates an executor whose pool will have the given name.
   *
   * @param drains whether {@link GracefulShutdown} waits for it
   */
  public MillraceTaskExecutor(String name, boolean drains, ContextPools pools) {
    this.name = name;
    this.drains = drains;
    this.pools = pools;
  }

  @Override
  protected ExecutorService initializeExecutor(
      ThreadFactory threads, RejectedExecutionHandler whenFull) {
    Fixed now =
        new Fixed(
            Math.max(super.getQueueCapacity(), 0),
            coreTimesOut,
            new InitArguments(threads, whenFull));
    Pool current = pool;
    if (current == null || current.isShutdown()) {
      current = pools.build(tuner -> new Pool(configure(tuner.executor(name), now)));
    } else {
      now.applyChanges(Objects.requireNonNull(fixed), current);
    }
    pool = current;
    fixed = now;
    if (prestart) {
      current.prestartAllCoreThreads();
    }
    return current;
  }

  /** The settings that take effect only in {@code initialize()}. */
  private record Fixed(int capacity, boolean coreTimesOut, InitArguments given) {

    /** Leaves the others alone, since a setter would override what the properties say. */
    void applyChanges(Fixed before, Pool pool) {
      if (capacity != before.capacity) {
        pool.setQueueCapacity(capacity);
      }
      if (coreTimesOut != before.coreTimesOut) {
        pool.allowCoreThreadTimeOut(coreTimesOut);
      }
      given.applyChanges(before.given, pool);
    }
  }

  private ExecutorBuilder configure(ExecutorBuilder builder, Fixed with) {
    builder
        .threads(super.getCorePoolSize(), super.getMaxPoolSize())
        .growth(Growth.QUEUE_FIRST)
        .keepAlive(Duration.ofSeconds(super.getKeepAliveSeconds()))
        .queueCapacity(with.capacity())
        .settings(PoolSettings.empty().with(Setting.CORE_TIMEOUT, with.coreTimesOut()))
        .whenFull(OwnHandler.of(with.given().whenFull(), this::forHandler));
    // A pool of virtual threads makes them itself.
    boolean virtual = pools.settings().pool(name).get(Setting.VIRTUAL_THREADS).orElse(false);
    return virtual ? builder : builder.threadFactory(with.given().threads());
  }

  /** Returns a refused task as the decorator made it. */
  private Runnable forHandler(Runnable task) {
    if (task instanceof DecoratedFuture<?> wrapper) {
      handedOver.put(wrapper.decorated(), wrapper.future());
      return wrapper.decorated();
    }
    return task instanceof DecoratingExecutor.StageTask wrapper ? wrapper.decorated() : task;
  }

  @Override
  protected void cancelRemainingTask(Runnable task) {
    super.cancelRemainingTask(task);
    Future<?> future = handedOver.remove(task);
    if (future != null) {
      future.cancel(true);
    }
  }

  /** Calls Spring's hooks, in which tasks are paused while the context is stopped. */
  private final class Pool extends DecoratingExecutor {
    Pool(ExecutorBuilder builder) {
      super(builder, MillraceTaskExecutor.this::decorate);
    }

    @Override
    public void setRejectedExecutionHandler(RejectedExecutionHandler handler) {
      super.setRejectedExecutionHandler(
          OwnHandler.of(handler, MillraceTaskExecutor.this::forHandler));
    }

    @Override
    public RejectedExecutionHandler getRejectedExecutionHandler() {
      RejectedExecutionHandler handler = super.getRejectedExecutionHandler();
      return handler instanceof OwnHandler own ? own.handler() : handler;
    }

    @Override
    protected void beforeExecute(Thread thread, Runnable task) {
      MillraceTaskExecutor.this.beforeExecute(thread, task);
    }

    @Override
    protected void afterExecute(Runnable task, @Nullable Throwable thrown) {
      MillraceTaskExecutor.this.afterExecute(task, thrown);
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
  }

  @Override
  public ThreadPoolExecutor getThreadPoolExecutor() {
    return pool();
  }

  private Pool pool() {
    Pool current = pool;
    if (current == null) {
      throw new IllegalStateException("Executor \"" + name + "\" has not been initialised");
    }
    return current;
  }

  @Override
  public CompletableFuture<Void> submitCompletable(Runnable task) {
    return submitCompletable(Executors.<Void>callable(task, null));
  }

  @Override
  public <T> CompletableFuture<T> submitCompletable(Callable<T> task) {
    try {
      return pool().complete(task);
    } catch (RejectedExecutionException rejected) {
      throw new TaskRejectedException(getThreadPoolExecutor(), task, rejected);
    }
  }

  // Settings for which the superclass has no getter

  @Override
  public void setAllowCoreThreadTimeOut(boolean coreTimesOut) {
    this.coreTimesOut = coreTimesOut;
  }

  @Override
  public void setPrestartAllCoreThreads(boolean prestart) {
    this.prestart = prestart;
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

  @Override
  public void setTaskDecorator(TaskDecorator decorator) {
    this.decorator = decorator;
  }

  /** Applies the current decorator, which can be replaced while the pool runs. */
  Runnable decorate(Runnable task) {
    TaskDecorator current = decorator;
    return current == null ? task : current.decorate(task);
  }

  // Settings that change a live pool

  @Override
  public void setCorePoolSize(int core) {
    ifLive(live -> live.setCorePoolSize(core));
    super.setCorePoolSize(core);
  }

  @Override
  public void setMaxPoolSize(int max) {
    ifLive(live -> live.setMaximumPoolSize(max));
    super.setMaxPoolSize(max);
  }

  @Override
  public void setKeepAliveSeconds(int seconds) {
    ifLive(live -> live.setKeepAliveTime(seconds, SECONDS));
    super.setKeepAliveSeconds(seconds);
  }

  private void ifLive(Consumer<Pool> change) {
    Pool current = pool;
    if (current != null) {
      change.accept(current);
    }
  }

  // Getters read the pool, and so show what was retuned there

  @Override
  public int getCorePoolSize() {
    return read(Pool::getCorePoolSize, super.getCorePoolSize());
  }

  @Override
  public int getMaxPoolSize() {
    return read(Pool::getMaximumPoolSize, super.getMaxPoolSize());
  }

  @Override
  public int getKeepAliveSeconds() {
    return read(
        live -> (int) Math.min(live.getKeepAliveTime(SECONDS), Integer.MAX_VALUE),
        super.getKeepAliveSeconds());
  }

  @Override
  public int getQueueCapacity() {
    return read(live -> live.stats().queueCapacity(), super.getQueueCapacity());
  }

  @Override
  public int getPoolSize() {
    return read(Pool::getPoolSize, super.getPoolSize());
  }

  @Override
  public int getQueueSize() {
    return read(live -> live.getQueue().size(), 0);
  }

  @Override
  public int getActiveCount() {
    return read(Pool::getActiveCount, 0);
  }

  private int read(ToIntFunction<Pool> getter, int beforeInitialisation) {
    Pool current = pool;
    return current == null ? beforeInitialisation : getter.applyAsInt(current);
  }
}
