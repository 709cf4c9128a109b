package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import dev.millrace.MillraceExecutor;
import dev.millrace.testing.Background;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor.AbortPolicy;
import java.util.concurrent.ThreadPoolExecutor.DiscardPolicy;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConstructionTest extends PoolContract {
  private final RejectedExecutionHandler handler = new DiscardPolicy();

  @Test
  void newPoolShowsItsArgumentsAndHasNoThreads() {
    BlockingQueue<Runnable> queue = rig.queue(5);

    ThreadPoolExecutor pool =
        pools.manage(rig.pool(2, 3, 1500, MILLISECONDS, queue, factory, handler));

    assertSize(pool, 2, 3);
    assertThat(pool.getKeepAliveTime(MILLISECONDS)).isEqualTo(1500);
    assertThat(pool.getKeepAliveTime(SECONDS)).isEqualTo(1);
    assertThat(pool.getQueue()).isSameAs(queue);
    assertThat(pool.getThreadFactory()).isSameAs(factory);
    assertThat(pool.getRejectedExecutionHandler()).isSameAs(handler);
    assertThat(pool.allowsCoreThreadTimeOut()).isFalse();
    assertThat(pool.getPoolSize()).isZero();
    assertThat(factory.threads).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"-1, 1, 0", "0, 0, 0", "0, -1, 0", "2, 1, 0", "1, 1, -1"})
  void badNumbersAreRefused(int core, int max, long keepAlive) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> rig.pool(core, max, keepAlive, SECONDS, rig.queue(1), factory, handler));
  }

  @Test
  void nullsAreRefused() {
    BlockingQueue<Runnable> queue = rig.queue(1);

    assertThatNullPointerException()
        .isThrownBy(() -> rig.pool(1, 1, 1, null, queue, factory, handler));
    assertThatNullPointerException()
        .isThrownBy(() -> rig.pool(1, 1, 1, SECONDS, null, factory, handler));
    assertThatNullPointerException()
        .isThrownBy(() -> rig.pool(1, 1, 1, SECONDS, queue, null, handler));
    assertThatNullPointerException()
        .isThrownBy(() -> rig.pool(1, 1, 1, SECONDS, queue, factory, null));
  }

  @Test
  void largestNumbersWork() throws Exception {
    int most = Integer.MAX_VALUE;
    ThreadPoolExecutor pool =
        pools.manage(rig.pool(most, most, Long.MAX_VALUE, DAYS, rig.queue(most), factory, handler));
    pool.allowCoreThreadTimeOut(true);

    pool.submit(NOTHING).get();
    awaitIdle(pool);

    assertThat(pool.getPoolSize()).isEqualTo(1);
    assertSize(pool, most, most);
    assertThat(pool.getKeepAliveTime(NANOSECONDS)).isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void defaultsAreTheJdksFactoryAndAbortPolicy() throws Exception {
    ThreadPoolExecutor pool =
        pools.manage(
            rig.ourPool
                ? new MillraceExecutor(1, 1, 0, SECONDS, rig.queue(1))
                : new ThreadPoolExecutor(1, 1, 0, SECONDS, rig.queue(1)));

    Thread worker = Background.call(() -> pool.submit(Thread::currentThread).get()).join();

    assertThat(worker.getName()).matches("pool-\\d+-thread-1");
    assertThat(worker.isDaemon()).as("daemon, like the thread that submitted").isFalse();
    assertThat(pool.getRejectedExecutionHandler()).isExactlyInstanceOf(AbortPolicy.class);
  }

  @Test
  void factoryCanBeGivenAlone() {
    ThreadPoolExecutor pool =
        pools.manage(
            rig.ourPool
                ? new MillraceExecutor(1, 1, 0, SECONDS, rig.queue(1), factory)
                : new ThreadPoolExecutor(1, 1, 0, SECONDS, rig.queue(1), factory));

    assertThat(pool.getThreadFactory()).isSameAs(factory);
    assertThat(pool.getRejectedExecutionHandler()).isExactlyInstanceOf(AbortPolicy.class);
  }

  @Test
  void handlerCanBeGivenAlone() {
    ThreadPoolExecutor pool =
        pools.manage(
            rig.ourPool
                ? new MillraceExecutor(1, 1, 0, SECONDS, rig.queue(1), handler)
                : new ThreadPoolExecutor(1, 1, 0, SECONDS, rig.queue(1), handler));

    assertThat(pool.getRejectedExecutionHandler()).isSameAs(handler);
    assertThat(pool.getThreadFactory().newThread(NOTHING).getName()).startsWith("pool-");
  }
}
