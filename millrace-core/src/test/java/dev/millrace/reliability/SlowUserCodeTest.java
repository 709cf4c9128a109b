package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.failing;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.stats.TaskFailure;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** User code that blocks holds up no deadline, in its own pool or in any other. */
class SlowUserCodeTest extends PoolFixture {
  @Test
  void stuckListenerHoldsUpNoDeadline() {
    Gate listener = pools.gate();
    MillraceExecutor pool = stuckPool(builder().onFailure(failure -> listener.run()));

    pool.submit(NOTHING);
    listener.awaitArrivals(1);

    assertDeadlinesHold(pool);
  }

  @Test
  void stuckStageHoldsUpNoDeadline() {
    Gate stage = pools.gate();
    MillraceExecutor pool = stuckPool(builder());

    Background<?> submitter =
        Background.run(() -> pool.supply(() -> "ran").whenComplete((result, e) -> stage.run()));
    stage.awaitArrivals(1);

    assertDeadlinesHold(pool);
    stage.open();
    submitter.join();
  }

  @Test
  void stuckLogHandlerHoldsUpNoDeadline() {
    Gate handler = pools.gate();
    MillraceExecutor pool = open(builder().threads(1).queueTimeout(SOON).runTimeout(SOON));
    try (LogHook hook = new LogHook(pool, handler)) {
      pool.execute(pools.gate().ignoringInterrupts());
      eventually(() -> hook.calls() == 1);

      assertDeadlinesHold(pool);
    }
  }

  @Test
  void stuckThreadFactoryHoldsUpNoDeadline() {
    Gate factory = pools.gate();
    Thread submitter = Thread.currentThread();
    ThreadFactory stuckOnRetries =
        worker -> {
          if (!Thread.currentThread().equals(submitter)) {
            factory.run();
          }
          return null;
        };
    MillraceExecutor pool =
        open(builder().threads(1).queueTimeout(SOON).threadFactory(stuckOnRetries));

    pool.execute(NOTHING);
    factory.awaitArrivals(1);

    assertDeadlinesHold(pool);
  }

  @Test
  void stuckInterruptHoldsUpNoOtherPool() {
    Gate interrupt = pools.gate();
    ThreadFactory slowToInterrupt =
        worker ->
            new Thread(worker) {
              @Override
              public void interrupt() {
                interrupt.run(); // As when it has to close a channel that the thread is reading.
                super.interrupt();
              }
            };
    MillraceExecutor pool = open(builder().runTimeout(SOON).threadFactory(slowToInterrupt));

    pool.execute(pools.gate());
    interrupt.awaitArrivals(1);

    assertDeadlinesHold(stuckPool(builder()));
  }

  @Test
  void failuresThatPileUpBehindAStuckListenerHoldUpNoDeadlineAndAreAllDelivered() {
    Gate listener = pools.gate();
    Consumer<TaskFailure> slow = failure -> listener.run();
    MillraceExecutor pool = open(builder().threads(1).queueTimeout(SOON).onFailure(slow));
    Gate worker = occupy(pool);
    Stream.generate(() -> pool.submit(NOTHING)).limit(200).toList().forEach(Tasks::failureOf);

    assertDeadlinesHold(pool);
    listener.open();
    worker.open();

    finish(pool);
    assertThat(listener.arrivals()).isEqualTo(203);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void workerStuckInTheListenerIsNotTakenForIdle(int core) {
    Gate listener = pools.gate();
    MillraceExecutor pool = open(builder().threads(core, 2).onFailure(failure -> listener.run()));
    pool.prestartAllCoreThreads();
    pool.submit(failing(boom));
    listener.awaitArrivals(1);

    assertThat(resultOf(pool.submit(() -> "ran"))).isEqualTo("ran");
  }

  private MillraceExecutor stuckPool(ExecutorBuilder builder) {
    MillraceExecutor pool = open(builder.threads(1).queueTimeout(SOON));
    occupy(pool);
    return pool;
  }

  private void assertDeadlinesHold(MillraceExecutor troubled) {
    for (MillraceExecutor pool : List.of(stuckPool(builder()), troubled)) {
      assertThat(failureOf(pool.submit(NOTHING))).isInstanceOf(TimeoutException.class);
      assertThat(failureOf(pool.supply(() -> "ran"))).isInstanceOf(TimeoutException.class);
      assertThat(resultOf(pool.supply(() -> "ran").exceptionally(e -> "late"))).isEqualTo("late");
    }
  }
}
