package dev.millrace.micrometer.internal;

import dev.millrace.stats.KindStats;
import dev.millrace.stats.LaneStats;
import java.time.Duration;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A figure of one lane or kind. The first four go up and down, and the rest never decrease. */
public enum Figure {
  RUNNING,
  QUEUED,
  KEYS,
  HELD_BACK,

  WAITS,
  WAIT_SECONDS,
  RUNS,
  RUN_SECONDS,

  SUCCEEDED,
  FAILED,
  CANCELLED,
  REJECTED,
  RAN_IN_CALLER,
  DROPPED,
  HANDED_OFF,
  RETURNED,
  REMOVED;

  /** Returns the outcomes, of which each task has exactly one. */
  public static Set<Figure> outcomes() {
    return EnumSet.range(SUCCEEDED, REMOVED);
  }

  public static Map<Figure, Double> of(KindStats kind) {
    Map<Figure, Double> figures = new EnumMap<>(Figure.class);
    RUNNING.set(figures, kind.running());
    QUEUED.set(figures, kind.queued());
    HELD_BACK.set(figures, kind.heldBack() ? 1 : 0);
    FAILED.set(figures, kind.failed());
    WAITS.set(figures, kind.times().waitCount());
    RUNS.set(figures, kind.times().runCount());
    figures.put(WAIT_SECONDS, seconds(kind.times().waitTotal()));
    figures.put(RUN_SECONDS, seconds(kind.times().runTotal()));
    return figures;
  }

  /** Returns a lane's exact figures, over those of its kind, which a new lane may not have yet. */
  public static Map<Figure, Double> of(LaneStats lane, @Nullable KindStats kind) {
    Map<Figure, Double> figures = kind == null ? new EnumMap<>(Figure.class) : of(kind);
    RUNNING.set(figures, lane.running());
    QUEUED.set(figures, lane.queued());
    KEYS.set(figures, lane.keys());
    SUCCEEDED.set(figures, lane.succeeded());
    FAILED.set(figures, lane.failed());
    CANCELLED.set(figures, lane.cancelled());
    REJECTED.set(figures, lane.rejected());
    RAN_IN_CALLER.set(figures, lane.ranInCaller());
    DROPPED.set(figures, lane.dropped());
    HANDED_OFF.set(figures, lane.handedOff());
    RETURNED.set(figures, lane.returned());
    REMOVED.set(figures, lane.removed());
    return figures;
  }

  private static double seconds(Duration time) {
    return time.getSeconds() + time.getNano() / 1e9;
  }

  private void set(Map<Figure, Double> figures, long value) {
    figures.put(this, (double) value);
  }

  /** Returns its value among the figures, or zero. */
  public double in(Map<Figure, Double> figures) {
    return figures.getOrDefault(this, 0.0);
  }

  public boolean isCumulative() {
    return compareTo(WAITS) >= 0;
  }

  public String tagValue() {
    return name().toLowerCase(Locale.ROOT);
  }
}
