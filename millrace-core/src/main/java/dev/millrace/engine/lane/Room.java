package dev.millrace.engine.lane;

import dev.millrace.internal.limit.QueueDelay;
import dev.millrace.internal.support.Text;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a lane has room for one more task. The caller holds the lanes' lock.
 *
 * <p>A lane may queue while it holds less than {@link #ALPHA} times the room that is still free in
 * the pool's queue, and a key likewise within its lane. This is the dynamic threshold of
 * shared-memory switches (Choudhury and Hahne): one flooding lane leaves a ninth of the queue to
 * the others, and several converge on equal shares.
 */
public final class Room {
  /** How many times the free amount one party may hold, of the queue and of the threads. */
  public static final int ALPHA = 8;

  /** What a task that is refused has run into. */
  public enum Shortage {
    POOL_CAPACITY,
    LANE_CAPACITY,
    LANE_SHARE,
    KEY_SHARE,
    DELAY
  }

  private Room() {}

  /**
   * Returns null if there is room for the task behind the others of its key.
   *
   * @param capacity the pool's bound
   * @param plain how many plain tasks wait
   */
  static @Nullable Shortage check(LaneTask task, int capacity, int plain) {
    LaneQueue lane = task.lane;
    long free = (long) capacity - plain - lane.lanes.queued;
    Shortage shortage = check(task, free, lane.queued, task.queue.queued);
    if (shortage != null) {
      shortage = checkWithoutStarting(task, free, plain);
    }
    return shortage == null && lane.maxDelayNanos != 0 && isTooSlow(task)
        ? Shortage.DELAY
        : shortage;
  }

  private static @Nullable Shortage check(LaneTask task, long free, int inLane, int inKey) {
    LaneQueue lane = task.lane;
    long own = (long) lane.limits.queueCapacity() - inLane;
    long shared = lane.sharesRoom ? share(inLane, free) : free;
    if (own <= 0) {
      return Shortage.LANE_CAPACITY;
    } else if (shared <= 0) {
      return free <= 0 ? Shortage.POOL_CAPACITY : Shortage.LANE_SHARE;
    }
    return task.key != null && share(inKey, Math.min(own, shared)) <= 0 ? Shortage.KEY_SHARE : null;
  }

  /** Returns how many more places a party may take. Only its first may be the last that is free. */
  private static long share(int held, long free) {
    long more = (ALPHA * (free - 1) - Math.max(held, 0) + ALPHA) / (ALPHA + 1);
    return Math.min(free, Math.max(more, held <= 0 ? 1 : 0));
  }

  /** Checks again, without counting the tasks that a thread is about to start, the new one too. */
  private static @Nullable Shortage checkWithoutStarting(LaneTask task, long free, int plain) {
    LaneQueue lane = task.lane;
    KeyQueue queue = task.queue;
    int runningInLane = lane.running;
    int runningInKey = queue.running;
    for (PermitHolder holder : lane.lanes.host.finishingHolders()) {
      LaneTask other = holder.permit();
      if (other != null && other.lane == lane && holder.isFinishing()) {
        runningInLane--;
        runningInKey -= other.queue == queue ? 1 : 0;
      }
    }
    int ofKey = Math.max(Math.min(queue.queued + 1, queue.limit - runningInKey), 0);
    int wanted = lane.eligible - queue.eligible + ofKey;
    int permits = Math.min(lane.limits.maxConcurrency(), lane.threadShare) - runningInLane;
    int threads = lane.lanes.host.freeThreads() - plain - (lane.lanes.runnable - lane.runnable);
    int starting = Math.min(Math.min(wanted, permits), Math.min(threads, lane.rate.allowance()));
    starting = Math.max(starting, 0);
    boolean startsAtOnce = starting == wanted && ofKey > queue.queued;
    Shortage shortage =
        startsAtOnce
            ? null
            : check(
                task,
                free + starting,
                lane.queued - starting,
                queue.queued - Math.min(ofKey, starting));
    task.needsThread = shortage == null;
    return shortage;
  }

  /** A task waits for the earlier tasks of its key, and its key for the other keys' turns. */
  private static boolean isTooSlow(LaneTask task) {
    LaneQueue lane = task.lane;
    KeyQueue queue = task.queue;
    if (queue.delay == null && queue.queued > 0) {
      queue.delay = new QueueDelay(() -> queue.departures);
    }
    if (lane.delay == null) {
      lane.delay = new QueueDelay(() -> lane.departures);
    }
    int otherKeys = lane.eligibleKeys - Integer.signum(queue.eligible);
    boolean turnsAreSlow = task.key != null && !lane.delay.admits(otherKeys, lane.maxDelayNanos);
    return (queue.delay != null && !queue.delay.admits(queue.queued, lane.maxDelayNanos))
        || turnsAreSlow;
  }

  /** Returns why a task was refused, to follow "refused a task:", and what to do about it. */
  public static String explain(LaneTask task, int queuedInPool, int capacity) {
    LaneQueue lane = task.lane;
    String subject =
        lane.name == null
            ? "its kind, " + lane.kind.name() + ", is held back and"
            : "lane \"" + lane.name + "\"";
    String counts = " (" + lane.running + " running, " + lane.queued + " queued)";
    String advice =
        lane.name == null
            ? "Find out what its tasks wait for."
            : "Raise the lane's limits, or choose another whenFull policy.";
    // Not a switch, for which javac adds a class that could fail to initialize on a full stack.
    Shortage shortage = task.shortage;
    if (shortage == Shortage.DELAY) {
      String limit = Text.duration(lane.maxDelayNanos);
      return subject + " is further behind than maxQueueDelay, " + limit + counts + ". " + advice;
    } else if (shortage == Shortage.LANE_CAPACITY) {
      String limit = " has reached its queueCapacity of " + lane.limits.queueCapacity();
      return subject + limit + counts + ". " + advice;
    } else if (shortage == Shortage.KEY_SHARE) {
      return "its key has used its share of " + subject + counts + ". Raise queueCapacity.";
    }
    String filled = " of " + capacity + " are in use. ";
    return subject
        + (shortage == Shortage.LANE_SHARE ? " has used its share of" : " finds no room in")
        + " the pool's queue"
        + counts
        + ", where "
        + queuedInPool
        + filled
        + (lane.name == null ? advice : "Raise the pool's queueCapacity, or the lane's limits.");
  }
}
