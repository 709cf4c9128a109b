package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Neither callbacks nor a listener can hold up the deadlines of their pool. */
class TimedOutStageTest extends PoolFixture {
  @Test
  void deadlineThreadRunsNoCallbackThatIsAttachedAsTheTimeRunsOut() {
    MillraceExecutor pool = open(builder().threads(1).onFailure(failure -> {}));
    occupy(pool);
    Set<String> callers = ConcurrentHashMap.newKeySet();

    for (int i = 0; i < 3_000; i++) {
      CompletableFuture<String> stage = pool.supply(() -> "ran", Duration.ofNanos(50_000));
      Tasks.spin(Duration.ofNanos(200_000));
      resultOf(
          stage.handle(
              (result, failure) -> {
                StackWalker.getInstance().forEach(frame -> callers.add(frame.getMethodName()));
                return result;
              }));
    }

    assertThat(callers).contains("publish").doesNotContain("timeOut");
  }

  @Test
  void moreCallbacksThanHelperThreadsEachWaitOnAllOfForASecondTimeOut() {
    MillraceExecutor pool = open(builder().threads(1));
    occupy(pool);
    Supplier<String> retry =
        () ->
            CompletableFuture.allOf(pool.supply(() -> "ran", SOON))
                .handle((result, failure) -> "default")
                .join();

    var calls =
        Stream.generate(
                () ->
                    pool.supply(() -> "ran", Duration.ofMillis(300))
                        .exceptionally(first -> retry.get()))
            .limit(200)
            .toList();

    assertThat(calls).map(Tasks::resultOf).containsOnly("default");
  }

  @Test
  void deadlinesHoldBehindAnyNumberOfTimeOutsForAStuckListener() {
    Gate listener = pools.gate();
    MillraceExecutor pool =
        open(
            builder()
                .threads(1)
                .queueCapacity(11_000)
                .queueTimeout(SOON)
                .onFailure(failure -> listener.run()));
    Gate worker = occupy(pool);

    var futures = Stream.generate(() -> pool.submit(NOTHING)).limit(11_000).toList();

    eventually(() -> futures.stream().allMatch(Future::isDone));
    listener.open();
    worker.open();
    finish(pool);
    long counted =
        pools.log().records(pool.name(), "more tasks timed out").stream()
            .mapToLong(
                record -> Long.parseLong(record.getMessage().replaceAll(".*: (\\d+) more.*", "$1")))
            .sum();
    assertThat(counted).isPositive().isEqualTo(11_000 - listener.arrivals());
  }
}
