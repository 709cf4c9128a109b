package dev.millrace.engine.task;

import dev.millrace.engine.config.PoolHooks;
import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.config.PoolTraits.QueueKind;
import dev.millrace.engine.future.Submissions;
import dev.millrace.engine.report.FailureReporter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** A pool with no threads and no reports, which records the futures that ask to leave its queue. */
public final class FakeOwner implements TaskOwner {
  public static final PoolTraits TRAITS =
      new PoolTraits("alone", QueueKind.WORK_QUEUE, false, false);

  public final List<PoolFuture<?>> withdrawn = new ArrayList<>();

  /** Returns what makes this owner's futures, and gives them to the executor. */
  public Submissions submittingTo(Executor executor) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(0, 1, 0, TimeUnit.SECONDS, new SynchronousQueue<>()) {
          @Override
          public void execute(Runnable task) {
            executor.execute(task);
          }
        };
    PoolHooks hooks =
        new PoolHooks(pool, pool.getClass()) {
          @Override
          public void beforeExecute(Thread thread, Runnable task) {}

          @Override
          public void afterExecute(Runnable task, Throwable thrown) {}

          @Override
          public void terminated() {}

          @Override
          public <T> RunnableFuture<T> newTaskFor(Callable<T> task) {
            throw new AssertionError("Only a subclass is asked");
          }
        };
    return new Submissions(TRAITS, hooks, new WrapperTracker(TRAITS, false), this);
  }

  @Override
  public FailureReporter failures() {
    throw new AssertionError("No failure was expected");
  }

  @Override
  public boolean hasExecuteHooks() {
    return false;
  }

  @Override
  public boolean withdraw(PoolFuture<?> future) {
    return withdrawn.add(future);
  }

  @Override
  public void wakeSubmitters() {}

  @Override
  public void completing(Runnable entry) {}

  @Override
  public void beforeCallbacks(Runnable entry) {}

  @Override
  public boolean await(PoolFuture<?> task, long nanos, BooleanSupplier isPending, Blocker blocker)
      throws InterruptedException {
    return blocker.block(nanos);
  }
}
