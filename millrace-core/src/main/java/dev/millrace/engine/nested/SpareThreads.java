package dev.millrace.engine.nested;

import dev.millrace.engine.helper.Maintenance;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.worker.Worker;
import dev.millrace.internal.support.Spinner;
import dev.millrace.internal.support.StackGuard;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedList;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The threads that run tasks in the slots of waiting parents.
 *
 * <pre>
 * IDLE     to LENT      a parent waits; its thread may still be starting
 * LENT     to WORKING   it has woken, and takes tasks for that parent from the queue
 * LENT     to IDLE      the parent has taken its slot back first
 * WORKING  to IDLE      the parent has stopped waiting, or has nothing left to run
 * </pre>
 *
 * <p>A task leaves the queue only for a WORKING spare, so a thread that fails to start loses none.
 * A parent's thread takes no new task while its spare is WORKING.
 *
 * <p>Invariant: one spare may be lent at each {@link Parent#depth}, and of further ones fewer than
 * the pool's maximum size. So the deepest parent can always get one, and some chain of nested waits
 * can always finish. The monitor guards all state, and is never held while a task runs.
 */
final class SpareThreads {
  private static final long KEEP_ALIVE_NANOS = TimeUnit.SECONDS.toNanos(1);

  final NestedWaits waits;
  final WaitDetector detector;
  private final Spinner spinner = Spinner.forChain();

  /** A stack, so that the surplus times out. */
  @SuppressWarnings("JdkObsolete") // An ArrayDeque loses its elements if it fails to grow.
  private final Deque<Spare> idle = new LinkedList<>();

  /**
   * How many are lent to the parents of each depth, in a cell so that counting allocates nothing.
   */
  private final TreeMap<Integer, int[]> lentAt = new TreeMap<>();

  private int lent;

  /** The waits that were denied a spare, oldest first. */
  private final List<Wait> line = new ArrayList<>();

  /** One spare thread. */
  final class Spare implements Worker.Spare {
    final Worker worker = new Worker(waits.workers, null, this);
    volatile @Nullable Parent lender;
    private volatile boolean stopped;
    private Integer depth = 0;
    private boolean working;
    private boolean launched;

    @Override
    public @Nullable Runnable take() {
      return takeFor(this);
    }

    @Override
    public void threadEnded() {
      ended(this);
    }
  }

  SpareThreads(NestedWaits waits) {
    this.waits = waits;
    this.detector = new WaitDetector(waits, this);
  }

  /** Lends the waiting parent's slot to a spare, now or when one may be had. */
  void lend(Wait wait) {
    StackGuard.checkForSlowPath(); // A spare that is assigned must also be woken or started.
    Spare spare;
    synchronized (this) {
      if (wait.parent.spare != null || wait.parent.currentWait() != wait) {
        return;
      }
      // The detector serves its waits in turn, and a worker that begins a chain takes its turn too.
      boolean barges =
          wait instanceof ParkedWait && wait.parent.loans == 0 && !line.isEmpty() && !wait.inLine;
      if (barges || !mayLend(wait.parent)) {
        if (!wait.inLine) {
          line.add(wait);
          wait.inLine = true;
        }
        return;
      }
      spare = assign(wait);
    }
    wake(spare);
  }

  /** Takes a wait that has ended out of the line. */
  void forget(Wait wait) {
    if (wait.inLine) {
      synchronized (this) {
        line.remove(wait);
        wait.inLine = false;
      }
    }
  }

  private boolean mayLend(Parent parent) {
    return lent - lentAt.size() < waits.config.get().max - 1 || !lentAt.containsKey(parent.depth);
  }

  /** Returns null if the parent has just ended. */
  private @Nullable Spare assign(Wait wait) {
    Parent parent = wait.parent;
    if (idle.isEmpty()) {
      idle.push(new Spare());
    }
    Spare spare = idle.element();
    spare.depth = parent.depth;
    // The last step that may fail for want of memory.
    lentAt.computeIfAbsent(spare.depth, unused -> new int[1])[0]++;
    lent++;
    assert parent.spare == null && spare.lender == null;
    idle.pop();
    forget(wait);
    spare.lender = parent;
    // Written and then `ended` is read, and the reverse in recall(), so one sees the other.
    parent.spare = spare;
    if (parent.ended) {
      release(spare, true);
      return null;
    }
    return spare;
  }

  private void release(Spare spare, boolean reuse) {
    Parent lender = spare.lender;
    if (lender != null) {
      int[] count = lentAt.get(spare.depth);
      if (count != null && --count[0] == 0) {
        lentAt.remove(spare.depth);
      }
      lent--;
      spare.lender = null;
      spare.working = false;
      // Written and then the flag is read. The parent sets the flag and then reads this.
      lender.spare = null;
      if (lender.awaitsSpare) {
        LockSupport.unpark(lender.thread);
      }
      if (reuse) {
        idle.push(spare);
      } else {
        spare.stopped = true;
      }
    }
  }

  /** Serves the announced waits that may now have a spare. The deepest is nearest to its end. */
  private void serveLine() {
    for (Wait wait = nextInLine(false); wait != null; wait = nextInLine(false)) {
      lend(wait);
    }
  }

  /** For the detector: serves one of the waits that it has found, and returns whether it did. */
  boolean serveOneDetected() {
    Wait wait = nextInLine(true);
    if (wait != null) {
      lend(wait);
    }
    return wait != null;
  }

  private synchronized @Nullable Wait nextInLine(boolean detected) {
    Wait next = null;
    for (int i = line.size() - 1; i >= 0; i--) {
      Wait wait = line.get(i);
      if (wait.parent.spare != null || wait.parent.currentWait() != wait) {
        forget(wait);
      } else if ((wait instanceof ParkedWait) == detected
          && (next == null || wait.parent.depth >= next.parent.depth)
          && mayLend(wait.parent)) {
        next = wait;
      }
    }
    return next;
  }

  synchronized boolean anyInLine() {
    return !line.isEmpty();
  }

  /**
   * Serves the line. If the deepest tasks are all blocked, they wait for a task that is not their
   * descendant and may be in line, so the deepest in line is moved down to their depth.
   */
  void unblockLine(long now) {
    synchronized (this) {
      int deepest = lentAt.isEmpty() ? 0 : lentAt.lastKey() + 1;
      Wait next = null;
      for (Wait wait : line) {
        next = next == null || wait.parent.depth > next.parent.depth ? wait : next;
      }
      if (next != null && areBlocked(deepest, now)) {
        next.parent.depth = Math.max(next.parent.depth, deepest);
      }
    }
    serveLine();
  }

  /** Returns whether the tasks of that depth or more have all been in a wait for a tick. */
  private boolean areBlocked(int depth, long now) {
    List<Worker> deepest = new ArrayList<>();
    waits.registry.forEach(
        worker -> {
          if (worker.isActive() && Parent.depthOf(worker) >= depth) {
            deepest.add(worker);
          }
        });
    boolean blocked = !deepest.isEmpty();
    for (Worker worker : deepest) {
      Parent parent = Parent.of(worker);
      Wait wait = parent == null ? null : parent.currentWait();
      blocked &= wait != null && wait.nanosSinceFirstSeen(now) >= Maintenance.TICK_NANOS;
    }
    return blocked;
  }

  // The spare's thread

  private void wake(@Nullable Spare spare) {
    if (spare == null) {
      return;
    }
    boolean isNew;
    synchronized (this) {
      isNew = !spare.launched;
      spare.launched = true;
    }
    if (!isNew) {
      LockSupport.unpark(spare.worker.thread.get());
    } else if (waits.factory.makesCleanThreads()) {
      launch(spare);
    } else {
      try {
        // A thread that a user's factory made here would inherit the parent's thread-locals.
        waits.threadStarter.execute(() -> launch(spare));
      } catch (Throwable failure) {
        ended(spare);
        throw failure;
      }
    }
  }

  private void launch(Spare spare) {
    boolean started = false;
    try {
      started = !spare.stopped && waits.factory.start(spare.worker);
    } catch (Throwable logged) {
      // The task is still queued, and the detector will lend again.
    }
    if (!started) {
      ended(spare);
    }
  }

  /** For a spare's thread: returns its next task, or null when it should end. */
  private @Nullable Runnable takeFor(Spare spare) {
    for (Parent lender = awaitLoan(spare); lender != null; lender = awaitLoan(spare)) {
      Wait wait = spare.worker.isOutdated() ? null : lender.currentWait();
      Runnable entry = wait == null ? null : wait.claim();
      if (entry != null) {
        return entry;
      }
      boolean reuse = !spare.worker.isOutdated();
      synchronized (this) {
        Wait latest = lender.currentWait();
        if (reuse && latest != null && latest != wait) {
          continue; // The parent has begun another wait, and counts on the spare that it has.
        }
        release(spare, reuse);
      }
      slotReturned(lender, reuse);
      serveLine();
    }
    return null;
  }

  private @Nullable Parent awaitLoan(Spare spare) {
    boolean timedOut = false;
    while (true) {
      synchronized (this) {
        Parent lender = spare.lender;
        if (lender != null) {
          spare.working = true;
          spare.worker.setListed(true);
          return lender;
        }
        spare.worker.setListed(false);
        if (spare.stopped || timedOut || waits.state.state() >= RunState.TIDYING) {
          idle.removeLastOccurrence(spare);
          return null;
        }
      }
      long start = System.nanoTime();
      spinner.spinUntil(() -> spare.lender != null);
      while (spare.lender == null && !spare.stopped && !timedOut) {
        Thread.interrupted(); // Left by a task, or meant for one.
        long nanos = KEEP_ALIVE_NANOS - (System.nanoTime() - start);
        LockSupport.parkNanos(this, nanos);
        timedOut = nanos <= 0;
      }
    }
  }

  /** A spare's thread has ended, or could not be started. */
  private void ended(Spare spare) {
    Parent lender;
    synchronized (this) {
      lender = spare.lender;
      release(spare, false);
      idle.removeLastOccurrence(spare);
    }
    if (lender != null) {
      slotReturned(lender, true);
    }
  }

  /** Follows the return of a slot. If the spare has not finished, another takes over. */
  private void slotReturned(Parent parent, boolean finished) {
    Wait wait = parent.currentWait();
    if (!finished && wait != null && wait.hasWork()) {
      lend(wait);
    }
    detector.spareReturned(parent);
    if (wait != null) {
      waits.deadlocks.check();
    }
  }

  /** Takes back the slot of a parent that no longer waits, unless its spare is at work in it. */
  void recall(Parent parent) {
    synchronized (this) {
      Spare spare = parent.spare;
      if (spare == null || spare.working) {
        return;
      }
      release(spare, true);
    }
    serveLine();
  }

  /** Ends the idle spares. */
  synchronized void stopIdle() {
    for (Spare spare = idle.poll(); spare != null; spare = idle.poll()) {
      spare.stopped = true;
      LockSupport.unpark(spare.worker.thread.get());
    }
  }
}
