package dev.millrace.spring.internal.routes;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * The running requests of one route, and whether an excess of them is a burst or an overload. The
 * gate's lock guards it. Times are values of {@code nanoTime}.
 *
 * <p>A route is <em>overloaded</em> from a refusal until it has had none for five seconds. The
 * first refusal takes firm evidence, since it cannot be undone. Later ones take little, so that the
 * threads that are left stay free for other routes.
 */
final class Route {
  /** Requests that are younger than this on average never count as stuck. */
  private static final long STUCK_NANOS = MILLISECONDS.toNanos(500);

  /** A backlog that ends sooner than this was a burst. */
  private static final long BURST_NANOS = SECONDS.toNanos(1);

  // The wait for a thread that the route may cause: alone, beside others, and once overloaded.
  private static final long WAIT_ALONE_NANOS = SECONDS.toNanos(1);
  private static final long WAIT_SHARED_NANOS = MILLISECONDS.toNanos(100);
  private static final long WAIT_OVERLOADED_NANOS = MILLISECONDS.toNanos(25);

  private static final long RECOVERY_NANOS = SECONDS.toNanos(5);
  private static final long REPORT_PAUSE_NANOS = SECONDS.toNanos(60);

  /** About how many requests the usual run time remembers. */
  private static final int MEMORY = 256;

  final String name;

  /** How many threads its requests hold, apart from those that wait for a place. */
  int running;

  /** It may overflow, since only its difference from {@code running * now} is used. */
  private long sumOfStarts;

  /** The mean run time while it was not overloaded; a guess until a request has ended. */
  private double usualNanos = SECONDS.toNanos(1);

  private int samples;
  private long endedAt;
  private long refusedAt;
  private long reportedAt;

  /** Whether the pool has had a queue ever since a request of this route waited for a place. */
  private boolean backlogged;

  private long backloggedAt;

  Route(String name, long now) {
    this.name = name;
    endedAt = now;
    refusedAt = now - RECOVERY_NANOS;
    reportedAt = now - REPORT_PAUSE_NANOS;
  }

  void start(long now) {
    running++;
    sumOfStarts += now;
  }

  void end(long start, long now) {
    running--;
    sumOfStarts -= start;
    endedAt = now;
    if (!isOverloaded(now)) {
      samples = Math.min(samples + 1, MEMORY);
      usualNanos += ((double) (now - start) - usualNanos) / samples;
    }
  }

  boolean isOverloaded(long now) {
    return now - refusedAt < RECOVERY_NANOS;
  }

  boolean isBacklogged() {
    return backlogged;
  }

  void setBacklogged(boolean queued, long now) {
    if (queued && !backlogged) {
      backloggedAt = now;
    }
    backlogged = queued;
  }

  /**
   * Returns whether a request that has no place is to be refused, and not to wait on.
   *
   * @param backlog the requests that wait for a thread or for a place
   * @param busy the threads that all routes hold
   * @param alone whether no other route has been called lately
   */
  boolean mustRefuse(int backlog, int busy, boolean alone, long now) {
    long age = meanAge(now);
    // Little's law. Running requests are half done on average, so they take twice their age.
    double wait = 2.0 * (double) age * backlog / Math.max(busy, 1);
    if (isOverloaded(now)) {
      return age >= STUCK_NANOS || wait > WAIT_OVERLOADED_NANOS;
    }
    if (age >= STUCK_NANOS && age >= 2 * usualNanos) {
      return true;
    }
    return backlogged
        && now - backloggedAt >= BURST_NANOS
        && (now - endedAt >= BURST_NANOS || wait > (alone ? WAIT_ALONE_NANOS : WAIT_SHARED_NANOS));
  }

  long meanAge(long now) {
    return running == 0 ? 0 : (running * now - sumOfStarts) / running;
  }

  /** Notes a refusal, and returns whether to log it. */
  boolean refuse(long now) {
    refusedAt = now;
    boolean report = now - reportedAt >= REPORT_PAUSE_NANOS;
    if (report) {
      reportedAt = now;
    }
    return report;
  }
}
