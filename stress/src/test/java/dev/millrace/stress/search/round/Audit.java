package dev.millrace.stress.search.round;

import dev.millrace.stats.PoolStats;
import dev.millrace.stress.search.round.Task.Admission;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;

/**
 * Checks a terminated pool: each task had one outcome that it had a reason to have, and {@code
 * stats()} counted it. A submitter cannot always tell which count a task belongs to, so each task
 * has a set of possible counts, and each count must lie between the sure and the possible tasks.
 */
final class Audit {
  private enum Count {
    SUCCEEDED,
    FAILED,
    CANCELLED,
    REJECTED,
    RAN_ELSEWHERE,
    DROPPED,
    GIVEN_BACK,
    /** Not counted at all. */
    NONE
  }

  private final Round round;
  private final Ledger ledger;
  private final List<Set<Count>> possible = new ArrayList<>();

  Audit(Round round, Ledger ledger) {
    this.round = round;
    this.ledger = ledger;
  }

  void run() throws InterruptedException {
    for (Task task : ledger.tasks) {
      judge(task);
    }
    PoolStats stats = ledger.pool.stats();
    round.check(
        stats.threads() == 0 && stats.activeThreads() == 0 && stats.queued() == 0,
        "a terminated pool has threads or queued tasks: %s",
        stats);
    round.check(
        stats.returned() == ledger.returned.get() && stats.removed() == ledger.removed.get(),
        "%s tasks were returned and %s removed, but %s",
        ledger.returned,
        ledger.removed,
        stats);
    compare(stats, stats.succeeded(), EnumSet.of(Count.SUCCEEDED));
    compare(stats, stats.failed(), EnumSet.of(Count.FAILED));
    compare(stats, stats.cancelled(), EnumSet.of(Count.CANCELLED));
    compare(stats, stats.rejected(), EnumSet.of(Count.REJECTED));
    compare(stats, stats.ranInCaller() + stats.handedOff(), EnumSet.of(Count.RAN_ELSEWHERE));
    compare(stats, stats.dropped(), EnumSet.of(Count.DROPPED));
    compare(stats, stats.returned() + stats.removed(), EnumSet.of(Count.GIVEN_BACK));
    compare(stats, stats.total(), EnumSet.complementOf(EnumSet.of(Count.NONE)));
  }

  private void compare(PoolStats stats, long counted, Set<Count> counts) {
    long least = possible.stream().filter(counts::containsAll).count();
    long most = possible.stream().filter(set -> set.stream().anyMatch(counts::contains)).count();
    round.check(
        least <= counted && counted <= most,
        "stats() counts %d tasks as %s, but the ledger has %d to %d: %s",
        counted,
        counts,
        least,
        most,
        stats);
  }

  private void judge(Task task) throws InterruptedException {
    boolean ran = task.hasStarted();
    round.check(
        !task.cameAfterShutdown || !ran || task.ranInCaller, "%s ran, but came too late", task);
    if (task.admission == Admission.REFUSED) {
      round.check(!ran && task.givenBack.get() == 0, "%s was refused, and also accepted", task);
      possible.add(EnumSet.of(Count.REJECTED));
    } else if (task.admission == Admission.NOT_YET) {
      possible.add(EnumSet.of(Count.NONE));
    } else if (task.admission == Admission.IN_BULK && ledger.allows(Allowed.SHARED_TASKS)) {
      possible.add(EnumSet.allOf(Count.class));
    } else if (task.admission == Admission.IN_BULK) {
      possible.add(ran ? ofRun(task, Count.CANCELLED) : ofUnrun(Count.NONE, Count.REJECTED));
    } else if (task.future == null) {
      judgeWithoutFuture(task);
    } else {
      judgeFuture(task, task.outcome());
    }
  }

  private void judgeWithoutFuture(Task task) {
    int outcomes = task.runs.get() + task.givenBack.get();
    round.check(outcomes <= 1, "%s has %d outcomes", task, outcomes);
    boolean mayTimeOut = ledger.allows(Allowed.RUN_TIMEOUT);
    checkInterrupt(task, mayTimeOut);
    if (task.hasStarted()) {
      possible.add(mayTimeOut ? ofRun(task, Count.FAILED) : ofRun(task));
    } else {
      possible.add(EnumSet.of(outcomes == 1 ? Count.GIVEN_BACK : Count.DROPPED));
    }
  }

  private void judgeFuture(Task task, Object outcome) {
    boolean ran = task.hasStarted();
    if (outcome instanceof CancellationException) {
      boolean mayBeDropped = !ran && ledger.allows(Allowed.DROP);
      round.check(
          task.cancelRequested
              || task.mayBeStopped
              || mayBeDropped
              || ledger.allows(Allowed.CANCELLATION),
          "%s was cancelled, and nobody asked for that",
          task);
      checkInterrupt(task, task.cancelRequested);
      addRuns(task, ran ? ofRun(task, Count.CANCELLED) : ofUnrun());
    } else if (outcome instanceof TimeoutException) {
      round.check(
          ledger.allows(Allowed.RUN_TIMEOUT) || (!ran && ledger.allows(Allowed.QUEUE_TIMEOUT)),
          "%s timed out without cause, or ran after its time-out",
          task);
      addRuns(task, ran ? ofRun(task, Count.FAILED) : ofUnrun(Count.FAILED));
    } else {
      boolean right = task.fails ? outcome instanceof Task.PlannedFailure : task.equals(outcome);
      round.check(ran && right, "the future of %s has %s", task, outcome);
      checkInterrupt(task, false);
      addRuns(task, ofRun(task));
    }
  }

  private void checkInterrupt(Task task, boolean hadCause) {
    round.check(
        !task.wasInterrupted || hadCause || task.mayBeStopped || ledger.allows(Allowed.INTERRUPT),
        "%s got an interrupt that was not meant for it",
        task);
  }

  /** Each run of a periodic task counts, and so does a next run that was cancelled. */
  private void addRuns(Task task, Set<Count> ofLastRun) {
    possible.add(ofLastRun);
    if (task.periodic && task.hasStarted()) {
      for (int run = 1; run < task.runs.get(); run++) {
        possible.add(ofRun(task));
      }
      possible.add(ofUnrun(Count.NONE));
    }
  }

  private static Set<Count> ofRun(Task task, Count... others) {
    return task.ranInCaller
        ? EnumSet.of(Count.RAN_ELSEWHERE)
        : EnumSet.of(task.fails ? Count.FAILED : Count.SUCCEEDED, others);
  }

  /** A future that was already done may still have been returned, dropped or handed off. */
  private Set<Count> ofUnrun(Count... others) {
    Set<Count> counts = EnumSet.of(Count.CANCELLED, others);
    counts.addAll(List.of(Count.GIVEN_BACK, Count.RAN_ELSEWHERE));
    if (ledger.allows(Allowed.DROP)) {
      counts.add(Count.DROPPED);
    }
    return counts;
  }
}
