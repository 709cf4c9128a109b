package dev.millrace.stress;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.millrace.MillraceExecutor;
import dev.millrace.stats.RunningTask;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LL_Result;

/** An operator interrupts a task at the moment when it ends. */
public final class InterruptStress {
  private InterruptStress() {}

  /** Widens the gap between the look at the task and the interrupt, which is otherwise tiny. */
  private static final class SlowToInterrupt extends Thread {
    private static final long LAG_NANOS = 10_000;

    SlowToInterrupt(Runnable worker) {
      super(worker);
    }

    @Override
    public void interrupt() {
      for (long start = System.nanoTime(); System.nanoTime() - start < LAG_NANOS; ) {
        Thread.onSpinWait();
      }
      super.interrupt();
    }
  }

  /**
   * The next task lasts until {@code interruptTask} has returned, and so shows a late interrupt.
   */
  @JCStressTest
  @Outcome(id = "undisturbed, true", expect = ACCEPTABLE, desc = "At most the listed task was hit.")
  @Outcome(expect = FORBIDDEN, desc = "The worker's next task got the interrupt.")
  @State
  public static class OperatorsInterruptMissesTheNextTask {
    private final MillraceExecutor pool =
        Ticks.without(new MillraceExecutor(1, 1, 1, HOURS, Queues.fifo(4), SlowToInterrupt::new));
    private final WorkerRace race = new WorkerRace();
    private final CountDownLatch ended = new CountDownLatch(1);
    private List<RunningTask> listed = List.of();
    private volatile boolean returned;
    private boolean interrupted;

    private void nextTask() {
      Watchdog.comesTrue(() -> returned);
      interrupted = Thread.interrupted();
      ended.countDown();
    }

    @Actor
    public void starter() {
      pool.execute(race::task);
      pool.execute(this::nextTask);
      listed = pool.runningTasks(false);
      race.standAside();
    }

    @Actor
    public void operator(LL_Result result) {
      race.awaitEndOfTask();
      pool.interruptTask(listed.get(0).id());
      returned = true;
      result.r1 = !Watchdog.opens(ended) ? "stranded" : interrupted ? "interrupted" : "undisturbed";
      result.r2 = race.finish(pool);
    }
  }
}
