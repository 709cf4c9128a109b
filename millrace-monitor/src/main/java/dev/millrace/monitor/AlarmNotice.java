package dev.millrace.monitor;

import dev.millrace.monitor.internal.alarm.Notice;
import dev.millrace.settings.AlarmKind;
import java.time.Instant;

/**
 * An alarm was raised, or has cleared.
 *
 * @param time when
 * @param instance the name of this process, from {@link Monitor.Builder#instance}
 * @param pool the pool's name; for {@link AlarmKind#SETTINGS_REFUSED}, that of the source
 * @param poolId the pool's id, which tells apart pools of one name; 0 for a source
 * @param kind which alarm
 * @param state what became of it
 * @param message what was measured, in one line
 */
public record AlarmNotice(
    Instant time,
    String instance,
    String pool,
    long poolId,
    AlarmKind kind,
    State state,
    String message) {

  /** What became of an alarm. */
  public enum State {
    /** Its condition has held for its duration. */
    RAISED,

    /** Its condition no longer holds, or the pool is gone. It follows a {@link #RAISED} notice. */
    CLEARED
  }

  static AlarmNotice of(Notice notice) {
    State state = State.valueOf(notice.state().name());
    return new AlarmNotice(
        notice.time(),
        notice.instance(),
        notice.pool(),
        notice.poolId(),
        notice.kind(),
        state,
        notice.message());
  }

  /** {@return the notice as the line that is logged} */
  @Override
  public String toString() {
    return Notice.line(pool, kind, state == State.RAISED, message);
  }
}
