package dev.millrace.engine.lane;

import dev.millrace.engine.config.LaneConfig;
import dev.millrace.engine.helper.HelperTask;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.report.TaskKind;
import dev.millrace.engine.state.RunState;
import dev.millrace.internal.limit.QueueDelay;
import dev.millrace.internal.limit.RateLimit;
import dev.millrace.internal.support.IntrusiveList;
import dev.millrace.stats.LaneStats;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One lane: its limits, its keys and its counts. Keys that have an eligible task take turns.
 *
 * <p>The lanes' lock guards it. The methods that change a queue need no memory, and make no call
 * between the writes of two counts, so an error cannot leave those half changed.
 */
public final class LaneQueue extends IntrusiveList.Node<LaneQueue> {
  private static final int PREFETCH_DISTANCE = 32;

  public final TaskKind kind;

  /** The name that the user gave it, or null if it holds a kind that the pool has isolated. */
  public final @Nullable String name;

  final Lanes lanes;
  final KeyQueue unkeyed = new KeyQueue(null, 0, Integer.MAX_VALUE);
  final KeyTable keys = new KeyTable();
  final RateLimit rate;
  final long[] outcomes = new long[Outcome.values().length];
  final CountDownLatch terminated = new CountDownLatch(1);

  /** Has every key with an eligible task, and some that had one. The first is next. */
  final IntrusiveList<KeyQueue> turns = new IntrusiveList<>();

  /** The limit of each key. It is set once, before the first task with a key is offered. */
  int perKey;

  LaneConfig limits = LaneConfig.NONE;
  long maxDelayNanos;

  /** A further limit on concurrency, which a self-sizing pool sets while it is short of threads. */
  int threadShare = Integer.MAX_VALUE;

  /** Whether it must leave room in the pool's queue for others. */
  boolean sharesRoom = true;

  // Sums over the keys.
  int running;
  int size;
  int queued;
  int eligible;
  int eligibleKeys;
  long departures;

  /** How many of its tasks could start now, as the pool's total has it. */
  int runnable;

  /** Whether it is in the pool's list of turns. */
  boolean listed;

  /** Whether a submitter has overflowed its stack before it could update its key. */
  boolean hasStaleKey;

  /** Read without the lock. STOP also asks its running tasks to end. */
  volatile int runState = RunState.RUNNING;

  /** The calls of {@code shutdownNow} that have yet to cancel what they have removed. */
  int stopping;

  @Nullable QueueDelay delay;

  /** Ends the pause of its rate limit. */
  @Nullable HelperTask timer;

  LaneQueue(Lanes lanes, TaskKind kind, @Nullable String name) {
    this.lanes = lanes;
    this.kind = kind;
    this.name = name;
    this.rate = lanes.rateTimers.newLimit();
  }

  public boolean isShutDown() {
    return runState != RunState.RUNNING;
  }

  public boolean isStopped() {
    return runState == RunState.STOP;
  }

  /** Returns whether it has a {@code maxRate}. Without the lock, the answer may be stale. */
  public boolean hasRate() {
    return rate.isLimited();
  }

  /** Returns how many of its tasks could start now, were it not for its share of the threads. */
  int allowedByOwnLimits() {
    int permits = Math.min(eligible, limits.maxConcurrency() - running);
    return permits <= 0 || isStopped() ? 0 : Math.min(permits, rate.allowance());
  }

  /**
   * Adds a task behind the others of its key, in a reserved cell. The caller then updates the key.
   */
  void append(LaneTask task, boolean blocked) {
    KeyQueue queue = task.queue;
    queue.add(task);
    size++;
    if (blocked) {
      task.blocked = true;
      task.thread = Thread.currentThread();
      queue.firstBlocked = queue.firstBlocked == null ? task : queue.firstBlocked;
    } else {
      queue.queued++;
      queued++;
    }
  }

  /** Gives room to the first BLOCKED task of its key. */
  void accept(LaneTask task) {
    KeyQueue queue = task.queue;
    queue.firstBlocked = queue.after(task);
    task.blocked = false;
    task.thread = null;
    queue.queued++;
    queued++;
    wakeFirstBlocked(queue);
  }

  /** Takes a waiting task out of its key's queue. The caller then updates the key. */
  void unlink(LaneTask task) {
    KeyQueue queue = task.queue;
    if (!task.blocked) {
      queue.queued--;
      queued--;
    } else {
      queue.firstBlocked = queue.firstBlocked == task ? queue.after(task) : queue.firstBlocked;
      task.blocked = false;
      LockSupport.unpark(task.thread);
      task.thread = null;
    }
    queue.remove(task);
    size--;
    queue.departures++;
    departures++;
    wakeFirstBlocked(queue);
  }

  private static void wakeFirstBlocked(KeyQueue queue) {
    if (queue.firstBlocked != null) {
      LockSupport.unpark(queue.firstBlocked.thread);
    }
  }

  /** Gives the calling thread a permit for a task that is in no queue. */
  void acquire(LaneTask task) {
    task.queue.running++;
    running++;
    if (rate.isLimited()) {
      rate.started(rate.now());
    }
  }

  /** Takes a permit back, and counts its task's {@link PermitHolder#outcomeIndex outcome}. */
  void release(LaneTask task, int outcomeIndex) {
    if (task.thread != null) {
      task.thread = null;
    }
    task.queue.running--;
    running--;
    if (outcomeIndex >= 0) {
      outcomes[outcomeIndex]++;
    }
  }

  /** Brings the sums and the turns into line with a key's counts, and forgets an idle key. */
  void update(KeyQueue queue) {
    int now = Math.min(queue.size, Math.max(queue.limit - queue.running, 0));
    int moreKeys = Integer.signum(now) - Integer.signum(queue.eligible);
    // A key that waits only for its own running task stays listed, which saves two list operations.
    if (now > 0 && !queue.listed) {
      turns.addLast(queue);
      queue.listed = true;
    } else if (queue.size == 0 && queue.listed) {
      turns.remove(queue);
      queue.listed = false;
    }
    eligibleKeys += moreKeys;
    eligible += now - queue.eligible;
    queue.eligible = now;
    if (queue.size == 0 && queue.running == 0 && queue != unkeyed) {
      keys.remove(queue);
    }
  }

  void updateStaleKeys() {
    if (hasStaleKey) {
      update(unkeyed);
      keys.copy().forEach(this::update);
      hasStaleKey = false;
    }
  }

  /** Returns the first task of the key whose turn it is. Some task must be eligible. */
  @SuppressWarnings("NullAway") // Hence there is such a key, and it has a task.
  LaneTask nextInTurn() {
    if (departures % PREFETCH_DISTANCE == 0) {
      prefetch();
    }
    KeyQueue queue = turns.first();
    for (; queue.eligible == 0; queue = turns.first()) {
      turns.remove(queue);
      queue.listed = false;
    }
    if (queue.size > 1 && queue.next() != null) {
      turns.remove(queue);
      turns.addLast(queue);
    }
    return queue.first();
  }

  /**
   * Writes to what the next starts will write to. Another core may hold those cache lines, and
   * these misses overlap, whereas each start would wait for its own.
   */
  private void prefetch() {
    int tasksPerKey = Math.max(PREFETCH_DISTANCE / eligibleKeys, 1);
    KeyQueue queue = turns.first();
    for (int i = 0; i <= PREFETCH_DISTANCE && queue != null; i++, queue = queue.next()) {
      queue.listed = true; // At the other end of the object from the next write.
      queue.prefetch(tasksPerKey);
    }
  }

  /** Returns when the first task of a kind's lane arrived, or the present time if it has none. */
  long firstArrival() {
    LaneTask first = unkeyed.first();
    return first == null ? System.nanoTime() : first.entry.arrival;
  }

  /** Returns whether any of its keys' queues passes the test. */
  boolean anyQueue(Predicate<KeyQueue> test) {
    return size > 0 && (test.test(unkeyed) || keys.any(test));
  }

  void terminateIfDrained() {
    if (isShutDown() && size + running + stopping == 0) {
      terminated.countDown();
    }
  }

  LaneStats stats(String label) {
    return new LaneStats(
        label,
        running,
        queued,
        keys.size(),
        outcomes[Outcome.SUCCEEDED.index()],
        outcomes[Outcome.FAILED.index()],
        outcomes[Outcome.CANCELLED.index()],
        outcomes[Outcome.REJECTED.index()],
        outcomes[Outcome.RAN_IN_CALLER.index()],
        outcomes[Outcome.DROPPED.index()],
        outcomes[Outcome.HANDED_OFF.index()],
        outcomes[Outcome.RETURNED.index()],
        outcomes[Outcome.REMOVED.index()]);
  }
}
