package dev.millrace.stress.search;

import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** Hands out seeds so that every scenario gets about the same time, and sums up the results. */
final class Rotation {
  record Turn(String scenario, long seed, long startNanos) {}

  private static final class Progress {
    final Set<String> reached = new HashSet<>();
    final Set<String> held = new HashSet<>();
    int running;
    long seeds;
    long rounds;
    long nanos;
  }

  private static final Comparator<Progress> LEAST_SERVED =
      Comparator.<Progress>comparingInt(p -> p.running).thenComparingLong(p -> p.nanos);

  private final Options options;
  private final Map<String, Progress> scenarios = new LinkedHashMap<>();

  Rotation(Options options) {
    this.options = options;
    options.scenarios.forEach(name -> scenarios.put(name, new Progress()));
  }

  synchronized Turn next() {
    var least = Collections.min(scenarios.entrySet(), Map.Entry.comparingByValue(LEAST_SERVED));
    Progress progress = least.getValue();
    long seed = options.firstSeed + (options.repeatsSeed ? 0 : progress.seeds);
    progress.seeds++;
    progress.running++;
    return new Turn(least.getKey(), seed, System.nanoTime());
  }

  synchronized void ended(Turn turn, SeedRunner.Result result) {
    Progress progress = scenarios.get(turn.scenario());
    progress.running--;
    progress.nanos += System.nanoTime() - turn.startNanos();
    progress.rounds += result.rounds();
    progress.reached.addAll(result.reached());
    progress.held.addAll(result.held());
  }

  synchronized boolean ranEveryScenario() {
    return scenarios.values().stream().allMatch(progress -> progress.rounds > 0);
  }

  /** Returns whether threads were held in every scenario; if not, its passing means little. */
  synchronized boolean heldInEveryScenario() {
    return scenarios.values().stream().noneMatch(progress -> progress.held.isEmpty());
  }

  synchronized void printSummary() {
    scenarios.forEach(
        (name, p) ->
            System.out.printf(
                "  %-18s %5d seeds %6d rounds, held at %3d of %3d points%n",
                name, p.seeds, p.rounds, p.held.size(), p.reached.size()));
  }
}
