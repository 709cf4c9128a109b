package dev.millrace.engine.worker;

import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.helper.CleanThreadFactory.PoolThread;
import dev.millrace.engine.lane.Lanes;
import dev.millrace.engine.state.RunState;
import dev.millrace.internal.support.Deadline;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A worker with one thread, which runs task after task and waits in the queue between them. */
final class PooledWorker extends Worker {
  /** How often idle workers check, after shutdown, whether the user has emptied the queue. */
  private static final long SHUTDOWN_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** The least wait of a worker that timed out but had to stay, however short the keep-alive. */
  private static final long MIN_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  /** How many tasks a worker runs on the fast path before it goes through {@link #take}. */
  private static final int BATCH = 256;

  private static final int BATCHES_PER_REALLOCATION = 16;

  /** The worker of a thread that a user's factory has made. */
  private static final ThreadLocal<PooledWorker> CURRENT = new ThreadLocal<>();

  private final PooledRegistry registry;
  private final long createdAt = System.nanoTime();

  /** Null unless this worker is in the registry. */
  private @Nullable WorkerStats stats;

  PooledWorker(
      WorkerPool pool,
      PooledRegistry registry,
      @Nullable Runnable firstEntry,
      @Nullable Spare spare) {
    super(pool, firstEntry, spare);
    this.registry = registry;
  }

  /** Returns the calling thread's worker, in any pool of platform threads. */
  static @Nullable Worker current() {
    return Thread.currentThread() instanceof PoolThread own ? (Worker) own.worker : CURRENT.get();
  }

  static @Nullable Worker current(PooledRegistry registry) {
    PooledWorker worker =
        Thread.currentThread() instanceof PoolThread own
            ? (PooledWorker) own.worker
            : registry.hasUsersThreads ? CURRENT.get() : null;
    return worker != null && worker.registry == registry ? worker : null;
  }

  @Override
  void threadEnding() {
    if (Thread.currentThread() instanceof PoolThread own) {
      own.worker = null;
    } else {
      CURRENT.remove();
    }
  }

  private void becomeCurrent() {
    if (Thread.currentThread() instanceof PoolThread own) {
      own.worker = this;
    } else {
      registry.hasUsersThreads = true;
      CURRENT.set(this);
    }
  }

  @Override
  void register(Thread fresh) {
    if (stats == null) {
      stats = registry.add(this);
    }
  }

  @Override
  boolean unregister() {
    WorkerStats held = stats;
    stats = null;
    if (held != null) {
      registry.remove(held, thread.get() != null);
    }
    return held != null;
  }

  @Override
  public void setListed(boolean listed) {
    Objects.requireNonNull(stats).worker = listed ? this : null;
  }

  @Override
  public long taskNumber() {
    WorkerStats held = stats;
    return held == null ? 0 : held.completed();
  }

  @Override
  boolean work() {
    becomeCurrent();
    pool.maintenance.request();
    if (isActive()) {
      queue.bypassedSince(Objects.requireNonNull(entry()), createdAt);
      runBatch();
    }
    for (int batches = 1; spare == null ? take() : takeAsSpare(spare); batches++) {
      runBatch();
      if (batches % BATCHES_PER_REALLOCATION == 0) {
        reallocateCurrent();
      }
    }
    return false;
  }

  /**
   * The fast path: runs the current entry, and then further entries while the queue has one ready
   * and this worker has no reason to end.
   */
  private void runBatch() {
    WorkerStats counter = Objects.requireNonNull(stats);
    // The only variable for entries: any other would keep one alive through the next task.
    Runnable next = entry();
    // A spare runs one task at a time.
    for (int left = isSpare() ? -1 : BATCH; next != null; left--) {
      // A negative value of either number ends the batch. One branch tests both, so the JIT
      // compiler has seen it taken and does not deoptimize when a lower limit first makes a worker
      // surplus.
      next = (run(next, counter) | left) < 0 ? null : takeNow();
    }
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
}
