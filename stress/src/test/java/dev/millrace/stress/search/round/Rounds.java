package dev.millrace.stress.search.round;

import dev.millrace.stress.search.SeedRunner.Result;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/**
 * Runs the rounds of one seed. All have the same parameters. The first holds no thread, and each
 * later one holds threads at steps that an earlier one took.
 */
public final class Rounds {
  private static final int ROUNDS_PER_SEED = 10;

  private Rounds() {}

  public static Result run(Scenario scenario, long seed, Duration hangLimit, BooleanSupplier stop)
      throws InterruptedException {
    SplittableRandom seeds = new SplittableRandom(seed);
    long parameters = seeds.nextLong();
    Map<Step, Integer> taken = new HashMap<>();
    Set<String> held = new HashSet<>();
    String failure = null;
    int rounds = 0;
    while (failure == null && rounds < ROUNDS_PER_SEED && !stop.getAsBoolean()) {
      Holds holds = new Holds(seeds.nextLong(), taken);
      failure = new Round(holds).run(scenario, new Choices(parameters), hangLimit);
      taken.putAll(holds.passes);
      holds.applied().forEach(hold -> held.add(hold.step.to()));
      rounds++;
    }
    Set<String> reached = taken.keySet().stream().map(Step::to).collect(Collectors.toSet());
    return new Result(rounds, reached, held, failure);
  }
}
