package dev.millrace.spring.internal.report;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import dev.millrace.stats.WatchedStats;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Those figures of {@link WatchedStats} that are present. */
@JsonInclude(Include.NON_NULL)
public record WatchedFigures(
    @Nullable Integer threads,
    @Nullable Integer activeThreads,
    @Nullable Integer largestThreads,
    @Nullable Integer coreThreads,
    @Nullable Integer maxThreads,
    @Nullable Integer threadLimit,
    @Nullable Integer queued,
    @Nullable Integer queueCapacity,
    @Nullable Long completed) {

  /** Copies the figures. */
  public static WatchedFigures of(WatchedStats it) {
    return new WatchedFigures(
        orNull(it.threads()),
        orNull(it.activeThreads()),
        orNull(it.largestThreads()),
        orNull(it.coreThreads()),
        orNull(it.maxThreads()),
        orNull(it.threadLimit()),
        orNull(it.queued()),
        orNull(it.queueCapacity()),
        it.completed().isPresent() ? it.completed().getAsLong() : null);
  }

  private static @Nullable Integer orNull(OptionalInt figure) {
    return figure.isPresent() ? figure.getAsInt() : null;
  }
}
