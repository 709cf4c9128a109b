package dev.millrace.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.millrace.task.TaskFuture;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LLLL_Result;
import org.openjdk.jcstress.infra.results.LL_Result;

/** {@code cancel(true)} and {@code failAndInterrupt} against {@code run()}. */
public final class FutureStress {
  private FutureStress() {}

  /** The result: what cancel returned, the outcome, the calls of done(), a late interrupt. */
  @JCStressTest
  @Outcome(id = "true, cancelled, 1, false", expect = ACCEPTABLE, desc = "The cancel won.")
  @Outcome(id = "false, result, 1, false", expect = ACCEPTABLE, desc = "The run won.")
  @Outcome(id = ".*, true", expect = FORBIDDEN, desc = "The interrupt came after run() returned.")
  @Outcome(expect = FORBIDDEN, desc = "Not exactly one outcome.")
  @State
  public static class CancelAndRunAgreeOnOneOutcome {
    private final ObservedFuture future = new ObservedFuture(() -> "result");
    private final StartingLine line = new StartingLine();
    private volatile boolean cancelReturned;

    @Actor
    public void canceller(LLLL_Result result) {
      line.cross(200);
      result.r1 = future.cancel(true);
      cancelReturned = true;
    }

    @Actor
    public void runner(LLLL_Result result) {
      line.cross(200);
      future.run();
      Thread.interrupted(); // As a worker does before its next task.
      result.r4 = Watchdog.comesTrue(() -> cancelReturned) ? Thread.interrupted() : "hung";
    }

    @Arbiter
    public void outcome(LLLL_Result result) {
      result.r2 = future.outcome();
      result.r3 = future.doneCalls();
    }
  }

  /** The result: whether the time-out won, the outcome as run() left it, done(), an interrupt. */
  @JCStressTest
  @Outcome(id = "true, failed, 1, false", expect = ACCEPTABLE, desc = "The time-out won.")
  @Outcome(id = "false, result, 1, false", expect = ACCEPTABLE, desc = "The run won.")
  @Outcome(id = ".*, true", expect = FORBIDDEN, desc = "The interrupt came after run() returned.")
  @Outcome(expect = FORBIDDEN, desc = "Not exactly one outcome, or run() returned before it.")
  @State
  public static class TimeoutAndRunAgreeOnOneOutcome {
    private final ObservedFuture future = new ObservedFuture(() -> "result");
    private final StartingLine line = new StartingLine();
    private volatile boolean timeoutReturned;

    @Actor
    public void alarm(LLLL_Result result) {
      line.cross(200);
      result.r1 = future.timeOut();
      timeoutReturned = true;
    }

    @Actor
    public void runner(LLLL_Result result) {
      line.cross(200);
      future.run();
      Thread.interrupted(); // As a worker does before its next task.
      result.r2 = future.outcome();
      result.r4 = Watchdog.comesTrue(() -> timeoutReturned) ? Thread.interrupted() : "hung";
    }

    @Arbiter
    public void outcome(LLLL_Result result) {
      result.r3 = future.doneCalls();
    }
  }

  @JCStressTest
  @Outcome(id = "true, not started", expect = ACCEPTABLE, desc = "The runner saw the cancel.")
  @Outcome(id = "true, interrupted", expect = ACCEPTABLE, desc = "The canceller saw the runner.")
  @Outcome(expect = FORBIDDEN, desc = "A cancelled task runs on undisturbed.")
  @State
  public static class CancelStopsOrInterruptsStartingTask {
    private final TaskFuture<Void> future = new TaskFuture<>(this::outlastCancel, null);
    private final StartingLine line = new StartingLine();
    private volatile boolean cancelReturned;
    private String fate = "not started";

    private void outlastCancel() {
      boolean interrupted = Watchdog.comesTrue(() -> cancelReturned) && Thread.interrupted();
      fate = interrupted ? "interrupted" : "undisturbed";
    }

    @Actor
    public void canceller(LL_Result result) {
      line.cross(200);
      result.r1 = future.cancel(true);
      cancelReturned = true;
    }

    @Actor
    public void runner(LL_Result result) {
      line.cross(200);
      future.run();
      Thread.interrupted(); // The task need not have started for the interrupt to land.
      result.r2 = fate;
    }
  }
}
