package dev.millrace.monitor.internal.alarm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.monitor.internal.inspection.Culprit;
import dev.millrace.monitor.internal.inspection.Inspection;
import dev.millrace.monitor.internal.inspection.Inspectors;
import dev.millrace.monitor.internal.inspection.OldestRun;
import dev.millrace.monitor.internal.inspection.PoolSnapshot;
import dev.millrace.monitor.internal.support.Describer;
import dev.millrace.monitor.internal.support.ReadGuard;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.settings.AlarmKind;
import dev.millrace.settings.AlarmRule;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.SettingsChange;
import dev.millrace.task.TaskInspector;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/** Measures, for one pool, the value that each kind of alarm compares with its threshold. */
final class AlarmGauges {
  final SlowestTask slowestRun = new SlowestTask("ran for", "has been running for");
  final SlowestTask slowestWait = new SlowestTask("waited for", "has been waiting for");

  private final Describer describer;
  private final ReadGuard guard;

  /** Guarded by this. */
  private final SettingsChanges changesSinceReading = new SettingsChanges();

  // Confined to the monitor's thread.
  private final SettingsChanges changesToReport = new SettingsChanges();
  private final MinuteCount changes = new MinuteCount();
  private final MinuteCount rejections = new MinuteCount();
  private final MinuteCount failures = new MinuteCount();
  private final Saturation saturation = new Saturation();
  private OldestRun namedRun = OldestRun.NONE;
  private Culprit nameOfRun = Culprit.NONE;
  private boolean tasksWereWaiting;
  private long lastCompleted;
  private long stalledSince;

  AlarmGauges(Describer describer, ReadGuard guard) {
    this.guard = guard;
    this.describer = describer;
  }

  /** May be called by any thread. */
  synchronized void settingsChanged(List<SettingsChange> newChanges) {
    changesSinceReading.add(newChanges);
  }

  /**
   * Must be called once for each kind at each reading, if the snapshot {@linkplain
   * PoolSnapshot#measures measures} it, and for all of them before a culprit is asked for. The
   * result holds the pool, so do not keep it.
   *
   * @param noticeDeferred whether the quiet period is holding back a notice of this kind
   */
  Measurement measure(AlarmKind kind, AlarmRule rule, Inspection reading, boolean noticeDeferred) {
    PoolSnapshot snapshot = reading.snapshot;
    long now = reading.now;
    return switch (kind) {
      case QUEUE_FULL -> queueFull(reading);
      case THREADS_BUSY -> threadsBusy(reading);
      case REJECTIONS -> rejections(reading);
      case FAILURES -> failures(reading);
      case STUCK_TASK -> stuckTask(reading);
      case STALLED -> stalled(reading);
      case SETTINGS_CHANGED -> changedSettings(noticeDeferred, now);
      case HELD_BACK -> heldBack(reading);
      case SLOW_RUN ->
          slowestRun.measure(
              rule,
              requireNonNull(snapshot.oldestRun()).age(),
              () -> oldestTask(reading),
              noticeDeferred,
              now);
      case SLOW_WAIT ->
          slowestWait.measure(
              rule,
              requireNonNull(snapshot.oldestQueued()),
              () -> congestion(reading),
              noticeDeferred,
              now);
      case SETTINGS_REFUSED -> throw new IllegalArgumentException(kind + " is no pool's alarm");
    };
  }

  private Culprit congestion(Inspection reading) {
    return reading.culprit(
        kinds ->
            kinds.ofCongestion(
                reading.snapshot,
                reading.settings,
                saturation.allBusy(),
                saturation.lowestRecentLimit()));
  }

  private Measurement queueFull(Inspection reading) {
    long capacity = requireNonNullElse(reading.snapshot.queueCapacity(), 0);
    if (capacity == 0) {
      return Measurement.ZERO; // Neither an unbounded queue nor a hand-off can fill up.
    }
    long queued = requireNonNull(reading.snapshot.queued());
    return new Measurement(
            (double) queued / capacity,
            () ->
                "The queue is %s%% full (%s of %s)."
                    .formatted(100 * queued / capacity, Text.number(queued), Text.number(capacity)),
            () -> congestion(reading))
        .shownAtOnce();
  }

  private static Measurement heldBack(Inspection reading) {
    List<KindStats> kinds = reading.heldBack();
    if (kinds == null) {
      return Measurement.unknown(AlarmKind.HELD_BACK);
    }
    // Threads are free, so no other alarm says that these tasks wait.
    Duration oldest = requireNonNullElse(reading.snapshot.oldestQueued(), Duration.ZERO);
    boolean longWait = Saturation.isLongWait(oldest, AlarmKind.HELD_BACK, reading.settings);
    Measurement measurement =
        new Measurement(
            kinds.stream().mapToInt(KindStats::queued).sum(),
            () ->
                "The pool is holding back %s, so that others find a thread.%s"
                    .formatted(
                        Culprit.names(kinds),
                        longWait ? " A task has waited " + Text.duration(oldest) + "." : ""),
            () -> Culprit.ofListed(kinds));
    return longWait ? measurement.shownAtOnce() : measurement;
  }

  private Measurement threadsBusy(Inspection reading) {
    List<KindStats> heldBack = reading.heldBack();
    boolean limited = reading.snapshot.queuedInLanes() || (heldBack != null && !heldBack.isEmpty());
    boolean progressed = requireNonNullElse(reading.interval.completed(), 0L) > 0;
    return saturation.measure(
        reading.snapshot,
        reading.settings,
        limited,
        progressed,
        () -> congestion(reading),
        reading.now);
  }

  private Measurement rejections(Inspection reading) {
    long recent = requireNonNullElse(reading.interval.rejected(), 0L);
    // Once the pool has room again, what it is running now is not what filled it.
    boolean stillFull = recent > 0 || saturation.allBusy();
    return counted(
        rejections.advance(reading.now, recent),
        "refused or dropped",
        () -> stillFull ? congestion(reading) : Culprit.NONE);
  }

  private Measurement failures(Inspection reading) {
    long tasks = failures.advance(reading.now, requireNonNullElse(reading.interval.failed(), 0L));
    return counted(
        tasks, "failed", () -> reading.culprit(kinds -> kinds.ofFailures((double) tasks)));
  }

  private static Measurement counted(long tasks, String verb, Supplier<Culprit> culprit) {
    return new Measurement(
        tasks, () -> Text.count(tasks, "task") + " " + verb + " in the last minute.", culprit);
  }

  private Measurement stuckTask(Inspection reading) {
    OldestRun oldest = requireNonNull(reading.snapshot.oldestRun());
    return new Measurement(
        Measurement.seconds(oldest.age()),
        () ->
            "A task has been running for %s on %s."
                .formatted(Text.duration(oldest.age()), Text.line(oldest.thread())),
        () -> oldestTask(reading));
  }

  /** Names each run once, since its {@code toString} can take a second. */
  private Culprit oldestTask(Inspection reading) {
    OldestRun oldest = requireNonNull(reading.snapshot.oldestRun());
    if (nameOfRun.equals(Culprit.NONE)
        || !namedRun.continuesAs(oldest.id(), oldest.thread(), oldest.age())) {
      TaskInspector inspector = Inspectors.of(reading.pool).orElseThrow();
      nameOfRun = requireNonNullElse(guard.read(() -> name(oldest, inspector)), Culprit.NONE);
    }
    namedRun = oldest;
    return nameOfRun;
  }

  private Culprit name(OldestRun run, TaskInspector inspector) {
    return inspector.runningTasks(false).stream()
        .filter(task -> run.continuesAs(task.id(), task.thread(), task.age()))
        .findFirst()
        .map(task -> Culprit.ofTask(describer.name(task.task())))
        .orElse(Culprit.NONE);
  }

  private Measurement stalled(Inspection reading) {
    PoolSnapshot snapshot = reading.snapshot;
    long now = reading.now;
    long completed = requireNonNull(snapshot.counts().completed());
    if (completed != lastCompleted || !tasksWereWaiting) {
      stalledSince = now;
    }
    lastCompleted = completed;
    tasksWereWaiting =
        requireNonNull(snapshot.tasksDue())
            && requireNonNull(snapshot.activeThreads()) >= requireNonNull(snapshot.threads());
    if (!tasksWereWaiting) {
      return Measurement.ZERO;
    }
    Duration stall = Duration.ofNanos(now - stalledSince);
    return new Measurement(
        Measurement.seconds(stall),
        () -> "Tasks are waiting, and none has ended for " + Text.duration(stall) + ".",
        () -> congestion(reading));
  }

  /** New changes replace those in the text, unless those have yet to be sent in a notice. */
  private synchronized Measurement changedSettings(boolean noticeDeferred, long now) {
    long count = changesSinceReading.count();
    if (count > 0 && !noticeDeferred) {
      changesToReport.clear();
    }
    changesToReport.add(changesSinceReading);
    changesSinceReading.clear();
    return new Measurement(changes.advance(now, count), changesToReport::describe)
        .asNewEvent(count > 0);
  }
}
