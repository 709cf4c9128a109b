package dev.millrace.engine.task;

import dev.millrace.engine.helper.HelperExecutor;
import dev.millrace.engine.helper.HelperTask;
import dev.millrace.engine.report.FailureReporter;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.support.Text;
import dev.millrace.stats.TaskFailure.Kind;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The time by which a task must start. A future of ours fails then, even if every worker is stuck.
 * Any other task has nobody whom we could tell, so it runs late instead.
 */
public final class QueueTimeout extends HelperTask {
  /** Won either by the deadline thread or by whoever ends the wait. */
  private final AtomicBoolean decided = new AtomicBoolean();

  /** Whether the deadline thread has won. It is kept for a second call of {@link #run}. */
  private boolean won;

  private final FailureReporter failures;
  private final @Nullable PoolFuture<?> future;
  private final long nanos;

  public QueueTimeout(
      HelperExecutor deadlines,
      FailureReporter failures,
      @Nullable PoolFuture<?> future,
      long nanos) {
    super(deadlines, nanos);
    this.failures = failures;
    this.future = future;
    this.nanos = nanos;
  }

  @Override
  public void schedule() {
    if (future == null) {
      return;
    }
    StackGuard.checkForSection(); // Or an overflow in the admission could leave it scheduled.
    super.schedule();
    // A future that ends cancels the time-out of its entry. One that ended earlier had none yet.
    if (future.isDone()) {
      cancel();
    }
  }

  @Override
  public void cancel() {
    if (future != null && !decided.get() && decided.compareAndSet(false, true)) {
      super.cancel();
    }
  }

  @Override
  protected void run() {
    won = won || decided.compareAndSet(false, true);
    if (won && future != null) {
      expire(future);
    }
  }

  /** Called by the thread that is about to run the task, after {@link #cancel}. */
  public void checkAtStart(Runnable task) {
    // If the deadline thread has won, it may not have failed the future yet; but the time is up.
    if (!isDue()) {
      return;
    }
    if (future != null) {
      expire(future);
      return;
    }
    try {
      failures.runsLate(task, nanos);
    } catch (Error failure) {
      HeapGuard.throwUnlessOutOfMemory(failure); // The task must run all the same.
    }
  }

  private void expire(PoolFuture<?> queued) {
    queued.timeOut(failures.newTimeout(Text.duration(nanos) + " in the queue"), Kind.QUEUE_TIMEOUT);
  }
}
