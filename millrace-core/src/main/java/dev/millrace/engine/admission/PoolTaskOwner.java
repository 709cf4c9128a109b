package dev.millrace.engine.admission;

import dev.millrace.engine.nested.NestedWaits;
import dev.millrace.engine.queue.SubmitterQueue;
import dev.millrace.engine.queue.TaskRemoval;
import dev.millrace.engine.report.FailureReporter;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.engine.task.TaskOwner;
import dev.millrace.engine.worker.Worker;
import dev.millrace.engine.worker.WorkerRegistry;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.timer.ManualTime;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Connects a pool's futures to its queue, its workers and its nested waits. */
public final class PoolTaskOwner implements TaskOwner {
  private final boolean hasExecuteHooks;
  private final FailureReporter failures;
  private final SubmitterQueue queue;
  private final TaskRemoval removal;
  private final WorkerRegistry registry;
  private final NestedWaits nestedWaits;
  private final @Nullable ManualTime clock;

  public PoolTaskOwner(
      boolean hasExecuteHooks,
      FailureReporter failures,
      SubmitterQueue queue,
      TaskRemoval removal,
      WorkerRegistry registry,
      NestedWaits nestedWaits,
      @Nullable ManualTime clock) {
    this.hasExecuteHooks = hasExecuteHooks;
    this.failures = failures;
    this.queue = queue;
    this.removal = removal;
    this.registry = registry;
    this.nestedWaits = nestedWaits;
    this.clock = clock;
  }

  @Override
  public FailureReporter failures() {
    return failures;
  }

  @Override
  public boolean hasExecuteHooks() {
    return hasExecuteHooks;
  }

  @Override
  public boolean withdraw(PoolFuture<?> future) {
    return removal.withdraw(future);
  }

  @Override
  public void wakeSubmitters() {
    queue.wakeSubmitters();
  }

  @Override
  public void completing(Runnable entry) {
    Worker worker = registry.currentWorkerOf(entry);
    if (worker != null) {
      worker.markFinishing();
    }
  }

  @Override
  public void beforeCallbacks(Runnable entry) {
    Worker worker = registry.currentWorkerOf(entry);
    if (worker != null) {
      worker.endRun();
    }
  }

  @Override
  public boolean await(
      @Nullable PoolFuture<?> task, long nanos, BooleanSupplier isPending, Blocker blocker)
      throws InterruptedException {
    if (clock == null || task == null || nanos != Deadline.FOREVER) {
      return nestedWaits.await(task, null, nanos, isPending, blocker);
    }
    try {
      clock.beginWait(() -> !task.isDone() && isPending.getAsBoolean());
      return nestedWaits.await(task, null, nanos, isPending, blocker);
    } finally {
      clock.endWait();
    }
  }
}
