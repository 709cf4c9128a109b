package dev.millrace.monitor.internal.alarm;

import dev.millrace.settings.AlarmRule;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Decides when one alarm of one pool is up, and when to send a notice. Confined to the monitor's
 * thread.
 *
 * <pre>
 * down -> up    the condition has held for the rule's duration
 * up -> down    it has been absent for as long (10 s at most), or the rule is turned off
 * </pre>
 *
 * <p>An alarm is <em>announced</em> once its RAISED notice has been sent. One that goes up in the
 * quiet period is announced when that ends, if it is still up. One with an unreported {@linkplain
 * Measurement#newEvent event} stays up until then.
 *
 * <p>Invariant: only an alarm that is up is announced, and a CLEARED notice is due exactly when an
 * announced alarm goes down.
 */
final class AlarmState {
  /**
   * The longest wait before an alarm clears. Without a wait, one good reading among bad ones would
   * clear it, and the quiet period would then suppress the notice that it is up again.
   */
  private static final Duration MAX_RECOVERY = Duration.ofSeconds(10);

  private boolean holds;
  private long changedAt;
  private boolean up;
  private long upSince;
  private Instant upAt = Instant.EPOCH;
  private boolean announced;
  private boolean unreportedEvent;
  private boolean everAnnounced;
  private long announcedAt;

  /** Takes a reading, and returns the notice that is due, if any. */
  Notice.@Nullable State update(AlarmRule rule, Measurement measurement, long now) {
    assert up || !announced : "an alarm that is down still awaits its CLEARED notice";
    if (measurement.isUnknown() && up && rule.enabled()) {
      return null; // A pool whose getters hang has not recovered.
    }
    boolean holdsNow =
        rule.enabled() && (measurement.reaches(rule.threshold()) || isNoticeDeferred());
    if (holdsNow != holds) {
      holds = holdsNow;
      changedAt = now;
    }
    if (!holds) {
      boolean recovered =
          hasPassed(rule.duration(), changedAt, now) || hasPassed(MAX_RECOVERY, changedAt, now);
      return (recovered || !rule.enabled()) && lower() ? Notice.State.CLEARED : null;
    }
    if (!up && hasPassed(rule.duration(), changedAt, now)) {
      up = true;
      upSince = now;
      upAt = Instant.now();
    }
    unreportedEvent |= measurement.newEvent();
    boolean quiet = everAnnounced && !hasPassed(rule.quietPeriod(), announcedAt, now);
    if (!up || quiet || (announced && !unreportedEvent)) {
      return null;
    }
    announced = true;
    unreportedEvent = false;
    everAnnounced = true;
    announcedAt = now;
    return Notice.State.RAISED;
  }

  /** Takes the alarm down, and returns whether it had been announced. */
  boolean lower() {
    boolean wasAnnounced = announced;
    up = false;
    announced = false;
    unreportedEvent = false;
    return wasAnnounced;
  }

  /** Returns whether the condition held at the last reading. */
  boolean holds() {
    return holds;
  }

  /** Returns whether an event will be reported as soon as the quiet period ends. */
  boolean isNoticeDeferred() {
    return up && unreportedEvent;
  }

  boolean isUp() {
    return up;
  }

  /** Returns when the alarm last went up. */
  Instant upAt() {
    return upAt;
  }

  /** Returns how long ago the alarm last went up. */
  Duration sinceUp(long now) {
    return Duration.ofNanos(now - upSince);
  }

  private static boolean hasPassed(Duration duration, long since, long now) {
    return Duration.ofNanos(now - since).compareTo(duration) >= 0;
  }
}
