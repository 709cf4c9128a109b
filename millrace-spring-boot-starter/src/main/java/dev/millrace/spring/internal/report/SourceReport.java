package dev.millrace.spring.internal.report;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import dev.millrace.stats.SourceStatus;
import org.jspecify.annotations.Nullable;

/**
 * A source of settings.
 *
 * @param refusal why its latest settings are not in force, and since when; null if they are
 */
@JsonInclude(Include.NON_NULL)
public record SourceReport(String source, SourceStatus.@Nullable Refusal refusal) {
  /** Describes a source. */
  public static SourceReport of(SourceStatus status) {
    return new SourceReport(status.source(), status.refusal().orElse(null));
  }
}
