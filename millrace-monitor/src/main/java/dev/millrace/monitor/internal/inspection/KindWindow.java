package dev.millrace.monitor.internal.inspection;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.toMap;

import dev.millrace.stats.KindStats;
import dev.millrace.stats.TaskTimes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The latest scan of a pool's kinds, with the earlier totals that turn its own into recent figures.
 * Those are kept every ten seconds, for a minute. Immutable.
 */
final class KindWindow {
  static final long SPAN_NANOS = SECONDS.toNanos(60);

  private static final long STEP_NANOS = SECONDS.toNanos(10);
  private static final Totals ZERO =
      new Totals(0, 0, new TaskTimes(0, Duration.ZERO, 0, Duration.ZERO));

  private record Totals(long completed, long failed, TaskTimes times) {
    static Totals of(KindStats kind) {
      return new Totals(kind.completed(), kind.failed(), kind.times());
    }
  }

  private record Mark(long nanoTime, Map<String, Totals> totals) {
    static Mark of(List<KindStats> kinds, long now) {
      return new Mark(now, kinds.stream().collect(toMap(KindStats::name, Totals::of, (a, b) -> a)));
    }

    /** A kind whose count has fallen is a new one, with the name of one that the pool forgot. */
    Totals before(KindStats kind) {
      Totals earlier = totals.getOrDefault(kind.name(), ZERO);
      return earlier.completed > kind.completed() ? ZERO : earlier;
    }
  }

  final List<KindStats> kinds;
  final long scannedAt;

  /** Oldest first, and never empty. */
  private final List<Mark> marks;

  private KindWindow(List<KindStats> kinds, long scannedAt, List<Mark> marks) {
    this.kinds = kinds;
    this.scannedAt = scannedAt;
    this.marks = marks;
  }

  /** Returns the window of a pool that has yet to run a task. */
  static KindWindow ofNewPool(long now) {
    return new KindWindow(List.of(), now, List.of(new Mark(now, Map.of())));
  }

  /**
   * Returns a window that begins with this scan.
   *
   * @param oldFailures how many of each kind's failures are not recent, or null if none is recent
   */
  static KindWindow startingWith(
      List<KindStats> kinds, @Nullable Map<String, Long> oldFailures, long now) {
    Mark start = Mark.of(kinds, now);
    if (oldFailures != null) {
      start.totals.replaceAll(
          (name, all) -> new Totals(all.completed, oldFailures.getOrDefault(name, 0L), all.times));
    }
    return new KindWindow(kinds, now, List.of(start));
  }

  /** Returns the window that ends with a later scan. */
  KindWindow then(List<KindStats> later, long now) {
    List<Mark> kept = new ArrayList<>(marks);
    while (kept.size() > 1 && now - kept.get(1).nanoTime >= SPAN_NANOS) {
      kept.remove(0);
    }
    if (now - kept.get(kept.size() - 1).nanoTime >= STEP_NANOS) {
      kept.add(Mark.of(later, now));
    }
    return new KindWindow(later, now, kept);
  }

  /** Returns the failures since the pool began, of each kind that has had any. */
  Map<String, Long> totalFailures() {
    return Map.copyOf(
        kinds.stream()
            .filter(kind -> kind.failed() > 0)
            .collect(toMap(KindStats::name, KindStats::failed, Long::sum)));
  }

  long recentFailures(KindStats kind) {
    return Math.max(kind.failed() - marks.get(0).before(kind).failed, 0);
  }

  /** Returns the mean number of threads that its ended tasks took, in the last 10 to 20 s. */
  double meanThreads(KindStats kind) {
    Mark from = marks.get(0);
    for (Mark mark : marks) {
      from = scannedAt - mark.nanoTime >= STEP_NANOS ? mark : from;
    }
    Duration ran = kind.times().runTotal().minus(from.before(kind).times.runTotal());
    long span = scannedAt - from.nanoTime;
    return span <= 0 ? 0 : (double) NANOSECONDS.convert(ran) / span;
  }

  KindTable table(long now) {
    long span = scannedAt - marks.get(0).nanoTime;
    return new KindTable(
        NANOSECONDS.toMillis(Math.max(now - scannedAt, 0)),
        NANOSECONDS.toMillis(span),
        kinds.stream().map(kind -> row(kind, span)).toList());
  }

  private KindTable.Row row(KindStats kind, long spanNanos) {
    Totals before = marks.get(0).before(kind);
    TaskTimes from = before.times;
    TaskTimes to = kind.times();
    // A part of a second would multiply one task into several a second.
    float seconds = Math.max(spanNanos / 1e9f, 1);
    return new KindTable.Row(
        kind,
        recentFailures(kind),
        spanNanos <= 0 ? null : (kind.completed() - before.completed) / seconds,
        mean(to.waitTotal().minus(from.waitTotal()), to.waitCount() - from.waitCount()),
        mean(to.runTotal().minus(from.runTotal()), to.runCount() - from.runCount()));
  }

  private static @Nullable Long mean(Duration total, long count) {
    return count <= 0 ? null : Math.max(NANOSECONDS.convert(total) / count, 0);
  }
}
