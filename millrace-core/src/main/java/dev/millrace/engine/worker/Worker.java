package dev.millrace.engine.worker;

import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.execution.TaskCompletion;
import dev.millrace.engine.lane.LaneTask;
import dev.millrace.engine.lane.Lanes;
import dev.millrace.engine.lane.PermitHolder;
import dev.millrace.engine.queue.PoolQueue;
import dev.millrace.engine.queue.WorkerQueue;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.state.RunState;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.HeapGuard;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The loop of one of a pool's threads, which takes tasks and runs them.
 *
 * <p>From the end of one task until it has the next, a worker is <em>marked idle</em>: the queue
 * counts it as room for one task, and a submitter may count on it.
 */
public final class Worker implements Runnable, PermitHolder {
  /** How often one slot may be lent onward, so that runaway recursion cannot use up threads. */
  public static final int MAX_LOANS = 1_000;

  /** How often idle workers check, after shutdown, whether the user has emptied the queue. */
  private static final long SHUTDOWN_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** The least wait of a worker that timed out but had to stay, however short the keep-alive. */
  private static final long MIN_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  /** How many tasks a worker runs on the fast path before it goes through {@link #take}. */
  private static final int BATCH = 256;

  private static final int BATCHES_PER_REALLOCATION = 16;

  /** A generation that means that a task threw, and may have left thread-locals half set. */
  private static final int FAILED = -1;

  private static final ThreadLocal<Worker> CURRENT = new ThreadLocal<>();

  /** The source of tasks for a spare thread, which borrows a slot and never waits in the queue. */
  public interface Spare {
    /** Returns the spare's next task, or null when its thread should end. */
    @Nullable Runnable take();

    void threadEnded();
  }

  /** State that lasts for one run of a task. */
  public interface TaskScope {
    /** Called by the worker after the task. It may block until the slot is free. */
    void taskEnded();

    /** Returns the spare that has the task's slot, if any. */
    @Nullable Worker borrower();
  }

  public final WorkerThread thread;
  public final @Nullable Spare spare;
  private final WorkerPool pool;
  private final WorkerQueue queue;

  /** The same queue without its lanes, which saves the fast path an indirection. */
  private final WorkerQueue plain;

  /** The pool's lanes, once this worker has seen them. */
  private @Nullable Lanes lanes;

  private final long createdAt = System.nanoTime();

  /** The config's generation when this worker was made, or FAILED. Written by this worker. */
  private int generation;

  /** Null unless this worker is in the registry. */
  private @Nullable WorkerStats stats;

  /** Holds the entry that this worker is running or is about to run. Written by this worker. */
  private volatile CurrentTask current;

  /** Written by this worker; other threads may read a stale value. */
  private boolean markedIdle;

  // For the task whose permit it holds. Written by this worker. Storing an Outcome here would cost
  // a fence in G1's write barrier.
  private boolean finishing;
  private int outcomeIndex;

  /** Creates a worker or a spare. The caller has marked a worker with no entry as idle. */
  public Worker(WorkerPool pool, @Nullable Runnable firstEntry, @Nullable Spare spare) {
    this.pool = pool;
    this.queue = pool.queue;
    this.plain = pool.queue instanceof PoolQueue both ? both.plain() : pool.queue;
    this.thread = new WorkerThread(pool.events);
    this.current = new CurrentTask(firstEntry, null);
    this.markedIdle = firstEntry == null && spare == null;
    this.spare = spare;
    this.generation = pool.config.get().generation;
  }

  static @Nullable Worker current(WorkerRegistry registry) {
    Worker worker = CURRENT.get();
    return worker != null && worker.pool.registry == registry ? worker : null;
  }

  /** Registers this worker and starts the thread. A failure undoes a new registration. */
  void start(Thread fresh) {
    if (stats == null) {
      stats = pool.registry.add(this);
    }
    try {
      thread.start(fresh);
    } catch (Throwable failure) {
      if (thread.get() == null) {
        unregister();
      }
      throw failure;
    }
    pool.maintenance.request();
  }

  @Override
  public void run() {
    if (!thread.enter()) {
      return;
    }
    boolean crashed = true;
    try {
      while (!tryWork()) {
        // The heap was full between two tasks.
      }
      crashed = false;
    } catch (Throwable failure) {
      HeapGuard.awaitMemory(); // A queue of the JDK's can throw anything while the heap is full.
      pool.events.userCodeThrew("A worker", failure);
    } finally {
      CURRENT.remove();
      pool.exit(this, crashed);
    }
  }

  /**
   * Runs tasks until this worker should end. If the heap was full, pauses and returns false. The
   * worker is then still marked idle or holds an unstarted entry, so the call can be repeated.
   */
  private boolean tryWork() {
    try {
      CURRENT.set(this);
      pool.maintenance.request();
      if (isActive()) {
        queue.bypassedSince(Objects.requireNonNull(entry()), createdAt);
        runBatch();
      }
      for (int batches = 1; spare == null ? take() : takeAsSpare(spare); batches++) {
        runBatch();
        if (batches % BATCHES_PER_REALLOCATION == 0) {
          current = new CurrentTask(null, permit());
        }
      }
      return true;
    } catch (Error failure) {
      HeapGuard.pauseOrThrow(failure);
      return false;
    }
  }

  /**
   * The fast path: runs the current entry, and then further entries while the queue has one ready
   * and this worker has no reason to end.
   */
  private void runBatch() {
    // The only variable for entries: any other would keep one alive through the next task.
    Runnable next = entry();
    // A spare runs one task at a time.
    for (int left = isSpare() ? -1 : BATCH; next != null; left--) {
      // A negative value of either number ends the batch. One branch tests both, so the JIT
      // compiler has seen it taken and does not deoptimize when a lower limit first makes a worker
      // surplus.
      next = (run(next) | left) < 0 ? null : takeNow();
    }
  }

  /** Runs an entry. Returns a negative number if this worker may have to end. */
  private int run(Runnable entry) {
    WorkerPool pool = this.pool; // The compiler would read it again after each volatile access.
    // Clear, then check: shutdownNow sets the state and then interrupts, so its interrupt is either
    // still to come or restored here. Any other interrupt was meant for an earlier task.
    Thread.interrupted();
    if (pool.state.isStopped() || (lanes != null && isLaneStopped())) {
      Thread.currentThread().interrupt();
    }
    Outcome outcome = pool.runner.runOnWorker(entry);
    CurrentTask held = current;
    held.setEntry(null);
    // Read before counting the task: a volatile read just after a volatile write would stall.
    int headroom = headroom(pool.state.word(), pool.config.get());
    TaskScope scope = held.scope();
    lookForLanes();
    boolean hasPermit = held.permit != null;
    if (hasPermit) {
      finishing = true;
      outcomeIndex = outcome.index();
    }
    TaskCompletion.record(entry, outcome, Objects.requireNonNull(stats), hasPermit);
    return scope == null ? headroom : endScope(scope);
  }

  private int endScope(TaskScope scope) {
    try {
      returnPermit(); // The scope may block.
      scope.taskEnded();
    } finally {
      current.setScope(null);
    }
    return headroom(pool.state.word(), pool.config.get());
  }

  /** Returns how far the pool is under its limit; negative if this worker may have to end. */
  private int headroom(long word, PoolConfig config) {
    return RunState.stateOf(word) >= RunState.STOP || config.generation != generation
        ? -1
        : config.limit - RunState.workersOf(word);
  }

  private @Nullable Lanes lookForLanes() {
    Lanes seen = queue.lanes();
    if (seen != lanes) {
      lanes = seen;
    }
    return seen;
  }

  private boolean isLaneStopped() {
    LaneTask permit = permit();
    return permit != null && permit.lane.isStopped();
  }

  private @Nullable Runnable takeNow() {
    if (lanes != null) {
      return takeInTurn(lanes);
    }
    markIdle();
    return setCurrent(plain.takeNow());
  }

  /** Takes a lane's task or a plain one, by turns. If there is neither, this worker is idle. */
  private @Nullable Runnable takeInTurn(Lanes lanes) {
    boolean plainWaits = queue.hasPlainTask();
    if (tryTakeFromLanes(lanes, plainWaits)) {
      return entry();
    }
    markIdle();
    Runnable next = setCurrent(queue.takeNow());
    if (next == null && plainWaits && !queue.countsIdleWorkers()) {
      next = setCurrent(queue.takeWaiting(0));
      if (next != null) {
        queue.taken(next);
      }
    }
    if (next != null) {
      lanes.signalIfRunnable();
      return next;
    }
    return tryTakeFromLanes(lanes, false) ? entry() : null;
  }

  private boolean tryTakeFromLanes(Lanes lanes, boolean plainWaits) {
    boolean wasIdle = markedIdle;
    if ((permit() == null && lanes.runnable() == 0) || !lanes.next(this, plainWaits)) {
      return false;
    }
    if (lanes.runnable() > 0 || (wasIdle && queue.hasPlainTask())) {
      lanes.signal();
    }
    return true;
  }

  private boolean takeAsSpare(Spare source) {
    returnPermit();
    return setCurrent(source.take()) != null;
  }

  /** Returns the permit of its last task, if that was in a lane. It is idempotent. */
  void returnPermit() {
    if (lanes != null) {
      lanes.release(this);
    }
  }

  @Override
  public @Nullable LaneTask permit() {
    return current.permit;
  }

  /** The lanes count free threads under their lock, so this worker becomes busy under it too. */
  @Override
  public void setPermit(@Nullable LaneTask task) {
    CurrentTask held = current;
    held.permit = task;
    if (task != null) {
      finishing = false;
      outcomeIndex = -1;
      lookForLanes();
      unmarkIdle(true);
      held.setEntry(task.entry);
    }
  }

  @Override
  public Thread runner() {
    return Objects.requireNonNull(thread.get());
  }

  @Override
  public boolean isFinishing() {
    return finishing;
  }

  @Override
  public int outcomeIndex() {
    return outcomeIndex;
  }

  /** Notes that the current task is about to publish its result, and so counts as room. */
  public void markFinishing() {
    finishing = true;
    markIdle();
  }

  private @Nullable Runnable setCurrent(@Nullable Runnable next) {
    if (next != null) {
      markedIdle = false;
      current.setEntry(next);
    }
    return next;
  }

  /** Waits until it has the next entry, or returns false if this worker should end. */
  private boolean take() {
    assert !isActive() && !isSpare();
    boolean timedOut = false;
    long idleSince = 0;
    while (true) {
      long word = pool.state.word();
      PoolConfig config = pool.config.get();
      if (headroom(word, config) < 0) {
        returnPermit(); // While this worker still keeps the pool from terminating.
        if (RunState.stateOf(word) >= RunState.STOP || pool.tryRetireSurplus(this)) {
          return false;
        }
      }
      lookForLanes();
      Runnable next = takeNow();
      if (next == null) {
        if (isDrained() || (timedOut && pool.tryRetireIdle(this))) {
          return false;
        }
        long nanos = Deadline.FOREVER;
        if (RunState.workersOf(word) > config.permanentWorkers()) {
          // A wake-up does not restart the keep-alive, or frequent ones would prevent a time-out.
          long now = System.nanoTime();
          idleSince = (idleSince == 0 || timedOut) ? now : idleSince;
          nanos =
              Math.max(config.keepAliveNanos - (now - idleSince), timedOut ? MIN_RETRY_NANOS : 0);
        }
        nanos = pool.state.isRunning() ? nanos : Math.min(nanos, SHUTDOWN_WAIT_NANOS);
        long waitingSince = nanos == Deadline.FOREVER ? 0 : System.nanoTime();
        next = setCurrent(await(nanos, word, config));
        lookForLanes();
        timedOut = !Thread.interrupted() && (lanes == null || hasPassed(nanos, waitingSince));
        if (next != null && lanes != null) {
          lanes.signalIfRunnable(); // The signal may have been meant for this worker.
        }
      }
      if (next != null) {
        pool.maintenance.request(); // The ticks may have stopped while we waited.
        return true;
      }
    }
  }

  /** Tells a time-out from a wait that ended for a lane's task, which another worker then took. */
  private static boolean hasPassed(long nanos, long since) {
    return nanos != Deadline.FOREVER && System.nanoTime() - since >= nanos;
  }

  private boolean hasLaneWork() {
    Lanes seen = lookForLanes();
    return seen != null && seen.runnable() > 0;
  }

  private boolean isDrained() {
    return !pool.state.isRunning() && queue.isEmpty();
  }

  /** Blocks in the queue. If the state or config changes, returns null with the interrupt set. */
  private @Nullable Runnable await(long nanos, long word, PoolConfig config) {
    Runnable next = null;
    thread.beginWait();
    try {
      if (pool.state.state() == RunState.stateOf(word)
          && pool.config.isCurrent(config)
          && !hasLaneWork()
          && !isDrained()) {
        next = queue.takeWaiting(nanos);
      } else {
        Thread.currentThread().interrupt();
      }
    } finally {
      thread.endWait();
    }
    if (next != null) {
      queue.taken(next);
    }
    return next;
  }

  /** Makes the queue count this worker as idle. It is idempotent. */
  public void markIdle() {
    if (!markedIdle && !isSpare()) {
      markedIdle = true;
      plain.markIdle();
    }
  }

  /** Clears the idle mark. Unless forced, fails if a submitter has counted on this worker. */
  public boolean unmarkIdle(boolean force) {
    if (markedIdle && force) {
      queue.unmarkIdle();
    } else if (markedIdle && !queue.tryUnmarkIdle()) {
      return false;
    }
    markedIdle = false;
    return true;
  }

  /** Removes this worker from the registry, and returns whether it was still in it. */
  boolean unregister() {
    WorkerStats held = stats;
    stats = null;
    if (held != null) {
      pool.registry.remove(held, thread.get() != null);
    }
    return held != null;
  }

  public @Nullable Runnable entry() {
    return current.entry();
  }

  public boolean isActive() {
    return entry() != null;
  }

  public boolean isMarkedIdle() {
    return markedIdle;
  }

  /** Marks this worker's thread for replacement after the current task. */
  void markFailed() {
    assert thread.get() == Thread.currentThread();
    generation = FAILED;
  }

  boolean hasFailed() {
    return generation == FAILED;
  }

  /** Returns whether this worker's thread is to be replaced. */
  public boolean isOutdated() {
    return generation != pool.config.get().generation;
  }

  public boolean isSpare() {
    return spare != null;
  }

  /** Includes a lent spare in iteration over the registry, or excludes an idle spare. */
  public void setListed(boolean listed) {
    Objects.requireNonNull(stats).worker = listed ? this : null;
  }

  public @Nullable TaskScope scope() {
    return current.scope();
  }

  /** Called by this worker, during a task. */
  public void setScope(TaskScope scope) {
    assert isActive() && scope() == null;
    current.setScope(scope);
  }

  /** Returns the innermost spare that has borrowed this worker's slot, or else this worker. */
  public Worker innermost() {
    Worker last = this;
    // Bounded, since spares may be lent again in another order while we follow the links.
    for (int i = 0; i < MAX_LOANS; i++) {
      TaskScope scope = last.scope();
      Worker next = scope == null ? null : scope.borrower();
      if (next == null) {
        break;
      }
      last = next;
    }
    return last;
  }
}
