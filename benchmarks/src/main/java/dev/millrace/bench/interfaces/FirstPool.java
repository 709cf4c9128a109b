package dev.millrace.bench.interfaces;

import dev.millrace.MillraceExecutor;
import dev.millrace.bench.measure.ChildJvm;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** The time from creating a JVM's first pool to its first result. Each turn starts a new JVM. */
final class FirstPool {
  static final String NAME = "first-pool";

  private FirstPool() {}

  static Row row() {
    return new Row(NAME, List.of(1), List.of(contender(Row.MILLRACE), contender("fixed pool")));
  }

  private static Contender contender(String title) {
    return new Contender(
        title, batchSize -> nanos -> 1e9 / ChildJvm.run(FirstPool.class, title, 1)[0]);
  }

  /** The child. It must load nothing else of ours before the clock stops. */
  public static void main(String[] args) throws InterruptedException, ExecutionException {
    long start = System.nanoTime();
    ExecutorService pool =
        args[0].equals(Row.MILLRACE)
            ? MillraceExecutor.builder(NAME).build()
            : Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors());
    try {
      int result = pool.submit(() -> 1).get();
      long nanos = System.nanoTime() - start;
      Checks.expectSum(1, result);
      System.out.println(nanos);
    } finally {
      pool.shutdown();
    }
  }
}
