package dev.millrace.contract;

import static dev.millrace.testing.Waits.assertInterruptible;
import static dev.millrace.testing.Waits.assertLastsItsTime;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Background;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

/** The futures that a pool makes, for {@code submit} and for the JDK's helpers. */
class SubmitTest extends PoolContract {
  @Test
  void eachFormYieldsItsResult() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 3);

    assertThat(pool.submit(() -> "called").get()).isEqualTo("called");
    assertThat(pool.submit(task("a")).get()).isNull();
    assertThat(pool.submit(task("b"), "given").get()).isEqualTo("given");
    assertThat(ran).containsExactly("a", "b");
  }

  @Test
  void nullTasksAreRefused() {
    ThreadPoolExecutor pool = pool(1, 1, 1);

    assertThatNullPointerException().isThrownBy(() -> pool.submit((Runnable) null));
    assertThatNullPointerException().isThrownBy(() -> pool.submit((Callable<?>) null));
    assertThatNullPointerException().isThrownBy(() -> pool.submit(null, "result"));
  }

  @Test
  void failureGoesToTheFutureAndNotToTheThread() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 1);

    Future<?> future = pool.submit(() -> fail());

    assertThatThrownBy(future::get)
        .isInstanceOf(ExecutionException.class)
        .cause()
        .isSameAs(failure);
    finish(pool);
    factory.awaitQuiet();
    assertThat(factory.uncaught).isEmpty();
  }

  @Test
  void waitForAQueuedTaskCanBeGivenUp() throws Exception {
    Future<String> future = busyPool(1).submit(() -> "result");

    assertInterruptible(future::get);
    assertInterruptible(() -> future.get(1, DAYS));
    assertLastsItsTime(
        millis ->
            assertThatThrownBy(() -> future.get(millis, MILLISECONDS))
                .isInstanceOf(TimeoutException.class));
    assertThatThrownBy(() -> future.get(Long.MIN_VALUE, DAYS)).isInstanceOf(TimeoutException.class);

    gate.open();
    assertThat(future.get()).isEqualTo("result");
    assertThatNullPointerException().isThrownBy(() -> future.get(1, null));
  }

  @Test
  void cancellingAQueuedTaskWakesItsWaiterAndInterruptsNobody() throws Exception {
    ThreadPoolExecutor pool = busyPool(1);
    Future<?> future = pool.submit(task("cancelled"));
    Background<?> waiter = Background.call(future::get).parked();

    assertThat(future.cancel(true)).isTrue();

    assertThat(waiter.failure()).isInstanceOf(CancellationException.class);
    finish(pool);
    assertThat(ran).isEmpty();
    assertThat(gate.interrupts()).isZero();
  }

  @Test
  void queuedFutureThatItsOwnerRunsIsNotRunAgain() throws Exception {
    ThreadPoolExecutor pool = busyPool(1);
    Future<?> future = pool.submit(task("once"));

    ((Runnable) future).run();

    assertThat(future).isDone();
    finish(pool);
    assertThat(ran).containsExactly("once");
  }

  @Test
  void taskThatRunsAnotherFutureOfItsPoolKeepsItsWorkerBusy() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 1);

    Future<Integer> active =
        pool.submit(
            () -> {
              ((Runnable) pool.submit(task("inner"))).run();
              return pool.getActiveCount();
            });

    assertThat(active.get()).isEqualTo(1);
    awaitIdle(pool);
    occupy(pool, 1).execute(NOTHING);
    assertRefuses(pool);
    assertThat(ran).containsExactly("inner");
  }

  @Test
  void completableFuturesRunOnThePool() {
    ThreadPoolExecutor pool = pool(1, 1, 2);

    Thread worker =
        CompletableFuture.runAsync(NOTHING, pool)
            .thenApplyAsync(unused -> Thread.currentThread(), pool)
            .join();

    assertThat(factory.threads).containsExactly(worker);
  }

  @Test
  void completionServiceYieldsFuturesInOrderOfCompletion() throws Exception {
    CompletionService<String> service = new ExecutorCompletionService<>(pool(2, 2, 2));
    Future<String> slow = service.submit(gate.thenReturn("slow"));
    Future<String> failed = service.submit(this::fail);
    Future<String> quick = service.submit(NOTHING, "quick");

    assertThat(service.take()).isSameAs(failed);
    assertThat(service.take()).isSameAs(quick);
    assertThat(service.poll()).isNull();
    gate.open();
    assertThat(service.take()).isSameAs(slow);

    assertThatThrownBy(failed::get).cause().isSameAs(failure);
    assertThat(quick.get()).isEqualTo("quick");
    assertThat(slow.get()).isEqualTo("slow");
  }

  @Test
  void completionServiceYieldsCancelledFuturesToo() throws Exception {
    CompletionService<String> service = new ExecutorCompletionService<>(pool(1, 1, 1));
    Future<String> running = service.submit(gate.thenReturn("running"));
    gate.awaitArrivals(1);
    Future<String> queued = service.submit(task("queued"), "queued");

    queued.cancel(true);
    running.cancel(true);

    assertThat(List.of(service.take(), service.take()))
        .containsExactlyInAnyOrder(running, queued)
        .allMatch(Future::isCancelled);
    assertThat(ran).isEmpty();
  }
}
