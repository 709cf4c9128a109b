package dev.millrace.engine.schedule;

import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.execution.TaskCompletion;
import dev.millrace.engine.execution.TaskCompletion.Disposal;
import dev.millrace.engine.helper.JvmExit;
import dev.millrace.engine.report.Outcome;
import dev.millrace.engine.report.PoolLog;
import dev.millrace.engine.report.PoolLog.Topic;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.task.TaskOwner;
import dev.millrace.internal.timer.TimerQueue;
import java.util.ArrayList;
import java.util.List;

/** The three policies of a {@code ScheduledThreadPoolExecutor} on when a timer leaves unrun. */
public final class TimerPolicies {
  public volatile boolean removeOnCancel;
  public volatile boolean delayedOutliveShutdown;
  public volatile boolean periodicOutliveShutdown;

  private final PoolTraits traits;
  private final RunState state;
  private final PoolLog log;
  private final TaskOwner owner;
  private final TaskCompletion completion;
  private final TimerTaskQueue queue;

  public TimerPolicies(
      PoolTraits traits,
      RunState state,
      PoolLog log,
      TaskOwner owner,
      TaskCompletion completion,
      TimerTaskQueue queue) {
    this.traits = traits;
    this.state = state;
    this.log = log;
    this.owner = owner;
    this.completion = completion;
    this.queue = queue;
    this.removeOnCancel = traits.fromBuilder() && !owner.hooksSeeAll();
    this.delayedOutliveShutdown = !traits.fromBuilder();
  }

  boolean periodicMayRun() {
    int now = state.state();
    return now == RunState.RUNNING || (now == RunState.SHUTDOWN && periodicOutliveShutdown);
  }

  /** After shutdown a cancelled timer does not delay termination, whatever the policy. */
  void withdrawIfCancelled(ScheduledTask<?> timer) {
    if (timer.isCancelled() && (removeOnCancel || !(state.isRunning() || isDueForHooks(timer)))) {
      owner.withdraw(timer);
    }
  }

  private boolean isDueForHooks(ScheduledTask<?> timer) {
    return owner.hooksSeeAll() && timer.deadline() <= queue.timers.now();
  }

  /** Removes the timers that do not outlive the shutdown. The caller holds termination off. */
  public void shutdown() {
    long now = queue.timers.now();
    List<ScheduledTask<?>> unwanted = queue.pending();
    unwanted.removeIf(
        timer ->
            !timer.isAnyCancelled()
                && (timer.isPeriodic()
                    ? periodicOutliveShutdown
                    : delayedOutliveShutdown || timer.deadline() <= now));
    cancel(unwanted);
  }

  /**
   * Cancels the timers that would keep an exiting JVM alive. Containers call {@code close()} from a
   * shutdown hook on whatever has one, where they would call {@code shutdown()} on the JDK's class.
   */
  public void jvmExits() {
    periodicOutliveShutdown = false;
    shutdown();
    long horizon = TimerQueue.after(queue.timers.now(), JvmExit.GRACE_NANOS);
    List<ScheduledTask<?>> distant = queue.pending();
    distant.removeIf(timer -> timer.deadline() <= horizon);
    cancel(distant);
    if (!distant.isEmpty() && !traits.fromBuilder()) { // A builder's has just logged it.
      log.warn(
          Topic.SHUTDOWN,
          "cancelled " + distant.size() + " timers that were pending as the JVM exited.");
    }
  }

  /** Removes and cancels timers because of the shutdown. */
  void cancel(List<ScheduledTask<?>> unwanted) {
    List<Runnable> live = new ArrayList<>();
    for (ScheduledTask<?> timer : unwanted) {
      Runnable entry = timer.entry();
      if (!queue.timers.remove(timer)) {
        continue;
      }
      if (timer.isAnyCancelled()) {
        completion.end(entry, Outcome.CANCELLED);
      } else {
        live.add(entry);
      }
    }
    cancelUnqueued(live);
  }

  /** For a periodic task that was running at shutdown, its next run is what counts as cancelled. */
  void cancelUnqueued(List<Runnable> entries) {
    completion.endAll(entries, Outcome.CANCELLED, Disposal.CANCEL, "the pool is shut down");
    if (!entries.isEmpty() && traits.fromBuilder()) {
      log.warn(
          Topic.SHUTDOWN, "cancelled " + entries.size() + " timers that were pending at shutdown.");
    }
  }
}
