package dev.millrace.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CancellationTest extends FutureContract {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void taskCancelledBeforehandNeverRuns(boolean interrupt) {
    RunnableFuture<Integer> future = kind.recording(runs::incrementAndGet, calls);

    assertThat(future.cancel(interrupt)).isTrue();
    future.run();

    assertCancelled(future);
    assertThat(runs).hasValue(0);
    assertThat(calls).containsExactly("done");
    assertThat(Thread.interrupted()).isFalse();
  }

  @Test
  void gentleCancelTakesEffectAtOnceAndLetsTheTaskFinish() {
    Gate gate = threads.gate();
    RunnableFuture<String> future = kind.recording(gate.thenReturn("late"), calls);
    Background<Void> runner = Background.run(future::run);
    gate.awaitArrivals(1);

    assertThat(future.cancel(false)).isTrue();

    assertCancelled(future);
    gate.open();
    runner.join();
    assertCancelled(future);
    assertThat(gate.interrupts()).isZero();
    assertThat(calls).containsExactly("done", "set");
  }

  @Test
  void cancelInterruptsTheRunningTask() {
    Gate gate = threads.gate();
    RunnableFuture<String> future = kind.recording(gate.thenReturn("never"), calls);
    Background<Void> runner = Background.run(future::run);
    gate.awaitArrivals(1);

    assertThat(future.cancel(true)).isTrue();

    runner.join();
    assertCancelled(future);
    assertThat(gate.interrupts()).isEqualTo(1);
    assertThat(calls).containsExactlyInAnyOrder("done", "setException");
  }

  @Test
  void taskCanCancelItself() {
    AtomicReference<RunnableFuture<Boolean>> self = new AtomicReference<>();
    self.set(kind.create(() -> self.get().cancel(true)));

    self.get().run();

    assertThat(Thread.interrupted()).isTrue();
    assertCancelled(self.get());
  }

  @Test
  void cancelCompletesAndRethrowsWhenTheInterruptThrows() throws Exception {
    Gate gate = threads.gate();
    RunnableFuture<String> future = kind.recording(gate.thenReturn("late"), calls);
    SecurityException refusal = new SecurityException();
    Thread runner =
        new Thread(future) {
          @Override
          public void interrupt() {
            throw refusal;
          }
        };
    runner.start();
    gate.awaitArrivals(1);
    Background<String> waiter = Background.call(future::get).parked();

    assertThatThrownBy(() -> future.cancel(true)).isSameAs(refusal);

    assertThat(calls).containsExactly("done");
    assertThat(waiter.failure()).isInstanceOf(CancellationException.class);
    gate.open();
    runner.join();
    assertCancelled(future);
  }

  @Test
  void runDoesNotReturnWhileItsInterruptIsStillOnTheWay() throws Exception {
    Gate task = threads.gate();
    Gate delivery = threads.gate();
    RunnableFuture<String> future = kind.recording(task.thenReturn("late"), calls);
    AtomicBoolean interruptedOnReturn = new AtomicBoolean();
    Thread runner =
        new Thread() {
          @Override
          public void run() {
            future.run();
            interruptedOnReturn.set(Thread.interrupted());
          }

          @Override
          public void interrupt() {
            delivery.run();
            super.interrupt();
          }
        };
    runner.start();
    task.awaitArrivals(1);
    Background<Boolean> canceller = Background.call(() -> future.cancel(true));
    delivery.awaitArrivals(1);

    task.open();
    Await.eventually(() -> calls.contains("set"));
    runner.join(20);
    delivery.open();

    runner.join();
    assertThat(canceller.join()).isTrue();
    assertThat(interruptedOnReturn).isTrue();
  }

  @Test
  void raceOfRunAndCancelHasOneWinner() throws Exception {
    int rounds = 1_000;
    CyclicBarrier step = new CyclicBarrier(2);
    AtomicReference<RunnableFuture<String>> current = new AtomicReference<>();
    Background<Void> runner =
        Background.run(
            () -> {
              for (int i = 0; i < rounds; i++) {
                step.await();
                current.get().run();
                // An interrupt that came after this would break the barrier.
                Thread.interrupted();
                step.await();
              }
            });

    for (int i = 0; i < rounds; i++) {
      calls.clear();
      RunnableFuture<String> future = kind.recording(() -> "ran", calls);
      current.set(future);
      step.await();
      boolean cancelled = future.cancel(true);
      step.await();

      assertThat(future.isCancelled()).isEqualTo(cancelled);
      assertThat(calls).containsOnlyOnce("done");
    }
    runner.join();
  }
}
