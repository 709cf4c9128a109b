package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.testing.Await;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The tasks and steps that the tests of a pool share. */
abstract class PoolFixture {
  static final Runnable NOTHING = () -> {};

  @RegisterExtension final PoolExtension pools = new PoolExtension();

  final String name = PoolExtension.uniqueName();
  final RecordingFactory factory = new RecordingFactory();
  final Gate gate = pools.gate();
  final IllegalStateException failure = new IllegalStateException("broken");

  /** The labels of the {@link #task}s that have run, in order. */
  final List<String> ran = new CopyOnWriteArrayList<>();

  ExecutorBuilder builder() {
    return MillraceExecutor.builder(name);
  }

  MillraceExecutor build(ExecutorBuilder builder) {
    return pools.manage(builder.build());
  }

  Runnable task(String label) {
    return () -> ran.add(label);
  }

  /** A task that throws {@link #failure}. */
  String fail() {
    throw failure;
  }

  /** Returns the pool once this many more of its workers are held at {@link #gate}. */
  <P extends Executor> P occupy(P pool, int workers) {
    int expected = gate.arrivals() + workers;
    for (int i = 0; i < workers; i++) {
      pool.execute(gate);
    }
    gate.awaitArrivals(expected);
    return pool;
  }

  /** Opens the gate and lets the pool run dry. */
  void finish(ExecutorService pool) throws InterruptedException {
    gate.open();
    pool.shutdown();
    assertTerminates(pool);
  }

  /** Waits until the workers, which must come from {@link #factory}, all wait for a task. */
  void awaitIdle(ThreadPoolExecutor pool) {
    Await.eventually("the pool is idle", () -> pool.getTaskCount() == pool.getCompletedTaskCount());
    factory.awaitQuiet();
  }

  void assertRefuses(Executor pool) {
    assertThatThrownBy(() -> pool.execute(task("refused")))
        .isInstanceOf(RejectedExecutionException.class);
  }

  static void assertTerminates(ExecutorService pool) throws InterruptedException {
    assertThat(pool.awaitTermination(Await.PATIENCE.toNanos(), NANOSECONDS)).isTrue();
  }

  static void assertSize(ThreadPoolExecutor pool, int core, int max) {
    assertThat(List.of(pool.getCorePoolSize(), pool.getMaximumPoolSize()))
        .as("core and max")
        .containsExactly(core, max);
  }

  static void awaitPoolSize(ThreadPoolExecutor pool, int size) {
    Await.untilAsserted(() -> assertThat(pool.getPoolSize()).isEqualTo(size));
  }
}
