package dev.millrace.monitoring;

import static dev.millrace.testing.PoolExtension.uniqueName;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.Subscription;
import dev.millrace.testing.Await;
import dev.millrace.testing.PoolExtension;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ObserverTest {
  @RegisterExtension final PoolExtension pools = new PoolExtension();

  private final RuntimeException boom = new IllegalStateException("boom");

  @SuppressWarnings("UnnecessaryLambda") // Its identity is under test.
  private final Runnable failing =
      () -> {
        throw boom;
      };

  @ParameterizedTest
  @EnumSource
  void hearsEveryFailureOnceAndLeavesItToTheLog(Kind kind) throws Exception {
    ManagedPool pool = kind.open(pools);
    Heard heard = Heard.from(pool);

    pool.execute(failing);
    pool.submit(failing);
    pool.shutdownGracefully(Await.PATIENCE);

    assertThat(heard.failures)
        .hasSize(2)
        .allMatch(failure -> failure.cause() == boom && failure.task() == failing);
    assertThat(pools.log().records(pool.name()))
        .filteredOn(line -> line.getThrown() == boom)
        .hasSize(2);
  }

  @Test
  void hearsOfATimeOutThatTheSubmitterSet() {
    MillraceExecutor pool = pools.manage(Pools.fixed(uniqueName(), 1));
    Heard heard = Heard.from(pool);

    pool.supply(pools.gate().thenReturn(1), Duration.ofMillis(20));
    pool.close();

    assertThat(heard.failures)
        .singleElement()
        .matches(failure -> failure.cause() instanceof TimeoutException);
  }

  @Test
  void isDetachedOnceWhateverComesFirst() {
    MillraceExecutor pool = pools.manage(Pools.fixed(uniqueName(), 1));
    Heard closedFirst = new Heard();
    Heard closedLater = new Heard();
    Subscription later = pool.observe(closedLater);
    pool.observe(closedFirst).close();

    pool.execute(() -> {});
    pool.close();
    later.close();
    Heard tooLate = Heard.from(pool);

    assertThat(closedFirst.runs).isEmpty();
    assertThat(closedLater.runs).hasSize(1);
    assertThat(List.of(closedFirst, closedLater, tooLate))
        .allMatch(heard -> heard.detachments.get() == 1);
  }

  @ParameterizedTest
  @EnumSource
  void oneThatThrowsHarmsNeitherThePoolNorTheOthers(Kind kind) throws Exception {
    ManagedPool pool = kind.open(pools);
    pool.observe(
        new PoolObserver() {
          @Override
          public void taskWaited(long nanos, int weight) {
            throw boom;
          }

          @Override
          public void taskRan(long nanos, int weight) {
            throw boom;
          }

          @Override
          public void detached() {
            throw boom;
          }
        });
    Heard heard = Heard.from(pool);

    assertThat(pool.submit(() -> 1).get()).isEqualTo(1);
    assertThat(pool.submit(() -> 2).get()).isEqualTo(2);

    assertThat(pool.shutdownGracefully(Await.PATIENCE).terminated()).isTrue();
    assertThat(heard.runs).hasSize(2);
    assertThat(heard.detachments).hasValue(1);
    assertThat(pools.log().records(pool.name(), "An observer threw it")).hasSize(5);
  }
}
