package dev.millrace.engine.sizing;

import dev.millrace.engine.kind.Kinds;
import dev.millrace.engine.lane.Room;
import dev.millrace.engine.report.TaskKind;
import dev.millrace.engine.sizing.IsolatedKind.Threads;
import dev.millrace.engine.worker.WorkerRegistry;
import dev.millrace.engine.worker.WorkerThread;
import dev.millrace.internal.sizing.Demand;
import dev.millrace.internal.sizing.Sample;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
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

  /** A kind whose tasks have all been parked for this long probably waits for other tasks. */
  private static final long STUCK_NANOS = 100_000_000;

  /** After this long, those may be its own queued tasks, as at a barrier. */
  private static final long BARRIER_NANOS = 3_000_000_000L;

  private final Kinds kinds;
  private final WorkerRegistry registry;
  private final KindLanes lanes;
  private final Map<TaskKind, IsolatedKind> isolated = new HashMap<>();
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
    // The pool may double before the next sample, and that must not take a kind past its share.
    int forOneKind = threshold(0, max, 1);
    boolean mayBeShort = !sample.hasTinyTasks() && (standing || 4L * busy >= forOneKind);
    boolean isShort = mayBeShort && (standing || 2L * busy >= forOneKind);
    if (isShort || !isolated.isEmpty()) {
      long now = System.nanoTime();
      Map<TaskKind, Threads> held = countThreads();
      if (isShort) {
        held.forEach((kind, threads) -> isolateIfItHoldsMany(kind, threads.count, busy, max, now));
      }
      isolated.forEach((kind, each) -> each.update(lanes, held.get(kind), now));
      isolated.values().removeIf(each -> releaseIfCalm(each, now));
      // Threads may have started since the sample, and must not count as both held and free.
      int counted = held.values().stream().mapToInt(threads -> threads.count).sum();
      setShares(sample, limit, max, Math.max(max - Math.max(busy, counted), 0), now);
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

  private Map<TaskKind, Threads> countThreads() {
    Map<TaskKind, Threads> held = new HashMap<>();
    registry.forEach(
        worker -> {
          Runnable entry = worker.entry();
          if (entry != null && !worker.isSpare()) {
            Threads threads =
                held.computeIfAbsent(kinds.ofEntry(entry, false), any -> new Threads());
            Thread inSlot = worker.innermost().thread.get();
            threads.count++;
            threads.parked += inSlot != null && WorkerThread.isParked(inSlot) ? 1 : 0;
          }
        });
    return held;
  }

  /** Many is a quarter of the busy threads, or of the free ones: well before the threshold. */
  private void isolateIfItHoldsMany(TaskKind kind, int threads, int busy, int max, long now) {
    if (4L * threads < busy && (threads < 2 || 4L * threads < max - busy)) {
      return;
    }
    if (!isolated.containsKey(kind)
        && lanes.mayIsolate(kind)
        && isAnotherSeenSince(kind, now - ALONE_NANOS)) {
      isolated.put(kind, new IsolatedKind(lanes.isolate(kind), now));
    }
    IsolatedKind each = isolated.get(kind);
    if (each != null) {
      each.pressedAt = now;
    }
  }

  private boolean isAnotherSeenSince(TaskKind kind, long time) {
    return Stream.concat(kinds.all().stream(), lanes.kindsOfLanes())
        .anyMatch(other -> other != kind && other.seenAt() - time > 0);
  }

  private boolean isAlone(IsolatedKind one, long now) {
    return !isAnotherSeenSince(one.lane.kind, now - ALONE_NANOS)
        && !lanes.plainTasksWait()
        && isolated.values().stream().noneMatch(other -> other != one && other.waitsForThreads);
  }

  private boolean releaseIfCalm(IsolatedKind each, long now) {
    boolean calm = now - each.pressedAt >= LINGER_NANOS;
    if (calm) {
      lanes.release(each.lane);
    }
    return calm;
  }

  private void setShares(Sample sample, int limit, int max, int free, long now) {
    // If more threads have slowed some kinds, the controller's limit is meant for those.
    boolean anySlowed = isolated.values().stream().anyMatch(each -> each.deep && each.slowed);
    Predicate<IsolatedKind> isLimited = each -> each.deep && (each.slowed || !anySlowed);
    int growing = 0;
    int deep = 0;
    int heldByDeep = 0;
    for (IsolatedKind each : isolated.values()) {
      growing += each.pressedAt == now ? 1 : 0;
      deep += isLimited.test(each) ? 1 : 0;
      heldByDeep += isLimited.test(each) ? each.held : 0;
    }
    double weight = 1 - Math.exp(-sample.seconds() / MEAN_SECONDS);
    double others = Math.max(sample.busy() - heldByDeep, 0);
    othersBusy = deep == 0 ? 0 : othersBusy + (others - othersBusy) * weight;
    int forDeep = Math.max(limit - (int) Math.round(othersBusy), (limit + 1) / 2);
    boolean anyLimited = false;
    heldByLimit = 0;
    for (IsolatedKind each : isolated.values()) {
      if (isAlone(each, now)) {
        lanes.limit(each.lane, Integer.MAX_VALUE, false);
        continue;
      }
      int share = shareOf(each, free, growing, now);
      // An equal part, or what the other deep kinds leave unused.
      int ofLimit =
          isLimited.test(each) && limit < max
              ? Math.max((forDeep + deep - 1) / deep, forDeep - (heldByDeep - each.held))
              : Integer.MAX_VALUE;
      int threads = Math.max(Math.min(share, ofLimit) - each.withoutPermit, 1);
      // A batch that fits the queue is not refused for the sake of tasks that came only before it.
      int kept =
          lanes.limit(each.lane, threads, isAnotherSeenSince(each.lane.kind, each.isolatedAt));
      heldByLimit += ofLimit < share ? kept : 0;
      anyLimited |= ofLimit != Integer.MAX_VALUE;
    }
    // It only grows, so that the threads in it are not ended and started again.
    reserve = anyLimited ? Math.max(reserve, withReserve(othersBusy)) : 0;
  }

  private static int withReserve(double busy) {
    return (int) Demand.withHeadroom(busy) + MIN_RESERVE;
  }

  /** The threshold, unless the kind's tasks seem to wait for queued tasks. */
  private int shareOf(IsolatedKind kind, int free, int growing, long now) {
    int share = threshold(kind.held, free, growing);
    long stuckNanos = now - kind.stuckSince;
    if (stuckNanos < STUCK_NANOS) {
      return share;
    }
    for (IsolatedKind other : isolated.values()) {
      if (other.waitsForThreads && other.firstArrival - kind.firstArrival < 0) {
        return Math.min(share, kind.held); // It must not take the threads of the earlier work.
      }
    }
    return stuckNanos < BARRIER_NANOS
        ? share
        : Math.max(share, kind.held + free - withReserve(othersBusy));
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
