package dev.millrace.engine.sizing;

import dev.millrace.engine.lane.LaneQueue;
import dev.millrace.stats.LaneStats;
import dev.millrace.stats.TaskTimes;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What the samples have shown of one kind that is isolated. The sizer's monitor guards it. */
final class IsolatedKind {
  /** The threads that one kind holds in a sample. */
  static final class Threads {
    int count;

    /** How many of them wait for another thread. */
    int parked;
  }

  /** The fewest runs whose mean time is compared with the usual one. */
  private static final int MIN_RUNS = 16;

  final LaneQueue lane;
  final long isolatedAt;

  /** When it last held many threads, or had a task that waited for one. */
  long pressedAt;

  int held;

  /** The threads that it has held since before it was isolated, and so without a permit. */
  int withoutPermit;

  boolean waitsForThreads;

  /** Set when more of its tasks wait than run, and cleared when none waits for a thread. */
  boolean deep;

  /** Whether its tasks have taken twice their usual time since it was isolated. */
  boolean slowed;

  /** When its first waiting task arrived. */
  long firstArrival;

  /** Since when all its running tasks have been parked, with none ending. */
  long stuckSince;

  private long ended = -1;
  private final double usualSeconds;
  private TaskTimes compared;

  IsolatedKind(LaneQueue lane, long now) {
    this.lane = lane;
    this.isolatedAt = now;
    this.compared = lane.kind.times();
    this.usualSeconds = secondsOf(compared.runTotal()) / Math.max(compared.runCount(), 1);
  }

  void update(KindLanes lanes, @Nullable Threads threads, long now) {
    LaneStats stats = lanes.stats(lane);
    held = threads == null ? 0 : threads.count;
    withoutPermit = lane.name == null ? Math.max(held - stats.running(), 0) : 0;
    // A backlog behind a lane's own limits says nothing about the pool.
    waitsForThreads = lanes.waitsForThreads(lane);
    deep = waitsForThreads && (deep || stats.queued() > held);
    pressedAt = waitsForThreads ? now : pressedAt;
    firstArrival = lane.name == null ? lanes.firstArrival(lane) : now;
    long endedNow = stats.succeeded() + stats.failed();
    // One thread may just have been given to it, and not have parked yet.
    if (threads == null || threads.parked < Math.max(held - 1, 1) || endedNow != ended) {
      stuckSince = now;
    }
    ended = endedNow;
    TaskTimes times = lane.kind.times();
    long runs = times.runCount() - compared.runCount();
    if (runs >= MIN_RUNS) {
      slowed |= secondsOf(times.runTotal().minus(compared.runTotal())) > 2 * usualSeconds * runs;
      compared = times;
    }
  }

  private static double secondsOf(Duration total) {
    return total.toSeconds() + total.toNanosPart() / 1e9;
  }
}
