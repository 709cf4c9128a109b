package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.meetAt;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.TaskFailure;
import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import dev.millrace.testing.Threads;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.provider.Arguments;

/** Opens pools that are cleaned up after the test, and brings them into well-known states. */
abstract class PoolFixture {
  @RegisterExtension final PoolExtension pools = new PoolExtension();

  /** What the listener of {@link #listening} has heard. */
  final List<TaskFailure> failures = new CopyOnWriteArrayList<>();

  final RuntimeException boom = new IllegalStateException("boom");

  static ExecutorBuilder builder() {
    return MillraceExecutor.builder(uniqueName());
  }

  ExecutorBuilder listening() {
    return builder().onFailure(failures::add);
  }

  MillraceExecutor open(ExecutorBuilder builder) {
    return pools.manage(builder.build());
  }

  MillraceExecutor open(Door.Plan plan) {
    return pools.manage(plan.build());
  }

  /** Blocks each of the pool's core threads at the returned gate. */
  Gate occupy(MillraceExecutor pool) {
    return occupy(pool, pool.getCorePoolSize());
  }

  Gate occupy(MillraceExecutor pool, int threads) {
    Gate gate = pools.gate();
    for (int i = 1; i <= threads; i++) {
      pool.execute(gate);
      gate.awaitArrivals(i);
    }
    return gate;
  }

  /** Blocks the core threads at the returned gate, and fills the queue with empty tasks. */
  Gate saturate(MillraceExecutor pool) {
    Gate gate = occupy(pool);
    for (int room = pool.getQueue().remainingCapacity(); room > 0; room--) {
      pool.execute(NOTHING);
    }
    return gate;
  }

  /** Drains and ends the pool. After this its figures, reports and log are final. */
  static PoolStats finish(MillraceExecutor pool) {
    pool.shutdown();
    eventually(pool.name() + " has terminated", pool::isTerminated);
    eventually("its threads have ended", () -> Threads.named(pool.name() + "-").isEmpty());
    return pool.stats();
  }

  static void awaitQueued(MillraceExecutor pool, int count) {
    eventually(count + " tasks are queued", () -> pool.getQueue().size() == count);
  }

  static void assertStillWorks(MillraceExecutor pool) {
    Await.idle(pool);
    assertThat(resultOf(pool.submit(() -> "alive"))).isEqualTo("alive");
  }

  /** Returns each door paired with each of the values, for a {@code MethodSource}. */
  static Stream<Arguments> everyDoorWith(Object... values) {
    return Stream.of(Door.values())
        .flatMap(door -> Stream.of(values).map(value -> arguments(door, value)));
  }

  /** Runs the body on that many threads, which start together, and waits for them all. */
  static void inParallel(int threads, Background.Action body) {
    Runnable start = meetAt(new CountDownLatch(threads));
    Background.Action racer =
        () -> {
          start.run();
          body.run();
        };
    Stream.generate(() -> Background.run(racer)).limit(threads).toList().forEach(Background::join);
  }
}
