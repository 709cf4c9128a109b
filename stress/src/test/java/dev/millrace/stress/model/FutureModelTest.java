package dev.millrace.stress.model;

import static dev.millrace.stress.model.Models.checkLinearizable;
import static dev.millrace.stress.model.Models.expect;
import static dev.millrace.stress.model.Models.explore;
import static dev.millrace.stress.model.Models.together;

import dev.millrace.stress.ObservedFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.datastructures.IntGen;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Param;
import org.jetbrains.lincheck.datastructures.Validate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * A future's outcome and its waiters.
 *
 * <p>{@code run()} is not among the linearizable operations: a second caller returns while the
 * first is still running, with the future not yet done. It has scenarios of its own.
 */
@Timeout(1_800)
class FutureModelTest {
  @Test
  void firstOutcomeStands() {
    explore(
        () -> {
          ObservedFuture future = new ObservedFuture(() -> "result");
          boolean[] cancelled = new boolean[1];
          together(future::run, () -> cancelled[0] = future.cancel(false));
          expect(future.outcome().equals(cancelled[0] ? "cancelled" : "result"), "the two agree");
          expect(future.doneCalls() == 1, "done() is called once");
        });
  }

  @Test
  void outcomeIsLinearizable() {
    checkLinearizable(Operations.class, WriteOnce.class);
  }

  @Test
  void taskRunsOnceForTwoRunners() {
    explore(
        () -> {
          AtomicInteger runs = new AtomicInteger();
          ObservedFuture future = new ObservedFuture(() -> "run " + runs.incrementAndGet());
          together(future::run, future::run);
          expect(runs.get() == 1 && future.outcome().equals("run 1"), "it runs once");
        });
  }

  @Test
  void completionWakesEveryWaiter() {
    explore(
        () -> {
          ObservedFuture future = new ObservedFuture(() -> "result");
          Models.Part waiter = () -> expect(future.get().equals("result"), "it gets the result");
          together(waiter, waiter, future::run);
        });
  }

  @Test
  void interruptNeverLandsAfterRunReturns() {
    explore(
        () -> {
          ObservedFuture future = new ObservedFuture(() -> "result");
          AtomicBoolean returned = new AtomicBoolean();
          AtomicBoolean late = new AtomicBoolean();
          Thread runner =
              new Thread(
                  () -> {
                    future.run();
                    returned.set(true);
                  }) {
                @Override
                public void interrupt() {
                  late.set(returned.get());
                }
              };
          together(
              () -> {
                runner.start();
                future.cancel(true);
                runner.join();
              });
          expect(!late.get(), "the interrupt comes during run() or not at all");
        });
  }

  /** Several futures, since the first write to one settles it for the rest of the scenario. */
  @Param(name = "which", gen = IntGen.class, conf = "0:2")
  public static final class Operations {
    private final ObservedFuture[] futures = {unrun(), unrun(), unrun()};

    private static ObservedFuture unrun() {
      return new ObservedFuture(() -> "never run");
    }

    @Operation
    public void set(@Param(name = "which") int which) {
      futures[which].set("result");
    }

    @Operation
    public void fail(@Param(name = "which") int which) {
      futures[which].setException(new IllegalStateException());
    }

    @Operation
    public boolean cancel(@Param(name = "which") int which, boolean interrupt) {
      return futures[which].cancel(interrupt);
    }

    @Operation
    public String outcome(@Param(name = "which") int which) {
      return futures[which].outcome();
    }

    @Validate
    public void doneIsCalledOnce() {
      for (ObservedFuture future : futures) {
        expect(future.doneCalls() == (future.isDone() ? 1 : 0), "done() is called once");
      }
    }
  }

  public static final class WriteOnce {
    private final String[] outcomes = {"pending", "pending", "pending"};

    public void set(int which) {
      settle(which, "result");
    }

    public void fail(int which) {
      settle(which, "failed");
    }

    public boolean cancel(int which, boolean interrupt) {
      return settle(which, "cancelled");
    }

    public String outcome(int which) {
      return outcomes[which];
    }

    private boolean settle(int which, String outcome) {
      boolean first = outcomes[which].equals("pending");
      if (first) {
        outcomes[which] = outcome;
      }
      return first;
    }
  }
}
