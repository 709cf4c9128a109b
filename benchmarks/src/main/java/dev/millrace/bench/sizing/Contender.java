package dev.millrace.bench.sizing;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import io.aleph.dirigiste.Executors;
import io.aleph.dirigiste.Stats;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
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
          new Contender("Dirigiste", true, Contender::dirigiste));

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

  /** It adjusts every second: at its default of ten, a run would be over after three steps. */
  private static ExecutorService dirigiste() {
    return new io.aleph.dirigiste.Executor(
        task -> {
          Thread thread = new Thread(task);
          thread.setDaemon(true);
          return thread;
        },
        new LinkedBlockingQueue<>(10_000),
        Executors.utilizationController(0.9, MAX),
        1,
        EnumSet.of(Stats.Metric.UTILIZATION),
        25,
        1_000,
        MILLISECONDS);
  }

  /** Submits a task, and waits if the queue is full. */
  static void put(ExecutorService pool, Runnable task) throws InterruptedException {
    if (pool instanceof io.aleph.dirigiste.Executor dirigiste) {
      dirigiste.executeWithoutRejection(task);
    } else {
      pool.execute(task);
    }
  }
}
