package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.testing.Await.await;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** forEach keeps few items in flight, and stops at the first failure. */
class ForEachTest extends PoolFixture {
  private final AtomicInteger drawn = new AtomicInteger();

  static Stream<Arguments> policies() {
    return everyDoorWith(
        Overload.reject(), Overload.block(), Overload.discard(), Overload.discardOldest());
  }

  @EveryDoor
  void failureIsThrownOnlyWhenNoItemIsRunningAndNamesItsItem(Door door) {
    MillraceExecutor pool = open(door.threads(2));
    Gate write = pools.gate();
    Runnable uninterruptible = write.ignoringInterrupts();
    Background<Void> call =
        Background.run(
            () ->
                pool.forEach(
                    List.of("slow", "bad"),
                    item -> {
                      if (item.equals("bad")) {
                        write.awaitArrivals(1);
                        throw boom;
                      }
                      uninterruptible.run();
                    }));

    write.awaitInterrupts(1);
    call.parked().interrupt();
    Tasks.pause(Tasks.SOON);

    assertThat(call.isDone()).isFalse();
    write.open();
    assertThat(call.failure()).hasMessageContaining("item bad").cause().isSameAs(boom);
  }

  @Test
  void selfSizingPoolHasFourItemsInFlightForEachThreadThatItHas() throws Exception {
    MillraceExecutor pool = open(builder());
    AtomicInteger inFlight = new AtomicInteger();
    Iterable<Integer> items =
        () ->
            Stream.generate(
                    () -> {
                      assertThat(inFlight.incrementAndGet())
                          .isLessThanOrEqualTo(4 * (pool.getLargestPoolSize() + 1));
                      return 0;
                    })
                .limit(2_000)
                .iterator();

    pool.forEach(
        items,
        item -> {
          Tasks.spin(Duration.ofNanos(100_000));
          inFlight.decrementAndGet();
        });

    assertThat(inFlight).hasValue(0);
  }

  @ParameterizedTest
  @MethodSource("policies")
  void everyItemPassesThroughASmallQueueOnce(Door door, Overload policy) throws Exception {
    MillraceExecutor pool = open(door.threads(2).queueCapacity(2).whenFull(policy));
    AtomicIntegerArray visits = new AtomicIntegerArray(2_000);

    pool.forEach(numbers(2_000), visits::incrementAndGet);

    assertThat(numbers(2_000)).allMatch(item -> visits.get(item) == 1);
    assertThat(finish(pool).total()).isEqualTo(2_000);
  }

  @EveryDoor
  void fewItemsAreInFlightThoughTheQueueIsUnbounded(Door door) {
    MillraceExecutor pool = open(door.threads(2).queueCapacity(Integer.MAX_VALUE));
    Gate gate = pools.gate();
    Background<?> caller = Background.run(() -> pool.forEach(this::endless, item -> gate.run()));

    gate.awaitArrivals(2);
    caller.parked();

    assertThat(drawn).hasValueLessThan(2_000);
    assertThat(caller.interrupt().failure()).isInstanceOf(InterruptedException.class);
    gate.awaitInterrupts(2);
  }

  @EveryDoor
  void firstFailureStopsTheFeedAndInterruptsWhatIsInFlight(Door door) {
    MillraceExecutor pool = open(door.threads(2));
    Gate gate = pools.gate();
    Consumer<Integer> action =
        item -> {
          if (item == 1) {
            gate.awaitArrivals(1);
            throw boom;
          }
          gate.run();
        };

    assertThatThrownBy(() -> pool.forEach(this::endless, action))
        .isInstanceOf(ExecutionException.class)
        .cause()
        .isSameAs(boom);

    assertThat(finish(pool).failed()).isOne();
    assertThat(gate.interrupts()).isEqualTo(gate.arrivals());
  }

  @EveryDoor
  void oneSlowItemDoesNotHoldUpTheRest(Door door) throws Exception {
    MillraceExecutor pool = open(door.threads(2));
    CountDownLatch rest = new CountDownLatch(4_999);

    pool.forEach(
        numbers(5_000),
        item -> {
          if (item == 0) {
            await(rest);
          }
          rest.countDown();
        });

    assertThat(finish(pool).succeeded()).isEqualTo(5_000);
  }

  @EveryDoor
  void failureOfTheIteratorCancelsWhatIsInFlight(Door door) {
    MillraceExecutor pool = open(door.threads(2));
    Gate gate = pools.gate();
    Supplier<Integer> next =
        () -> {
          if (drawn.getAndIncrement() == 1) {
            gate.awaitArrivals(1);
            throw boom;
          }
          return 0;
        };

    assertThatThrownBy(() -> pool.forEach(() -> Stream.generate(next).iterator(), i -> gate.run()))
        .isSameAs(boom);

    gate.awaitInterrupts(1);
  }

  @EveryDoor
  void droppedItemFailsTheCall(Door door) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(1).whenFull(Overload.discard()));
    saturate(pool);

    assertThatThrownBy(() -> pool.forEach(this::endless, item -> {}))
        .isInstanceOf(ExecutionException.class)
        .hasCauseInstanceOf(CancellationException.class);
  }

  @EveryDoor
  void shutdownEndsAnEndlessFeed(Door door) {
    MillraceExecutor pool = open(door.threads(2));
    Background<?> caller = Background.run(() -> pool.forEach(this::endless, item -> {}));
    eventually(() -> drawn.get() > 100);

    pool.shutdown();

    assertThat(caller.failure()).isInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void noItemsNeedNoThreadAndNullItemsArePassedOn() throws Exception {
    MillraceExecutor pool = open(builder());
    List<String> seen = new CopyOnWriteArrayList<>();

    pool.forEach(List.<String>of(), seen::add);
    assertThat(pool.getLargestPoolSize()).isZero();
    pool.forEach(Arrays.asList("item", null), seen::add);

    assertThat(seen).containsExactlyInAnyOrder("item", null);
  }

  private Iterator<Integer> endless() {
    return Stream.generate(drawn::getAndIncrement).iterator();
  }

  @Test
  void interruptedCallerReadsNoItem() {
    MillraceExecutor pool = open(builder());
    var items = List.of(1, 2, 3).iterator();

    Thread.currentThread().interrupt();

    assertThatThrownBy(() -> pool.<Integer>forEach(() -> items, item -> {}))
        .isInstanceOf(InterruptedException.class);
    assertThat(items.next()).isEqualTo(1);
  }
}
