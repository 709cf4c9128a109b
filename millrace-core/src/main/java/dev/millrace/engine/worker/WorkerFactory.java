package dev.millrace.engine.worker;

import dev.millrace.engine.config.PoolHooks;
import dev.millrace.engine.helper.PoolReaper;
import dev.millrace.engine.report.PoolLog;
import dev.millrace.engine.report.PoolLog.Topic;
import dev.millrace.engine.state.TerminationGuard;
import dev.millrace.engine.task.AgentContext;
import dev.millrace.internal.support.HeapGuard;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/** Gives workers their threads, from a factory that may be the user's and may fail in any way. */
public final class WorkerFactory {
  private final PoolHooks hooks;
  private final TerminationGuard guard;
  private final PoolLog log;
  private final @Nullable Runnable whenUnreachable;
  private final @Nullable ThreadFactory defaultFactory;
  private volatile ThreadFactory threadFactory;

  /**
   * {@code isDefault} says that the pool made the factory itself. {@code whenUnreachable}, if
   * given, runs if the pool is collected while it has a thread.
   */
  public WorkerFactory(
      ThreadFactory threadFactory,
      boolean isDefault,
      PoolHooks hooks,
      TerminationGuard guard,
      PoolLog log,
      @Nullable Runnable whenUnreachable) {
    this.threadFactory = threadFactory;
    this.defaultFactory = isDefault ? threadFactory : null;
    this.hooks = hooks;
    this.guard = guard;
    this.log = log;
    this.whenUnreachable = whenUnreachable;
  }

  public ThreadFactory getThreadFactory() {
    return threadFactory;
  }

  public void setThreadFactory(ThreadFactory threadFactory) {
    this.threadFactory = Objects.requireNonNull(threadFactory, "threadFactory");
  }

  /** Returns whether a new thread is sure to inherit nothing from the thread that creates it. */
  public boolean makesCleanThreads() {
    return isOurs(threadFactory);
  }

  private boolean isOurs(ThreadFactory factory) {
    return factory == defaultFactory && !hooks.isSubclassed();
  }

  /** Gives a worker a thread and starts it. A failure is logged, then returned or thrown. */
  boolean start(Worker worker) {
    ThreadFactory factory = threadFactory;
    // The worker counts already, and the user's factory or logger may close the pool.
    boolean entered = !isOurs(factory);
    try {
      if (entered) {
        guard.enter();
      }
      Thread thread =
          newThread(hooks.isSubclassed() ? hooks.pool().getThreadFactory() : factory, worker);
      if (thread == null) {
        log.warn(Topic.THREADS, "could not start a thread: its factory gave null.");
        return false;
      }
      worker.start(thread);
      return true;
    } catch (Throwable failure) {
      HeapGuard.check(); // Starting the logging system with a full heap could break it for good.
      if (!entered) {
        entered = true;
        guard.enter();
      }
      log.warn(Topic.THREADS, () -> "could not start a thread.", failure);
      throw failure;
    } finally {
      if (entered) {
        guard.leave();
      }
    }
  }

  /** As {@link #start}, but it never throws. */
  public boolean tryStart(Worker worker) {
    try {
      return start(worker);
    } catch (Throwable logged) {
      return false;
    }
  }

  private @Nullable Thread newThread(ThreadFactory factory, Worker worker) {
    Runnable shutdown = whenUnreachable;
    return AgentContext.newThread(
        factory,
        shutdown == null ? worker : () -> PoolReaper.runWorker(worker, hooks.weakPool(), shutdown));
  }

  void logDeathAtStart() {
    log.warn(Topic.THREADS, "could not start a thread: it died in its factory's code.");
  }
}
