package dev.millrace.engine.lane;

import dev.millrace.engine.helper.HelperExecutor;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.state.RunState;
import dev.millrace.internal.support.StackGuard;
import dev.millrace.internal.wait.BackoffLock;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Moves a pool's tasks into its lanes and out again. Lanes that have a runnable task take turns,
 * with each other and with the plain tasks.
 *
 * <p>A task is <em>runnable</em> if the limits of its key and its lane would let it start now.
 * Invariant: while one is, every worker is busy, or one has been signalled, or some thread is about
 * to signal one. A worker asks the lanes between any two tasks, reads {@link #runnable()} before it
 * waits, and signals another if it leaves a runnable task behind.
 *
 * <p>The lanes' lock guards every class in this package.
 */
public final class Lanes {
  final BackoffLock lock = new BackoffLock();
  final LaneHost host;
  final RunState state;
  final RateTimers rateTimers;
  private final Turns turns;

  // Sums over the lanes.
  int size;
  int queued;
  private int running;
  int runnable;

  /** How many tasks have ended on a worker, and how many by an overload policy. */
  long ranOnWorkers;

  long overloads;

  /** The bound that the last task came under. Workers read it without the lock, as a hint. */
  private int lastCapacity;

  // Copies for readers without the lock, which first read lock.held. That pairs with the volatile
  // write that releases the lock, and so orders these as if they were volatile. Hence either a
  // worker that is about to wait or has retired sees a runnable task, or the signal sees the
  // worker.
  private int sharedRunnable;
  private int sharedQueued;

  public Lanes(RunState state, HelperExecutor timers, LaneHost host) {
    this.state = state;
    this.rateTimers = new RateTimers(this, timers);
    this.turns = new Turns(state, host);
    this.host = host;
  }

  /** Returns how many tasks could start now. */
  public int runnable() {
    int unused = lock.held; // For the ordering.
    return sharedRunnable;
  }

  /** Returns how many accepted tasks wait, runnable or not. */
  public int queued() {
    int unused = lock.held; // For the ordering.
    return sharedQueued;
  }

  /** A task enters under the lock and only in a running pool, so after shutdown this is final. */
  public boolean isEmpty() {
    lock.lock();
    try {
      return size == 0;
    } finally {
      lock.held = 0;
    }
  }

  // Submitters

  /**
   * Adds a task if its lane is running and has room. The caller must then signal a worker.
   *
   * @param capacity the pool's bound
   * @param plain how many plain tasks wait
   */
  public boolean offer(LaneTask task, int capacity, int plain) {
    return enter(task, capacity, plain, false);
  }

  /** As {@link #offer}, but with no room the task enters as BLOCKED. */
  public boolean offerBlocking(LaneTask task, int capacity, int plain) {
    return enter(task, capacity, plain, true);
  }

  /** Finds or makes the queue of the task's key, without calling the key under the lock. */
  private boolean enter(LaneTask task, int capacity, int plain, boolean blocks) {
    LaneQueue lane = task.lane;
    Object key = task.key;
    int hash = key == null ? 0 : KeyTable.hashOf(key);
    KeyQueue queue = key == null ? lane.unkeyed : lane.keys.guess(key, hash);
    boolean entered;
    for (long compared = 0; ; ) {
      List<KeyQueue> candidates;
      lock.lock();
      try {
        KeyQueue found = queue == null || queue.removed ? null : queue;
        candidates = found == null ? lane.keys.candidates(hash, compared) : null;
        if (candidates == null) {
          task.queue = found == null ? new KeyQueue(key, hash, lane.perKey) : found;
          entered = tryAppend(task, found == null, capacity, plain, blocks);
          break;
        }
        compared = lane.keys.lastSerial();
      } catch (StackOverflowError overflow) {
        lane.hasStaleKey = true; // For the next tick. A check of the stack would cost every task.
        throw overflow;
      } finally {
        lock.held = 0;
      }
      queue = firstWithKey(candidates, key);
    }
    rateTimers.setIfPaused(lane);
    return entered;
  }

  private static @Nullable KeyQueue firstWithKey(List<KeyQueue> candidates, @Nullable Object key) {
    for (KeyQueue candidate : candidates) {
      if (Objects.equals(key, candidate.key)) {
        return candidate;
      }
    }
    return null;
  }

  private boolean tryAppend(
      LaneTask task, boolean isNewKey, int capacity, int plain, boolean blocks) {
    LaneQueue lane = task.lane;
    if (lane.isShutDown() || !state.isRunning()) {
      return false;
    }
    LaneTask ahead = task.queue.firstBlocked;
    task.shortage = ahead != null ? ahead.shortage : Room.check(task, capacity, plain);
    if (task.shortage != null && !blocks) {
      return false;
    }
    task.queue.reserve();
    if (isNewKey) {
      lane.keys.add(task.queue);
    }
    lastCapacity = Math.min(capacity, lane.limits.queueCapacity());
    append(task, task.shortage != null);
    publish();
    return true;
  }

  void append(LaneTask task, boolean blocked) {
    task.entry.locator().storedAt(task, 0);
    task.lane.append(task, blocked);
    size++;
    queued += blocked ? 0 : 1;
    update(task);
  }

  /** Returns whether a task is still BLOCKED. It is accepted if it is first and there is room. */
  public boolean staysBlocked(LaneTask task, int capacity, int plain) {
    lock.lock();
    try {
      if (task == task.queue.firstBlocked && state.isRunning() && !task.lane.isShutDown()) {
        Room.Shortage shortage = Room.check(task, capacity, plain);
        if (shortage == null) {
          task.lane.accept(task);
          queued++;
          publish();
        } else {
          task.shortage = shortage;
        }
      }
      return task.isBlocked();
    } finally {
      lock.held = 0;
    }
  }

  /** Returns whether a BLOCKED task is the next of its key to get room. */
  public boolean isFirstBlocked(LaneTask task) {
    lock.lock();
    try {
      return task == task.queue.firstBlocked;
    } finally {
      lock.held = 0;
    }
  }

  /** Returns whether a task may run at any time and on any thread without breaking a limit. */
  public boolean isUnlimited(LaneTask task) {
    lock.lock();
    try {
      LaneQueue lane = task.lane;
      return task.key == null
          && lane.limits.maxConcurrency() == Integer.MAX_VALUE
          && !lane.rate.isLimited();
    } finally {
      lock.held = 0;
    }
  }

  // Workers

  /**
   * Returns a worker's permit if it has one, and gives it the next task if it is a lane's turn.
   *
   * @param plainWaits whether the worker has a plain task to take otherwise
   * @return whether the worker has a task. If a task is still runnable, it must signal another.
   */
  public boolean next(PermitHolder worker, boolean plainWaits) {
    LaneTask ended = worker.permit();
    LaneTask next = null;
    lock.lockAsConsumer(lastCapacity);
    try {
      if (ended != null) {
        endRun(ended, worker);
      }
      LaneQueue lane = state.isStopped() ? null : turns.choose(plainWaits, running);
      if (lane != null) {
        next = lane.nextInTurn();
        start(next, worker);
      }
      publish();
    } finally {
      lock.held = 0;
    }
    if (ended != null) {
      awaitInterrupt(ended);
    }
    if (next != null) {
      afterStart(next);
    } else if (ended != null && !plainWaits) {
      lock.drained();
    }
    return next != null;
  }

  void start(LaneTask task, PermitHolder worker) {
    worker.setPermit(task);
    unlink(task);
    task.lane.acquire(task);
    running++;
    update(task);
  }

  /** The steps of a start that need no lock. */
  void afterStart(LaneTask task) {
    host.roomFreed();
    rateTimers.setIfPaused(task.lane);
  }

  /** Returns the permit of a worker that will not ask for the next task now, if it has one. */
  public void release(PermitHolder worker) {
    LaneTask ended = worker.permit();
    if (ended != null) {
      lock.lock();
      try {
        endRun(ended, worker);
        publish();
      } finally {
        lock.held = 0;
      }
      awaitInterrupt(ended);
      signalIfRunnable();
    }
  }

  private void endRun(LaneTask task, PermitHolder worker) {
    int outcomeIndex = worker.outcomeIndex();
    worker.setPermit(null);
    task.lane.release(task, outcomeIndex);
    running--;
    ranOnWorkers++;
    update(task);
    task.lane.terminateIfDrained();
  }

  /** The worker clears its interrupt status before its next task, so that must come after this. */
  private static void awaitInterrupt(LaneTask task) {
    while (task.interrupting) {
      Thread.yield();
    }
  }

  /** Gets a worker for a runnable task, if there is one. It may start a thread. */
  public void signalIfRunnable() {
    if (runnable() > 0) {
      host.signalWorker();
    }
  }

  /** As {@link #signalIfRunnable}, also for a plain task that had counted on the calling worker. */
  public void signal() {
    host.signalWorker();
  }

  // Removal

  /** Removes a task if it is waiting. The caller must then end it. */
  public boolean remove(LaneTask task) {
    return remove(task, false);
  }

  /** Removes a task if it is still BLOCKED. */
  public boolean removeBlocked(LaneTask task) {
    return remove(task, true);
  }

  private boolean remove(LaneTask task, boolean onlyBlocked) {
    StackGuard.checkForSection();
    lock.lock();
    try {
      if (onlyBlocked ? !task.blocked : !task.isWaiting()) {
        return false;
      }
      discard(task);
      publish();
    } finally {
      lock.held = 0;
    }
    host.roomFreed();
    return true;
  }

  void discard(LaneTask task) {
    unlink(task);
    update(task);
    task.lane.terminateIfDrained();
  }

  private void unlink(LaneTask task) {
    queued -= task.blocked ? 0 : 1;
    size--;
    task.lane.unlink(task);
  }

  /** Counts a task that has ended without a permit. */
  void count(LaneQueue lane, Outcome outcome) {
    lock.lock();
    try {
      lane.outcomes[outcome.index()]++;
      overloads += outcome.isOverload() ? 1 : 0;
    } finally {
      lock.held = 0;
    }
  }

  /** Returns how many of the lanes' tasks have ended on a worker. */
  public long ranOnWorkers() {
    lock.lock();
    try {
      return ranOnWorkers;
    } finally {
      lock.held = 0;
    }
  }

  /** Returns how many of the lanes' tasks an overload policy has dealt with. */
  public long overloads() {
    lock.lock();
    try {
      return overloads;
    } finally {
      lock.held = 0;
    }
  }

  // The sums

  private void update(LaneTask changed) {
    changed.lane.update(changed.queue);
    update(changed.lane);
  }

  /** Brings the sums and the turns into line with a lane's counts and limits. */
  void update(LaneQueue lane) {
    int now = Math.min(lane.allowedByOwnLimits(), Math.max(lane.threadShare - lane.running, 0));
    int more = now - lane.runnable;
    turns.setRunnable(lane, now);
    runnable += more;
  }

  /** Ends a lane's pause if it is over, and completes an update that an error cut short. */
  void refresh(LaneQueue lane) {
    lane.updateStaleKeys();
    update(lane);
    publish();
  }

  /** Ends every change, before the lock is released. */
  void publish() {
    sharedQueued = queued;
    sharedRunnable = runnable;
  }
}
