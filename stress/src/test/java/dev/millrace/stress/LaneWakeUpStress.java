package dev.millrace.stress;

import static dev.millrace.stress.RetirementStress.fateOfNextTask;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadLocalRandom;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LL_Result;

/**
 * A lane's task arrives just as a pool's only worker falls asleep or retires, and nothing follows
 * it. The worker waits in our queue in half of the samples, and in one of the JDK's in the others.
 */
public final class LaneWakeUpStress {
  private LaneWakeUpStress() {}

  private static final class Arrival {
    private final MillraceExecutor pool;
    private final Lane lane;
    private final WorkerRace race = new WorkerRace();

    /** With no core thread, the worker retires as soon as it is idle. */
    Arrival(int core) {
      BlockingQueue<Runnable> queue =
          ThreadLocalRandom.current().nextBoolean() ? Queues.fifo(1) : new LinkedBlockingQueue<>();
      pool = Ticks.without(new MillraceExecutor(core, 1, 0, NANOSECONDS, queue));
      lane = pool.lane("lane");
    }

    void start() {
      (ThreadLocalRandom.current().nextBoolean() ? pool : lane).execute(race::task);
      race.standAside();
    }

    void submit(LL_Result result) {
      race.awaitEndOfTask();
      String fate = fateOfNextTask(lane);
      result.r1 =
          fate.equals("ran") ? fate : fate + " on a " + pool.getQueue().getClass().getSimpleName();
      result.r2 = race.finish(pool);
    }
  }

  @JCStressTest
  @Outcome(id = "ran, true", expect = ACCEPTABLE, desc = "The worker saw the task, or was woken.")
  @Outcome(expect = FORBIDDEN, desc = "The task did not run, or the pool did not terminate.")
  @State
  public static class LaneTaskWakesWorkerFallingAsleep {
    private final Arrival arrival = new Arrival(1);

    @Actor
    public void starter() {
      arrival.start();
    }

    @Actor
    public void submitter(LL_Result result) {
      arrival.submit(result);
    }
  }

  @JCStressTest
  @Outcome(id = "ran, true", expect = ACCEPTABLE, desc = "The worker stayed, or was replaced.")
  @Outcome(expect = FORBIDDEN, desc = "The task did not run, or the pool did not terminate.")
  @State
  public static class LaneTaskOutlivesRetiringWorker {
    private final Arrival arrival = new Arrival(0);

    @Actor
    public void starter() {
      arrival.start();
    }

    @Actor
    public void submitter(LL_Result result) {
      arrival.submit(result);
    }
  }
}
