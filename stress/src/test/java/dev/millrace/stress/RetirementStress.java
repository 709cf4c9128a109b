package dev.millrace.stress;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.millrace.MillraceExecutor;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LL_Result;

/** A task arrives just as a pool's only worker retires, and nothing follows it. */
public final class RetirementStress {
  private RetirementStress() {}

  static String fateOfNextTask(Executor executor) {
    CountDownLatch ran = new CountDownLatch(1);
    try {
      executor.execute(ran::countDown);
    } catch (RejectedExecutionException e) {
      return "refused";
    }
    return Watchdog.opens(ran) ? "ran" : "stranded";
  }

  @JCStressTest
  @Outcome(id = "ran, true", expect = ACCEPTABLE, desc = "The worker stayed, or was replaced.")
  @Outcome(expect = FORBIDDEN, desc = "The task did not run, or the pool did not terminate.")
  @State
  public static class QueuedTaskOutlivesRetiringWorker {
    private final MillraceExecutor pool =
        new MillraceExecutor(0, 1, 0, NANOSECONDS, Queues.fifo(1));
    private final WorkerRace race = new WorkerRace();

    @Actor
    public void starter() {
      pool.execute(race::task);
      race.standAside();
    }

    @Actor
    public void submitter(LL_Result result) {
      race.awaitEndOfTask();
      result.r1 = fateOfNextTask(pool);
      result.r2 = race.finish(pool);
    }
  }

  /** Once its future is done, the worker is idle or gone, so there is room at every instant. */
  @JCStressTest
  @Outcome(id = "ran, true", expect = ACCEPTABLE, desc = "The worker stayed, or was replaced.")
  @Outcome(expect = FORBIDDEN, desc = "The task did not run, or the pool did not terminate.")
  @State
  public static class HandOffToRetiringWorkerIsNotRefused {
    private final MillraceExecutor pool =
        new MillraceExecutor(0, 1, 0, NANOSECONDS, Queues.fifo(0));
    private final WorkerRace race = new WorkerRace();
    private Future<?> first;

    @Actor
    public void starter() {
      first = pool.submit(race::task);
      race.standAside();
    }

    @Actor
    public void submitter(LL_Result result) {
      race.awaitEndOfTask();
      result.r1 = Watchdog.comesTrue(first::isDone) ? fateOfNextTask(pool) : "hung";
      result.r2 = race.finish(pool);
    }
  }
}
