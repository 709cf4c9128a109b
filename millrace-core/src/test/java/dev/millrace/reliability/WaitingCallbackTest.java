package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.Await.untilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A callback that waits for the same pool holds up nothing that it depends on. */
class WaitingCallbackTest extends PoolFixture {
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
  void callbackIsRefusedRoomThatOnlyTheWorkerWhichWaitsForItCouldMake() {
    MillraceExecutor pool = open(builder().threads(2).queueCapacity(1).whenFull(Overload.block()));
    Gate gate = pools.gate();
    CompletableFuture<String> derived =
        pool.supply(gate.thenReturn("ran"))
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

    eventually(derived::isDone);
    assertThat(failureOf(derived)).hasMessageContaining("no other worker can make");
  }
}
