package dev.millrace.stats;

import java.time.Instant;

/**
 * A self-sizing pool has changed its thread limit, or has a reason to keep it while tasks wait.
 *
 * @param pool the pool's name
 * @param time when it decided
 * @param from the limit before
 * @param to the limit now
 * @param reason why
 * @param evidence what was measured just before
 * @param explanation the reason and the evidence, in plain words
 */
public record SizingDecision(
    String pool,
    Instant time,
    int from,
    int to,
    SizingAdvice.Reason reason,
    SizingAdvice.Evidence evidence,
    String explanation) {}
