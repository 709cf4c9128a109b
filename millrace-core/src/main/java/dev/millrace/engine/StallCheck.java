package dev.millrace.engine;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.millrace.engine.lane.Lanes;
import dev.millrace.engine.report.PoolLog.Topic;
import dev.millrace.engine.worker.WorkerRegistry;
import dev.millrace.internal.support.Text;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Reports, once per stall, a pool in which tasks wait and none ends. */
final class StallCheck {
  /** The time without progress that is a stall if no worker is runnable, as in a deadlock. */
  private static final long BLOCKED_NANOS = 5_000_000_000L;

  /** Longer, since a runnable worker may be computing. It may also hang in a socket read. */
  private static final long RUNNABLE_NANOS = 60_000_000_000L;

  private static final long RECHECK_NANOS = 1_000_000_000L;
  private static final int MAX_STACKS = 8;
  private static final int MAX_FRAMES = 30;

  private final Engine engine;

  // Written by the housekeeper.
  private volatile long stalledSince = System.nanoTime();
  private boolean wasProgressing = true;
  private long lastDue;

  /** The {@code stalledSince} of the last reported stall. Written by a helper thread. */
  private volatile long reportedStall;

  StallCheck(Engine engine) {
    this.engine = engine;
  }

  /** Returns whether {@link #report} should run. The housekeeper calls this at each tick. */
  boolean isDue(boolean progressing) {
    long now = System.nanoTime();
    if (progressing || wasProgressing) {
      stalledSince = now;
      lastDue = now;
    }
    wasProgressing = progressing;
    if (now - stalledSince < BLOCKED_NANOS
        || now - lastDue < RECHECK_NANOS
        || reportedStall == stalledSince) {
      return false;
    }
    lastDue = now;
    return true;
  }

  void report() {
    long since = stalledSince;
    long nanos = System.nanoTime() - since;
    List<Thread> threads =
        engine.registry.running().stream().map(WorkerRegistry.Running::thread).toList();
    boolean anyRunnable = threads.stream().anyMatch(t -> t.getState() == Thread.State.RUNNABLE);
    if (nanos < (anyRunnable ? RUNNABLE_NANOS : BLOCKED_NANOS) || !anyTaskWaits()) {
      return;
    }
    reportedStall = since;
    engine.events.flight.stalled(nanos, engine.queue.size());
    engine.log.warn(
        Topic.STALL,
        () ->
            "has stalled: no task has ended for "
                + TimeUnit.NANOSECONDS.toSeconds(nanos)
                + " s, and "
                + engine.queue.size()
                + " are queued. If its workers wait for tasks in their own queue, this is a"
                + " deadlock. "
                + (threads.size() < engine.registry.activeCount()
                    ? "The stacks of the oldest " + threads.size() + ":"
                    : "Their stacks:")
                + stacks(threads),
        null);
  }

  private boolean anyTaskWaits() {
    Lanes lanes = engine.queue.lanes();
    return engine.queue.hasDue() || (lanes != null && lanes.queued() > 0);
  }

  /** Returns the distinct stacks, each under the names of the threads that have it. */
  private static String stacks(List<Thread> threads) {
    Map<String, List<Thread>> byStack =
        threads.stream().collect(groupingBy(StallCheck::stackOf, LinkedHashMap::new, toList()));
    return byStack.entrySet().stream()
        .limit(MAX_STACKS)
        .map(group -> "\n  " + heading(group.getValue()) + group.getKey())
        .collect(joining());
  }

  private static String heading(List<Thread> members) {
    return members.stream()
        .limit(MAX_STACKS)
        .map(thread -> '"' + Text.oneLine(thread.getName()) + '"')
        .collect(joining(" ", "", " (" + members.size() + ", " + members.get(0).getState() + ")"));
  }

  private static String stackOf(Thread thread) {
    return Arrays.stream(thread.getStackTrace())
        .limit(MAX_FRAMES)
        .map(frame -> "\n    at " + frame)
        .collect(joining());
  }
}
