package dev.millrace.bench.sizing;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.bench.measure.Dirigiste;
import dev.millrace.bench.measure.Saturation;
import dev.millrace.bench.measure.Trace;
import dev.millrace.bench.measure.Work;
import dev.millrace.policy.Overload;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.function.Supplier;

/**
 * A way to size a pool. The fixed sizes are Millrace pools too, so that only the size differs.
 *
 * @param adapts whether it needs time to settle
 */
record Contender(String name, boolean adapts, Supplier<ExecutorService> pools) {
  static final int CPUS = Runtime.getRuntime().availableProcessors();
  static final int MAX = 128;

  static final Contender SELF_SIZING =
      new Contender("Self-sizing", true, () -> selfSizing().build());

  static final List<Contender> RIVALS =
      List.of(
          fixed("CPUs + 1", CPUS + 1),
          fixed("CPUs × 2", CPUS * 2),
          fixed("Fixed 200", 200),
          new Contender("Dirigiste", true, () -> Dirigiste.create(MAX, Thread::new)));

  static ExecutorBuilder selfSizing() {
    return builder().autoSize(1, MAX);
  }

  static Contender fixed(int threads) {
    return fixed(String.valueOf(threads), threads);
  }

  private static Contender fixed(String name, int threads) {
    return new Contender(name, false, () -> builder().threads(threads).build());
  }

  private static ExecutorBuilder builder() {
    return MillraceExecutor.builder("bench").daemon(true).whenFull(Overload.block());
  }

  /** Runs the phases on a new pool, each for so many seconds. */
  Trace run(List<Load> phases, double seconds) throws InterruptedException {
    List<Work> works = phases.stream().map(load -> load.work().apply(seconds)).toList();
    ExecutorService pool = pools.get();
    try {
      return new Saturation(pool).record(works, seconds);
    } finally {
      pool.shutdownNow();
      pool.awaitTermination(2, SECONDS);
      works.forEach(Work::close);
    }
  }
}
