package dev.millrace.monitor.internal.alarm;

import dev.millrace.monitor.internal.support.Text;
import dev.millrace.settings.AlarmRule;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Measures the longest run, or the longest wait, for the alarm on it.
 *
 * <p>Workers record every timed task, so one that begins and ends between two readings counts. A
 * reading also looks at the oldest task that is still running or waiting, timed or not.
 *
 * <p>An <em>episode</em> begins with a slow task, and ends after a minute without one. Its start is
 * a {@linkplain Measurement#newEvent new event}, so a quiet period delays its notice and does not
 * suppress it.
 */
final class SlowestTask {
  private record Sample(long nanos, boolean ended) {
    static final Sample NONE = new Sample(0, true);

    Sample orLonger(Sample other) {
      return other.nanos > nanos ? other : this;
    }

    double seconds() {
      return Measurement.seconds(Duration.ofNanos(nanos));
    }
  }

  private final String endedVerb;
  private final String ongoingVerb;

  /** Written under the lock on this: workers raise it, and each reading resets it. */
  private volatile Sample sinceReading = Sample.NONE;

  // Confined to the monitor's thread.
  private @Nullable Sample worstOfEpisode;
  private long lastSlowAt;

  SlowestTask(String endedVerb, String ongoingVerb) {
    this.endedVerb = endedVerb;
    this.ongoingVerb = ongoingVerb;
  }

  /**
   * Called by workers. Unless the task is the slowest since the last reading, it writes nothing.
   */
  void record(long nanos) {
    if (nanos > sinceReading.nanos()) {
      synchronized (this) {
        sinceReading = sinceReading.orLonger(new Sample(nanos, true));
      }
    }
  }

  private synchronized Sample endInterval() {
    Sample slowest = sinceReading;
    sinceReading = Sample.NONE;
    return slowest;
  }

  /**
   * Must be called at each reading.
   *
   * @param ongoing the age of the oldest task that is still running, or waiting
   * @param noticeDeferred whether the episode has yet to be sent in a notice
   */
  Measurement measure(AlarmRule rule, Duration ongoing, boolean noticeDeferred, long now) {
    Sample latest = endInterval().orLonger(new Sample(ongoing.toNanos(), false));
    boolean slow = rule.enabled() && latest.seconds() >= rule.threshold();
    boolean over = !slow && now - lastSlowAt >= MinuteCount.MINUTE_NANOS;
    if (!rule.enabled() || (over && !noticeDeferred)) {
      worstOfEpisode = null;
    }
    boolean begins = slow && worstOfEpisode == null;
    if (slow) {
      lastSlowAt = now;
      worstOfEpisode = worstOfEpisode == null ? latest : worstOfEpisode.orLonger(latest);
    }
    Sample worst = worstOfEpisode;
    return worst == null
        ? Measurement.ZERO
        : new Measurement(worst.seconds(), () -> describe(worst), () -> "", begins);
  }

  private String describe(Sample task) {
    return "A task %s %s."
        .formatted(
            task.ended() ? endedVerb : ongoingVerb,
            Text.preciseDuration(Duration.ofNanos(task.nanos())));
  }
}
