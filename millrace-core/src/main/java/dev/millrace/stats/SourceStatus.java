package dev.millrace.stats;

import java.time.Instant;
import java.util.Optional;

/**
 * Whether the latest settings from one source, such as a file, are in force.
 *
 * @param source the name that its tuner was given
 * @param refusal present if they were refused, as a whole or by a pool that came later
 */
public record SourceStatus(String source, Optional<Refusal> refusal) {
  /**
   * A refusal of settings.
   *
   * @param reason why, in one line
   * @param time when they were first refused for this reason
   */
  public record Refusal(String reason, Instant time) {}
}
