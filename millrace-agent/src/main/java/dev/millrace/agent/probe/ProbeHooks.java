package dev.millrace.agent.probe;

import dev.millrace.agent.hooks.MillracePoolHooks;
import dev.millrace.agent.support.Messages;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/** Passes each hook to the probe of its pool. */
public final class ProbeHooks extends MillracePoolHooks {
  /** Saves a worker two look-ups for each task. */
  @SuppressWarnings("ThreadLocalUsage") // There is one instance.
  private final ThreadLocal<@Nullable WorkerSlot> slots = new ThreadLocal<>();

  private final Probes probes;

  public ProbeHooks(Probes probes) {
    this.probes = probes;
  }

  @Override
  public void poolMade(ThreadPoolExecutor pool) {
    try {
      probes.add(pool);
    } catch (Throwable failure) {
      Messages.failed(failure);
    }
  }

  @Override
  public void submitting(ThreadPoolExecutor pool, Runnable task) {
    try {
      JdkProbe probe = probes.findOrAdd(pool);
      if (probe != null) {
        probe.recorder.submitting(task);
      }
    } catch (Throwable failure) {
      Messages.failed(failure);
    }
  }

  @Override
  protected @Nullable Object offering(ThreadPoolExecutor pool, Runnable task) {
    try {
      JdkProbe probe = probes.findOrAdd(pool);
      return probe == null ? null : probe.recorder.offering(task);
    } catch (Throwable failure) {
      Messages.failed(failure);
      return null;
    }
  }

  @Override
  protected void offered(Object offer, boolean added) {
    ((TaskRecorder.Offer) offer).end(added);
  }

  @Override
  public void rejected(ThreadPoolExecutor pool, RejectedExecutionHandler handler, boolean threw) {
    JdkProbe probe = probes.find(pool);
    if (probe != null) {
      probe.recorder.rejected(pool, handler, threw);
    }
  }

  @Override
  public void workerStarts(ThreadPoolExecutor pool, Object worker) {
    WorkerSlot slot = slotIn(pool);
    Runnable first = JdkFields.firstTask(worker);
    if (slot != null && first != null) {
      start(slot, first, false);
    }
  }

  @Override
  public @Nullable Object taking(ThreadPoolExecutor pool) {
    WorkerSlot slot = slotIn(pool);
    if (slot != null) {
      end(slot, null);
    }
    return slot;
  }

  @Override
  public void taken(Object worker, @Nullable Runnable task) {
    if (task != null) {
      start((WorkerSlot) worker, task, true);
    } else {
      leave((WorkerSlot) worker);
    }
  }

  @Override
  public void workerEnds(ThreadPoolExecutor pool, @Nullable Throwable thrown) {
    WorkerSlot slot = thrown == null ? null : slotIn(pool);
    if (slot != null) {
      end(slot, thrown);
      leave(slot);
    }
  }

  private static void start(WorkerSlot slot, Runnable task, boolean wasQueued) {
    try {
      slot.probe.recorder.start(slot, task, wasQueued);
    } catch (Throwable failure) {
      Messages.failed(failure);
    }
  }

  private static void end(WorkerSlot slot, @Nullable Throwable thrown) {
    try {
      slot.probe.recorder.end(slot, thrown);
    } catch (Throwable failure) {
      Messages.failed(failure);
    }
  }

  private @Nullable WorkerSlot slotIn(ThreadPoolExecutor pool) {
    WorkerSlot slot = slots.get();
    if (slot != null && slot.pool == pool) {
      return slot;
    }
    // The worker is new, or a task has erased its thread-locals or run another pool's worker.
    JdkProbe probe = probes.find(pool);
    slot = probe == null ? null : probe.workers.ofCurrentThread(pool, probe);
    slots.set(slot);
    return slot;
  }

  private void leave(WorkerSlot slot) {
    slots.remove();
    slot.probe.workers.remove(slot);
  }
}
