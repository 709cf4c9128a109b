package dev.millrace.monitor;

import dev.millrace.ManagedPool;
import dev.millrace.settings.AlarmKind;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.RunningTask;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Measures, for one pool, what each of the alarms watches. */
final class Symptoms {
  /** With a task in line for this long, a worker that looks idle is only between two tasks. */
  private static final Duration BACKLOG = Duration.ofMillis(100);

  private final Describer describer;
  private final SettingsNews changes;

  // For the monitor's thread alone.
  private final MinuteCount rejections = new MinuteCount();
  private final MinuteCount failures = new MinuteCount();
  private boolean wasWaiting;
  private long stillSince;

  Symptoms(Describer describer, SettingsNews changes) {
    this.describer = describer;
    this.changes = changes;
  }

  /** Returns a finding for every kind. They may refer to a task, so do not keep them. */
  Map<AlarmKind, Finding> measure(
      ManagedPool pool, Snapshot snapshot, Snapshot.Counts interval, long now) {
    Map<AlarmKind, Finding> findings = new EnumMap<>(AlarmKind.class);
    for (AlarmKind kind : AlarmKind.values()) {
      findings.put(
          kind,
          switch (kind) {
            case QUEUE_FULL -> queueFull(snapshot);
            case THREADS_BUSY -> threadsBusy(snapshot);
            case REJECTIONS ->
                counted(rejections.advance(now, interval.rejected()), "refused or dropped");
            case FAILURES -> counted(failures.advance(now, interval.failed()), "failed");
            case STUCK_TASK -> stuckTask(pool);
            case STALLED -> stalled(snapshot, interval.completed() > 0, now);
            case SETTINGS_CHANGED -> changes.measure(now);
          });
    }
    return findings;
  }

  private static Finding queueFull(Snapshot snapshot) {
    if (!snapshot.queueCanFill()) {
      return Finding.NOTHING;
    }
    long queued = snapshot.stats().queued();
    long capacity = snapshot.stats().queueCapacity();
    return new Finding(
        (double) queued / capacity,
        () ->
            "The queue is %s%% full (%s of %s)."
                .formatted(100 * queued / capacity, Text.number(queued), Text.number(capacity)));
  }

  private static Finding threadsBusy(Snapshot snapshot) {
    PoolStats stats = snapshot.stats();
    boolean backlog = stats.activeThreads() > 0 && snapshot.oldestQueued().compareTo(BACKLOG) >= 0;
    int busy = backlog ? stats.threads() : stats.activeThreads();
    int reachable = snapshot.reachableThreads();
    return new Finding(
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

  private static Finding counted(long tasks, String verb) {
    return new Finding(
        tasks, () -> Text.count(tasks, "task") + " " + verb + " in the last minute.");
  }

  private Finding stuckTask(ManagedPool pool) {
    List<RunningTask> running = pool.runningTasks(false);
    if (running.isEmpty()) {
      return Finding.NOTHING;
    }
    RunningTask oldest = running.get(0);
    return new Finding(
        seconds(oldest.age()),
        () ->
            "A task has been running for %s on %s."
                .formatted(Text.duration(oldest.age()), Text.line(oldest.thread())),
        () -> " It is " + describer.name(oldest.task()) + ".",
        false);
  }

  private Finding stalled(Snapshot snapshot, boolean anyEnded, long now) {
    if (anyEnded || !wasWaiting) {
      stillSince = now;
    }
    wasWaiting = snapshot.tasksWait();
    if (!wasWaiting) {
      return Finding.NOTHING;
    }
    Duration still = Duration.ofNanos(now - stillSince);
    return new Finding(
        seconds(still),
        () -> "Tasks are waiting, and none has ended for " + Text.duration(still) + ".");
  }

  private static double seconds(Duration duration) {
    return duration.getSeconds() + duration.getNano() / 1e9;
  }
}
