package dev.millrace.task;

import static dev.millrace.testing.Waits.assertInterruptible;
import static dev.millrace.testing.Waits.assertLastsItsTime;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Future;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Threads that wait in {@code get}. */
class WaitersTest extends FutureContract {
  @Test
  void resultWakesEveryWaiter() {
    RunnableFuture<String> future = kind.create(() -> "result");
    List<Background<String>> waiters = waitersOn(future);

    future.run();

    assertThat(waiters).extracting(Background::join).containsOnly("result");
  }

  @Test
  void failureWakesEveryWaiter() {
    RunnableFuture<String> future = kind.create(this::fail);
    List<Background<String>> waiters = waitersOn(future);

    future.run();

    assertThat(waiters).allSatisfy(waiter -> assertThat(waiter.failure()).hasCause(failure));
  }

  @Test
  void cancellationWakesEveryWaiter() {
    RunnableFuture<String> future = kind.create(() -> "result");
    List<Background<String>> waiters = waitersOn(future);

    future.cancel(false);

    assertThat(waiters)
        .extracting(Background::failure)
        .hasOnlyElementsOfType(CancellationException.class);
  }

  @Test
  void waitersThatLeaveDoNotTakeOthersAlong() {
    RunnableFuture<String> future = kind.create(() -> "result");
    List<Background<String>> waiters = waitersOn(future);
    for (int leaver : new int[] {waiters.size() - 1, 4, 3, 0}) {
      assertThat(waiters.remove(leaver).interrupt().failure())
          .isInstanceOf(InterruptedException.class);
    }

    future.run();

    assertThat(waiters).extracting(Background::join).containsOnly("result");
  }

  @Test
  void waitThatIsGivenUpLeavesTheFutureAsItWas() throws Exception {
    RunnableFuture<String> future = kind.create(() -> "result");

    assertInterruptible(future::get);
    assertInterruptible(() -> future.get(1, DAYS));
    assertLastsItsTime(millis -> assertTimesOut(future, millis));

    future.run();
    assertResult(future, "result");
  }

  @ParameterizedTest
  @ValueSource(longs = {0, -1, Long.MIN_VALUE})
  void timeoutThatIsNotPositiveDoesNotWait(long millis) {
    assertTimesOut(kind.create(() -> "result"), millis);
  }

  @Test
  void finishedFutureAnswersAnInterruptedThread() throws Exception {
    RunnableFuture<String> future = kind.create(() -> "result");
    future.run();
    Thread.currentThread().interrupt();

    assertResult(future, "result");

    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void nullUnitIsRefusedEvenWhenDone() {
    RunnableFuture<String> future = kind.create(() -> "result");
    future.run();

    assertThatNullPointerException().isThrownBy(() -> future.get(1, null));
  }

  @Test
  void waiterThatTimedOutIsNotKeptAlive() {
    RunnableFuture<String> future = kind.create(() -> "result");
    Background<String> patient = Background.call(future::get).parked();

    Await.collected(threadThatTimedOutOn(future));

    future.run();
    assertThat(patient.join()).isEqualTo("result");
  }

  private static WeakReference<Thread> threadThatTimedOutOn(Future<?> future) {
    Background<Void> waiter = Background.run(() -> assertTimesOut(future, 1));
    waiter.join();
    return new WeakReference<>(waiter.thread());
  }

  private static void assertTimesOut(Future<?> future, long millis) {
    assertThatThrownBy(() -> future.get(millis, MILLISECONDS)).isInstanceOf(TimeoutException.class);
  }

  private static List<Background<String>> waitersOn(Future<String> future) {
    List<Background<String>> waiters = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      waiters.add(Background.call(future::get));
      waiters.add(Background.call(() -> future.get(Long.MAX_VALUE, DAYS)));
      waiters.add(Background.call(() -> future.get(Long.MAX_VALUE - 1, NANOSECONDS)));
    }
    waiters.forEach(Background::parked);
    return waiters;
  }
}
