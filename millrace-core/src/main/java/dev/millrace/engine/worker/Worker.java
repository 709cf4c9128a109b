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
import dev.millrace.engine.state.RunTicket;
import dev.millrace.engine.task.PoolFuture;
import dev.millrace.internal.support.HeapGuard;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One of a pool's slots, or a spare that borrows one: what it runs now, and how it takes and runs
 * one task. A subclass has the loop, and decides on which thread that is.
 *
 * <p>From the end of one task until it has the next, a worker is <em>marked idle</em>: the queue
 * counts it as room for one task, and a submitter may count on it.
 */
public abstract sealed class Worker implements Runnable, PermitHolder
    permits PooledWorker, VirtualWorker {
  /** How often one slot may be lent onward, so that runaway recursion cannot use up threads. */
  public static final int MAX_LOANS = 1_000;

  /** A generation that means that a task threw, and may have left thread-locals half set. */
  private static final int FAILED = -1;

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
  final WorkerPool pool;
  final WorkerQueue queue;

  /** The same queue without its lanes, which saves the fast path an indirection. */
  private final WorkerQueue plain;

  /** The pool's lanes, once this worker has seen them. */
  @Nullable Lanes lanes;

  /** The config's generation when this worker was made, or FAILED. Written by this worker. */
  private int generation;

  /** Holds the entry that this worker is running or is about to run. Written by this worker. */
  private volatile CurrentTask current;

  /** The kind that its task has entered and is still in. Written by this worker. */
  private volatile RunningTaskAccess.@Nullable Entered entered;

  /** Written by this worker; other threads may read a stale value. */
  private boolean markedIdle;

  /** Whether the current entry has begun, and so must not run again. For this worker only. */
  private boolean started;

  // For the task whose permit it holds. Written by this worker. Storing an Outcome here would cost
  // a fence in G1's write barrier.
  private boolean finishing;
  private int outcomeIndex;

  /** The pool's worker count just before this one retired. Written by this worker. */
  int workersAtRetirement = Integer.MAX_VALUE;

  /** Creates a worker or a spare. The caller has marked a worker with no entry as idle. */
  Worker(WorkerPool pool, @Nullable Runnable firstEntry, @Nullable Spare spare) {
    this.pool = pool;
    this.queue = pool.queue;
    this.plain = pool.queue instanceof PoolQueue both ? both.plain() : pool.queue;
    this.thread = new WorkerThread(pool.events);
    this.current = new CurrentTask(firstEntry, null);
    this.markedIdle = firstEntry == null && spare == null;
    this.spare = spare;
    this.generation = pool.config.get().generation;
  }

  /** Registers this worker and starts the thread. A failure undoes a new registration. */
  void start(Thread fresh) {
    try {
      register(fresh);
      thread.start(fresh);
    } catch (Throwable failure) {
      if (thread.get() == null) {
        unregister();
      }
      throw failure;
    }
    pool.maintenance.request();
  }

  /** Adds this worker to the registry, or updates it there, for the thread that it is to get. */
  abstract void register(Thread fresh);

  /** Removes this worker from the registry, and returns whether it was still in it. */
  abstract boolean unregister();

  /** Includes a lent spare in iteration over the registry, or excludes an idle spare. */
  public abstract void setListed(boolean listed);

  /**
   * Runs tasks until the calling thread should end, and returns whether the worker goes on in
   * another thread. If the heap fills up, the worker is still marked idle or holds its entry, so
   * the call can be repeated.
   */
  abstract boolean work();

  @Override
  public final void run() {
    if (!thread.enter()) {
      return;
    }
    boolean crashed = true;
    boolean goesOn = false;
    try {
      while (crashed) {
        try {
          goesOn = work();
          crashed = false;
        } catch (Error failure) {
          HeapGuard.pauseOrThrow(failure);
        }
      }
    } catch (Throwable failure) {
      HeapGuard.awaitMemory(); // A queue of the JDK's can throw anything while the heap is full.
      pool.events.userCodeThrew("A worker", failure);
    } finally {
      if (!goesOn) {
        endRun();
        threadEnding();
        pool.exit(this, crashed);
      }
    }
  }

  /** Called by the worker's last thread, before the pool may run the user's code on it. */
  void threadEnding() {}

  /** Runs an entry. Returns a negative number if this worker may have to end. */
  final int run(Runnable entry, Outcome.Counter counter) {
    WorkerPool pool = this.pool; // The compiler would read it again after each volatile access.
    // Clear, then check: shutdownNow sets the state and then interrupts, so its interrupt is either
    // still to come or restored here. Any other interrupt was meant for an earlier task.
    Thread.interrupted();
    // Paired with interruptRun(), which has a ticket in place and then reads the task's number.
    // The last task was counted before this read, so its ticket is either seen or is never used.
    if (thread.ticket() != null) {
      beginListedRun();
    }
    interruptIfStopped(pool);
    PoolFuture<?> future = pool.runner.futureOf(entry);
    boolean abandoned = started;
    started = true;
    Outcome outcome =
        abandoned
            ? pool.runner.failAbandoned(entry, future)
            : pool.runner.runOnWorker(entry, future);
    started = false;
    CurrentTask held = current;
    held.setEntry(null);
    // Read before counting the task: a volatile read just after a volatile write would stall.
    int headroom = headroom(pool.state.word(), pool.config.get());
    TaskScope scope = held.scope();
    lookForLanes();
    boolean hasPermit = held.permit != null;
    if (hasPermit) {
      setFinishing();
      outcomeIndex = outcome.index();
    }
    TaskCompletion.record(entry, outcome, counter, hasPermit);
    return scope == null ? headroom : endScope(scope);
  }

  private void interruptIfStopped(WorkerPool pool) {
    if (pool.state.isStopped() || (lanes != null && isLaneStopped())) {
      Thread.currentThread().interrupt();
    }
  }

  /** Leaves the interrupt status set only if an interrupt has been sent to the task that begins. */
  private void beginListedRun() {
    for (RunTicket seen = thread.ticket(); seen != null; seen = thread.ticket()) {
      if (seen.task == taskNumber()) {
        Thread.interrupted(); // The ticket may have replaced one that was used just now.
        if (seen.isUsed()) {
          Thread.currentThread().interrupt();
        }
        return;
      }
      seen.close();
      Thread.interrupted();
      thread.replaceTicket(seen, null);
    }
  }

  /**
   * Makes what this worker does next in its task another run, such as a hook, a callback or a bulk
   * call's next item. An interrupt that was sent to the last one is cleared. Only this worker calls
   * it, and it costs one read unless the run has been listed.
   */
  public final void endRun() {
    RunTicket seen = thread.ticket();
    if (seen != null) {
      if (seen.close()) {
        Thread.interrupted();
        interruptIfStopped(pool);
      }
      thread.replaceTicket(seen, null);
    }
  }

  /** Returns an id for the run under way in the task of that number, or null if that has ended. */
  final @Nullable String runId(long task) {
    RunTicket ticket = thread.ticketFor(task);
    return ticket == null ? null : ticket.id;
  }

  /** Interrupts the run with that id if it is under way here, and returns whether it was. */
  final boolean interruptRun(String id) {
    RunTicket ticket = thread.ticket();
    return ticket != null && ticket.id.equals(id) && ticket.use(() -> interruptTask(ticket.task));
  }

  private boolean interruptTask(long number) {
    if (!isActive() || taskNumber() != number) {
      return false;
    }
    thread.interrupt();
    return true;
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
  final int headroom(long word, PoolConfig config) {
    return RunState.stateOf(word) >= RunState.STOP || config.generation != generation
        ? -1
        : config.limit - RunState.workersOf(word);
  }

  final @Nullable Lanes lookForLanes() {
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

  /** Takes the next entry if there is one. Otherwise this worker is marked idle. */
  final @Nullable Runnable takeNow() {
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

  final boolean takeAsSpare(Spare source) {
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
    endRun(); // A callback may yet be added, and would run here.
    setFinishing();
    markIdle();
  }

  void setFinishing() {
    finishing = true;
  }

  /** Moves the holder of the current task back to the young generation. */
  final void reallocateCurrent() {
    current = new CurrentTask(null, permit());
  }

  final @Nullable Runnable setCurrent(@Nullable Runnable next) {
    if (next != null) {
      markedIdle = false;
      current.setEntry(next);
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

  public @Nullable Runnable entry() {
    return current.entry();
  }

  public RunningTaskAccess.@Nullable Entered entered() {
    return entered;
  }

  void setEntered(RunningTaskAccess.@Nullable Entered scope) {
    if (scope == null) {
      endRun(); // It was listed under that kind's name.
    }
    entered = scope;
  }

  public boolean isActive() {
    return entry() != null;
  }

  /** Returns the current task's number, which a volatile write raises when the task is counted. */
  public abstract long taskNumber();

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
