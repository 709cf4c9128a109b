package dev.millrace.spring.internal.report;

import java.time.Instant;

/**
 * An alarm that is up.
 *
 * @param alarm its key, such as {@code queue-full}
 * @param pool the name of its pool, or of the source whose settings were refused
 * @param poolId that pool's id, or 0 for a source
 */
public record AlarmReport(String alarm, String pool, long poolId, Instant since, String message) {}
