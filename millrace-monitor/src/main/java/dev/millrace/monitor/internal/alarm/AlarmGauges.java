package dev.millrace.monitor.internal.alarm;

import dev.millrace.ManagedPool;
import dev.millrace.monitor.internal.support.Describer;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.settings.AlarmKind;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.RunningTask;
import dev.millrace.stats.SettingsChange;
import java.time.Duration;
import java.util.List;

/** Measures, for one pool, the value that each kind of alarm compares with its threshold. */
final class AlarmGauges {
  /** Once a task has been queued this long, a worker that looks idle is only between two tasks. */
  private static final Duration BACKLOG = Duration.ofMillis(100);

  private final Describer describer;

  /** Guarded by this. */
  private final SettingsChanges changesSinceReading = new SettingsChanges();

  // Confined to the monitor's thread.
  private final SettingsChanges changesToReport = new SettingsChanges();
  private final MinuteCount changes = new MinuteCount();
  private final MinuteCount rejections = new MinuteCount();
  private final MinuteCount failures = new MinuteCount();
  private boolean tasksWereWaiting;
  private long stalledSince;

  AlarmGauges(Describer describer) {
    this.describer = describer;
  }

  /** May be called by any thread. */
  synchronized void settingsChanged(List<SettingsChange> newChanges) {
    changesSinceReading.add(newChanges);
  }

  /**
   * Must be called once for each kind at each reading. The result may refer to a task, so do not
   * keep it.
   *
   * @param interval the counts since the last reading
   * @param noticeDeferred whether the quiet period is holding back a notice of this kind
   */
  Measurement measure(
      AlarmKind kind,
      ManagedPool pool,
      PoolSnapshot snapshot,
      PoolSnapshot.Counts interval,
      boolean noticeDeferred,
      long now) {
    return switch (kind) {
      case QUEUE_FULL -> queueFull(snapshot);
      case THREADS_BUSY -> threadsBusy(snapshot);
      case REJECTIONS ->
          counted(rejections.advance(now, interval.rejected()), "refused or dropped");
      case FAILURES -> counted(failures.advance(now, interval.failed()), "failed");
      case STUCK_TASK -> stuckTask(pool);
      case STALLED -> stalled(snapshot, interval.completed() > 0, now);
      case SETTINGS_CHANGED -> changedSettings(noticeDeferred, now);
    };
  }

  private static Measurement queueFull(PoolSnapshot snapshot) {
    if (!snapshot.queueCanFill()) {
      return Measurement.ZERO;
    }
    long queued = snapshot.stats().queued();
    long capacity = snapshot.stats().queueCapacity();
    return new Measurement(
        (double) queued / capacity,
        () ->
            "The queue is %s%% full (%s of %s)."
                .formatted(100 * queued / capacity, Text.number(queued), Text.number(capacity)));
  }

  private static Measurement threadsBusy(PoolSnapshot snapshot) {
    PoolStats stats = snapshot.stats();
    boolean backlog = stats.activeThreads() > 0 && snapshot.oldestQueued().compareTo(BACKLOG) >= 0;
    int busy = backlog ? stats.threads() : stats.activeThreads();
    int reachable = snapshot.reachableThreads();
    return new Measurement(
        (double) busy / reachable,
        () ->
            "%s of %s busy%s."
                .formatted(
                    Text.number(busy),
                    Text.count(reachable, "thread"),
                    backlog
                        ? ", and a task has waited " + Text.duration(snapshot.oldestQueued())
                        : ""));
  }

  private static Measurement counted(long tasks, String verb) {
    return new Measurement(
        tasks, () -> Text.count(tasks, "task") + " " + verb + " in the last minute.");
  }

  private Measurement stuckTask(ManagedPool pool) {
    List<RunningTask> running = pool.runningTasks(false);
    if (running.isEmpty()) {
      return Measurement.ZERO;
    }
    RunningTask oldest = running.get(0);
    return new Measurement(
        seconds(oldest.age()),
        () ->
            "A task has been running for %s on %s."
                .formatted(Text.duration(oldest.age()), Text.line(oldest.thread())),
        () -> " It is " + describer.name(oldest.task()) + ".",
        false);
  }

  private Measurement stalled(PoolSnapshot snapshot, boolean anyEnded, long now) {
    if (anyEnded || !tasksWereWaiting) {
      stalledSince = now;
    }
    tasksWereWaiting = snapshot.tasksWait();
    if (!tasksWereWaiting) {
      return Measurement.ZERO;
    }
    Duration stall = Duration.ofNanos(now - stalledSince);
    return new Measurement(
        seconds(stall),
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

  private static double seconds(Duration duration) {
    return duration.getSeconds() + duration.getNano() / 1e9;
  }
}
