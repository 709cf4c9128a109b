package dev.millrace.lanes;

import static dev.millrace.testing.PoolExtension.uniqueName;

import dev.millrace.ExecutorBuilder;
import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the tests of lanes share. */
abstract class LaneFixture {
  static final Runnable NOTHING = () -> {};

  @RegisterExtension final PoolExtension pools = new PoolExtension();

  /** Counts the tasks that are inside it at once. */
  static final class Overlap {
    private final AtomicInteger inside = new AtomicInteger();
    private final AtomicInteger most = new AtomicInteger();

    void during(Runnable body) {
      most.accumulateAndGet(inside.incrementAndGet(), Math::max);
      try {
        body.run();
      } finally {
        inside.decrementAndGet();
      }
    }

    int most() {
      return most.get();
    }
  }

  static ExecutorBuilder builder() {
    return MillraceExecutor.builder(uniqueName());
  }

  MillraceExecutor build(ExecutorBuilder builder) {
    return pools.manage(builder.build());
  }

  MillraceExecutor fixed(int threads) {
    return build(builder().threads(threads));
  }

  static Lane laneOf(MillraceExecutor pool, int concurrency) {
    return pool.lane("db", limits -> limits.maxConcurrency(concurrency));
  }

  /** Runs so many tasks that stay at a gate, and returns the gate. */
  Gate occupy(Executor executor, int tasks) {
    Gate gate = pools.gate();
    for (int i = 0; i < tasks; i++) {
      executor.execute(gate);
    }
    gate.awaitArrivals(tasks);
    return gate;
  }

  /** Submits a task until it is refused, and returns how often it was accepted. */
  static int fill(Executor executor, Runnable task) {
    for (int accepted = 0; accepted < 100_000; accepted++) {
      try {
        executor.execute(task);
      } catch (RejectedExecutionException full) {
        return accepted;
      }
    }
    throw new AssertionError("Nothing was refused");
  }

  static <T> T get(Future<T> future) {
    try {
      return future.get();
    } catch (InterruptedException | ExecutionException e) {
      throw new AssertionError(e);
    }
  }
}
