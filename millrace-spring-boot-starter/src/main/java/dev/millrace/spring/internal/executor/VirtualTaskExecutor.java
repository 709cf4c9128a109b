package dev.millrace.spring.internal.executor;

import dev.millrace.ExecutorBuilder;
import dev.millrace.spring.internal.context.ContextPools;
import java.util.concurrent.CompletableFuture.AsynchronousCompletionTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.TaskRejectedException;

/**
 * Boot's executor of virtual threads, on a Millrace pool that has no limit until a setting gives it
 * one. The superclass still decorates, throttles, makes the threads, and waits for them at the end.
 */
// Not final, so that Spring can proxy it. "serial": the superclass is Serializable in name only.
@SuppressWarnings("serial")
class VirtualTaskExecutor extends SimpleAsyncTaskExecutor {
  private static final int NO_LIMIT = Integer.MAX_VALUE;

  /** Set while a thread hands its own task to the pool. */
  private static final ThreadLocal<Boolean> SUBMITTING = new ThreadLocal<>();

  private final Pool pool;
  private final ThreadFactory cleanThreads;
  private volatile @Nullable TaskDecorator decorator;

  @SuppressWarnings("NullAway") // The pool calls back only once it has a task.
  VirtualTaskExecutor(String name, ContextPools pools) {
    pool =
        pools.build(
            tuner ->
                new Pool(
                    tuner.executor(name).virtualThreads().threads(0, NO_LIMIT).daemon(true),
                    this::decorateForLane));
    cleanThreads = pool.getThreadFactory();
    pool.setThreadFactory(this::newWorkerThread);
  }

  /**
   * Spring's threads inherit their creator's thread-locals. That is right only if the creator is
   * the submitter: a task that had to wait gets its thread from whoever makes room for it.
   */
  private Thread newWorkerThread(Runnable worker) {
    if (Boolean.TRUE.equals(SUBMITTING.get()) && pool.getMaximumPoolSize() == NO_LIMIT) {
      return newThread(worker);
    }
    Thread thread = cleanThreads.newThread(worker);
    thread.setName(nextThreadName());
    return thread;
  }

  @Override
  protected void doExecute(Runnable task) {
    SUBMITTING.set(true);
    try {
      pool.execute(new Prepared(task));
    } catch (RejectedExecutionException rejected) {
      throw new TaskRejectedException(String.valueOf(rejected.getMessage()), rejected);
    } finally {
      SUBMITTING.set(false); // Far cheaper than remove(), which clears a weak reference.
    }
  }

  /**
   * A task that the superclass has decorated. The marker keeps the pool from dropping it, which
   * would leave its future pending and its permit taken.
   */
  private record Prepared(Runnable task) implements Runnable, AsynchronousCompletionTask {
    @Override
    public void run() {
      task.run();
    }

    @Override
    public String toString() {
      return task.toString();
    }
  }

  @Override
  public void setTaskDecorator(TaskDecorator decorator) {
    super.setTaskDecorator(decorator);
    this.decorator = decorator;
  }

  /** A lane's tasks come straight to the pool. */
  private Runnable decorateForLane(Runnable task) {
    TaskDecorator current = decorator;
    return current == null || task instanceof Prepared ? task : current.decorate(task);
  }

  @Override
  public void close() {
    try {
      super.close();
    } finally {
      pool.shutdown();
    }
  }

  private static final class Pool extends DecoratingExecutor {
    Pool(ExecutorBuilder builder, TaskDecorator decorator) {
      super(builder, decorator);
    }

    @Override
    public boolean drains() {
      return false;
    }
  }
}
