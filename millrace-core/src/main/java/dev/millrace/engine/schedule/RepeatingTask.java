package dev.millrace.engine.schedule;

import dev.millrace.engine.report.Outcome;
import dev.millrace.internal.timer.TimerQueue;
import dev.millrace.policy.Repeat;
import dev.millrace.stats.TaskFailure.Kind;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A job of {@code repeat}: it survives failures, and skips the runs that it has missed. */
final class RepeatingTask extends PeriodicTask {
  private final long jitterNanos;
  private final long runTimeoutNanos;

  /** When the next run is due, before jitter. Written by the threads of the previous cycle. */
  private long plannedStart;

  /** Whether the latest run threw. Written by the thread that runs it. */
  private volatile boolean threw;

  /** Gives the job a {@code toString} with its name, for failure reports. */
  private record Job(String name, Runnable body) implements Runnable {
    @Override
    public void run() {
      body.run();
    }

    @Override
    public String toString() {
      return "job \"" + name + "\"";
    }
  }

  RepeatingTask(Timers scheduler, Repeat schedule, Runnable job, long now) {
    super(
        scheduler,
        new Job(schedule.name(), job),
        now,
        TimeUnit.NANOSECONDS.convert(schedule.firstDelay()),
        TimeUnit.NANOSECONDS.convert(schedule.period()),
        true);
    this.jitterNanos = TimeUnit.NANOSECONDS.convert(schedule.jitter());
    this.runTimeoutNanos = TimeUnit.NANOSECONDS.convert(schedule.runTimeout());
    this.plannedStart = deadline();
    setDeadline(jittered());
  }

  private long jittered() {
    return TimerQueue.after(
        plannedStart, jitterNanos == 0 ? 0 : ThreadLocalRandom.current().nextLong(jitterNanos));
  }

  @Override
  public void run() {
    threw = false;
    // A run that starts late replaces all the runs that were due up to now.
    long late = (scheduler.now() - deadline()) / periodNanos;
    if (late > 0 && container() == null) {
      skip(late);
    }
    super.run();
  }

  @Override
  long nextDeadline() {
    plannedStart = TimerQueue.after(plannedStart, periodNanos);
    // A run is missed if the previous run ended after this run's latest possible start.
    long past = scheduler.now() - TimerQueue.after(plannedStart, jitterNanos);
    if (past > 0) {
      skip((past - 1) / periodNanos + 1);
    }
    return jittered();
  }

  private void skip(long runs) {
    scheduler.counters.missedRuns.add(runs);
    plannedStart = TimerQueue.after(plannedStart, runs * periodNanos);
  }

  @Override
  protected void setException(Throwable failure) {
    if (!timedOut && !isDone()) {
      threw = true;
      owner().failures().report(task(), failure, Kind.THREW);
    }
  }

  @Override
  public long runTimeoutNanos(long poolSetting) {
    return runTimeoutNanos > 0 ? runTimeoutNanos : poolSetting;
  }

  @Override
  public boolean overran(Thread thread, TimeoutException cause) {
    // A run that has thrown is over, and its thread is in the failure listener.
    return (isCancelled() || !threw) && super.overran(thread, cause);
  }

  @Override
  Outcome outcomeOfCycle() {
    return threw ? Outcome.FAILED : super.outcomeOfCycle();
  }

  @Override
  void startNextCycle() {
    threw = false;
    super.startNextCycle();
  }
}
