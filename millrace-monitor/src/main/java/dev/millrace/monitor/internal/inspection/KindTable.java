package dev.millrace.monitor.internal.inspection;

import dev.millrace.stats.KindStats;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A pool's kinds and lanes, with recent figures. A named task in a lane counts in two rows.
 *
 * @param ageMillis how long ago the pool was scanned
 * @param windowMillis what the rates and means cover: the time for which the pool has been scanned,
 *     up to about a minute
 * @param rows in the order of {@code kinds()}
 */
public record KindTable(long ageMillis, long windowMillis, List<Row> rows) {
  /**
   * One kind or lane.
   *
   * @param stats its threads and queue at the scan, and its totals since the pool began
   * @param failed its failures in about the last minute, even if the window is shorter
   * @param completedPerSecond null if the window is empty
   * @param meanWaitNanos null if none of its tasks started in the window
   * @param meanRunNanos null if none of its tasks ended in the window
   */
  public record Row(
      KindStats stats,
      long failed,
      @Nullable Float completedPerSecond,
      @Nullable Long meanWaitNanos,
      @Nullable Long meanRunNanos) {
    /** Returns where it is submitted, as a notice says, unless its stack has only plumbing. */
    public Optional<StackTraceElement> site() {
      return SubmitSite.frames(stats.submitter()).stream().findFirst();
    }
  }
}
