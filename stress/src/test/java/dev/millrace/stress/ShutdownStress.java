package dev.millrace.stress;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LLLL_Result;
import org.openjdk.jcstress.infra.results.LLL_Result;
import org.openjdk.jcstress.infra.results.Z_Result;

/** A pool is shut down as a task arrives, or as its worker falls asleep. */
public final class ShutdownStress {
  private ShutdownStress() {}

  /** With no core threads, a task goes through the queue and only then is a worker started. */
  static MillraceExecutor coldPool() {
    return new MillraceExecutor(0, 1, 1, HOURS, Queues.fifo(1));
  }

  static String answerTo(Runnable submission) {
    try {
      submission.run();
      return "accepted";
    } catch (RejectedExecutionException e) {
      return "refused";
    }
  }

  /** Returns the count once the pool has terminated. */
  static Object atEnd(ExecutorService pool, AtomicInteger count) {
    if (Watchdog.terminates(pool)) {
      return count.get();
    }
    pool.shutdownNow(); // A worker that is left would keep the JVM from ending.
    return "hung";
  }

  /** The result: the answer, the runs, and the outcomes that the pool counted. */
  @JCStressTest
  @Outcome(id = "accepted, 1, 1", expect = ACCEPTABLE, desc = "It ran.")
  @Outcome(id = "refused, 0, 1", expect = ACCEPTABLE, desc = "It was refused.")
  @Outcome(expect = FORBIDDEN, desc = "Not exactly one outcome, or no termination.")
  @State
  public static class TaskRacingShutdownHasOneOutcome {
    private final MillraceExecutor pool = coldPool();
    private final AtomicInteger runs = new AtomicInteger();
    private final StartingLine line = new StartingLine();

    @Actor
    public void submitter(LLL_Result result) {
      line.cross(1_000);
      result.r1 = answerTo(() -> pool.execute(runs::incrementAndGet));
    }

    @Actor
    public void closer() {
      line.cross(1_000);
      pool.shutdown();
    }

    @Arbiter
    public void outcome(LLL_Result result) {
      result.r2 = atEnd(pool, runs);
      result.r3 = pool.stats().total();
    }
  }

  /** The result: the answer, the runs, the tasks returned, and the outcomes counted. */
  @JCStressTest
  @Outcome(id = "accepted, 1, 0, 1", expect = ACCEPTABLE, desc = "It ran.")
  @Outcome(id = "accepted, 0, 1, 1", expect = ACCEPTABLE, desc = "It was returned.")
  @Outcome(id = "refused, 0, 0, 1", expect = ACCEPTABLE, desc = "It was refused.")
  @Outcome(expect = FORBIDDEN, desc = "Not exactly one outcome, or no termination.")
  @State
  public static class TaskRacingShutdownNowHasOneOutcome {
    private final MillraceExecutor pool = coldPool();
    private final AtomicInteger runs = new AtomicInteger();
    private final StartingLine line = new StartingLine();

    @Actor
    public void submitter(LLLL_Result result) {
      line.cross(1_000);
      result.r1 = answerTo(() -> pool.execute(runs::incrementAndGet));
    }

    @Actor
    public void closer(LLLL_Result result) {
      line.cross(1_000);
      result.r3 = pool.shutdownNow().size();
    }

    @Arbiter
    public void outcome(LLLL_Result result) {
      result.r2 = atEnd(pool, runs);
      result.r4 = pool.stats().total();
    }
  }

  /** The result: the answer, whether its future was cancelled, the runs, the outcomes counted. */
  @JCStressTest
  @Outcome(id = "accepted, true, 0, 1", expect = ACCEPTABLE, desc = "The shutdown cancelled it.")
  @Outcome(id = "refused, false, 0, 1", expect = ACCEPTABLE, desc = "It was refused.")
  @Outcome(expect = FORBIDDEN, desc = "Not exactly one outcome, or no termination.")
  @State
  public static class TimerRacingShutdownHasOneOutcome {
    private final MillraceScheduler scheduler = new MillraceScheduler(1);
    private final AtomicInteger runs = new AtomicInteger();
    private final StartingLine line = new StartingLine();
    private Future<?> future;

    public TimerRacingShutdownHasOneOutcome() {
      scheduler.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    @Actor
    public void submitter(LLLL_Result result) {
      line.cross(1_000);
      result.r1 = answerTo(() -> future = scheduler.schedule(runs::incrementAndGet, 1, HOURS));
    }

    @Actor
    public void closer() {
      line.cross(2_000);
      scheduler.shutdown();
    }

    @Arbiter
    public void outcome(LLLL_Result result) {
      result.r3 = atEnd(scheduler, runs);
      result.r2 = future != null && future.isCancelled();
      result.r4 = scheduler.stats().total();
    }
  }

  @JCStressTest
  @Outcome(id = "true", expect = ACCEPTABLE, desc = "The pool terminated.")
  @Outcome(expect = FORBIDDEN, desc = "The worker slept on.")
  @State
  public static class ShutdownWakesWorkerFallingAsleep {
    private final MillraceExecutor pool = new MillraceExecutor(1, 1, 1, HOURS, Queues.fifo(1));
    private final WorkerRace race = new WorkerRace();

    @Actor
    public void starter() {
      pool.execute(race::task);
      race.standAside();
    }

    @Actor
    public void closer(Z_Result result) {
      race.awaitEndOfTask();
      pool.shutdown();
      result.r1 = Watchdog.terminates(pool);
      race.finish(pool);
    }
  }
}
