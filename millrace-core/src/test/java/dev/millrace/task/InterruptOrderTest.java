package dev.millrace.task;

import static dev.millrace.testing.Await.await;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.task.FutureKind.Opened;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RunnableFuture;
import org.junit.jupiter.api.Test;

/** The interrupt of {@code cancel(true)} comes after the outcome and before {@code done()}. */
class InterruptOrderTest extends FutureContract {
  @Test
  void doneCanWaitForTheInterruptedRunToEnd() {
    Gate gate = threads.gate();
    CountDownLatch returned = new CountDownLatch(1);
    Opened<String> future =
        kind.opened(
            gate.thenReturn("unused"),
            call -> {
              if (call.equals("done")) {
                await(returned);
              }
            });
    Background<Void> runner =
        Background.run(
            () -> {
              future.run();
              returned.countDown();
            });
    gate.awaitArrivals(1);

    assertThat(future.cancel(true)).isTrue();

    runner.join();
    assertThat(gate.interrupts()).isOne();
  }

  @Test
  void futureIsCancelledWhileTheInterruptIsUnderWay() throws Exception {
    Gate inTask = threads.gate();
    Gate inInterrupt = threads.gate();
    RunnableFuture<String> future = kind.create(inTask.thenReturn("unused"));
    Thread runner =
        new Thread(future) {
          @Override
          public void interrupt() {
            inInterrupt.run();
            super.interrupt();
          }
        };
    runner.start();
    inTask.awaitArrivals(1);

    Background<Boolean> canceller = Background.call(() -> future.cancel(true));
    inInterrupt.awaitArrivals(1);

    assertThat(future).isDone().isCancelled();
    assertThat(future.cancel(false)).isFalse();
    assertThatThrownBy(() -> future.get(0, NANOSECONDS)).isInstanceOf(CancellationException.class);
    inInterrupt.open();
    assertThat(canceller.join()).isTrue();
    runner.join();
  }

  @Test
  void nullFailureIsAnOutcomeToo() {
    Opened<String> future = kind.recording(() -> "unused", calls);

    future.setException(null);

    assertThatThrownBy(future::get).isInstanceOf(ExecutionException.class).hasNoCause();
  }
}
