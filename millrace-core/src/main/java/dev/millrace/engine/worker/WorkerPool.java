package dev.millrace.engine.worker;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.execution.TaskCompletion;
import dev.millrace.engine.execution.TaskRunner;
import dev.millrace.engine.helper.Maintenance;
import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.lane.Lanes;
import dev.millrace.engine.queue.TaskQueue;
import dev.millrace.engine.queue.WorkerStarter;
import dev.millrace.engine.report.EventDispatcher;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.state.TerminationGuard;
import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Starts and retires a pool's workers.
 *
 * <p>Invariant: if a task is queued while the pool {@link #needsWorker needs a worker}, some thread
 * is about to start a worker. A submitter queues and then reads the worker count; a worker lowers
 * the count and then checks the queue; a new config is published before the queue is checked. If a
 * thread cannot be started, the next maintenance tick tries again.
 */
public final class WorkerPool implements WorkerStarter {
  private static final long FIRST_RETRY_NANOS = 10_000;

  public enum StartResult {
    STARTED,
    AT_LIMIT,
    NO_THREAD
  }

  // The workers use these too.
  final LiveConfig config;
  final RunState state;
  final Maintenance maintenance;
  final TaskQueue queue;
  final WorkerRegistry registry;
  final TaskRunner runner;
  final EventDispatcher events;

  private final TerminationGuard guard;
  private final WorkerFactory factory;
  private final TaskCompletion completion;

  /** Null unless the threads are virtual, and the user has not asked for daemons. */
  private final @Nullable JvmKeeper keeper;

  /** The worker count at the last {@link #renewThreads}, which limits the replacements. */
  private volatile int renewedWorkers;

  public WorkerPool(
      LiveConfig config,
      RunState state,
      TerminationGuard guard,
      Maintenance maintenance,
      TaskQueue queue,
      WorkerRegistry registry,
      WorkerFactory factory,
      TaskRunner runner,
      TaskCompletion completion,
      EventDispatcher events) {
    this.config = config;
    this.state = state;
    this.guard = guard;
    this.maintenance = maintenance;
    this.queue = queue;
    this.registry = registry;
    this.factory = factory;
    this.runner = runner;
    this.completion = completion;
    this.events = events;
    PoolConfig initial = config.get();
    this.keeper =
        initial.virtualThreads && !Boolean.TRUE.equals(initial.daemon)
            ? new JvmKeeper(config.traits.name(), state, guard, queue)
            : null;
  }

  /** Initializes what a worker needs, and links the call sites that it passes for each task. */
  public static void preload(Runnable anyTask) {
    Preload.initialize(PooledWorker.class, WorkerThread.class, StartResult.class);
    CurrentTask current = new CurrentTask(null, null);
    current.setEntry(anyTask);
    current.entry();
    current.setScope(null);
    new WorkerStats(null).count(Outcome.SUCCEEDED);
  }

  // Starting

  /** Creates a spare, whose thread the caller starts. */
  public Worker newSpare(Worker.Spare source) {
    return registry.newWorker(this, null, source);
  }

  /** Calls {@link Worker#endRun} if the caller is one of this pool's workers. */
  public void endCurrentRun() {
    Worker worker = registry.currentWorker();
    if (worker != null) {
      worker.endRun();
    }
  }

  /** Keeps the JVM from exiting before the tasks that have been accepted are done. */
  public void keepJvmAlive() {
    if (keeper != null) {
      keeper.workAdded();
    }
  }

  /** Called once the pool has terminated. */
  public void close() {
    if (keeper != null) {
      keeper.close();
    }
  }

  /**
   * Starts the next thread of a worker that has an entry, and retries with longer and longer
   * pauses. If the failure lasts and the pool has stopped, it drops the entry and returns false.
   */
  boolean moveToNewThread(Worker worker) {
    worker.thread.leave();
    for (long pause = FIRST_RETRY_NANOS;
        !factory.tryStart(worker);
        pause = Math.min(2 * pause, Maintenance.TICK_NANOS)) {
      if (pause == Maintenance.TICK_NANOS && state.isStopped()) {
        completion.drop(Objects.requireNonNull(worker.entry()), "its thread never started");
        return false;
      }
      Thread.interrupted();
      LockSupport.parkNanos(this, pause);
    }
    return true;
  }

  /** Returns whether a queued task would require another worker. */
  public boolean needsWorker() {
    return state.workers() < config.get().requiredWorkers();
  }

  /**
   * Starts a worker if there are fewer than {@code limit}. If the factory or {@code Thread.start}
   * throws, this rolls back and rethrows.
   */
  public StartResult start(@Nullable Runnable firstEntry, int limit) {
    boolean idle = firstEntry == null;
    Start start = new Start(limit, idle);
    if (!state.tryAddWorker(start, idle, config.get().virtualThreads)) {
      return StartResult.AT_LIMIT;
    }
    if (idle) {
      queue.markNewWorkerIdle(start);
    }
    boolean started = false;
    try {
      started = factory.start(registry.newWorker(this, firstEntry, null));
    } finally {
      if (!started) {
        rollBack(idle);
      }
    }
    keepJvmAlive();
    return started ? StartResult.STARTED : StartResult.NO_THREAD;
  }

  /** The two callbacks of one start, which must not allocate once the worker is counted. */
  private final class Start implements IntSupplier, Runnable {
    private final int limit;
    private final boolean idle;

    Start(int limit, boolean idle) {
      this.limit = limit;
      this.idle = idle;
    }

    /** Returns the limit now. After shutdown, a worker is started only for queued tasks. */
    @Override
    public int getAsInt() {
      boolean wanted = state.isRunning() || (idle && !queue.isEmpty());
      return wanted ? Math.min(limit, config.get().limit) : 0;
    }

    @Override
    public void run() {
      state.finishStarting();
    }
  }

  private void rollBack(boolean markedIdle) {
    if (markedIdle) {
      queue.unmarkIdle();
    }
    state.removeWorker();
    maintenance.requestRetry();
    guard.tryTerminate();
  }

  @Override
  public boolean tryStartWorker(int limit) {
    try {
      return start(null, limit) == StartResult.STARTED;
    } catch (Throwable logged) {
      maintenance.requestRetry();
      return false;
    }
  }

  /** Starts a worker if the pool needs one, whether or not a task is due. It never throws. */
  public void addCoreWorker() {
    tryStartWorker(config.get().requiredWorkers());
  }

  /** Starts idle core workers, and returns how many. A virtual thread cannot wait for a task. */
  public int prestart(int atMost) {
    int started = 0;
    while (started < atMost
        && !config.get().virtualThreads
        && start(null, config.get().core) == StartResult.STARTED) {
      started++;
    }
    return started;
  }

  @Override
  public void startMissingWorkers() {
    startMissingWorkers(0, Integer.MAX_VALUE);
  }

  /**
   * Starts a worker for each queued task while the pool needs one. It never throws.
   *
   * @param stuck how many workers the queue counts as idle although a hook or callback blocks them
   */
  public void startMissingWorkers(int stuck, int atMost) {
    try {
      startForBacklog(stuck, atMost);
    } catch (Throwable logged) {
      maintenance.requestRetry();
    }
  }

  /** As {@link #startMissingWorkers(int, int)}, but throws what a start throws. */
  public void startForBacklog(int stuck, int atMost) {
    long left = atMost;
    for (int started = 0; started < stuck || needsWorker(); started++, left--) {
      // The backlog is read again each time, since other threads may be starting workers too.
      long backlog = reliableBacklog() + stuck;
      left = Math.min(left, backlog);
      // Had the stuck workers not counted as idle, a full queue would have caused new threads.
      boolean overflows = started < stuck && backlog > queue.capacity();
      int limit = overflows ? Integer.MAX_VALUE : config.get().requiredWorkers();
      if (left <= 0 || start(null, limit) != StartResult.STARTED) {
        return;
      }
    }
  }

  /**
   * A worker is listed as unreliable before it is marked idle, and until it is about to look at the
   * queue. So the backlog is read first. The list may also hold workers that are not marked.
   */
  private long reliableBacklog() {
    long backlog = queue.backlog();
    return config.get().virtualThreads && queue.hasDue()
        ? backlog + registry.unreliablyIdleCount()
        : backlog;
  }

  /** If a worker's thread died before its loop, retries with a new thread or removes the worker. */
  public void restartIfDead(Worker worker) {
    if (worker.thread.diedAtStart()) {
      guard.runHeld(() -> restart(worker));
    }
  }

  private void restart(Worker worker) {
    factory.logDeathAtStart();
    Runnable first = worker.entry();
    if (first != null && !state.isStopped()) {
      factory.tryStart(worker); // If that fails, the next tick finds the dead thread again.
      return;
    }
    if (first != null) {
      completion.drop(first, "its thread never started");
    }
    exit(worker, true);
  }

  // Changes of the config

  /** Wakes and starts workers after a change of settings. */
  public void settingsChanged(PoolConfig before) {
    queue.settingsChanged();
    if (concernsIdleWorkers(before, config.get())) {
      registry.wakeIdle(Integer.MAX_VALUE);
    }
    startMissingWorkers(0, config.get().eagerLimit - before.eagerLimit);
    queue.wakeSubmitters();
    queue.workersChanged();
  }

  /**
   * A needless wake-up is not harmless: in Java 17, a {@code LinkedTransferQueue} may then spin.
   */
  private static boolean concernsIdleWorkers(PoolConfig before, PoolConfig now) {
    return before.permanentWorkers() != now.permanentWorkers()
        || before.limit != now.limit
        || before.max != now.max
        || before.keepAliveNanos != now.keepAliveNanos
        || !before.lanes.equals(now.lanes);
  }

  /**
   * Follows a change of the self-sizing limit. Only surplus idle workers are woken, so that the
   * keep-alive of the others runs on, and no blocked submitter is woken before its task is in.
   */
  public void limitChanged(PoolConfig before) {
    int surplus = state.workers() - config.get().limit;
    if (surplus > 0) {
      registry.wakeIdle(surplus);
    } else if (config.get().limit > before.limit) {
      startMissingWorkers();
      while (queue.waitingSubmitters() > 0 && tryStartWorker(config.get().limit)) {
        // Each new worker admits the first in line.
      }
    }
  }

  /** Makes every worker end after its current task and start a replacement. */
  public void renewThreads() {
    StackGuard.checkForPoolChange();
    renewedWorkers = Math.max(state.workers(), 1);
    config.nextGeneration();
    // A worker that started between the two lines above is of the old generation too.
    renewedWorkers = Math.max(state.workers(), renewedWorkers);
    registry.wakeIdle(Integer.MAX_VALUE);
  }

  // Retiring

  /** Retires a worker that is above the limit, or whose thread is to be replaced. */
  boolean tryRetireSurplus(Worker worker) {
    return tryRetire(worker, worker.isOutdated() ? 0 : config.get().limit, true);
  }

  /** Retires a worker that has timed out, unless it is needed. */
  boolean tryRetireIdle(Worker worker) {
    int keep = Math.max(config.get().permanentWorkers(), queue.isEmpty() ? 0 : 1);
    return tryRetire(worker, keep, false);
  }

  /** Retires a worker that does not wait for tasks, unless a submitter has counted on it. */
  boolean tryRetireUnlessAwaited(Worker worker) {
    return tryRetire(worker, 0, false);
  }

  private boolean tryRetire(Worker worker, int keep, boolean force) {
    if (!state.tryBeginRetiring(keep)) {
      return false;
    }
    boolean left = false;
    try {
      left = worker.unmarkIdle(force) && worker.unregister();
    } finally {
      int before = state.finishRetiring(left);
      worker.workersAtRetirement = left ? before : Integer.MAX_VALUE;
    }
    return left;
  }

  /** The last call of every worker and spare. It lowers the worker count without allocating. */
  void exit(Worker worker, boolean crashed) {
    worker.returnPermit();
    worker.unmarkIdle(true);
    boolean stillCounted = worker.unregister();
    Thread.interrupted(); // It was not meant for terminated().
    if (worker.spare != null) {
      worker.spare.threadEnded();
      return;
    }
    if (stillCounted) {
      state.removeWorker();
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

  /** Replaces a worker that has ended, if a task or a submitter needs that. It is idempotent. */
  private void afterExit(Worker worker, boolean crashed) {
    if (worker.isOutdated() && !crashed) {
      // A submitter may have counted on this worker, or be blocked inside the user's queue.
      tryStartWorker(worker.hasFailed() ? Integer.MAX_VALUE : renewedWorkers);
    }
    queue.workersChanged();
    guard.tryTerminate();
    if (crashed) {
      maintenance.requestRetry(); // What broke it may break the next, so that waits for a tick.
    } else if (queue.hasDue() || !registry.anyWaiting()) {
      startMissingWorkers(); // But not for tasks that are due later, or it would never retire.
    }
    Lanes lanes = queue.lanes();
    if (lanes != null && !crashed) {
      lanes.signalIfRunnable(); // The signal may have been meant for this worker.
    }
    if (mayUnblockSubmitter(worker)) {
      queue.wakeSubmitters();
    }
  }

  /**
   * A blocked submitter may now be able to start a thread, or be the last worker that can make
   * room. In other cases submitters are not woken, since they would lose their order.
   */
  private boolean mayUnblockSubmitter(Worker ended) {
    PoolConfig now = config.get();
    return now.virtualThreads
        ? ended.workersAtRetirement >= now.limit // A worker ends with almost every task.
        : state.workers() < now.limit || registry.any(this::waitsForRoom);
  }

  private boolean waitsForRoom(Worker worker) {
    Thread thread = worker.thread.get();
    return worker.scope() != null && thread != null && queue.isWaitingForRoom(thread);
  }
}
