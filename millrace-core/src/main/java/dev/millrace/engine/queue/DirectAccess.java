package dev.millrace.engine.queue;

import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.execution.TaskCompletion;
import dev.millrace.engine.execution.TaskCompletion.Disposal;
import dev.millrace.engine.report.Outcome;
import dev.millrace.internal.queue.QueueObserver;
import java.util.List;

/** Starts workers and ends tasks when the user changes the queue through {@code getQueue()}. */
public final class DirectAccess implements QueueObserver {
  private final PoolTraits traits;
  private final TaskCompletion completion;
  private final WorkerStarter workers;

  public DirectAccess(PoolTraits traits, TaskCompletion completion, WorkerStarter workers) {
    this.traits = traits;
    this.completion = completion;
    this.workers = workers;
  }

  @Override
  public void added() {
    if (traits.startsWorkerForDirectAdd()) {
      workers.startMissingWorkers();
    }
  }

  @Override
  public void taken(Object entry) {
    completion.end((Runnable) entry, Outcome.REMOVED, Disposal.HAND_OVER, "");
  }

  @Override
  public void discarded(List<?> entries) {
    completion.endAll(
        entries.stream().map(Runnable.class::cast).toList(),
        Outcome.REMOVED,
        traits.cancelsRemovedTasks() ? Disposal.CANCEL : Disposal.HAND_OVER,
        "its queue was cleared");
  }
}
