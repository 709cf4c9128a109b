package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.queue.WorkQueue;
import dev.millrace.testing.Background;
import dev.millrace.testing.Threads;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor.CallerRunsPolicy;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the builder's options, and their defaults, make of a pool. */
class BuilderTest extends PoolFixture {
  @Test
  void defaultsAreBoundedAndLazy() {
    MillraceExecutor pool = build(builder());

    assertThat(pool.name()).isEqualTo(name);
    assertThat(pool.toString()).contains(name);
    assertSize(pool, 1, 256);
    assertThat(pool.getKeepAliveTime(SECONDS)).isEqualTo(60);
    assertThat(pool.getQueue()).isInstanceOf(WorkQueue.class);
    assertThat(pool.getQueue().remainingCapacity()).isEqualTo(10_000);
    assertThat(pool.getRejectedExecutionHandler()).isEqualTo(Overload.reject());
    assertThat(Threads.named(name + "-")).isEmpty();
  }

  @Test
  void optionsShowInTheJdksGetters() {
    RejectedExecutionHandler handler = new CallerRunsPolicy();

    MillraceExecutor pool =
        build(
            builder()
                .threads(2, 5)
                .queueCapacity(7)
                .keepAlive(Duration.ofMillis(1500))
                .whenFull(handler)
                .threadFactory(factory));

    assertSize(pool, 2, 5);
    assertThat(pool.getQueue().remainingCapacity()).isEqualTo(7);
    assertThat(pool.getKeepAliveTime(MILLISECONDS)).isEqualTo(1500);
    assertThat(pool.getRejectedExecutionHandler()).isSameAs(handler);
    assertThat(pool.getThreadFactory()).isSameAs(factory);
  }

  @Test
  void lastCallWinsAndOneNumberFixesTheSize() {
    MillraceExecutor pool = build(builder().threads(1, 9).threads(3));

    assertSize(pool, 3, 3);
  }

  @Test
  void keepAliveTooLongForNanosecondsIsCapped() {
    MillraceExecutor pool = build(builder().keepAlive(Duration.ofSeconds(Long.MAX_VALUE)));

    assertThat(pool.getKeepAliveTime(NANOSECONDS)).isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void threadsAreNamedAfterThePool() {
    occupy(occupy(build(builder().threads(2)), 1), 1);

    assertThat(gate.threads())
        .extracting(Thread::getName)
        .containsExactly(name + "-1", name + "-2");
  }

  @Test
  void threadsAreNotDaemonsEvenIfTheSubmitterIs() {
    MillraceExecutor pool = build(builder());

    Background.run(() -> occupy(pool, 1)).join();

    assertThat(gate.threads()).noneMatch(Thread::isDaemon);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void daemonIsAsSet(boolean daemon) {
    occupy(build(builder().daemon(daemon)), 1);

    assertThat(gate.threads()).extracting(Thread::isDaemon).containsExactly(daemon);
  }

  @Test
  void poolsFromOneBuilderShareNothing() throws Exception {
    ExecutorBuilder builder = builder().threads(1).queueCapacity(1);
    MillraceExecutor first = occupy(build(builder), 1);
    MillraceExecutor second = build(builder.queueCapacity(5));

    first.execute(NOTHING);
    assertRefuses(first);
    first.shutdown();

    assertThat(second.getQueue().remainingCapacity()).isEqualTo(5);
    assertThat(second.submit(() -> "alive").get()).isEqualTo("alive");
  }

  @Test
  void refusalNamesThePoolAndItsFigures() {
    MillraceExecutor pool = occupy(build(builder().threads(2).queueCapacity(1)), 2);
    pool.execute(NOTHING);

    assertThatThrownBy(() -> pool.execute(NOTHING))
        .isInstanceOf(RejectedExecutionException.class)
        .hasMessageContainingAll('"' + name + '"', "2 threads", "1 of 1");
  }

  @Test
  void shutdownNowReturnsQueuedTasksAndCancelsTheirFutures() {
    MillraceExecutor pool = occupy(build(builder().threads(1)), 1);
    pool.execute(NOTHING);
    Future<?> future = pool.submit(NOTHING);

    assertThat(pool.shutdownNow().toArray()).containsExactly(NOTHING, future);

    assertThat(future).isCancelled();
  }
}
