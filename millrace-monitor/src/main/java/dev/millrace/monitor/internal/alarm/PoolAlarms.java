package dev.millrace.monitor.internal.alarm;

import static java.lang.Boolean.TRUE;
import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.RegisteredPool;
import dev.millrace.monitor.internal.alarm.Notice.State;
import dev.millrace.monitor.internal.inspection.Culprit;
import dev.millrace.monitor.internal.inspection.Inspection;
import dev.millrace.monitor.internal.inspection.PoolSnapshot;
import dev.millrace.monitor.internal.inspection.RecentKinds;
import dev.millrace.monitor.internal.support.Describer;
import dev.millrace.monitor.internal.support.ReadGuard;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.settings.AlarmKind;
import dev.millrace.settings.AlarmRule;
import dev.millrace.settings.PoolSettings;
import dev.millrace.stats.SettingsChange;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One pool's alarms and their notices. Only the monitor's thread changes them. */
public final class PoolAlarms {
  public static final int NOTICES_KEPT = 30;

  /** All but the one that {@link SourceAlarms} raises. */
  private static final Set<AlarmKind> KINDS =
      EnumSet.complementOf(EnumSet.of(AlarmKind.SETTINGS_REFUSED));

  /** An alarm that counts for the pool's health, and whether its notice is due. */
  private record Shown(
      AlarmKind kind, AlarmState state, Measurement measurement, boolean announce) {}

  private final Supplier<String> instance;
  private final long poolId;
  private final String poolName;
  private final Consumer<Notice> receivers;
  private final RecentKinds kinds;
  private final ReadGuard guard;
  private final AlarmGauges gauges;
  private final Map<AlarmKind, AlarmState> states = new EnumMap<>(AlarmKind.class);

  /** Guarded by itself. Oldest first. */
  private final Deque<Notice> notices = new ArrayDeque<>(1);

  private volatile List<Notice> active = List.of();

  public PoolAlarms(
      Supplier<String> instance,
      RegisteredPool pool,
      RecentKinds kinds,
      Describer describer,
      ReadGuard guard,
      Consumer<Notice> receivers) {
    this.kinds = kinds;
    this.guard = guard;
    this.instance = instance;
    this.poolId = pool.id();
    this.poolName = pool.name();
    this.receivers = receivers;
    this.gauges = new AlarmGauges(describer, guard);
  }

  /** Records changes for the next {@link #update}. May be called by any thread. */
  public void settingsChanged(List<SettingsChange> changes) {
    gauges.settingsChanged(changes);
  }

  /** Records a task's wait for the next {@link #update}. May be called by any thread. */
  public void taskWaited(long nanos, Supplier<String> kind) {
    gauges.slowestWait.record(nanos, kind);
  }

  /** Records a task's run for the next {@link #update}. May be called by any thread. */
  public void taskRan(long nanos, Supplier<String> kind) {
    gauges.slowestRun.record(nanos, kind);
  }

  /**
   * Sends the notices that are due, and returns the reasons for the pool's health, worst first.
   *
   * @param interval the counts since the last update
   */
  public List<Health.Reason> update(
      RegisteredPool pool,
      PoolSettings settings,
      PoolSnapshot snapshot,
      PoolSnapshot.Counts interval,
      long now) {
    Inspection reading = new Inspection(pool, settings, snapshot, interval, kinds, now);
    reading.begin();
    List<Shown> shown = new ArrayList<>();
    for (AlarmKind kind : KINDS) {
      AlarmState state = states.computeIfAbsent(kind, unused -> new AlarmState());
      AlarmRule rule = ruleOf(kind, settings);
      // Guarded, since an exception here would lose the notices that are due already.
      Measurement measured =
          snapshot.measures(kind)
              ? guard.read(() -> gauges.measure(kind, rule, reading, state.isNoticeDeferred()))
              : null;
      Measurement measurement = measured != null ? measured : Measurement.unknown(kind);
      State due = state.update(rule, measurement, now);
      if (due == State.CLEARED) {
        send(kind, due, "It was up for " + Text.duration(state.sinceUp(now)) + ".");
      } else if (state.isUp() || (state.holds() && measurement.atOnce())) {
        shown.add(new Shown(kind, state, measurement, due == State.RAISED));
      }
      if (kind == AlarmKind.THREADS_BUSY && state.holds() && TRUE.equals(snapshot.tasksDue())) {
        reading.followKinds();
      }
    }
    return report(shown);
  }

  private List<Health.Reason> report(List<Shown> shown) {
    List<Health.Reason> reasons = new ArrayList<>();
    List<Notice> up = new ArrayList<>();
    Set<String> named = new HashSet<>();
    shown.sort(comparing(alarm -> Health.given(alarm.kind)));
    for (Shown alarm : shown) {
      AlarmKind kind = alarm.kind;
      boolean current = alarm.state.holds() || alarm.measurement.isUnknown();
      String text =
          current
              ? alarm.measurement.text().get()
              : "Recovering from the alarm " + kind.key() + ".";
      Culprit culprit =
          requireNonNullElse(
              current ? guard.read(alarm.measurement.culprit()) : null, Culprit.NONE);
      if (alarm.announce) {
        send(kind, State.RAISED, text + culprit.inNotice());
      }
      String reason = named.add(culprit.text()) ? text + culprit.text() : text;
      reasons.add(new Health.Reason(Health.given(kind), kind, reason, culprit.kind()));
      if (alarm.state.isUp()) {
        up.add(
            new Notice(
                alarm.state.upAt(),
                instance.get(),
                poolName,
                poolId,
                kind,
                State.RAISED,
                text + culprit.text()));
      }
    }
    active = List.copyOf(up);
    return List.copyOf(reasons);
  }

  /** Returns the rule, turned off if it is that of a slow-task alarm without a threshold. */
  private static AlarmRule ruleOf(AlarmKind kind, PoolSettings settings) {
    AlarmRule rule = settings.alarm(kind);
    boolean optional = kind == AlarmKind.SLOW_RUN || kind == AlarmKind.SLOW_WAIT;
    return optional && rule.threshold() == 0
        ? new AlarmRule(false, 0, rule.duration(), rule.quietPeriod())
        : rule;
  }

  /** Clears the alarms of a pool that has ended. */
  public void clearAll() {
    states.forEach(
        (kind, state) -> {
          if (state.lower()) {
            send(kind, State.CLEARED, "The pool has ended.");
          }
        });
  }

  /** Returns the alarms that were up at the last {@link #update}, announced or not. */
  public List<Notice> active() {
    return active;
  }

  public List<Notice> noticesOldestFirst() {
    synchronized (notices) {
      return List.copyOf(notices);
    }
  }

  private void send(AlarmKind kind, State state, String message) {
    Notice notice =
        new Notice(Instant.now(), instance.get(), poolName, poolId, kind, state, message);
    synchronized (notices) {
      if (notices.size() == NOTICES_KEPT) {
        notices.removeFirst();
      }
      notices.addLast(notice);
    }
    receivers.accept(notice);
  }
}
