package dev.millrace.spring.internal.report;

import dev.millrace.stats.KindStats;
import dev.millrace.stats.TaskTimes;

/** One kind of task, with the figures of {@link KindStats}. */
public record KindReport(
    String kind,
    boolean lane,
    int queued,
    int running,
    long completed,
    long failed,
    TaskTimes times,
    boolean heldBack) {

  /** Describes a kind. */
  public static KindReport of(KindStats it) {
    return new KindReport(
        it.name(),
        it.isLane(),
        it.queued(),
        it.running(),
        it.completed(),
        it.failed(),
        it.times(),
        it.heldBack());
  }
}
