package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.policy.Overload;
import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The bounded replacements for {@code Executors}. */
class PoolsTest extends PoolFixture {
  private static final int CPUS = Runtime.getRuntime().availableProcessors();

  @Test
  void eachFactoryHasItsSizeABoundAndBackPressure() {
    assertShape(Pools.fixed(name, 3), 3, 3, 10_000);
    assertShape(Pools.single(name), 1, 1, 10_000);
    assertShape(Pools.cached(name, 7), 0, 7, 0);
    assertShape(Pools.forCpu(name), CPUS + 1, CPUS + 1, 10_000);
    assertShape(Pools.forIo(name), 1, 256, 10_000);
  }

  @Test
  void fixedSlowsAProducerAndNeverRefusesIt() throws Exception {
    MillraceExecutor pool = occupy(pools.manage(Pools.fixed(name, 2)), 2);
    int tasks = 10_500;

    Background<Void> producer =
        Background.run(() -> IntStream.range(0, tasks).forEach(i -> pool.execute(NOTHING)));

    Await.eventually(() -> pool.getQueue().remainingCapacity() == 0);
    assertThat(producer.parked().isDone()).isFalse();
    gate.open();
    producer.join();
    finish(pool);
    assertThat(pool.getCompletedTaskCount()).isEqualTo(tasks + 2);
  }

  @Test
  void cachedStartsAThreadForEachTaskAndThenMakesTheCallerWait() {
    MillraceExecutor pool = occupy(pools.manage(Pools.cached(name, 3)), 3);

    Background<Thread> caller =
        Background.call(() -> pool.submit(Thread::currentThread).get()).parked();

    assertThat(pool.getQueue()).isEmpty();
    assertThat(pool.getKeepAliveTime(SECONDS)).isEqualTo(60);
    gate.open();
    assertThat(caller.join()).isIn(gate.threads());
  }

  @Test
  void singleKeepsItsOrderAndItsThreadThroughAFailure() throws Exception {
    MillraceExecutor pool = occupy(pools.manage(Pools.single(name)), 1);
    pool.execute(task("a"));
    pool.execute(this::fail);
    pool.execute(task("b"));

    finish(pool);

    assertThat(ran).containsExactly("a", "b");
    assertThat(pool.getLargestPoolSize()).isEqualTo(1);
  }

  @Test
  void singleRefusesASecondThreadFromEverySetter() {
    MillraceExecutor pool = pools.manage(Pools.single(name));
    List<Runnable> attempts =
        List.of(
            () -> pool.setMaximumPoolSize(2),
            () -> pool.setCorePoolSize(2),
            () -> pool.resize(1, 2),
            () -> pool.resize(2, 2));

    assertThat(attempts)
        .allSatisfy(attempt -> assertThatIllegalArgumentException().isThrownBy(attempt::run));

    assertSize(pool, 1, 1);
    assertThat(pool.prestartAllCoreThreads()).isEqualTo(1);
  }

  @Test
  void singleRefusesToRunTasksOnItsCallers() {
    MillraceExecutor pool = pools.manage(Pools.single(name));

    assertThatIllegalArgumentException()
        .isThrownBy(() -> pool.setRejectedExecutionHandler(Overload.callerRuns()));
  }

  private void assertShape(MillraceExecutor pool, int core, int max, int capacity) {
    assertSize(pools.manage(pool), core, max);
    assertThat(pool.name()).isEqualTo(name);
    assertThat(pool.getQueue().remainingCapacity()).isEqualTo(capacity);
    assertThat(pool.getRejectedExecutionHandler()).isEqualTo(Overload.block());
    assertThat(pool.getPoolSize()).isZero();
  }
}
