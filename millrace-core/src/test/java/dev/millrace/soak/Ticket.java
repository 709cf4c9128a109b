package dev.millrace.soak;

import dev.millrace.policy.ContextPropagator;
import dev.millrace.task.Named;
import dev.millrace.task.Prioritized;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/** One task, and the record of all that was seen to happen to it. {@link Audit} reads it. */
final class Ticket implements Runnable, Callable<Ticket>, Prioritized, Named {
  private static final ThreadLocal<Ticket> OFFERING = new ThreadLocal<>();
  private static final ThreadLocal<Ticket> CONTEXT = new ThreadLocal<>();

  /** Carries the ticket that is being offered to the thread that runs it. */
  static final ContextPropagator PROPAGATOR =
      () -> {
        Ticket offered = OFFERING.get();
        return () -> {
          offered.vetoIfPlanned();
          Ticket previous = CONTEXT.get();
          CONTEXT.set(offered);
          return () -> CONTEXT.set(previous);
        };
      };

  enum Body {
    RETURNS,
    THROWS,
    PAUSES,
    LEAVES_AN_INTERRUPT,
    IS_VETOED,
    WAITS_FOR_A_CHILD
  }

  enum Call {
    EXECUTE,
    SUBMIT,
    SUPPLY,
    SUPPLY_WITH_TIMEOUT,
    SCHEDULE,
    SCHEDULE_FAR_AHEAD,
    AT_FIXED_RATE,
    WITH_FIXED_DELAY,
    REPEAT;

    boolean isSupply() {
      return this == SUPPLY || this == SUPPLY_WITH_TIMEOUT;
    }

    boolean isPeriodic() {
      return compareTo(AT_FIXED_RATE) >= 0;
    }
  }

  final Round round;
  final Body body;
  final Call call;
  final AtomicInteger starts = new AtomicInteger();
  final AtomicInteger reports = new AtomicInteger();

  /** Written before the offer: the {@code nanoTime} before which the task must not start. */
  long notBefore;

  /** Written before the offer: its way through a lane, or null for a plain task. */
  WatchedLane.Route route;

  // Written by the thread that runs the task, and published by its write to ends.
  volatile int ends;
  boolean ranInCaller;
  boolean startedInterrupted;
  volatile Ticket child;
  volatile boolean vetoed;

  // Written by the thread that offered the task.
  private Thread offeringThread;
  Future<?> future;
  boolean isChild;
  boolean mayEnterALane;
  boolean refused;
  boolean handedOff;
  volatile boolean cancelTried;
  boolean cancelled;
  boolean removed;

  Ticket(Round round, Body body, Call call) {
    this.round = round;
    this.body = body;
    this.call = call;
  }

  static Ticket beingOffered() {
    return OFFERING.get();
  }

  /** Hands this to the pool through the given call, which returns the future if there is one. */
  void offer(Function<Ticket, Future<?>> submission) {
    Ticket outer = OFFERING.get();
    OFFERING.set(this);
    offeringThread = Thread.currentThread();
    try {
      future = submission.apply(this);
    } catch (RejectedExecutionException e) {
      refused = true;
    } catch (RuntimeException | Error e) {
      // The other planned failures come from a task that ran, or was vetoed, in its caller.
      refused = e.equals(Planned.NO_THREAD);
      Faults.reportUnlessPlanned(e);
    } finally {
      offeringThread = null;
      OFFERING.set(outer);
    }
  }

  void vetoIfPlanned() {
    if (body == Body.IS_VETOED) {
      ranInCaller = offeringThread == Thread.currentThread();
      vetoed = true;
      throw Planned.VETO;
    }
  }

  @Override
  public void run() {
    int run = starts.incrementAndGet();
    ranInCaller = offeringThread == Thread.currentThread();
    startedInterrupted = Thread.currentThread().isInterrupted();
    try {
      checkStart(run);
      enterLane();
      act(run);
    } finally {
      leaveLane();
      ends = run;
    }
  }

  private void checkStart(int run) {
    if (call.isPeriodic() ? run != ends + 1 : run > 1) {
      Faults.report(call.isPeriodic() ? "Two runs overlapped" : "A task ran twice", this);
    }
    if (notBefore != 0 && System.nanoTime() - notBefore < 0) {
      Faults.report("A timer fired early", this);
    }
    Ticket expected = call.isPeriodic() ? null : this;
    if (round.plan.has(Plan.Trait.CONTEXT) && !handedOff && CONTEXT.get() != expected) {
      Faults.report("A task saw the wrong context", this);
    }
  }

  private void enterLane() {
    if (route != null && !handedOff) {
      route.enter(this);
    } else if (route != null && route.isOrdered()) {
      Faults.report("A task of an ordered key ran in the fallback", this);
    }
  }

  private void leaveLane() {
    if (route != null) {
      route.leave();
    }
  }

  private void act(int run) {
    switch (body) {
      case RETURNS, IS_VETOED -> {}
      case THROWS -> {
        if (throwsOn(run)) {
          throw Planned.TASK;
        }
      }
      case PAUSES -> LockSupport.parkNanos(round.pauseNanos());
      case LEAVES_AN_INTERRUPT -> {
        if (!ranInCaller) {
          Thread.currentThread().interrupt();
        }
      }
      case WAITS_FOR_A_CHILD -> awaitChild();
    }
  }

  private void awaitChild() {
    leaveLane();
    Ticket offered = round.offerChild(this);
    child = offered;
    offered.awaitFuture();
    if (route != null && !cancelTried && !round.mayInterrupt(this)) {
      route.resume(this);
    }
  }

  /** A periodic task that throws does so on its third run. */
  boolean throwsOn(int run) {
    return body == Body.THROWS && run == (call.isPeriodic() ? 3 : 1);
  }

  @Override
  public Ticket call() {
    run();
    return this;
  }

  /** Waits until the future is done or the thread is interrupted. The audit judges the result. */
  void awaitFuture() {
    try {
      if (future != null) {
        future.get();
      }
    } catch (InterruptedException | ExecutionException | CancellationException e) {
      // Each of these ends the wait, which is all that the caller wants.
    }
  }

  void cancel(boolean interrupt) {
    if (future != null) {
      cancelTried = true;
      cancelled |= future.cancel(interrupt);
    }
  }

  @Override
  public String kindName() {
    return body == Body.PAUSES ? "slow" : "quick";
  }

  @Override
  public int priority() {
    return hashCode() % 8;
  }

  @Override
  public String toString() {
    return ("%s %s[starts=%s, ends=%s, ranInCaller=%s, vetoed=%s, refused=%s, handedOff=%s,"
            + " cancelled=%s, removed=%s, reports=%s, done=%s, futureCancelled=%s, lane=%s] in %s")
        .formatted(
            call,
            body,
            starts,
            ends,
            ranInCaller,
            vetoed,
            refused,
            handedOff,
            cancelled,
            removed,
            reports,
            future == null ? "-" : future.isDone(),
            future == null ? "-" : future.isCancelled(),
            route,
            round.name);
  }
}
