package dev.millrace.soak;

import static dev.millrace.soak.Faults.check;

import dev.millrace.stats.LaneStats;
import dev.millrace.stats.PoolStats;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;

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
  private final Map<String, Ledger> lanes = new HashMap<>();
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

  /** Enters a task that the pool may or may not have counted, such as a periodic one's next run. */
  void enterPossible(Set<Outcome> ways) {
    possibleTasks++;
    ways.forEach(way -> atMost[way.ordinal()]++);
  }

  /** Notes a task that neither ran nor was seen to leave: it must have been taken out. */
  void enterUnexplained() {
    unexplained++;
  }

  long unexplained() {
    return unexplained;
  }

  /** Returns the ledger of a lane, whose tasks are entered in the pool's as well. */
  Ledger ofLane(String name) {
    return lanes.computeIfAbsent(name, unused -> new Ledger());
  }

  Ledger copy() {
    Ledger copy = new Ledger();
    System.arraycopy(atLeast, 0, copy.atLeast, 0, atLeast.length);
    System.arraycopy(atMost, 0, copy.atMost, 0, atMost.length);
    copy.tasks = tasks;
    copy.possibleTasks = possibleTasks;
    copy.unexplained = unexplained;
    lanes.forEach((name, ledger) -> copy.lanes.put(name, ledger.copy()));
    return copy;
  }

  void compareWith(PoolStats stats) {
    compare(outcome -> outcome.countIn(stats), stats.total(), "stats()");
  }

  void compareWith(LaneStats stats) {
    check(
        stats.running() == 0 && stats.queued() == 0 && stats.keys() == 0, "Not at rest: " + stats);
    ofLane(stats.lane()).compare(outcome -> outcome.countIn(stats), stats.total(), stats);
  }

  private void compare(ToLongFunction<Outcome> counts, long total, Object source) {
    for (Outcome outcome : OUTCOMES) {
      int i = outcome.ordinal();
      requireWithin(outcome, counts.applyAsLong(outcome), source, atLeast[i], atMost[i]);
    }
    requireWithin("the total", total, source, tasks, tasks + possibleTasks);
  }

  private static void requireWithin(
      Object figure, long actual, Object source, long low, long high) {
    check(
        low <= actual && actual <= high,
        "%s is %d in %s, but %d to %d in the ledger".formatted(figure, actual, source, low, high));
  }
}
