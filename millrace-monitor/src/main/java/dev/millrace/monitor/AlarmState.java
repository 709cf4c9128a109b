package dev.millrace.monitor;

import dev.millrace.settings.AlarmRule;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Decides when one alarm of one pool is up, and when to tell. For the monitor's thread alone.
 *
 * <pre>
 * down -> up    the condition has held for the rule's duration
 * up -> down    it has been absent for as long (10 s at most), or the rule is turned off
 * </pre>
 *
 * <p>An alarm that goes up in the quiet period is announced when that ends, if it is still up. One
 * that has news stays up until then. Invariant: a CLEARED notice is due exactly when an announced
 * alarm goes down.
 */
final class AlarmState {
  /** One good reading amid bad ones must not clear an alarm that would then have to keep quiet. */
  private static final Duration MAX_RECOVERY = Duration.ofSeconds(10);

  private boolean holds;
  private long changedAt;
  private boolean up;
  private long upSince;
  private boolean announced;
  private boolean untoldNews;
  private boolean everAnnounced;
  private long announcedAt;

  /** Takes a reading, and returns the notice that is due, if any. */
  AlarmNotice.@Nullable State update(AlarmRule rule, Finding finding, long now) {
    boolean holdsNow = rule.enabled() && (finding.reaches(rule.threshold()) || owesNews());
    if (holdsNow != holds) {
      holds = holdsNow;
      changedAt = now;
    }
    if (!holds) {
      boolean recovered =
          hasPassed(rule.duration(), changedAt, now) || hasPassed(MAX_RECOVERY, changedAt, now);
      return (recovered || !rule.enabled()) && lower() ? AlarmNotice.State.CLEARED : null;
    }
    if (!up && hasPassed(rule.duration(), changedAt, now)) {
      up = true;
      upSince = now;
    }
    untoldNews |= finding.news();
    boolean quiet = everAnnounced && !hasPassed(rule.quietPeriod(), announcedAt, now);
    if (!up || quiet || (announced && !untoldNews)) {
      return null;
    }
    announced = true;
    untoldNews = false;
    everAnnounced = true;
    announcedAt = now;
    return AlarmNotice.State.RAISED;
  }

  /** Takes the alarm down, and returns whether it had been announced. */
  boolean lower() {
    boolean wasAnnounced = announced;
    up = false;
    announced = false;
    untoldNews = false;
    return wasAnnounced;
  }

  /** Returns whether the condition held at the last reading. */
  boolean holds() {
    return holds;
  }

  /** Returns whether there is news that only the quiet period holds back. */
  boolean owesNews() {
    return up && untoldNews;
  }

  boolean isUp() {
    return up;
  }

  /** Returns how long ago the alarm last went up. */
  Duration sinceUp(long now) {
    return Duration.ofNanos(now - upSince);
  }

  private static boolean hasPassed(Duration duration, long since, long now) {
    return Duration.ofNanos(now - since).compareTo(duration) >= 0;
  }
}
