package dev.millrace.contract;

import static dev.millrace.testing.Waits.assertInterruptible;
import static dev.millrace.testing.Waits.assertLastsItsTime;
import static java.util.concurrent.Executors.callable;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor.CallerRunsPolicy;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code invokeAll} and {@code invokeAny}. */
class InvokeTest extends PoolContract {
  /** The untimed methods, and the timed ones with a limit that is never reached. */
  enum Form {
    UNTIMED,
    TIMED;

    List<Future<String>> all(ExecutorService pool, List<Callable<String>> tasks)
        throws InterruptedException {
      return this == TIMED ? pool.invokeAll(tasks, Long.MAX_VALUE, DAYS) : pool.invokeAll(tasks);
    }

    String any(ExecutorService pool, List<Callable<String>> tasks) throws Exception {
      return this == TIMED ? pool.invokeAny(tasks, Long.MAX_VALUE, DAYS) : pool.invokeAny(tasks);
    }
  }

  private final Callable<String> blocked = gate.thenReturn("blocked");
  private final Callable<String> recorded = callable(task("recorded"), "recorded");

  @ParameterizedTest
  @EnumSource
  void allReturnsFinishedFuturesInTheOrderOfTheTasks(Form form) throws Exception {
    ThreadPoolExecutor pool = pool(2, 2, 5);
    Callable<String> opener = callable(gate::open, "opener");

    List<Future<String>> futures = form.all(pool, List.of(blocked, this::fail, () -> null, opener));

    assertThat(futures).hasSize(4).allMatch(Future::isDone);
    assertThat(futures.get(0).get()).isEqualTo("blocked");
    assertThatThrownBy(futures.get(1)::get).cause().isSameAs(failure);
    assertThat(futures.get(2).get()).isNull();
    assertThat(futures.get(3).get()).isEqualTo("opener");
  }

  @ParameterizedTest
  @EnumSource
  void noTasksSuitAllButNotAny(Form form) throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 1);

    assertThat(form.all(pool, List.of())).isEmpty();
    assertThatIllegalArgumentException().isThrownBy(() -> form.any(pool, List.of()));
  }

  @ParameterizedTest
  @EnumSource
  void nullsAreRefusedAndWhatWasSubmittedIsCancelled(Form form) throws Exception {
    ThreadPoolExecutor pool = busyPool(5);
    List<Callable<String>> withNull = Arrays.asList(recorded, null);

    assertThatNullPointerException().isThrownBy(() -> form.all(pool, null));
    assertThatNullPointerException().isThrownBy(() -> form.any(pool, null));
    assertThatNullPointerException().isThrownBy(() -> form.all(pool, withNull));
    assertThatNullPointerException().isThrownBy(() -> form.any(pool, withNull));
    assertThatNullPointerException().isThrownBy(() -> pool.invokeAll(List.of(recorded), 1, null));
    assertThatNullPointerException().isThrownBy(() -> pool.invokeAny(List.of(recorded), 1, null));

    finish(pool);
    assertThat(ran).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void refusalReachesTheCallerAndCancelsWhatWasSubmitted(Form form) throws Exception {
    List<Callable<String>> two = List.of(recorded, recorded);
    ThreadPoolExecutor forAll = busyPool(1);
    ThreadPoolExecutor forAny = busyPool(1);

    assertThatThrownBy(() -> form.all(forAll, two)).isInstanceOf(RejectedExecutionException.class);
    assertThatThrownBy(() -> form.any(forAny, two)).isInstanceOf(RejectedExecutionException.class);

    finish(forAll);
    finish(forAny);
    assertThat(ran).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void interruptEndsTheCallAndCancelsItsQueuedTasks(Form form) throws Exception {
    ThreadPoolExecutor pool = busyPool(10);

    assertInterruptible(() -> form.all(pool, List.of(recorded, recorded)));
    assertInterruptible(() -> form.any(pool, List.of(recorded, recorded)));

    finish(pool);
    assertThat(ran).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void interruptIsPassedOnToRunningTasks(Form form) {
    ThreadPoolExecutor pool = pool(2, 2, 1);
    Background<?> all = Background.call(() -> form.all(pool, List.of(blocked)));
    Background<?> any = Background.call(() -> form.any(pool, List.of(blocked)));
    gate.awaitArrivals(2);

    assertThat(all.interrupt().failure()).isInstanceOf(InterruptedException.class);
    assertThat(any.interrupt().failure()).isInstanceOf(InterruptedException.class);

    gate.awaitInterrupts(2);
  }

  @ParameterizedTest
  @EnumSource
  void allWaitsOnWhenOneTaskIsCancelledFromOutside(Form form) throws Exception {
    ThreadPoolExecutor pool = busyPool(2);
    Background<List<Future<String>>> call =
        Background.call(() -> form.all(pool, List.of(recorded, recorded)));
    Await.eventually(() -> pool.getQueue().size() == 2);

    ((Future<?>) pool.getQueue().peek()).cancel(false);
    gate.open();

    assertThat(call.join().get(0)).isCancelled();
    assertThat(call.join().get(1).get()).isEqualTo("recorded");
  }

  @ParameterizedTest
  @EnumSource
  void anyReturnsTheFirstSuccessAndCancelsTheRest(Form form) throws Exception {
    Callable<String> winner = callable(() -> gate.awaitArrivals(1), "winner");

    assertThat(form.any(pool(2, 2, 5), List.of(blocked, this::fail, winner))).isEqualTo("winner");

    gate.awaitInterrupts(1);
  }

  @ParameterizedTest
  @EnumSource
  void nullIsASuccess(Form form) throws Exception {
    assertThat(form.any(pool(2, 2, 5), List.of(blocked, () -> null))).isNull();
  }

  @ParameterizedTest
  @EnumSource
  void anyFailsOnceEveryTaskHas(Form form) {
    assertThatThrownBy(() -> form.any(pool(2, 2, 5), List.of(this::fail, this::fail, this::fail)))
        .isInstanceOf(ExecutionException.class)
        .cause()
        .isSameAs(failure);
  }

  @ParameterizedTest
  @EnumSource
  void bothWorkWhenTheCallerHasToRunTheTasks(Form form) throws Exception {
    ThreadPoolExecutor pool = busyPool(0);
    pool.setRejectedExecutionHandler(new CallerRunsPolicy());

    assertThat(form.all(pool, List.of(recorded, recorded))).allMatch(Future::isDone);
    assertThat(form.any(pool, List.of(this::fail, recorded, recorded))).isEqualTo("recorded");

    assertThat(ran).as("any stops at the first success").hasSize(3);
  }

  @Test
  void atItsTimeoutAllCancelsWhatHasNotFinished() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 5);

    assertLastsItsTime(
        millis ->
            assertThat(pool.invokeAll(List.of(blocked, blocked), millis, MILLISECONDS))
                .hasSize(2)
                .allMatch(Future::isCancelled));

    pool.shutdown();
    assertTerminates(pool);
  }

  @Test
  void atItsTimeoutAnyThrowsAndCancelsEverything() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 5);

    assertLastsItsTime(
        millis ->
            assertThatThrownBy(
                    () -> pool.invokeAny(List.of(blocked, blocked), millis, MILLISECONDS))
                .isInstanceOf(TimeoutException.class));

    pool.shutdown();
    assertTerminates(pool);
  }

  @ParameterizedTest
  @ValueSource(longs = {0, -1, Long.MIN_VALUE})
  void timeoutThatIsNotPositiveDoesNotWait(long days) throws Exception {
    ThreadPoolExecutor pool = busyPool(5);

    assertThat(pool.invokeAll(List.of(recorded, recorded), days, DAYS))
        .hasSize(2)
        .allMatch(Future::isCancelled);
    assertThatThrownBy(() -> pool.invokeAny(List.of(recorded), days, DAYS))
        .isInstanceOf(TimeoutException.class);
  }
}
