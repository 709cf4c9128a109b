package dev.millrace.engine.nested;

import dev.millrace.engine.helper.Maintenance;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.worker.Worker;
import dev.millrace.internal.support.IntrusiveList;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.wait.Spinner;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The threads that run tasks in the slots of waiting parents.
 *
 * <pre>
 * IDLE     to LENT      a parent waits; the spare's thread may still be starting
 * LENT     to WORKING   it has woken, and takes tasks for that parent from the queue
 * LENT     to IDLE      the parent has taken its slot back first
 * WORKING  to IDLE      the parent has stopped waiting, or has nothing left to run
 * </pre>
 *
 * <p>A task leaves the queue only for a WORKING spare, so a thread that fails to start loses none.
 * A parent's thread takes no new task while its spare is WORKING.
 *
 * <p>Invariant: one spare may be lent at each {@link Parent#depth}, and the additional loans number
 * fewer than the pool's maximum size. So the deepest parent can always get a spare, and some chain
 * of nested waits can always finish. The monitor guards all state, and is not held during a task.
 */
final class SpareThreads {
  private static final long KEEP_ALIVE_NANOS = TimeUnit.SECONDS.toNanos(1);

  final NestedWaits waits;
  final WaitDetector detector;
  private final Spinner spinner = Spinner.forChain();

  /** A stack, so that the surplus times out. */
  private final IntrusiveList<Spare> idle = new IntrusiveList<>();

  /** The spares lent at each depth. An array holds the count, so that updates do not allocate. */
  private final TreeMap<Integer, int[]> lentByDepth = new TreeMap<>();

  private int lent;

  private final WaitLine announcedLine = new WaitLine();
  private final WaitLine detectedLine = new WaitLine();

  SpareThreads(NestedWaits waits) {
    this.waits = waits;
    this.detector = new WaitDetector(waits, this);
  }

  /** Lends the waiting parent's slot to a spare, or puts the wait in line for one. */
  void lend(Wait wait) {
    StackGuard.checkForSection(); // A spare that is assigned must also be woken.
    Parent parent = wait.parent;
    Spare spare;
    boolean isNew;
    synchronized (this) {
      if (!wait.needsSpare()) {
        return;
      }
      // A detected wait that would begin a new chain of loans lets the existing chains go first.
      boolean yields = wait instanceof ParkedWait && parent.loans == 0 && anyInLine();
      if (!mayLend(parent) || (yields && !wait.inLine)) {
        if (!wait.inLine) {
          lineOf(wait).add(wait);
        }
        return;
      }
      Spare reused = idle.last();
      isNew = reused == null;
      if (isNew) {
        StackGuard.checkForSlowPath(); // Starting its thread takes far more.
      }
      spare = reused == null ? new Spare() : reused;
      spare.depth = parent.depth;
      // The last step that can throw OutOfMemoryError.
      lentByDepth.computeIfAbsent(spare.depth, unused -> new int[1])[0]++;
      lent++;
      spare.leaveIdle();
      leaveLine(wait);
      assert spare.lender == null && !spare.working;
      spare.lender = parent;
      parent.spare = spare; // If the wait has just ended, the spare finds that out and returns.
    }
    if (isNew) {
      spare.start();
    } else {
      LockSupport.unpark(spare.worker.thread.get());
    }
  }

  private boolean mayLend(Parent parent) {
    return lent - lentByDepth.size() < waits.config.get().max - 1
        || !lentByDepth.containsKey(parent.depth);
  }

  /** Takes back the slot of a parent that no longer waits, unless its spare is WORKING. */
  void recall(Parent parent) {
    synchronized (this) {
      Spare spare = parent.spare;
      if (spare == null || spare.working) {
        return;
      }
      release(spare, true);
    }
    serveAnnounced();
  }

  private void release(Spare spare, boolean reuse) {
    assert Thread.holdsLock(this);
    Parent lender = spare.lender;
    if (lender != null) {
      int[] count = lentByDepth.get(spare.depth);
      if (count != null && --count[0] == 0) {
        lentByDepth.remove(spare.depth);
      }
      lent--;
      spare.lender = null;
      spare.working = false;
      // Paired with Parent.awaitSpare(), which sets awaitsSpare and then reads this field.
      lender.spare = null;
      if (lender.awaitsSpare) {
        LockSupport.unpark(lender.thread);
      }
      if (reuse) {
        idle.addLast(spare);
        spare.isIdle = true;
      } else {
        spare.stopped = true;
      }
    }
  }

  synchronized void stopIdle() {
    for (Spare spare = idle.last(); spare != null; spare = idle.last()) {
      spare.leaveIdle();
      spare.stopped = true;
      LockSupport.unpark(spare.worker.thread.get());
    }
  }

  // Waits that were denied a spare

  boolean anyInLine() {
    return !announcedLine.isEmpty() || !detectedLine.isEmpty();
  }

  private WaitLine lineOf(Wait wait) {
    return wait instanceof ParkedWait ? detectedLine : announcedLine;
  }

  void leaveLine(Wait wait) {
    if (wait.inLine) {
      synchronized (this) {
        lineOf(wait).remove(wait);
      }
    }
  }

  /** Lends to the announced waits in line. {@link WaitDetector} paces the detected waits. */
  void serveAnnounced() {
    while (serveDeepest(false)) {
      // Each round takes one wait out of the line, or uses up a spare.
    }
  }

  /** Lends to the deepest eligible wait of the given kind, and returns whether there was one. */
  boolean serveDeepest(boolean detected) {
    Wait next;
    synchronized (this) {
      next = (detected ? detectedLine : announcedLine).deepest(this::mayLend);
    }
    if (next != null) {
      lend(next);
    }
    return next != null;
  }

  /**
   * If the deepest tasks have all waited for a tick, they depend on a task that is not their
   * descendant. That task may be in line, so the next parent in line is raised to their depth,
   * which entitles it to a spare.
   */
  void promoteIfDeepestAreBlocked(long now) {
    int depth = firstUnusedDepth();
    // Scan without the monitor, or tasks that contend for the monitor would look blocked.
    Predicate<Worker> isDeepest = worker -> worker.isActive() && Parent.depthOf(worker) >= depth;
    if (anyInLine()
        && waits.registry.count(worker -> isDeepest.test(worker) && !hasWaited(worker, now)) == 0
        && waits.registry.any(worker -> isDeepest.test(worker) && hasWaited(worker, now))) {
      synchronized (this) {
        Wait next = announcedLine.deepest(any -> true);
        Wait detected = detectedLine.deepest(any -> true);
        next =
            next == null || (detected != null && detected.parent.depth > next.parent.depth)
                ? detected
                : next;
        if (next != null && depth == firstUnusedDepth()) {
          lineOf(next).remove(next); // If it cannot be added again, the next scan does that.
          next.parent.depth = Math.max(next.parent.depth, depth);
          lineOf(next).add(next);
        }
      }
    }
  }

  private synchronized int firstUnusedDepth() {
    return lentByDepth.isEmpty() ? 0 : lentByDepth.lastKey() + 1;
  }

  private static boolean hasWaited(Worker worker, long now) {
    Wait wait = Parent.waitOf(worker);
    return wait != null && wait.nanosSinceFirstSeen(now) >= Maintenance.TICK_NANOS;
  }

  /** One spare thread. If it ends or fails to start while lent, the detector lends another. */
  final class Spare extends IntrusiveList.Node<Spare> implements Worker.Spare {
    final Worker worker = waits.workers.newSpare(this);
    volatile @Nullable Parent lender;
    private volatile boolean stopped;

    /** Boxed in advance, so that release() does not allocate. */
    private Integer depth = 0;

    private boolean working;
    private boolean isIdle;

    private void leaveIdle() {
      if (isIdle) {
        isIdle = false;
        idle.remove(this);
      }
    }

    private void start() {
      try {
        if (waits.factory.makesCleanThreads()) {
          startHere();
        } else {
          // A thread that a user's factory made here would inherit the parent's thread-locals.
          waits.threadStarter.execute(this::startHere);
        }
      } catch (Throwable failure) {
        threadEnded();
        throw failure;
      }
    }

    private void startHere() {
      if (stopped || !waits.factory.tryStart(worker)) {
        threadEnded();
      }
    }

    @Override
    public @Nullable Runnable take() {
      for (Parent parent = awaitLoan(); parent != null; parent = awaitLoan()) {
        boolean reuse = !worker.isOutdated();
        Wait wait = reuse ? parent.currentWait() : null;
        Runnable entry = wait == null ? null : wait.claim();
        if (entry != null) {
          return entry;
        }
        boolean othersWait;
        synchronized (SpareThreads.this) {
          Wait latest = parent.currentWait();
          if (reuse && latest != null && latest != wait) {
            continue; // The parent has begun another wait, and counts on the spare that it has.
          }
          release(this, reuse);
          othersWait = anyInLine();
        }
        Wait unfinished = reuse ? null : parent.currentWait();
        if (unfinished != null && unfinished.hasWork()) {
          lend(unfinished); // This thread is being replaced, so another takes over.
        }
        slotReturned(parent);
        if (othersWait) {
          serveAnnounced();
        }
      }
      return null;
    }

    /** Waits for a loan and returns the lender, or returns null when this thread should end. */
    private @Nullable Parent awaitLoan() {
      boolean timedOut = false;
      while (true) {
        synchronized (SpareThreads.this) {
          working = lender != null;
          worker.setListed(working);
          if (working) {
            return lender;
          }
          if (stopped || timedOut || waits.state.state() >= RunState.TIDYING) {
            leaveIdle();
            return null;
          }
        }
        long start = System.nanoTime();
        spinner.spinUntil(() -> lender != null);
        while (lender == null && !stopped && !timedOut) {
          Thread.interrupted(); // Left by a task, or meant for one.
          long nanos = KEEP_ALIVE_NANOS - (System.nanoTime() - start);
          LockSupport.parkNanos(this, nanos);
          timedOut = nanos <= 0;
        }
      }
    }

    @Override
    public void threadEnded() {
      Parent parent;
      synchronized (SpareThreads.this) {
        parent = lender;
        release(this, false);
        leaveIdle();
      }
      if (parent != null) {
        slotReturned(parent);
      }
    }

    private void slotReturned(Parent parent) {
      detector.spareReturned(parent);
      if (parent.currentWait() != null) {
        waits.wakeRoomWaitsIfAllBlocked();
      }
    }
  }
}
