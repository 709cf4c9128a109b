package dev.millrace.model;

import dev.millrace.queue.WorkQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.Delayed;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Every way in which a constructor pool may differ from the JDK's. Each is added to the JDK's side
 * here, so that the comparison itself forgives nothing.
 *
 * <p>One more needs no code: our worker survives a task that throws, where the JDK's is replaced.
 * So the threads alive are compared, and not the threads ever made.
 */
final class Differences {
  private Differences() {}

  /** A future that a stock policy drops is cancelled. The JDK leaves its waiters hanging. */
  static RejectedExecutionHandler droppedFutureIsCancelled(RejectedExecutionHandler stock) {
    return (task, pool) -> {
      Runnable victim = victim(stock, task, pool);
      if (victim instanceof Future<?> future) {
        future.cancel(false);
      }
      if (!discardOldestWithNothingQueuedDropsTheNewTask(stock, pool)) {
        stock.rejectedExecution(task, pool);
      }
    };
  }

  /** The JDK's policy retries until the stack overflows, which leaves nothing to compare. */
  private static boolean discardOldestWithNothingQueuedDropsTheNewTask(
      RejectedExecutionHandler stock, ThreadPoolExecutor pool) {
    return stock instanceof ThreadPoolExecutor.DiscardOldestPolicy && pool.getQueue().isEmpty();
  }

  private static Runnable victim(
      RejectedExecutionHandler stock, Runnable task, ThreadPoolExecutor pool) {
    if (stock instanceof ThreadPoolExecutor.AbortPolicy) {
      return null;
    }
    if (pool.isShutdown() || stock instanceof ThreadPoolExecutor.DiscardPolicy) {
      return task;
    }
    if (stock instanceof ThreadPoolExecutor.CallerRunsPolicy) {
      return null;
    }
    return pool.getQueue().isEmpty() ? task : pool.getQueue().peek();
  }

  /**
   * A cancelled future leaves a {@link WorkQueue} at once. In other queues it stays, as ever, and
   * also where hooks are overridden.
   */
  static void cancelledFutureLeavesAWorkQueue(ThreadPoolExecutor jdk, Future<?> future) {
    if (jdk.getQueue() instanceof WorkQueue && !overridesHooks(jdk)) {
      jdk.remove((Runnable) future);
    }
  }

  /**
   * After shutdown a cancelled timer leaves too. The JDK's holds up termination until it is due.
   * One that is due already stays for the hooks, if they are overridden.
   */
  static void cancelledTimerLeavesAfterShutdown(ThreadPoolExecutor jdk, Future<?> future) {
    if (future instanceof Delayed timer
        && jdk.isShutdown()
        && (!overridesHooks(jdk) || timer.getDelay(TimeUnit.NANOSECONDS) > 0)) {
      jdk.remove((Runnable) future);
    }
  }

  /** Every subclass in this package does. */
  private static boolean overridesHooks(ThreadPoolExecutor jdk) {
    return jdk.getClass().getPackage() != ThreadPoolExecutor.class.getPackage();
  }

  /**
   * Our thread that watches pending timers waits for them once, past any keep-alive. The JDK's
   * polls if it is the last, and otherwise leaves the timers to threads that are busy. The JDK's
   * cannot be made to stay, so the keep-alive is not run out in this state.
   */
  static boolean watcherOutstaysItsKeepAlive(ThreadPoolExecutor pool) {
    return pool.getQueue().peek() instanceof Delayed && pool.getActiveCount() > 0;
  }

  /** A future fails with what {@code beforeExecute} threw. The JDK leaves its waiters hanging. */
  static void futureFailsWithItsHook(Runnable task, RuntimeException thrown) {
    if (task instanceof FailableFuture<?> future) {
      future.setException(thrown);
    }
  }

  /**
   * Idle threads leave once a pool that is shut down has nothing queued. The JDK's do so by chance,
   * or else when the busy ones finish; a second {@code shutdown} takes the chance out of it.
   */
  static void idleThreadsLeaveADrainedPool(ThreadPoolExecutor jdk) {
    if (jdk.isShutdown() && jdk.getQueue().isEmpty()) {
      jdk.shutdown();
    }
  }

  /** The JDK's future, opened up for {@link #futureFailsWithItsHook}. */
  static final class FailableFuture<V> extends FutureTask<V> {
    FailableFuture(Callable<V> task) {
      super(task);
    }

    @Override
    protected void setException(Throwable failure) {
      super.setException(failure);
    }
  }
}
