package dev.millrace.monitor.internal.alarm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.millrace.ManagedPool;
import dev.millrace.RegisteredPool;
import dev.millrace.monitor.internal.support.Describer;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.settings.AlarmKind;
import dev.millrace.settings.AlarmRule;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.RunningTask;
import dev.millrace.stats.SettingsChange;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Measures, for one pool, the value that each kind of alarm compares with its threshold. */
final class AlarmGauges {
  /** Once a task has been queued this long, a worker that looks idle is only between two tasks. */
  private static final Duration BACKLOG = Duration.ofMillis(100);

  final SlowestTask slowestRun = new SlowestTask("ran for", "has been running for");
  final SlowestTask slowestWait = new SlowestTask("waited for", "has been waiting for");

  private final Describer describer;

  /** Guarded by this. */
  private final SettingsChanges changesSinceReading = new SettingsChanges();

  // Confined to the monitor's thread.
  private final SettingsChanges changesToReport = new SettingsChanges();
  private final MinuteCount changes = new MinuteCount();
  private final MinuteCount rejections = new MinuteCount();
  private final MinuteCount failures = new MinuteCount();
  private boolean tasksWereWaiting;
  private long lastCompleted;
  private long stalledSince;

  AlarmGauges(Describer describer) {
    this.describer = describer;
  }

  /** May be called by any thread. */
  synchronized void settingsChanged(List<SettingsChange> newChanges) {
    changesSinceReading.add(newChanges);
  }

  /**
   * Must be called once for each kind at each reading, if the snapshot {@linkplain
   * PoolSnapshot#measures measures} it. The result may refer to a task, so do not keep it.
   *
   * @param interval the counts since the last reading
   * @param noticeDeferred whether the quiet period is holding back a notice of this kind
   */
  Measurement measure(
      AlarmKind kind,
      AlarmRule rule,
      RegisteredPool pool,
      PoolSnapshot snapshot,
      PoolSnapshot.Counts interval,
      boolean noticeDeferred,
      long now) {
    return switch (kind) {
      case QUEUE_FULL -> queueFull(pool, snapshot);
      case THREADS_BUSY -> threadsBusy(snapshot);
      case REJECTIONS ->
          counted(
              rejections.advance(now, requireNonNullElse(interval.rejected(), 0L)),
              "refused or dropped");
      case FAILURES ->
          counted(failures.advance(now, requireNonNullElse(interval.failed(), 0L)), "failed");
      case STUCK_TASK -> stuckTask(oldestRunning(pool));
      case STALLED -> stalled(snapshot, now);
      case SETTINGS_CHANGED -> changedSettings(noticeDeferred, now);
      case HELD_BACK -> heldBack(snapshot.heldBack());
      case SLOW_RUN -> slowRun(rule, pool, noticeDeferred, now);
      case SLOW_WAIT ->
          slowestWait.measure(
              rule,
              requireNonNull(snapshot.oldestQueued()),
              () -> Kinds.mostQueued(pool),
              noticeDeferred,
              now);
      case SETTINGS_REFUSED -> throw new IllegalArgumentException(kind + " is no pool's alarm");
    };
  }

  private static Measurement queueFull(RegisteredPool pool, PoolSnapshot snapshot) {
    long capacity = requireNonNullElse(snapshot.queueCapacity(), 0);
    if (capacity == 0) {
      return Measurement.ZERO; // Neither an unbounded queue nor a hand-off can fill up.
    }
    long queued = requireNonNull(snapshot.queued());
    return new Measurement(
        (double) queued / capacity,
        () ->
            "The queue is %s%% full (%s of %s)."
                .formatted(100 * queued / capacity, Text.number(queued), Text.number(capacity)),
        () -> Kinds.mostQueued(pool),
        false);
  }

  private static Measurement heldBack(List<KindStats> kinds) {
    return new Measurement(
        kinds.stream().mapToInt(KindStats::queued).sum(),
        () -> "The pool is holding back " + Kinds.names(kinds) + ", so that others find a thread.",
        () -> kinds.stream().limit(Kinds.MAX_LISTED).map(Kinds::describe).collect(joining()),
        false);
  }

  private static Measurement threadsBusy(PoolSnapshot snapshot) {
    int active = requireNonNull(snapshot.activeThreads());
    Duration oldest = requireNonNullElse(snapshot.oldestQueued(), Duration.ZERO);
    boolean backlog =
        active > 0 && !snapshot.limitsMayDelayTasks() && oldest.compareTo(BACKLOG) >= 0;
    int busy = backlog ? requireNonNull(snapshot.threads()) : active;
    int reachable = requireNonNull(snapshot.reachableThreads());
    return new Measurement(
        (double) busy / reachable,
        () ->
            "%s of %s busy%s."
                .formatted(
                    Text.number(busy),
                    Text.count(reachable, "thread"),
                    backlog ? ", and a task has waited " + Text.duration(oldest) : ""));
  }

  private static Measurement counted(long tasks, String verb) {
    return new Measurement(
        tasks, () -> Text.count(tasks, "task") + " " + verb + " in the last minute.");
  }

  private static @Nullable RunningTask oldestRunning(RegisteredPool pool) {
    List<RunningTask> oldestFirst =
        pool instanceof ManagedPool own ? own.runningTasks(false) : List.of();
    return oldestFirst.isEmpty() ? null : oldestFirst.get(0);
  }

  private Measurement stuckTask(@Nullable RunningTask oldest) {
    if (oldest == null) {
      return Measurement.ZERO;
    }
    return new Measurement(
        Measurement.seconds(oldest.age()),
        () ->
            "A task has been running for %s on %s."
                .formatted(Text.duration(oldest.age()), Text.line(oldest.thread())),
        () -> identify(oldest),
        false);
  }

  private Measurement slowRun(
      AlarmRule rule, RegisteredPool pool, boolean noticeDeferred, long now) {
    RunningTask oldest = rule.enabled() ? oldestRunning(pool) : null;
    return oldest == null
        ? slowestRun.measure(rule, Duration.ZERO, () -> "", noticeDeferred, now)
        : slowestRun.measure(rule, oldest.age(), () -> identify(oldest), noticeDeferred, now);
  }

  private String identify(RunningTask task) {
    return " It is " + describer.name(task.task()) + ".";
  }

  private Measurement stalled(PoolSnapshot snapshot, long now) {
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
        () -> "Tasks are waiting, and none has ended for " + Text.duration(stall) + ".");
  }

  /** New changes replace those in the text, unless those have yet to be sent in a notice. */
  private synchronized Measurement changedSettings(boolean noticeDeferred, long now) {
    long count = changesSinceReading.count();
    if (count > 0 && !noticeDeferred) {
      changesToReport.clear();
    }
    changesToReport.add(changesSinceReading);
    changesSinceReading.clear();
    return new Measurement(
        changes.advance(now, count), changesToReport::describe, () -> "", count > 0);
  }
}
