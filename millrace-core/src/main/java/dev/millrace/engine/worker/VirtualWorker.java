package dev.millrace.engine.worker;

import dev.millrace.engine.execution.TaskRunner;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.report.TaskKind;
import dev.millrace.engine.state.RunState;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A worker that runs each task on a new thread, and never waits in the queue. After a task it takes
 * the next and <em>moves</em> to a new thread, or else retires. It keeps its slot while it moves,
 * so no new task can overtake a queued one.
 *
 * <p>Its fields belong to its current thread, and {@code Thread.start} passes them to the next. It
 * is <em>listed</em> in the registry from the start of a thread to the end of that thread's task.
 */
final class VirtualWorker extends Worker implements Outcome.Counter {
  private final VirtualRegistry registry;
  private boolean registered;
  private boolean threadIsUsed;

  /** The thread under which it is listed, if it is. */
  private @Nullable Thread listedAs;

  /** When it was listed. The registry's map publishes it. */
  long listedAt;

  private volatile long tasksEnded;

  /** The kind that counts the current task as running. */
  private @Nullable TaskKind kind;

  // Whether the registry has it as one whose callbacks may block, and as one with a permit to
  // return.
  private boolean inCallbacks;
  private boolean finishingInLane;

  VirtualWorker(
      WorkerPool pool,
      VirtualRegistry registry,
      @Nullable Runnable firstEntry,
      @Nullable Spare spare) {
    super(pool, firstEntry, spare);
    this.registry = registry;
  }

  @Override
  void register(Thread fresh) {
    setRegistered(true);
    countKind();
    list(fresh);
  }

  @Override
  boolean unregister() {
    boolean wasRegistered = registered;
    setRegistered(false);
    setListed(false);
    return wasRegistered;
  }

  private void setRegistered(boolean now) {
    if (isSpare() && now != registered) {
      registry.spares.addAndGet(now ? 1 : -1);
    }
    registered = now;
  }

  @Override
  public void setListed(boolean listed) {
    endFinishingInLane();
    if (listed) {
      list(Thread.currentThread());
    } else {
      endListing();
    }
  }

  private void list(Thread thread) {
    if (listedAs != thread) {
      unlist();
      listedAt = System.nanoTime();
      listedAs = thread;
      registry.add(thread, this);
    }
  }

  private void unlist() {
    if (listedAs != null) {
      registry.remove(listedAs);
      listedAs = null;
    }
  }

  /** A lane counts its own tasks, and a kind those that a framework has named. */
  private void countKind() {
    Runnable entry = entry();
    if (kind == null && entry != null) {
      if (permit() == null) {
        countAs(registry.kinds.ofEntry(entry, true));
      } else if (TaskRunner.isInNamedLane(entry)) {
        countAs(registry.kinds.givenTo(entry));
      }
    }
  }

  private void countAs(@Nullable TaskKind next) {
    if (next != null) {
      next.running.increment();
    }
    if (kind != null) {
      kind.running.decrement();
    }
    kind = next;
  }

  @Override
  void setEntered(RunningTaskAccess.@Nullable Entered scope) {
    super.setEntered(scope);
    countAs(scope == null ? null : scope.kind);
    countKind();
  }

  @Override
  public void markFinishing() {
    if (!inCallbacks) {
      registry.callbacksBegun.increment();
      inCallbacks = true;
    }
    super.markFinishing();
  }

  @Override
  void setFinishing() {
    super.setFinishing();
    if (permit() != null && !finishingInLane) {
      finishingInLane = true;
      registry.finishingInLanes.add(this);
    }
  }

  private void endFinishingInLane() {
    if (finishingInLane) {
      registry.finishingInLanes.remove(this);
      finishingInLane = false;
    }
  }

  /** Unlists the task first, so that it is never seen as both running and ended. */
  @Override
  @SuppressWarnings("NonAtomicVolatileUpdate") // One thread at a time writes it.
  public void count(Outcome outcome) {
    tasksEnded++;
    endListing();
    registry.ended(outcome);
  }

  private void endListing() {
    unlist();
    countAs(null);
    if (inCallbacks) {
      registry.callbacksEnded.increment();
      inCallbacks = false;
    }
  }

  @Override
  boolean work() {
    while (isActive() || (spare == null ? take() : takeAsSpare(spare))) {
      if (threadIsUsed) {
        endFinishingInLane();
        threadIsUsed = false;
        return pool.moveToNewThread(this);
      }
      countKind();
      try {
        run(Objects.requireNonNull(entry()), this);
      } finally {
        threadIsUsed = !isActive();
      }
    }
    return false;
  }

  /** Takes the next entry, or returns false if this worker should end. */
  private boolean take() {
    while (true) {
      long word = pool.state.word();
      if (RunState.stateOf(word) >= RunState.STOP) {
        return false;
      }
      int free = pool.config.get().limit - RunState.workersOf(word);
      if (free < 0) {
        returnPermit(); // While this worker still keeps the pool from terminating.
        if (pool.tryRetireSurplus(this)) {
          return false;
        }
      }
      lookForLanes();
      // Below the limit nobody waits for room, so an empty queue need not hear of this worker.
      if ((free <= 0 || permit() != null || queue.hasDue()) && takeNow() != null) {
        return true;
      }
      if (pool.tryRetireUnlessAwaited(this)) {
        return false;
      }
      Thread.yield(); // A task has just come for this worker, or one is being removed.
    }
  }

  @Override
  public long taskNumber() {
    return tasksEnded;
  }

  /** Every task gets a new thread anyway. */
  @Override
  public boolean isOutdated() {
    return false;
  }
}
