package dev.millrace.engine;

import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.policy.Growth;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;
import java.util.function.IntSupplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Starts and retires a pool's workers.
 *
 * <p>Invariant: no task is queued while the pool is {@link #isShort short} of workers, or some
 * thread is about to call {@link #replenish}. A submitter queues and then counts the workers; a
 * worker uncounts itself and then looks at the queue; a resize is published and then looks. If a
 * thread cannot be started, the housekeeper tries again.
 */
public final class Crew {
  /** What came of an attempt to start a worker. */
  enum Start {
    STARTED,
    NO_ROOM,
    NO_THREAD
  }

  private final Engine engine;

  /** Made in advance: a failed allocation would leave a worker in transit for ever. */
  private final Runnable finishArriving;

  private final boolean single;

  /** Whether an error has cut something short, which the housekeeper is to take up again. */
  private volatile boolean retry;

  // Written under the monitor.
  private volatile Sizes sizes;
  private volatile boolean threadsFirst;

  /** Follows from the two above. Every submitter needs it twice. */
  private volatile int eagerLimit;

  /** How many workers there were at the last renewal, and so may be started in their place. */
  private volatile int renewedWorkers;

  private volatile ThreadFactory threadFactory;

  Crew(Engine engine, Setup setup) {
    this.engine = engine;
    this.finishArriving = engine.state::finishArriving;
    this.threadsFirst = setup.growth == Growth.THREADS_FIRST;
    this.single = setup.single;
    this.sizes = setup.sizes;
    this.eagerLimit = eagerLimitOf(setup.sizes, threadsFirst);
    this.threadFactory =
        setup.threadFactory != null
            ? setup.threadFactory
            : CleanThreadFactory.numbered(setup.name, Boolean.TRUE.equals(setup.daemon));
  }

  /** Returns the sizes in force. */
  public Sizes sizes() {
    return sizes;
  }

  /** Returns the old sizes. */
  private synchronized Sizes update(UnaryOperator<Sizes> change) {
    Sizes old = sizes;
    sizes = change.apply(old);
    eagerLimit = eagerLimitOf(sizes, threadsFirst);
    return old;
  }

  private static int eagerLimitOf(Sizes sizes, boolean threadsFirst) {
    return threadsFirst ? sizes.limit() : sizes.core();
  }

  @SuppressWarnings("ReferenceEquality") // Every change makes a new object.
  boolean stillHas(Sizes seen) {
    return sizes() == seen;
  }

  /** Puts sizes and growth into force. Returns the old sizes. */
  synchronized Sizes publish(Sizes wanted, Growth growth) {
    threadsFirst = growth == Growth.THREADS_FIRST;
    return update(old -> wanted.withGeneration(old.generation()));
  }

  /** Brings the workers into line with what was published, given the eager limit before that. */
  void conform(int eagerBefore) {
    engine.roster.wakeAllWaiting();
    replenish(0, eagerLimit - eagerBefore);
    engine.queue.dismissSubmitters();
    engine.queue.sizesChanged();
  }

  /** Has every worker end after its present task, and start another in its place. */
  public void renew() {
    StackGuard.checkForPoolChange();
    renewedWorkers = Math.max(engine.state.workers(), 1);
    update(old -> old.withGeneration(old.generation() + 1));
    // One that started between the two lines above is of the old generation too.
    renewedWorkers = Math.max(engine.state.workers(), renewedWorkers);
    engine.roster.wakeAllWaiting();
    engine.nestedWaits.spares.dismissIdle();
  }

  /** Sets the self-sizing limit of a pool that is still being made. */
  void presetAutoLimit(int limit) {
    update(old -> old.withAutoLimit(limit));
  }

  /**
   * Moves the self-sizing limit. It may start threads, and so run user code. Only surplus idle
   * workers are woken, so that the keep-alive of the others runs on, and no blocked submitter is
   * woken before its task is in.
   */
  void setAutoLimit(int limit) {
    Sizes before = update(old -> old.withAutoLimit(limit));
    FlightEvents.resize(engine, before, sizes(), "self-sizing");
    int surplus = engine.state.workers() - sizes().limit();
    if (surplus > 0) {
      engine.roster.wakeWaiting(surplus);
    } else if (sizes().limit() > before.limit()) {
      replenish(0);
      while (engine.queue.waitingSubmitters() > 0 && startQuietly(sizes().limit())) {
        // Each new worker admits the first in line.
      }
    }
  }

  Sizes checked(Sizes wanted) {
    if (single && wanted.max() > 1) {
      throw new IllegalArgumentException(
          engine.label() + " is a single thread: max threads must be 1, but was " + wanted.max());
    }
    return wanted;
  }

  /** Returns the factory in force. */
  public ThreadFactory threadFactory() {
    return threadFactory;
  }

  /** Sets the factory for threads yet to be started. */
  public void setThreadFactory(ThreadFactory threadFactory) {
    this.threadFactory = Objects.requireNonNull(threadFactory, "threadFactory");
  }

  /** Starts an idle core worker, and returns whether one was missing. */
  public boolean prestart() {
    return start(null, sizes().core()) == Start.STARTED;
  }

  /** Starts all missing core workers, and returns how many. */
  public int prestartAll() {
    int started = 0;
    // Bounded, since with core time-out the first could retire before the last has started.
    while (started < sizes().core() && prestart()) {
      started++;
    }
    return started;
  }

  boolean isThreadsFirst() {
    return threadsFirst;
  }

  /** Returns how many workers there must be before a task is left to wait in the queue. */
  int eagerLimit() {
    return eagerLimit;
  }

  /** Returns how many workers a task that waits in the queue is owed. */
  int owedWorkers() {
    return Math.max(eagerLimit, 1);
  }

  /** Returns whether a task that waits in the queue is owed another worker. */
  boolean isShort(long word) {
    return RunState.workersOf(word) < owedWorkers();
  }

  /**
   * Starts a worker if there are fewer than {@code limit}. If the factory or the thread throws, so
   * does this, with everything rolled back.
   */
  Start start(@Nullable Runnable firstEntry, int limit) {
    IntSupplier allowed = () -> Math.min(limit, sizes.limit());
    boolean idle = firstEntry == null;
    // In this order, so that a shutdown between the two attempts cannot make both fail.
    boolean counted =
        engine.state.tryAddWorker(allowed, RunState.RUNNING, idle)
            || (idle
                && !engine.state.isRunning()
                && !engine.queue.isEmpty()
                && engine.state.tryAddWorker(allowed, RunState.SHUTDOWN, idle));
    if (!counted) {
      return Start.NO_ROOM;
    }
    if (idle) {
      engine.queue.declareArrival(finishArriving);
    }
    boolean started = false;
    try {
      started = launch(new Worker(engine, firstEntry, null));
    } finally {
      if (!started) {
        rollBack(idle);
      }
    }
    if (started) {
      engine.roster.noteSize();
    }
    return started ? Start.STARTED : Start.NO_THREAD;
  }

  /** Gives a worker a thread and starts it. A failure is logged, then returned or thrown. */
  boolean launch(Worker worker) {
    try {
      engine.lifecycle.enter(); // The worker counts already, and the factory may close the pool.
      Thread thread = engine.host().newThread(engine, worker);
      if (thread == null) {
        engine.log.warn(PoolLog.Topic.THREADS, "could not start a thread: its factory gave null.");
        return false;
      }
      worker.start(thread);
      engine.watch.ensureWatched();
      return true;
    } catch (Throwable failure) {
      HeapGuard.check(); // Starting the logging system with a full heap could break it for good.
      engine.log.warn(PoolLog.Topic.THREADS, () -> "could not start a thread.", failure);
      throw failure;
    } finally {
      engine.lifecycle.leave();
    }
  }

  /** If a worker's thread died at its start, gives its first task another, or else ends it. */
  void reviveIfDead(Worker worker) {
    if (worker.thread.diedAtStart()) {
      engine.lifecycle.runHeld(() -> revive(worker));
    }
  }

  private void revive(Worker worker) {
    engine.log.warn(
        PoolLog.Topic.THREADS, "could not start a thread: it died in its factory's code.");
    Runnable first = worker.entry();
    if (first != null && engine.state.state() < RunState.STOP) {
      worker.thread.restart(worker);
    } else if (worker.thread.abort()) {
      if (first != null) {
        engine.figures.count(Count.DROPPED);
        engine.departures.drop(first, "its thread never started");
      }
      exit(worker, true);
    }
  }

  private void rollBack(boolean wasReady) {
    if (wasReady) {
      engine.queue.withdraw();
    }
    engine.state.removeWorker();
    retryLater();
    engine.lifecycle.tryTerminate();
  }

  /**
   * Starts the workers that queued tasks are owed. It never throws.
   *
   * @param heldUp how many workers the queue counts as idle although they are not
   */
  void replenish(int heldUp) {
    replenish(heldUp, Integer.MAX_VALUE);
  }

  private void replenish(int heldUp, int atMost) {
    try {
      startOwed(heldUp, atMost);
      // Had they not counted as idle, the queue would have overflowed into new threads.
      for (int left = heldUp; left > 0 && overflows(heldUp) && startAboveCore(); ) {
        left--;
      }
    } catch (Throwable logged) {
      retryLater();
    }
  }

  private boolean overflows(int heldUp) {
    return engine.queue.backlog() + heldUp > engine.queue.capacity();
  }

  private boolean startAboveCore() {
    return start(null, sizes().limit()) == Start.STARTED;
  }

  /** Has the housekeeper call {@link #replenish} soon. */
  void retryLater() {
    retry = true;
    engine.watch.ensureWatched();
  }

  boolean needsRetry() {
    return retry;
  }

  boolean takeRetry() {
    // A request that is overwritten here was made before the retry that follows.
    boolean requested = retry;
    if (requested) {
      retry = false;
    }
    return requested;
  }

  /** As {@link #replenish}, but throws what a thread start threw. */
  void startOwed(int heldUp, int atMost) {
    if (!isShort(engine.state.word())) {
      return;
    }
    // The second look stops us when other threads have started workers meanwhile.
    for (long owed = Math.min(atMost, engine.queue.backlog() + heldUp);
        owed > 0 && startIfShort() == Start.STARTED;
        owed = Math.min(owed - 1, engine.queue.backlog() + heldUp)) {
      if (!isShort(engine.state.word())) {
        return;
      }
    }
  }

  /** Starts an idle worker if the pool is short of one. */
  Start startIfShort() {
    return start(null, owedWorkers());
  }

  /** As {@link #startIfShort}, but a failure is left to the housekeeper. */
  void addCoreWorker() {
    startQuietly(owedWorkers());
  }

  private boolean startQuietly(int limit) {
    try {
      return start(null, limit) == Start.STARTED;
    } catch (Throwable logged) {
      retryLater();
      return false;
    }
  }

  /** Retires a worker that is above the maximum, or of an earlier generation. */
  boolean tryRetireSurplus(Worker worker) {
    Sizes now = sizes();
    return tryRetire(worker, worker.isOutdated() ? 0 : now.limit(), true);
  }

  /** Retires a worker that has timed out, unless it is needed. */
  boolean tryRetireIdle(Worker worker) {
    int keep = Math.max(sizes().permanent(), engine.queue.isEmpty() ? 0 : 1);
    return tryRetire(worker, keep, false);
  }

  private boolean tryRetire(Worker worker, int keep, boolean force) {
    if (!engine.state.tryStartLeaving(keep)) {
      return false;
    }
    boolean left = false;
    try {
      left = worker.withdraw(force) && worker.leaveRoster();
    } finally {
      engine.state.finishLeaving(left);
    }
    return left;
  }

  /** Called last by every worker and spare, retired or not. Uncounting it allocates nothing. */
  void exit(Worker worker, boolean crashed) {
    worker.withdraw(true);
    boolean stillCounted = worker.leaveRoster();
    Thread.interrupted(); // It was not meant for terminated().
    if (worker.spare != null) {
      engine.nestedWaits.spares.ended(worker.spare);
      return;
    }
    if (stillCounted) {
      engine.state.removeWorker();
    }
    while (true) {
      try {
        afterExit(worker, crashed);
        return;
      } catch (Error failure) {
        HeapGuard.pauseOrThrow(failure);
      }
    }
  }

  /** Passes on what a worker leaves behind. It is idempotent. */
  private void afterExit(Worker worker, boolean crashed) {
    if (worker.isOutdated() && !crashed) {
      // A submitter may have counted on it, or be waiting inside the user's queue.
      startQuietly(
          worker.isTainted() ? sizes().limit() : Math.min(renewedWorkers, sizes().limit()));
    }
    engine.queue.workerEnded();
    engine.lifecycle.tryTerminate();
    if (crashed) {
      retryLater(); // What broke it may break the next: replace it at leisure.
    } else if (engine.queue.hasDue() || !engine.roster.any(other -> other.thread.isWaiting())) {
      replenish(0); // But not for tasks that are due later, or it would replace itself for ever.
    }
    if (engine.state.workers() < sizes().limit()) {
      engine.queue.dismissSubmitters(); // One of them may start a thread in this one's place.
    } else {
      engine.overflow.roomWaits.checkForDeadlock();
    }
  }
}
