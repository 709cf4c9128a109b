package dev.millrace.engine.worker;

import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.execution.TaskCompletion;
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
public final class Worker implements Runnable {
  /** How deep spares may nest in one slot. It keeps a runaway recursion from using up threads. */
  public static final int MAX_LOANS = 1_000;

  /** After shutdown, a user may empty the queue without our knowing; this is how soon we notice. */
  private static final long SHUTDOWN_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** The least wait of a worker that timed out but had to stay, however short the keep-alive. */
  private static final long MIN_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  /** How many tasks it runs on the fast path before it passes through the general one. */
  private static final int BATCH = 256;

  private static final int BATCHES_PER_REALLOCATION = 16;

  /** In place of a generation: a task has thrown, and may have left thread-locals half set. */
  private static final int FAILED = -1;

  private static final ThreadLocal<Worker> CURRENT = new ThreadLocal<>();

  /** What drives a spare thread, which has no slot of its own and does not take from the queue. */
  public interface Spare {
    /** Returns its next task, or null when it should end. */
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
  private final long madeAt = System.nanoTime();

  /** The config's generation when this worker was made, or FAILED. Written by this worker. */
  private int generation;

  /** Null unless it is registered. */
  private @Nullable WorkerStats stats;

  /** Holds what it is running, or is about to. Written by this worker. */
  private volatile CurrentTask current;

  /** Written by this worker; other threads may see it late. */
  private boolean markedIdle;

  /** Creates a worker or a spare. The caller has marked a worker with no entry as idle. */
  public Worker(WorkerPool pool, @Nullable Runnable firstEntry, @Nullable Spare spare) {
    this.pool = pool;
    this.queue = pool.queue;
    this.thread = new WorkerThread(pool.events);
    this.current = new CurrentTask(firstEntry);
    this.markedIdle = firstEntry == null && spare == null;
    this.spare = spare;
    this.generation = pool.config.get().generation;
  }

  static @Nullable Worker current(WorkerRegistry registry) {
    Worker worker = CURRENT.get();
    return worker != null && worker.pool.registry == registry ? worker : null;
  }

  /** Gives it a thread. If this throws, it is registered only if it was before. */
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
        // It ran out of memory between two tasks.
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
   * Works until it should end. Returns false after a pause if the heap was full; it is then still
   * marked idle, or holds an entry that it has not started, and can simply be called again.
   */
  private boolean tryWork() {
    try {
      CURRENT.set(this);
      pool.maintenance.request();
      if (isActive()) {
        queue.bypassedSince(madeAt);
        runBatch();
      }
      for (int batches = 1; spare == null ? take() : hold(spare.take()) != null; batches++) {
        runBatch();
        if (batches % BATCHES_PER_REALLOCATION == 0) {
          current = new CurrentTask(null);
        }
      }
      return true;
    } catch (Error failure) {
      HeapGuard.pauseOrThrow(failure);
      return false;
    }
  }

  /**
   * The fast path: runs the current entry, and then others for as long as they can be had at once
   * and nothing has changed.
   */
  private void runBatch() {
    // The only variable for entries: any other would keep one alive through the next task.
    Runnable next = entry();
    // A spare runs one task at a time.
    for (int left = isSpare() ? -1 : BATCH; next != null; left--) {
      // Either number is negative if it is time to stop, so one branch tests both. The JIT compiler
      // has then seen it taken, and keeps
      // this code when a lower limit first makes a worker surplus.
      next = (run(next) | left) < 0 ? null : takeNow();
    }
  }

  /** Runs an entry. Returns a negative number if this worker may have to end. */
  private int run(Runnable entry) {
    WorkerPool pool = this.pool; // The compiler would read it again after each volatile access.
    // Clear, then check: shutdownNow sets the state and then interrupts, so its interrupt is either
    // still to come or restored here. Any other was meant for an earlier task.
    Thread.interrupted();
    if (pool.state.isStopped()) {
      Thread.currentThread().interrupt();
    }
    Outcome outcome = pool.runner.runOnWorker(entry);
    CurrentTask held = current;
    held.setEntry(null);
    // Read before the count: a volatile read just after a volatile write has to wait for it.
    int headroom = headroom(pool.state.word(), pool.config.get());
    TaskScope scope = held.scope();
    TaskCompletion.record(entry, outcome, Objects.requireNonNull(stats));
    return scope == null ? headroom : close(scope);
  }

  private int close(TaskScope scope) {
    try {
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

  private @Nullable Runnable takeNow() {
    markIdle();
    return hold(queue.takeNow());
  }

  private @Nullable Runnable hold(@Nullable Runnable next) {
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
      if (headroom(word, config) < 0
          && (RunState.stateOf(word) >= RunState.STOP || pool.tryRetireSurplus(this))) {
        return false;
      }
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
        next = hold(await(nanos, word, config));
        timedOut = !Thread.interrupted();
      }
      if (next != null) {
        pool.maintenance.request(); // The ticks may have stopped while we waited.
        return true;
      }
    }
  }

  private boolean isDrained() {
    return !pool.state.isRunning() && queue.isEmpty();
  }

  /** Blocks in the queue. If the state or the config changes, returns null, interrupted. */
  private @Nullable Runnable await(long nanos, long word, PoolConfig config) {
    Runnable next = null;
    thread.beginWait();
    try {
      if (pool.state.state() == RunState.stateOf(word)
          && pool.config.isStill(config)
          && !isDrained()) {
        next = queue.takeWaiting(nanos);
      } else {
        Thread.currentThread().interrupt();
      }
    } finally {
      thread.endWait();
    }
    if (next != null) {
      queue.taken();
    }
    return next;
  }

  /** Has the queue count this worker as idle, unless it does already. */
  public void markIdle() {
    if (!markedIdle && !isSpare()) {
      markedIdle = true;
      queue.markIdle();
    }
  }

  /** Stops counting as idle. Unless forced, that fails if a submitter has counted on it. */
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

  /** Has this worker's thread replaced after its present task. */
  void markFailed() {
    assert thread.get() == Thread.currentThread();
    generation = FAILED;
  }

  boolean hasFailed() {
    return generation == FAILED;
  }

  /** Returns whether its thread is to be replaced. */
  public boolean isOutdated() {
    return generation != pool.config.get().generation;
  }

  public boolean isSpare() {
    return spare != null;
  }

  /** Shows a spare to those who iterate over the registry, or hides it while it is idle. */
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

  /** Returns the thread that is using this worker's slot: itself, or the last of its spares. */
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
