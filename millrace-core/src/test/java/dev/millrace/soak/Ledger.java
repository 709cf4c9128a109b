package dev.millrace.soak;

import static dev.millrace.soak.Faults.check;

import dev.millrace.stats.PoolStats;
import java.util.Set;

/**
 * What a pool's figures must be, worked out from the tasks alone.
 *
 * <p>Where two causes raced, say a cancel and a drop, a task cannot tell which the pool counted. So
 * each figure has a lower and an upper bound, which are equal unless there was such a race.
 */
@SuppressWarnings("EnumOrdinal") // Arrays, since every task passes through here.
final class Ledger {
  private static final Outcome[] OUTCOMES = Outcome.values();

  private final long[] atLeast = new long[OUTCOMES.length];
  private final long[] atMost = new long[OUTCOMES.length];
  private long tasks;
  private long possibleTasks;
  private long unexplained;

  /** Enters tasks that each ended in one of the given ways. */
  void enter(long count, Set<Outcome> ways) {
    tasks += count;
    for (Outcome way : ways) {
      atMost[way.ordinal()] += count;
      atLeast[way.ordinal()] += ways.size() == 1 ? count : 0;
    }
  }

  /** Enters the next run of a periodic task, which may or may not have been queued. */
  void enterPossible(Set<Outcome> ways) {
    possibleTasks++;
    ways.forEach(way -> atMost[way.ordinal()]++);
  }

  /** Notes a task that neither ran nor was seen to leave: only {@code shutdownNow} can have it. */
  void enterUnexplained() {
    unexplained++;
  }

  long unexplained() {
    return unexplained;
  }

  Ledger copy() {
    Ledger copy = new Ledger();
    System.arraycopy(atLeast, 0, copy.atLeast, 0, atLeast.length);
    System.arraycopy(atMost, 0, copy.atMost, 0, atMost.length);
    copy.tasks = tasks;
    copy.possibleTasks = possibleTasks;
    copy.unexplained = unexplained;
    return copy;
  }

  void compareWith(PoolStats stats) {
    for (Outcome outcome : OUTCOMES) {
      int i = outcome.ordinal();
      requireWithin(outcome, outcome.countIn(stats), atLeast[i], atMost[i]);
    }
    requireWithin("the total", stats.total(), tasks, tasks + possibleTasks);
  }

  private static void requireWithin(Object figure, long actual, long low, long high) {
    check(
        low <= actual && actual <= high,
        "%s is %d in stats(), but %d to %d in the ledger".formatted(figure, actual, low, high));
  }
}
