package dev.millrace.monitor.internal.alarm;

import dev.millrace.settings.AlarmKind;
import java.time.Instant;

/**
 * The internal form of the public {@code AlarmNotice}. Its components are also the documented
 * fields of a JSON webhook.
 */
public record Notice(
    Instant time,
    String instance,
    String pool,
    long poolId,
    AlarmKind kind,
    State state,
    String message) {

  public enum State {
    RAISED,
    CLEARED
  }

  /** Returns the line that is logged for a notice. */
  public static String line(String pool, AlarmKind kind, boolean raised, String message) {
    String verb = raised ? "raised" : "cleared";
    String subject = kind == AlarmKind.SETTINGS_REFUSED ? "Source" : "Pool";
    return subject + " \"" + pool + "\" " + verb + " the alarm " + kind.key() + ": " + message;
  }

  /** Returns whether it tells of new trouble with a pool's work, and so must not wait. */
  public boolean urgent() {
    return state == State.RAISED
        && kind != AlarmKind.SETTINGS_CHANGED
        && kind != AlarmKind.SETTINGS_REFUSED;
  }

  @Override
  public String toString() {
    return line(pool, kind, state == State.RAISED, message);
  }
}
