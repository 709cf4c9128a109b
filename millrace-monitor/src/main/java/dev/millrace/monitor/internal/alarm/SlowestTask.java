package dev.millrace.monitor.internal.alarm;

import dev.millrace.monitor.internal.inspection.Culprit;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.settings.AlarmRule;
import java.time.Duration;
import java.util.function.Supplier;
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
  /** The kind is null for a task that a reading found still running, or waiting. */
  private record Sample(long nanos, @Nullable Supplier<String> kind) {
    static final Sample NONE = new Sample(0, null);

    Sample orLonger(Sample other) {
      return other.nanos > nanos ? other : this;
    }

    /** Returns a copy that can be kept, since the pool's supplier may hold the pool. */
    Sample withKindResolved() {
      if (kind == null) {
        return this;
      }
      String name = kind.get();
      return new Sample(nanos, () -> name);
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
  void record(long nanos, Supplier<String> kind) {
    if (nanos > sinceReading.nanos()) {
      synchronized (this) {
        sinceReading = sinceReading.orLonger(new Sample(nanos, kind));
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
   * @param ongoingCulprit what is named if that task is the slowest
   * @param noticeDeferred whether the episode has yet to be sent in a notice
   */
  Measurement measure(
      AlarmRule rule,
      Duration ongoing,
      Supplier<Culprit> ongoingCulprit,
      boolean noticeDeferred,
      long now) {
    // A slow task that has ended comes first, since its kind is known.
    Sample ended = endInterval();
    Sample latest =
        ended.seconds() >= rule.threshold() ? ended : new Sample(ongoing.toNanos(), null);
    boolean slow = rule.enabled() && latest.seconds() >= rule.threshold();
    boolean over = !slow && now - lastSlowAt >= MinuteCount.MINUTE_NANOS;
    if (!rule.enabled() || (over && !noticeDeferred)) {
      worstOfEpisode = null;
    }
    boolean begins = slow && worstOfEpisode == null;
    if (slow) {
      lastSlowAt = now;
      latest = latest.withKindResolved();
      worstOfEpisode = worstOfEpisode == null ? latest : worstOfEpisode.orLonger(latest);
    }
    Sample worst = worstOfEpisode;
    if (worst == null) {
      return Measurement.ZERO;
    }
    Supplier<Culprit> culprit =
        worst.kind() == null && worst.equals(latest) ? ongoingCulprit : () -> Culprit.NONE;
    return new Measurement(worst.seconds(), () -> describe(worst), culprit).asNewEvent(begins);
  }

  private String describe(Sample task) {
    String time = Text.preciseDuration(Duration.ofNanos(task.nanos()));
    Supplier<String> kind = task.kind();
    return kind == null
        ? "A task %s %s.".formatted(ongoingVerb, time)
        : "A task of the kind %s %s %s.".formatted(Culprit.quoted(kind.get()), endedVerb, time);
  }
}
