package dev.millrace.model;

import dev.millrace.stats.LaneStats;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What lanes and keys must do, on one thread and with two lists. It does not say which task starts
 * next: it is told, and checks that the task was allowed to, and that no other is being starved.
 */
final class LaneModel {
  /** The "lane" of the plain tasks. */
  static final String PLAIN = "plain";

  static final int NO_KEY = -1;

  /** How many times what is free one lane or key may hold. */
  private static final int SHARE = 8;

  /** How often one rival may go first while a task could start. */
  private static final int MOST_TURNS_AHEAD = 2;

  /** The tasks of one line start in order. */
  record Line(String lane, int key) {}

  enum End {
    SUCCEEDED,
    FAILED,
    CANCELLED,
    REJECTED,
    DROPPED,
    RETURNED,
    REMOVED
  }

  enum Room {
    YES,
    NO,
    /** A key's share of its lane's share of the pool's queue is left to the pool. */
    EITHER
  }

  static final class Lane {
    final int perKey;
    final Map<End, Long> ends = new EnumMap<>(End.class);
    int maxConcurrency = Integer.MAX_VALUE;
    int capacity = Integer.MAX_VALUE;
    boolean isShutdown;

    Lane(int perKey) {
      this.perKey = perKey;
    }

    long count(End end) {
      return ends.getOrDefault(end, 0L);
    }
  }

  /** Two lanes, or two lines of one lane. */
  private record Rivals(Object waiting, Object ahead) {}

  final Map<String, Lane> lanes =
      Map.of("ordered", new Lane(1), "pairs", new Lane(2), PLAIN, new Lane(1));
  final List<LaneJob> queued = new ArrayList<>();
  final List<LaneJob> running = new ArrayList<>();
  boolean isShutdown;

  private final int threads;
  private final int capacity;

  /** Such a queue always has room for its first plain task, however many wait in lanes. */
  private final boolean hasJdkQueue;

  private final Map<Rivals, Integer> turnsAhead = new HashMap<>();

  LaneModel(int threads, int capacity, boolean hasJdkQueue) {
    this.hasJdkQueue = hasJdkQueue;
    this.threads = threads;
    this.capacity = capacity;
  }

  Lane laneOf(Line line) {
    return lanes.get(line.lane());
  }

  boolean isShutdown(String lane) {
    return isShutdown || lanes.get(lane).isShutdown;
  }

  Room roomIn(Line line) {
    int inLine = select(queued, in(line)).size();
    if (inLine == 0 && mayStart(line)) {
      return Room.YES;
    }
    int inLane = select(queued, in(line.lane())).size();
    long freeInPool = (long) capacity - queued.size();
    long freeInLane = (long) laneOf(line).capacity - inLane;
    if (line.lane().equals(PLAIN)) {
      return freeInPool > 0 || (hasJdkQueue && inLane == 0) ? Room.YES : Room.NO;
    } else if (freeInLane <= 0 || !isWithinShare(inLane, freeInPool)) {
      return Room.NO;
    } else if (line.key() == NO_KEY || inLine == 0) {
      return Room.YES;
    } else if (!isWithinShare(inLine, freeInLane)) {
      return Room.NO;
    }
    return freeInPool > 2L * SHARE + inLane ? Room.YES : Room.EITHER;
  }

  /** The last free place is only for somebody who has none. */
  private static boolean isWithinShare(int held, long free) {
    return held == 0 ? free > 0 : held < SHARE * (free - 1);
  }

  private boolean mayStart(Line line) {
    return running.size() < threads && isWithinLimits(line);
  }

  private boolean isWithinLimits(Line line) {
    return select(running, in(line.lane())).size() < laneOf(line).maxConcurrency
        && isWithinKeysLimit(line);
  }

  private boolean isWithinKeysLimit(Line line) {
    return line.key() == NO_KEY || select(running, in(line)).size() < laneOf(line).perKey;
  }

  /** Returns the tasks that may start now. The pool must start one of them. */
  List<LaneJob> startable() {
    return select(queued, job -> mayStart(job.line) && oldestIn(job.line) == job);
  }

  /** Returns null if the line is empty. */
  LaneJob oldestIn(Line line) {
    return queued.stream().filter(in(line)).findFirst().orElse(null);
  }

  void start(LaneJob job) {
    queued.remove(job);
    running.add(job);
    job.shouldHaveStarted = true;
  }

  /** Takes the tasks that have started since the last call. Throws if the turns were unfair. */
  void checkTurns(List<LaneJob> started) {
    List<Line> lines = queued.stream().map(job -> job.line).distinct().toList();
    List<Object> waiting = new ArrayList<>(lines.stream().filter(this::isWithinKeysLimit).toList());
    lines.stream().filter(this::isWithinLimits).map(Line::lane).distinct().forEach(waiting::add);
    started.forEach(job -> waiting.removeAll(List.of(job.line, job.line.lane())));
    turnsAhead.keySet().removeIf(rivals -> !waiting.contains(rivals.waiting()));
    for (LaneJob job : started) {
      for (Object passed : waiting) {
        if (passed instanceof Line line && !line.lane().equals(job.line.lane())) {
          continue;
        }
        Rivals rivals = new Rivals(passed, passed instanceof Line ? job.line : job.line.lane());
        if (turnsAhead.merge(rivals, 1, Integer::sum) > MOST_TURNS_AHEAD) {
          throw new AssertionError("The turns are unfair: " + rivals);
        }
      }
    }
  }

  void end(LaneJob job, End end) {
    queued.remove(job);
    running.remove(job);
    laneOf(job.line).ends.merge(end, 1L, Long::sum);
  }

  LaneStats stats(String name) {
    Lane lane = lanes.get(name);
    long keys =
        Stream.concat(queued.stream(), running.stream())
            .filter(in(name))
            .map(job -> job.line.key())
            .filter(key -> key != NO_KEY)
            .distinct()
            .count();
    return new LaneStats(
        name,
        select(running, in(name)).size(),
        select(queued, in(name)).size(),
        (int) keys,
        lane.count(End.SUCCEEDED),
        lane.count(End.FAILED),
        lane.count(End.CANCELLED),
        lane.count(End.REJECTED),
        0,
        lane.count(End.DROPPED),
        0,
        lane.count(End.RETURNED),
        lane.count(End.REMOVED));
  }

  static Predicate<LaneJob> in(String lane) {
    return job -> job.line.lane().equals(lane);
  }

  private static Predicate<LaneJob> in(Line line) {
    return job -> job.line.equals(line);
  }

  static List<LaneJob> select(List<LaneJob> jobs, Predicate<LaneJob> test) {
    return jobs.stream().filter(test).toList();
  }

  @Override
  public String toString() {
    return "running " + running + ", queued " + queued;
  }
}
