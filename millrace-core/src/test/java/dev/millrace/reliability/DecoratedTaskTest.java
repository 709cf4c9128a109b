package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.resultOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.testing.Gate;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** A subclass of a builder's pool keeps the builder's promises when it wraps each task. */
class DecoratedTaskTest extends PoolFixture {
  private final AtomicInteger decoratorsRun = new AtomicInteger();

  private MillraceExecutor decorating(ExecutorBuilder builder) {
    return pools.manage(
        new MillraceExecutor(builder.threads(1)) {
          @Override
          public void execute(Runnable task) {
            super.execute(
                () -> {
                  decoratorsRun.incrementAndGet();
                  task.run();
                });
          }
        });
  }

  @Test
  void decoratorRunsAlthoughItsFutureTimedOutOrWasCancelled() {
    MillraceExecutor pool = decorating(builder().queueTimeout(SOON));
    Gate gate = occupy(pool);

    assertThat(failureOf(pool.supply(() -> "ran"))).isInstanceOf(TimeoutException.class);
    pool.submit(() -> "ran").cancel(false);
    gate.open();

    assertThat(finish(pool).total()).isEqualTo(3);
    assertThat(decoratorsRun).hasValue(3);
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
