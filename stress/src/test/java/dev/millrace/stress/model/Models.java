package dev.millrace.stress.model;

import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;

/**
 * Runs Lincheck's model checker. It tries interleavings under sequential consistency, so it finds a
 * missing re-check but never a missing fence; that is left to jcstress.
 */
final class Models {
  /** Multiplies both the scenarios and the interleavings of each. */
  private static final int EFFORT = Integer.getInteger("stress.effort", 1);

  /** One thread's part in a scenario. */
  interface Part {
    void play() throws Exception;
  }

  /** A scenario as Lincheck's one operation: its runConcurrentTest cannot be given options. */
  public static final class Scenario {
    private static Runnable current;

    @Operation
    public void play() {
      current.run();
    }
  }

  /** What is expected of a scenario: that it returns. */
  public static final class Returns {
    public void play() {}
  }

  private Models() {}

  /** Checks random scenarios of the {@code @Operation}s against a sequential specification. */
  static void checkLinearizable(Class<?> operations, Class<?> specification) {
    options(specification)
        .actorsBefore(2)
        .threads(2)
        .actorsPerThread(3)
        .actorsAfter(3)
        .iterations(4 * EFFORT)
        .invocationsPerIteration(120 * EFFORT)
        .check(operations);
  }

  /** Tries interleavings of a scenario. It fails if one throws or hangs. */
  static synchronized void explore(Runnable scenario) {
    Scenario.current = scenario;
    options(Returns.class)
        .actorsBefore(0)
        .threads(1)
        .actorsPerThread(1)
        .actorsAfter(0)
        .iterations(1)
        .invocationsPerIteration(300 * EFFORT * EFFORT)
        .check(Scenario.class);
  }

  private static ModelCheckingOptions options(Class<?> specification) {
    // These only let time pass, and time stands still in the code that Lincheck follows.
    return new ModelCheckingOptions()
        .addGuarantee(forClasses("dev.millrace.internal.wait.Backoff").allMethods().ignore())
        .addGuarantee(forClasses("dev.millrace.internal.wait.Spinner").allMethods().ignore())
        .addGuarantee(forClasses("dev.millrace.internal.wait.Standby").allMethods().ignore())
        // It touches nothing shared, and its recursion would be taken for a livelock.
        .addGuarantee(forClasses("dev.millrace.internal.support.StackGuard").allMethods().ignore())
        .minimizeFailedScenario(false) // That takes minutes, and the scenarios are short.
        .sequentialSpecification(specification);
  }

  /** Plays each part on a thread of its own, waits for all, and throws if any did. */
  static void together(Part... parts) {
    Throwable[] failures = new Throwable[parts.length];
    Thread[] threads = new Thread[parts.length];
    for (int i = 0; i < parts.length; i++) {
      int index = i;
      threads[i] = new Thread(() -> failures[index] = failureOf(parts[index]));
    }
    for (Thread thread : threads) {
      thread.start();
    }
    for (int i = 0; i < parts.length; i++) {
      try {
        threads[i].join(); // Lincheck would not see a join made through a method reference.
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
      if (failures[i] != null) {
        throw new AssertionError(failures[i]);
      }
    }
  }

  /** Asserts in a few steps. An assertion library's many would all be explored. */
  static void expect(boolean holds, String what) {
    if (!holds) {
      throw new AssertionError("Expected that " + what);
    }
  }

  private static Throwable failureOf(Part part) {
    try {
      part.play();
      return null;
    } catch (Exception | AssertionError failure) {
      return failure;
    }
  }
}
