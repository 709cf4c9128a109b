package dev.millrace.soak;

import static dev.millrace.soak.Outcome.CANCELLED;
import static dev.millrace.soak.Outcome.DROPPED;
import static dev.millrace.soak.Outcome.FAILED;
import static dev.millrace.soak.Outcome.HANDED_OFF;
import static dev.millrace.soak.Outcome.RAN_IN_CALLER;
import static dev.millrace.soak.Outcome.REJECTED;
import static dev.millrace.soak.Outcome.REMOVED;
import static dev.millrace.soak.Outcome.RETURNED;
import static dev.millrace.soak.Outcome.SUCCEEDED;

import dev.millrace.soak.Plan.Trait;
import dev.millrace.soak.Ticket.Call;
import java.util.EnumSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** Works out how each task of a pool at rest has ended, without asking the pool. */
final class Audit {
  private final Round round;
  private final Plan plan;
  private final Ledger ledger;

  /** What was taken out of the pool, less what has been matched with a ticket. */
  private final IdentityHashMap<Object, Outcome> takenOut;

  private final boolean anyWasRemoved;

  /** Takes what {@code shutdownNow} returned and what was taken through the queue. */
  Audit(Round round, Ledger ledger, IdentityHashMap<Object, Outcome> takenOut) {
    this.round = round;
    this.plan = round.plan;
    this.ledger = ledger;
    this.takenOut = new IdentityHashMap<>(takenOut);
    anyWasRemoved = takenOut.containsValue(REMOVED);
  }

  /** Enters the tickets in the ledger, and throws if any breaks a promise. */
  void enterAll(List<Ticket> tickets) {
    long before = ledger.unexplained();
    for (Ticket parent : tickets) {
      for (Ticket ticket = parent; ticket != null; ticket = ticket.child) {
        enter(ticket);
      }
    }
    long lost = ledger.unexplained() - before - takenOut.size();
    Faults.check(lost <= 0, lost + " tasks were lost");
  }

  private void enter(Ticket t) {
    int runs = t.starts.get();
    require(runs == t.ends, "is still running", t);
    require(t.future == null || t.future.isDone(), "has a future that hangs", t);
    Outcome takenAs = takenOut.remove(t.future == null ? t : t.future);
    if (t.call.isPeriodic() && !t.refused && !t.handedOff) {
      enterPeriodic(t, runs);
      return;
    }
    int fates =
        runs + count(t.vetoed) + count(t.refused) + count(t.removed) + count(takenAs != null);
    require(fates <= 1, "has more than one outcome", t);
    require(
        !t.startedInterrupted || t.cancelTried || round.mayInterrupt(t),
        "got another task's interrupt",
        t);

    Set<Outcome> ways = ways(t, runs > 0, takenAs);
    enterOnce(ways, ledger);
    if (t.route != null) {
      enterOnce(ways, ledger.ofLane(t.route.watched().lane.name()));
    }
    if (plan.has(Trait.LISTENER)) {
      int reports = t.reports.get();
      require(reports <= 1, "was reported twice", t);
      require(reports == 1 || !ways.equals(EnumSet.of(FAILED)), "failed in silence", t);
      require(reports == 0 || !ways.equals(EnumSet.of(SUCCEEDED)), "was reported for nothing", t);
    }
  }

  /** A constructor pool does not see, and so does not count, what is taken from its queue. */
  private void enterOnce(Set<Outcome> ways, Ledger target) {
    if (plan.isBuilt() || !round.takesFromTheQueue() || !ways.contains(REMOVED)) {
      target.enter(1, ways);
    } else if (ways.size() > 1) {
      Set<Outcome> others = EnumSet.copyOf(ways);
      others.remove(REMOVED);
      target.enterPossible(others);
    }
  }

  private Set<Outcome> ways(Ticket t, boolean ran, Outcome takenAs) {
    if (t.handedOff) {
      return EnumSet.of(HANDED_OFF);
    } else if (t.refused) {
      return EnumSet.of(REJECTED);
    } else if (t.removed) {
      return EnumSet.of(REMOVED);
    } else if (t.ranInCaller) {
      return t.vetoed ? EnumSet.of(RAN_IN_CALLER, FAILED) : EnumSet.of(RAN_IN_CALLER);
    } else if (t.future == null) {
      return ran || t.vetoed ? waysOfRun(t) : waysWithoutRun(t, takenAs);
    } else if (!t.future.isCancelled()) {
      return waysOfCompletion(t, ran, takenAs);
    } else if (t.cancelled) {
      return waysOfOurCancel(t, ran, takenAs);
    }
    require(!ran, "ran, and was cancelled by the pool", t);
    return waysWithoutRun(t, takenAs);
  }

  private Set<Outcome> waysOfRun(Ticket t) {
    if (t.vetoed || t.throwsOn(1)) {
      return EnumSet.of(FAILED);
    }
    return plan.has(Trait.RUN_TIMEOUT) ? EnumSet.of(SUCCEEDED, FAILED) : EnumSet.of(SUCCEEDED);
  }

  /** The pool let go of the task: it must have had a reason. */
  private Set<Outcome> waysWithoutRun(Ticket t, Outcome takenAs) {
    if (takenAs != null) {
      return EnumSet.of(takenAs);
    }
    boolean wasStopped = round.wasStopped(t);
    Set<Outcome> ways = EnumSet.noneOf(Outcome.class);
    addIf(mayDrop(t), DROPPED, ways);
    // shutdown() cancels timers that are not due; shutdownNow() also one that a worker has taken.
    addIf(
        plan.hasTimers() && (wasStopped || (round.isShutdown(t) && cancelsAtShutdown(t))),
        CANCELLED,
        ways);
    // A stopped pool gives up on a child for whose stand-in it cannot start a thread.
    addIf(wasStopped && t.isChild && plan.has(Trait.FAILING_STARTS), DROPPED, ways);
    // A future that nobody holds may have been vetoed, or have timed out as it was about to run.
    boolean timedOut =
        plan.has(Trait.RUN_TIMEOUT) && (t.reports.get() > 0 || !plan.has(Trait.LISTENER));
    addIf(
        plan.hasTimers() && t.future == null && (timedOut || plan.has(Trait.THROWING_HOOKS)),
        FAILED,
        ways);
    if (ways.isEmpty()) {
      require(!waysUnseen(t).isEmpty(), "was lost", t);
      ledger.enterUnexplained();
    }
    ways.addAll(waysUnseen(t));
    return ways;
  }

  private boolean cancelsAtShutdown(Ticket t) {
    return plan.isBuilt() && t.notBefore != 0;
  }

  private Set<Outcome> waysOfCompletion(Ticket t, boolean ran, Outcome takenAs) {
    Throwable failure = failureOf(t);
    if (failure == null) {
      require(ran && !t.throwsOn(1), "has a result that it did not earn", t);
      return EnumSet.of(SUCCEEDED);
    }
    if (failure instanceof TimeoutException) {
      boolean hadDeadline =
          t.call == Call.SUPPLY_WITH_TIMEOUT
              || (!ran && plan.has(Trait.QUEUE_TIMEOUT))
              || plan.has(Trait.RUN_TIMEOUT);
      require(hadDeadline, "timed out with no deadline", t);
      Set<Outcome> ways = ran ? EnumSet.of(FAILED) : orLetGo(FAILED, t, takenAs);
      // The time may have run out just as the task was given to its caller.
      addIf(!ran && plan.policy().runsInCaller(), RAN_IN_CALLER, ways);
      return ways;
    }
    require(failure.equals(ran ? Planned.TASK : Planned.VETO), "failed with " + failure, t);
    return EnumSet.of(FAILED);
  }

  private Set<Outcome> waysOfOurCancel(Ticket t, boolean ran, Outcome takenAs) {
    Set<Outcome> ways = ran ? EnumSet.of(CANCELLED) : orLetGo(CANCELLED, t, takenAs);
    if (t.call.isSupply()) {
      // Its CompletableFuture can be cancelled just after the task behind it has ended.
      addIf(ran, SUCCEEDED, ways);
      ways.add(FAILED);
    }
    return ways;
  }

  /** A future that ends in the queue can be dropped or taken out before it has left it. */
  private Set<Outcome> orLetGo(Outcome way, Ticket t, Outcome takenAs) {
    Set<Outcome> ways = EnumSet.of(way);
    addIf(mayDrop(t), DROPPED, ways);
    addIf(takenAs != null, takenAs, ways);
    ways.addAll(waysUnseen(t));
    return ways;
  }

  private void enterPeriodic(Ticket t, int runs) {
    boolean threw = runs >= 3 && t.throwsOn(3);
    require(!threw || runs == 3 || t.call == Call.REPEAT, "ran again after it threw", t);
    boolean mayFail = plan.has(Trait.RUN_TIMEOUT) || plan.has(Trait.THROWING_HOOKS);
    if (!t.future.isCancelled()) {
      require(mayFail || (threw && t.call != Call.REPEAT), "stopped for no reason", t);
    }
    Set<Outcome> ways = EnumSet.of(SUCCEEDED);
    addIf(threw || mayFail, FAILED, ways);
    ledger.enter(Math.max(0, runs - 1), ways);
    ways.add(CANCELLED);
    ledger.enter(Math.min(1, runs), ways);

    Set<Outcome> waysOfNextRun = EnumSet.of(CANCELLED);
    addIf(mayFail, FAILED, waysOfNextRun);
    addIf(round.wasStopped(t), RETURNED, waysOfNextRun);
    addIf(runs == 0 && mayDrop(t), DROPPED, waysOfNextRun);
    if (runs == 0) {
      ledger.enter(1, waysOfNextRun);
    } else {
      ledger.enterPossible(waysOfNextRun);
    }
  }

  /** Whether the object in the queue is one that the submitter never gets to see. */
  private boolean isHidden(Ticket t) {
    return t.call.isSupply() || (plan.hasTimers() && t.call == Call.EXECUTE);
  }

  /** Returns how the task may have been taken out in an object that cannot be matched with it. */
  private Set<Outcome> waysUnseen(Ticket t) {
    Set<Outcome> ways = EnumSet.noneOf(Outcome.class);
    addIf(isHidden(t) && round.wasStopped(t), RETURNED, ways);
    addIf(isHidden(t) && anyWasRemoved, REMOVED, ways);
    return ways;
  }

  private boolean mayDrop(Ticket t) {
    return plan.policy().drops(round.isShutdown(t));
  }

  private static Throwable failureOf(Ticket t) {
    try {
      require(t.future.get() == t, "has another task's result", t);
      return null;
    } catch (ExecutionException e) {
      return e.getCause();
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  private static void addIf(boolean condition, Outcome way, Set<Outcome> ways) {
    if (condition) {
      ways.add(way);
    }
  }

  private static int count(boolean condition) {
    return condition ? 1 : 0;
  }

  private static void require(boolean condition, String otherwise, Ticket ticket) {
    if (!condition) {
      throw new AssertionError("A task " + otherwise + ": " + ticket);
    }
  }
}
