package dev.millrace.stress.search;

import java.time.Duration;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** What the search asks of the code inside a job's class loader. */
public interface SeedRunner {
  /**
   * What came of one seed.
   *
   * @param rounds how many rounds ran
   * @param reached the points that any thread reached
   * @param held the points at which a thread was held
   * @param failure the report of a broken promise, or null
   */
  record Result(int rounds, Set<String> reached, Set<String> held, String failure) {}

  /** Runs the rounds of one seed, until one fails or {@code stop} is true. */
  Result run(String scenario, long seed, Duration hangLimit, BooleanSupplier stop)
      throws InterruptedException;
}
