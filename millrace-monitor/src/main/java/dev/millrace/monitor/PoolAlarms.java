package dev.millrace.monitor;

import static java.util.Comparator.comparing;

import dev.millrace.monitor.AlarmNotice.State;
import dev.millrace.settings.AlarmKind;
import dev.millrace.settings.PoolSettings;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** One pool's alarms and their notices. Only the monitor's thread changes them. */
final class PoolAlarms {
  static final int NOTICES_KEPT = 30;

  private final long poolId;
  private final String pool;
  private final Receivers receivers;
  private final Map<AlarmKind, AlarmState> states = new EnumMap<>(AlarmKind.class);

  /** Guarded by its own monitor. Oldest first. */
  private final Deque<AlarmNotice> notices = new ArrayDeque<>(1);

  PoolAlarms(long poolId, String pool, Receivers receivers) {
    this.poolId = poolId;
    this.pool = pool;
    this.receivers = receivers;
  }

  /** Sends the notices that are due, and returns what there is to say of the pool, worst first. */
  List<Health.Reason> update(PoolSettings settings, Map<AlarmKind, Finding> findings, long now) {
    List<Health.Reason> reasons = new ArrayList<>();
    findings.forEach(
        (kind, finding) -> {
          AlarmState state = states.computeIfAbsent(kind, unused -> new AlarmState());
          State due = state.update(settings.alarm(kind), finding, now);
          if (due == State.RAISED) {
            send(kind, due, finding.sentence().get() + finding.detail().get());
          } else if (due == State.CLEARED) {
            send(kind, due, "It was up for " + Text.duration(state.sinceUp(now)) + ".");
          }
          if (state.holds() && (state.isUp() || kind == AlarmKind.QUEUE_FULL)) {
            // A queue that is nearly full is worth a look before its alarm is due.
            reasons.add(new Health.Reason(Health.given(kind), kind, finding.sentence().get()));
          } else if (state.isUp()) {
            String sentence = "Recovering from the alarm " + kind.key() + ".";
            reasons.add(new Health.Reason(Health.given(kind), kind, sentence));
          }
        });
    reasons.sort(comparing(Health.Reason::health));
    return List.copyOf(reasons);
  }

  boolean owesNews(AlarmKind kind) {
    AlarmState state = states.get(kind);
    return state != null && state.owesNews();
  }

  void clearAll() {
    states.forEach(
        (kind, state) -> {
          if (state.lower()) {
            send(kind, State.CLEARED, "The pool has ended.");
          }
        });
  }

  List<AlarmNotice> noticesOldestFirst() {
    synchronized (notices) {
      return List.copyOf(notices);
    }
  }

  private void send(AlarmKind kind, State state, String message) {
    AlarmNotice notice =
        new AlarmNotice(Instant.now(), receivers.instance(), pool, poolId, kind, state, message);
    synchronized (notices) {
      if (notices.size() == NOTICES_KEPT) {
        notices.removeFirst();
      }
      notices.addLast(notice);
    }
    receivers.send(notice);
  }
}
