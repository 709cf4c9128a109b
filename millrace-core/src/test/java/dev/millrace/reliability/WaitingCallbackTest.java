package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.Await.untilAsserted;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Named.named;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolStats;
import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A callback that waits for the same pool holds up nothing that it depends on. */
class WaitingCallbackTest extends PoolFixture {
  @Test
  void shutdownNowOfAConstructorPoolReturnsAlthoughCallbacksNeedItsCallersLock() {
    MillraceExecutor pool = open(Door.CONSTRUCTOR.threads(1));
    occupy(pool);
    Object lock = new Object();
    AtomicInteger callbacks = new AtomicInteger();
    pool.execute(NOTHING);
    for (int i = 0; i < 2_000; i++) {
      var unused =
          pool.supply(() -> "never")
              .whenComplete(
                  (result, failure) -> {
                    synchronized (lock) {
                      callbacks.incrementAndGet();
                    }
                  });
    }

    synchronized (lock) {
      assertThat(pool.shutdownNow()).contains(NOTHING);
    }

    finish(pool);
    assertThat(callbacks).hasValue(2_000);
  }

  @Test
  void moreCallbacksThanHelperThreadsEachWaitForASecondTimeOut() {
    MillraceExecutor pool = open(builder().threads(1));
    occupy(pool);
    Supplier<CompletableFuture<String>> slow = () -> pool.supply(() -> "ran", SOON);

    List<CompletableFuture<String>> calls =
        Stream.generate(
                () ->
                    pool.supply(() -> "ran", Duration.ofMillis(300))
                        .exceptionally(
                            first -> slow.get().exceptionally(second -> "default").join()))
            .limit(24)
            .toList();

    assertThat(calls).extracting(Tasks::resultOf).containsOnly("default");
  }

  @Test
  void moreCallbacksThanHelperThreadsEachWaitForAWorkerThatWaitsForATimeOut() {
    MillraceExecutor stuck = open(builder().threads(1));
    MillraceExecutor workers = open(builder().threads(24));
    occupy(stuck);
    Callable<String> retry =
        () -> stuck.supply(() -> "ran", SOON).exceptionally(second -> "default").join();

    List<CompletableFuture<String>> calls =
        Stream.generate(
                () ->
                    stuck
                        .supply(() -> "ran", Duration.ofMillis(300))
                        .exceptionally(first -> workers.supply(retry).join()))
            .limit(24)
            .toList();

    assertThat(calls).extracting(Tasks::resultOf).containsOnly("default");
  }

  static Stream<Named<Consumer<BlockingQueue<Runnable>>>> bulkRemovals() {
    return Stream.of(
        named("clear", BlockingQueue::clear),
        named("removeIf", queue -> queue.removeIf(task -> true)),
        named("removeAll", queue -> queue.removeAll(List.copyOf(queue))),
        named("retainAll", queue -> queue.retainAll(List.of())));
  }

  @ParameterizedTest
  @MethodSource("bulkRemovals")
  void bulkRemovalCancelsWhatACallbackWaitsFor(Consumer<BlockingQueue<Runnable>> removal) {
    MillraceExecutor pool = open(builder().threads(1));
    occupy(pool);
    MillraceScheduler scheduler =
        pools.manage(MillraceScheduler.builder(uniqueName()).threads(1).build());
    Gate gate = pools.gate();
    scheduler.execute(gate);
    gate.awaitArrivals(1);
    List<CompletableFuture<String>> queued = new ArrayList<>();
    queued.addAll(waitingForEachOther(pool.supply(() -> "a"), pool.supply(() -> "b")));
    queued.addAll(waitingForEachOther(scheduler.supply(() -> "a"), scheduler.supply(() -> "b")));

    Background.run(() -> List.of(pool.getQueue(), scheduler.getQueue()).forEach(removal)).join();

    assertThat(queued).allMatch(Future::isCancelled);
    untilAsserted(
        () ->
            assertThat(List.of(pool.stats(), scheduler.stats()))
                .map(PoolStats::removed)
                .containsOnly(2L));
  }

  private static List<CompletableFuture<String>> waitingForEachOther(
      CompletableFuture<String> one, CompletableFuture<String> other) {
    one.exceptionally(failure -> other.join());
    other.exceptionally(failure -> one.join());
    return List.of(one, other);
  }

  @EveryDoor
  void interruptedCloseCancelsWhatACallbackWaitsFor(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    occupy(pool);
    CompletableFuture<String> supplied = pool.supply(() -> "ran");
    Future<String> submitted = pool.submit(() -> "ran");
    Future<Throwable> seen = supplied.handle((result, failure) -> catchThrowable(submitted::get));

    Background.run(pool::close).interrupt().join();

    assertThat(resultOf(seen)).isInstanceOf(CancellationException.class);
  }

  @Test
  void shutdownNowCancelsWhatACallbackOfAnEarlierTaskWaitsFor() {
    MillraceExecutor pool = open(builder().threads(1));
    occupy(pool);
    List<CompletableFuture<String>> queued =
        Stream.generate(() -> pool.supply(() -> "ran")).limit(50).toList();
    for (int i = 1; i < queued.size(); i++) {
      CompletableFuture<Void> next = CompletableFuture.allOf(queued.get(i));
      queued.get(i - 1).whenComplete((result, failure) -> next.join());
    }

    Background.run(() -> assertThat(pool.shutdownNow()).hasSize(50)).join();

    untilAsserted(() -> assertThat(queued).allMatch(Future::isCancelled));
    assertThat(finish(pool).returned()).isEqualTo(50);
  }

  @Test
  void shutdownNowCancelsWhatTheListenerOfAForeignFutureWaitsFor() {
    MillraceExecutor pool = open(builder().threads(1));
    occupy(pool);
    FutureTask<String> second = new FutureTask<>(() -> "ran");
    FutureTask<String> first =
        new FutureTask<>(() -> "ran") {
          @Override
          protected void done() {
            assertThat(catchThrowable(second::get)).isInstanceOf(CancellationException.class);
          }
        };
    pool.execute(first);
    pool.execute(second);

    Background.run(() -> assertThat(pool.shutdownNow()).containsExactly(first, second)).join();

    assertThat(List.of(first, second)).allMatch(Future::isCancelled);
    assertThat(finish(pool).returned()).isEqualTo(2);
  }

  @Test
  void schedulersShutdownCancelsWhatTheListenerOfATimerWaitsFor() {
    MillraceScheduler scheduler = pools.manage(MillraceScheduler.builder(uniqueName()).build());
    List<FutureTask<String>> timers = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      timers.add(
          new FutureTask<>(() -> "ran") {
            @Override
            protected void done() {
              assertThat(timers)
                  .map(timer -> catchThrowable(timer::get))
                  .hasOnlyElementsOfType(CancellationException.class);
            }
          });
    }
    timers.forEach(timer -> scheduler.schedule(timer, 1, TimeUnit.HOURS));

    Background.run(scheduler::close).join();

    assertThat(timers).allMatch(Future::isCancelled);
  }

  @Test
  void fallbacksShutdownNowCancelsWhatACallbackOfTheFirstPoolWaitsFor() {
    MillraceExecutor fallback = open(builder().threads(1));
    MillraceExecutor pool =
        open(builder().threads(1).queueCapacity(0).whenFull(Overload.fallback(fallback)));
    occupy(fallback);
    occupy(pool);
    var queued = waitingForEachOther(pool.supply(() -> "a"), pool.supply(() -> "b"));

    Background.run(() -> assertThat(fallback.shutdownNow()).hasSize(2)).join();

    assertThat(queued).allMatch(Future::isCancelled);
  }

  @Test
  void shutdownNowCancelsWhatACallbackWaitsForInsideADecorator() {
    MillraceExecutor pool =
        pools.manage(
            new MillraceExecutor(1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>()) {
              @Override
              public void execute(Runnable task) {
                super.execute(() -> task.run());
              }
            });
    occupy(pool);
    var queued = waitingForEachOther(pool.supply(() -> "a"), pool.supply(() -> "b"));

    Background.run(() -> assertThat(pool.shutdownNow()).hasSize(2)).join();

    assertThat(queued).allMatch(Future::isCancelled);
  }

  @Test
  void callbackThatAnotherWaitsForCanCloseThePool() {
    MillraceExecutor pool = open(builder().threads(1));
    occupy(pool);
    CompletableFuture<String> first = pool.supply(() -> "ran");
    CompletableFuture<String> closed =
        pool.supply(() -> "ran")
            .exceptionally(
                cancelled -> {
                  pool.close();
                  return "closed";
                });
    Future<String> seen = first.exceptionally(cancelled -> closed.join());

    Background.run(pool::shutdownNow).join();

    assertThat(resultOf(seen)).isEqualTo("closed");
    assertThat(finish(pool).returned()).isEqualTo(2);
  }

  @Test
  void callbackOfATaskWhoseThreadNeverCameToLifeCanCloseThePool() {
    ThreadFactory idlers = worker -> new Thread(NOTHING);
    MillraceExecutor pool = open(builder().threads(1).threadFactory(idlers));
    Future<String> closed =
        pool.supply(() -> "ran")
            .exceptionally(
                cancelled -> {
                  pool.close();
                  return "closed";
                });

    pool.shutdownNow();

    assertThat(resultOf(closed)).isEqualTo("closed");
    assertThat(finish(pool).dropped()).isOne();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void callbackGetsPastAFullQueueThatOnlyTheWorkerWhichWaitsForItCouldDrain(boolean composed) {
    MillraceExecutor pool = open(builder().threads(2).queueCapacity(1).whenFull(Overload.block()));
    Gate gate = pools.gate();
    CompletableFuture<String> source = pool.supply(gate.thenReturn("ran"));
    CompletableFuture<String> derived =
        (composed ? source.thenCompose(CompletableFuture::completedFuture) : source)
            .thenApply(
                result -> {
                  pool.execute(NOTHING);
                  return result;
                });
    gate.awaitArrivals(1);
    CompletableFuture<Thread> waiter = new CompletableFuture<>();
    pool.submit(() -> waiter.complete(Thread.currentThread()) ? derived.join() : null);
    Await.parked(resultOf(waiter));
    pool.execute(NOTHING);

    gate.open();

    assertThat(resultOf(derived)).isEqualTo("ran");
  }

  @Test
  void asyncStageGetsPastAFullQueueThatOnlyTheWorkerWhichWaitsForItCouldDrain() {
    MillraceExecutor pool = open(builder().threads(2).queueCapacity(1).whenFull(Overload.block()));
    Gate gate = pools.gate();
    CompletableFuture<String> derived =
        pool.supply(() -> "ran")
            .thenComposeAsync(
                result -> {
                  gate.run();
                  return pool.supply(() -> result);
                },
                pool);
    gate.awaitArrivals(1);
    eventually(() -> pool.getCompletedTaskCount() == 1);
    CompletableFuture<Thread> waiter = new CompletableFuture<>();
    pool.submit(() -> waiter.complete(Thread.currentThread()) ? derived.join() : null);
    Await.parked(resultOf(waiter));
    pool.execute(NOTHING);

    gate.open();

    assertThat(resultOf(derived)).isEqualTo("ran");
  }
}
