package dev.millrace.engine.sizing;

import dev.millrace.engine.kind.Kinds;
import dev.millrace.engine.lane.LaneQueue;
import dev.millrace.engine.lane.Room;
import dev.millrace.engine.report.TaskKind;
import dev.millrace.engine.worker.WorkerRegistry;
import dev.millrace.internal.sizing.Demand;
import dev.millrace.internal.sizing.Sample;
import dev.millrace.stats.LaneStats;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/**
 * When a self-sizing pool runs short of threads, limits the kinds of task that hold them. Such a
 * kind is <em>isolated</em>: its tasks wait in a lane of their own, whose share of the threads is
 * set after each sample. The sizer's monitor guards this class, which runs none of the user's code.
 *
 * <p>A kind may hold up to {@link Room#ALPHA} times the threads that are still free. Besides, the
 * controller may keep the pool below its maximum, because more threads would not help. That limit
 * then applies to the kinds with a deep backlog, and the others get a reserve on top of it.
 */
final class KindIsolation {
  /** A backlog that has lasted this long is not merely waiting for threads to start. */
  private static final double STANDING_SECONDS = 0.1;

  /** A kind is alone, and may use everything, once no other has been submitted for this long. */
  private static final long ALONE_NANOS = 10_000_000_000L;

  /** For how long a kind stays isolated after it last held many threads or had a task waiting. */
  private static final long LINGER_NANOS = 1_000_000_000;

  /** The time constant of the mean of the other kinds' threads. */
  private static final double MEAN_SECONDS = 0.5;

  private static final int MIN_RESERVE = 2;

  /** One isolated kind. */
  private static final class Isolated {
    final LaneQueue lane;
    long pressedAt;
    int held;
    int queued;

    /** The threads that it has held since before it was isolated, and so without a permit. */
    int withoutPermit;

    /** Set when more of its tasks wait than run, and cleared when none waits. */
    boolean deep;

    Isolated(LaneQueue lane) {
      this.lane = lane;
    }
  }

  private final Kinds kinds;
  private final WorkerRegistry registry;
  private final KindLanes lanes;
  private final Map<TaskKind, Isolated> isolated = new HashMap<>();
  private double backlogSeconds;
  private double othersBusy;
  private int reserve;
  private int heldByLimit;

  KindIsolation(Kinds kinds, WorkerRegistry registry, KindLanes lanes) {
    this.kinds = kinds;
    this.registry = registry;
    this.lanes = lanes;
  }

  /** Returns how many threads the pool may have beyond the controller's limit. */
  int reserve() {
    return reserve;
  }

  /** Returns how many tasks waited at the last sample only because of the controller's limit. */
  int heldByLimit() {
    return heldByLimit;
  }

  /** Takes in a sample and the controller's limit. A worker must be signalled afterwards. */
  void next(Sample sample, int limit, int max) {
    int busy = sample.busy();
    backlogSeconds = sample.isBacklogged() ? backlogSeconds + sample.seconds() : 0;
    boolean standing = backlogSeconds >= STANDING_SECONDS;
    boolean mayBeShort = !sample.hasTinyTasks() && (standing || 4L * busy >= max);
    boolean isShort = mayBeShort && (standing || 2L * busy >= max);
    if (isShort || !isolated.isEmpty()) {
      long now = System.nanoTime();
      Map<TaskKind, Integer> held = countThreads();
      if (isShort) {
        held.forEach((kind, threads) -> isolateIfItHoldsMany(kind, threads, busy, max, now));
      }
      isolated.values().removeIf(each -> !update(each, held, now));
      setShares(sample, limit, max, now);
    }
    setClassifiesAll(mayBeShort || !isolated.isEmpty());
  }

  private void setClassifiesAll(boolean all) {
    if (kinds.classifiesAll != all) {
      kinds.classifiesAll = all; // Submitters read it for each task.
    }
  }

  /** Lifts every limit, since the pool no longer sizes itself. */
  void stop() {
    isolated.values().forEach(each -> lanes.release(each.lane));
    isolated.clear();
    reserve = 0;
    heldByLimit = 0;
    setClassifiesAll(false);
  }

  private Map<TaskKind, Integer> countThreads() {
    Map<TaskKind, Integer> held = new HashMap<>();
    registry.forEach(
        worker -> {
          Runnable entry = worker.entry();
          if (entry != null && !worker.isSpare()) {
            held.merge(kinds.ofEntry(entry, false), 1, Integer::sum);
          }
        });
    return held;
  }

  /** Many is a quarter of the busy threads, or of the free ones: well before the threshold. */
  private void isolateIfItHoldsMany(TaskKind kind, int threads, int busy, int max, long now) {
    if (4L * threads < busy && (threads < 2 || 4L * threads < max - busy)) {
      return;
    }
    if (!isolated.containsKey(kind) && !isAlone(kind, now)) {
      isolated.put(kind, new Isolated(lanes.isolate(kind)));
    }
    Isolated each = isolated.get(kind);
    if (each != null) {
      each.pressedAt = now;
    }
  }

  private boolean isAlone(TaskKind kind, long now) {
    return Stream.concat(kinds.all().stream(), lanes.kindsOfLanes())
        .noneMatch(other -> other != kind && now - other.seenAt() < ALONE_NANOS);
  }

  /** Reads a kind's counts. Returns false if it has been released. */
  private boolean update(Isolated each, Map<TaskKind, Integer> held, long now) {
    LaneStats stats = lanes.stats(each.lane);
    each.held = held.getOrDefault(each.lane.kind, 0);
    each.queued = stats.queued();
    each.withoutPermit = each.lane.name == null ? Math.max(each.held - stats.running(), 0) : 0;
    // A backlog behind a lane's own limits says nothing about the pool.
    boolean waitsForThreads = lanes.waitsForThreads(each.lane);
    each.deep = waitsForThreads && (each.deep || each.queued > each.held);
    each.pressedAt = waitsForThreads ? now : each.pressedAt;
    if (now - each.pressedAt < LINGER_NANOS) {
      return true;
    }
    lanes.release(each.lane);
    return false;
  }

  private void setShares(Sample sample, int limit, int max, long now) {
    int growing = 0;
    int deep = 0;
    int heldByDeep = 0;
    for (Isolated each : isolated.values()) {
      growing += each.pressedAt == now ? 1 : 0;
      deep += each.deep ? 1 : 0;
      heldByDeep += each.deep ? each.held : 0;
    }
    double weight = 1 - Math.exp(-sample.seconds() / MEAN_SECONDS);
    double others = Math.max(sample.busy() - heldByDeep, 0);
    othersBusy = deep == 0 ? 0 : othersBusy + (others - othersBusy) * weight;
    int forDeep = Math.max(limit - (int) Math.round(othersBusy), 1);
    int free = Math.max(max - sample.busy(), 0);
    boolean anyLimited = false;
    heldByLimit = 0;
    for (Isolated each : isolated.values()) {
      if (isAlone(each.lane.kind, now)) {
        lanes.limit(each.lane, Integer.MAX_VALUE);
        continue;
      }
      int share = threshold(each.held, free, growing);
      // An equal part, or what the other deep kinds leave unused.
      int ofLimit =
          each.deep && limit < max
              ? Math.max((forDeep + deep - 1) / deep, forDeep - (heldByDeep - each.held))
              : Integer.MAX_VALUE;
      int kept = lanes.limit(each.lane, Math.max(Math.min(share, ofLimit) - each.withoutPermit, 1));
      heldByLimit += ofLimit < share ? kept : 0;
      anyLimited |= ofLimit != Integer.MAX_VALUE;
    }
    // It only grows, so that the threads in it are not ended and started again.
    int wanted = (int) Demand.withHeadroom(othersBusy) + MIN_RESERVE;
    reserve = anyLimited ? Math.max(reserve, wanted) : 0;
  }

  /**
   * Returns the threads at which a kind holds ALPHA times those that are then free, if the given
   * number of kinds grow side by side until the next sample.
   */
  static int threshold(int held, int free, int growing) {
    double gap = (double) Room.ALPHA * free - held;
    return (int) Math.ceil(held + gap / (1 + Room.ALPHA * (gap > 0 ? Math.max(growing, 1) : 1)));
  }
}
