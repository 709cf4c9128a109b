package dev.millrace.stats;

import java.time.Duration;

/**
 * How long a pool's tasks have waited, and how long they have run, since it was built. No value
 * ever falls, so the difference between two of these gives the means for the time between them.
 *
 * <p>Up to about 2,000 tasks a second, every task is timed. Above that the values are estimates
 * from a random sample, without bias.
 *
 * @param waitCount the tasks that have started on a worker
 * @param waitTotal their time from submission to start; for a timer, from when it was due
 * @param runCount the tasks that have ended on a worker
 * @param runTotal their time from start to end, with hooks
 */
public record TaskTimes(long waitCount, Duration waitTotal, long runCount, Duration runTotal) {}
