package dev.millrace.engine;

import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.support.Text;
import dev.millrace.stats.TaskFailure.Kind;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The time by which a task must start. A future of ours fails then, even if every worker is stuck.
 * Any other task has nobody whom we could tell, so it runs late instead.
 */
final class QueueDeadline extends Alarm {
  /** Won either by the alarm or by whoever ends the wait. */
  private final AtomicBoolean decided = new AtomicBoolean();

  /** Whether the alarm has won. It is kept for a second call of {@link #fire}. */
  private boolean won;

  private final Engine engine;
  private final @Nullable PoolFuture<?> future;
  private final long nanos;

  QueueDeadline(Engine engine, @Nullable PoolFuture<?> future, long nanos) {
    super(engine.alarms, nanos);
    this.engine = engine;
    this.future = future;
    this.nanos = nanos;
  }

  @Override
  void arm() {
    if (future == null) {
      return;
    }
    StackGuard.checkForSection(); // Or an overflow in the admission could leave it set.
    super.arm();
    // A future that ends disarms the deadline of its entry. One that ended earlier had none yet.
    if (future.isDone()) {
      disarm();
    }
  }

  @Override
  void disarm() {
    decided.set(true);
    super.disarm();
  }

  @Override
  void fire() {
    won = won || decided.compareAndSet(false, true);
    if (won) {
      expire();
    }
  }

  /** Called by the thread that is about to run the task. */
  void taskTaken(Runnable task) {
    // If the alarm has won, it may not have failed the future yet; but then the time is up.
    disarm();
    if (!isDue()) {
      return;
    }
    if (future != null) {
      expire();
      return;
    }
    try {
      reportLate(task);
    } catch (Error failure) {
      HeapGuard.throwUnlessOutOfMemory(failure); // The task must run all the same.
    }
  }

  private void reportLate(Runnable task) {
    engine.figures.count(Count.RAN_LATE);
    engine.log.warn(
        PoolLog.Topic.RAN_LATE,
        () ->
            "runs "
                + Text.oneLine(task)
                + " late: it waited more than "
                + Text.duration(nanos)
                + ".",
        null);
  }

  private void expire() {
    if (future != null) {
      String message =
          engine.label() + ": a task timed out after " + Text.duration(nanos) + " in the queue";
      future.timeOut(new TimeoutException(message), Kind.QUEUE_TIMEOUT);
    }
  }
}
