package dev.millrace.stress;

import static dev.millrace.stress.RetirementStress.fateOfNextTask;
import static dev.millrace.stress.ShutdownStress.answerTo;
import static dev.millrace.stress.ShutdownStress.atEnd;
import static dev.millrace.stress.ShutdownStress.coldPool;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LLLL_Result;
import org.openjdk.jcstress.infra.results.LL_Result;

/** A lane's task is stopped, cancelled or given room at the moment when it arrives or starts. */
public final class LaneExitStress {
  private LaneExitStress() {}

  private static MillraceExecutor oneThread() {
    return Ticks.without(new MillraceExecutor(1, 1, 1, HOURS, Queues.fifo(4)));
  }

  /**
   * Each sample calls {@code shutdown} or {@code shutdownNow}, on the lane or on its pool. The
   * result: the answer, the runs, the tasks returned, and the outcomes counted.
   */
  @JCStressTest
  @Outcome(id = "accepted, 1, 0, 1", expect = ACCEPTABLE, desc = "It ran.")
  @Outcome(id = "accepted, 0, 1, 1", expect = ACCEPTABLE, desc = "It was returned.")
  @Outcome(id = "refused, 0, 0, 1", expect = ACCEPTABLE, desc = "It was refused.")
  @Outcome(expect = FORBIDDEN, desc = "Not exactly one outcome, or no termination.")
  @State
  public static class LaneTaskRacingShutdownHasOneOutcome {
    private final MillraceExecutor pool = Ticks.without(coldPool());
    private final Lane lane = pool.lane("lane");
    private final ExecutorService closed = ThreadLocalRandom.current().nextBoolean() ? pool : lane;
    private final boolean now = ThreadLocalRandom.current().nextBoolean();
    private final AtomicInteger runs = new AtomicInteger();
    private final StartingLine line = new StartingLine();

    @Actor
    public void submitter(LLLL_Result result) {
      line.cross(1_000);
      result.r1 = answerTo(() -> lane.execute(runs::incrementAndGet));
    }

    @Actor
    public void closer(LLLL_Result result) {
      line.cross(2_000);
      if (now) {
        result.r3 = closed.shutdownNow().size();
      } else {
        closed.shutdown();
        result.r3 = 0;
      }
      // Nothing may start in a lane that has terminated.
      result.r2 = lane.isTerminated() ? runs.get() : null;
    }

    @Arbiter
    public void outcome(LLLL_Result result) {
      Object atLanesEnd = result.r2 != null ? result.r2 : atEnd(lane, runs);
      pool.shutdown();
      result.r2 = atLanesEnd.equals(atEnd(pool, runs)) ? atLanesEnd : "late";
      result.r4 = lane.stats().total();
    }
  }

  /** The result: what cancel() said, the fate of a later task, the runs, the outcomes counted. */
  @JCStressTest
  @Outcome(id = "true, ran, 0, 3", expect = ACCEPTABLE, desc = "It was cancelled in time.")
  @Outcome(id = "true, ran, 1, 3", expect = ACCEPTABLE, desc = "It was cancelled as it ran.")
  @Outcome(id = "false, ran, 1, 3", expect = ACCEPTABLE, desc = "It had ended.")
  @Outcome(expect = FORBIDDEN, desc = "The permit was lost, or the task was not counted once.")
  @State
  public static class CancelRacingStartKeepsThePermit {
    private final MillraceExecutor pool = oneThread();
    private final Lane lane = pool.lane("lane", limits -> limits.maxConcurrency(1));
    private final AtomicInteger runs = new AtomicInteger();
    private final WorkerRace race = new WorkerRace();
    private Future<?> future;

    @Actor
    public void starter() {
      lane.execute(race::task);
      future = lane.submit(runs::incrementAndGet);
      race.standAside();
    }

    @Actor
    public void canceller(LLLL_Result result) {
      race.awaitEndOfTask();
      result.r1 = future.cancel(false);
      result.r2 = fateOfNextTask(lane);
      result.r3 = race.finish(pool) ? runs.get() : "hung";
      result.r4 = lane.stats().total();
    }
  }

  /** The result: the fate of the task that may have had to wait, and the outcomes counted. */
  @JCStressTest
  @Outcome(id = "ran, 3", expect = ACCEPTABLE, desc = "It found room, was given it, or started.")
  @Outcome(expect = FORBIDDEN, desc = "It was refused, stranded, or not counted once.")
  @State
  public static class BlockedSubmitterGetsTheRoomThatIsFreed {
    private final MillraceExecutor pool = oneThread();
    private final Lane lane = pool.lane("lane", limits -> limits.queueCapacity(1));
    private final WorkerRace race = new WorkerRace();

    public BlockedSubmitterGetsTheRoomThatIsFreed() {
      pool.setRejectedExecutionHandler(Overload.block(Duration.ofSeconds(10)));
    }

    @Actor
    public void starter() {
      lane.execute(race::task);
      lane.execute(() -> {});
      race.standAside();
    }

    @Actor
    public void submitter(LL_Result result) {
      race.awaitEndOfTask();
      result.r1 = fateOfNextTask(lane);
      result.r2 = race.finish(pool) ? lane.stats().total() : "hung";
    }
  }

  /** The next task lasts until {@code shutdownNow} has returned, and so shows a late interrupt. */
  @JCStressTest
  @Outcome(id = "undisturbed, true", expect = ACCEPTABLE, desc = "Only the lane's task was hit.")
  @Outcome(expect = FORBIDDEN, desc = "The worker's next task got the lane's interrupt.")
  @State
  public static class LanesInterruptMissesTheNextTask {
    private final MillraceExecutor pool = oneThread();
    private final Lane lane = pool.lane("lane");
    private final WorkerRace race = new WorkerRace();
    private final CountDownLatch ended = new CountDownLatch(1);
    private volatile boolean stopped;
    private boolean interrupted;

    private void nextTask() {
      Watchdog.comesTrue(() -> stopped);
      interrupted = Thread.interrupted();
      ended.countDown();
    }

    @Actor
    public void starter() {
      lane.execute(
          () -> {
            pool.execute(this::nextTask);
            race.task();
          });
      race.standAside();
    }

    @Actor
    public void closer(LL_Result result) {
      race.awaitEndOfTask();
      lane.shutdownNow();
      stopped = true;
      result.r1 = !Watchdog.opens(ended) ? "stranded" : interrupted ? "interrupted" : "undisturbed";
      result.r2 = race.finish(pool);
    }
  }
}
