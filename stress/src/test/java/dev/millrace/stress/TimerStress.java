package dev.millrace.stress;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.millrace.MillraceScheduler;
import dev.millrace.internal.timer.TimerQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LLL_Result;
import org.openjdk.jcstress.infra.results.LL_Result;
import org.openjdk.jcstress.infra.results.Z_Result;

/** Timers that arrive, leave or come round again just as a consumer deals with them. */
public final class TimerStress {
  private TimerStress() {}

  /** One worker, and a first task that is due at once and starts the race. */
  private static final class Bench {
    final MillraceScheduler scheduler = new MillraceScheduler(1);
    final WorkerRace race = new WorkerRace();
    Future<?> contested;

    Bench() {
      scheduler.setRemoveOnCancelPolicy(true);
    }

    void contest(Future<?> future) {
      contested = future;
      race.standAside();
    }

    void contestPeriodicTask() {
      contest(scheduler.scheduleAtFixedRate(race::task, 0, 1, HOURS));
    }

    /** Waits until the worker has finished with the first run, and says what is left of it. */
    String periodicTaskAfterRun() {
      if (!Watchdog.comesTrue(() -> scheduler.getCompletedTaskCount() > 0)) {
        return "hung";
      }
      return (contested.isCancelled() ? "cancelled" : "live")
          + (scheduler.getQueue().isEmpty() ? " and gone" : " and queued");
    }
  }

  @JCStressTest
  @Outcome(id = "true", expect = ACCEPTABLE, desc = "The leader got the new timer.")
  @Outcome(expect = FORBIDDEN, desc = "The leader slept on towards the later one.")
  @State
  public static class EarlierTimerWakesLeaderFallingAsleep {
    private final TimerQueue timers = new TimerQueue(null, () -> {});
    private final BareTimer due = new BareTimer(0);
    private final StartingLine line = new StartingLine();

    public EarlierTimerWakesLeaderFallingAsleep() {
      timers.add(new BareTimer(HOURS.toNanos(1)));
    }

    @Actor
    public void producer() {
      line.cross(800);
      timers.add(due);
    }

    @Actor
    public void leader(Z_Result result) {
      line.cross(500);
      result.r1 = Watchdog.inTime(nanos -> timers.await(nanos, false) == due);
    }
  }

  /** The result: what cancel returned, the runs, and the outcomes counted for the two tasks. */
  @JCStressTest
  @Outcome(id = "true, 0, 2", expect = ACCEPTABLE, desc = "Cancelled before it ran.")
  @Outcome(id = "true, 1, 2", expect = ACCEPTABLE, desc = "Cancelled while it ran.")
  @Outcome(id = "false, 1, 2", expect = ACCEPTABLE, desc = "It ran first.")
  @Outcome(expect = FORBIDDEN, desc = "Not exactly one outcome, or no termination.")
  @State
  public static class TimerCancelledAtExpiryHasOneOutcome {
    private final Bench bench = new Bench();
    private final AtomicInteger runs = new AtomicInteger();

    @Actor
    public void starter() {
      bench.scheduler.execute(bench.race::task);
      bench.contest(bench.scheduler.schedule(runs::incrementAndGet, 0, NANOSECONDS));
    }

    @Actor
    public void canceller(LLL_Result result) {
      bench.race.awaitEndOfTask();
      result.r1 = bench.contested.cancel(false);
      result.r2 = bench.race.finish(bench.scheduler) ? runs.get() : "hung";
      result.r3 = bench.scheduler.stats().total();
    }
  }

  @JCStressTest
  @Outcome(id = "cancelled and gone, true", expect = ACCEPTABLE, desc = "One of them removed it.")
  @Outcome(expect = FORBIDDEN, desc = "It stays queued, or the pool did not terminate.")
  @State
  public static class CancelRemovesPeriodicTaskBeingRequeued {
    private final Bench bench = new Bench();

    @Actor
    public void starter() {
      bench.contestPeriodicTask();
    }

    @Actor
    public void canceller(LL_Result result) {
      bench.race.awaitEndOfTask();
      bench.contested.cancel(false);
      result.r1 = bench.periodicTaskAfterRun();
      result.r2 = bench.race.finish(bench.scheduler);
    }
  }

  @JCStressTest
  @Outcome(id = "cancelled and gone, true", expect = ACCEPTABLE, desc = "One of them ended it.")
  @Outcome(expect = FORBIDDEN, desc = "It lives on, or the pool did not terminate.")
  @State
  public static class ShutdownEndsPeriodicTaskBeingRequeued {
    private final Bench bench = new Bench();

    @Actor
    public void starter() {
      bench.contestPeriodicTask();
    }

    @Actor
    public void closer(LL_Result result) {
      bench.race.awaitEndOfTask();
      bench.scheduler.shutdown();
      result.r1 = bench.periodicTaskAfterRun();
      result.r2 = Watchdog.terminates(bench.scheduler);
      bench.race.finish(bench.scheduler);
    }
  }
}
