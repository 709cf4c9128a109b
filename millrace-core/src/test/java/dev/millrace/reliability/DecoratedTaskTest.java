package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.resultOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

/** A subclass of a builder's pool keeps the builder's promises when it wraps each task. */
class DecoratedTaskTest extends PoolFixture {
  private MillraceExecutor decorating(ExecutorBuilder builder) {
    return pools.manage(
        new MillraceExecutor(builder.threads(1)) {
          @Override
          public void execute(Runnable task) {
            super.execute(() -> task.run());
          }
        });
  }

  @Test
  void futureFailsAtTheQueueTimeoutAndFreesItsRoom() {
    MillraceExecutor pool = decorating(builder().queueTimeout(SOON));
    occupy(pool);

    assertThat(failureOf(pool.supply(() -> "ran"))).isInstanceOf(TimeoutException.class);
    awaitQueued(pool, 0);
  }

  @Test
  void futureFailsAtTheRunTimeout() {
    MillraceExecutor pool = decorating(builder().runTimeout(SOON));

    assertThat(failureOf(pool.submit(pools.gate().thenReturn("ran"))))
        .isInstanceOf(TimeoutException.class);
    assertThat(finish(pool).total()).isEqualTo(1);
  }

  @Test
  void workerMayWaitForAQueuedChild() {
    MillraceExecutor pool = decorating(builder());

    assertThat(resultOf(pool.submit(() -> pool.submit(() -> "child").get()))).isEqualTo("child");
  }
}
