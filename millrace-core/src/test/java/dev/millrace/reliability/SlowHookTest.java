package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.SEVERAL_TICKS;
import static dev.millrace.reliability.Tasks.pause;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.queue.WorkQueue;
import dev.millrace.testing.Gate;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A worker whose future is complete while its hook still runs. */
class SlowHookTest extends PoolFixture {
  static Stream<BlockingQueue<Runnable>> queues() {
    return Stream.of(
        new SynchronousQueue<>(),
        new LinkedBlockingQueue<>(),
        new WorkQueue<>(0),
        new WorkQueue<>(10));
  }

  @ParameterizedTest
  @MethodSource("queues")
  void bringsNoThreadWhileNoTaskWaits(BlockingQueue<Runnable> queue) {
    Gate hook = pools.gate();
    MillraceExecutor pool =
        pools.manage(
            new MillraceExecutor(4, 16, 1, MINUTES, queue) {
              @Override
              protected void afterExecute(Runnable task, Throwable thrown) {
                hook.run();
              }
            });

    pool.submit(NOTHING);
    hook.awaitArrivals(1);
    pause(SEVERAL_TICKS);

    assertThat(pool.getLargestPoolSize()).isEqualTo(1);
  }
}
