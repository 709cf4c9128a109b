package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.meetAt;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Under {@code block}, a submitter waits for room, but never for room that cannot come. */
class BackPressureTest extends PoolFixture {
  static Stream<Arguments> capacities() {
    return everyDoorWith(0, 1);
  }

  @ParameterizedTest
  @MethodSource("capacities")
  void submitterWaitsUntilAWorkerMakesRoom(Door door, int capacity) {
    MillraceExecutor pool = blocking(door, 1, capacity);
    Gate gate = saturate(pool);
    Background<Future<String>> submitter = Background.call(() -> pool.submit(() -> "ran")).parked();
    assertThat(pool.getQueue()).hasSize(capacity);

    gate.open();

    assertThat(resultOf(submitter.join())).isEqualTo("ran");
  }

  @ParameterizedTest
  @MethodSource("capacities")
  void manySubmittersAllGetThrough(Door door, int capacity) {
    MillraceExecutor pool = blocking(door, 2, capacity);

    inParallel(4, () -> numbers(500).forEach(i -> pool.execute(NOTHING)));

    assertThat(finish(pool).succeeded()).isEqualTo(2_000);
  }

  @ParameterizedTest
  @MethodSource("capacities")
  void shutdownEndsEveryWaitWithARejection(Door door, int capacity) {
    MillraceExecutor pool = blocking(door, 1, capacity);
    Gate gate = saturate(pool);
    List<Background<Void>> submitters = List.of(blockedSubmitter(pool), blockedSubmitter(pool));

    pool.shutdown();

    for (Background<Void> submitter : submitters) {
      assertThat(submitter.failure())
          .isInstanceOf(RejectedExecutionException.class)
          .hasMessageContaining("shut");
    }
    gate.open();
    assertThat(finish(pool).rejected()).isEqualTo(2);
  }

  @EveryDoor
  void roomMadeByShutdownNowIsNotTaken(Door door) {
    MillraceExecutor pool = blocking(door, 1, 1);
    saturate(pool);
    Background<Void> submitter = blockedSubmitter(pool);

    assertThat(pool.shutdownNow()).hasSize(1);

    assertThat(submitter.failure()).isInstanceOf(RejectedExecutionException.class);
    assertThat(finish(pool).queued()).isZero();
  }

  @EveryDoor
  void interruptEndsTheWaitWithARejectionAndStaysSet(Door door) {
    MillraceExecutor pool = blocking(door, 1, 1);
    saturate(pool);
    Background<Boolean> submitter =
        Background.call(
            () -> {
              assertThatThrownBy(() -> pool.execute(NOTHING))
                  .isInstanceOf(RejectedExecutionException.class)
                  .hasMessageContaining("interrupt");
              return Thread.interrupted();
            });

    assertThat(submitter.parked().interrupt().join()).isTrue();
    assertThat(pool.stats().rejected()).isOne();
  }

  @EveryDoor
  void timedWaitIsRefusedNoSoonerThanItsLimit(Door door) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(1).whenFull(Overload.block(SOON)));
    saturate(pool);
    long start = System.nanoTime();

    assertThatThrownBy(() -> pool.execute(NOTHING)).isInstanceOf(RejectedExecutionException.class);

    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(SOON);
  }

  @WorkQueueDoors
  void cancellingAQueuedFutureLetsASubmitterIn(Door door) {
    MillraceExecutor pool = blocking(door, 1, 1);
    occupy(pool);
    Future<?> queued = pool.submit(NOTHING);
    Background<Void> submitter = blockedSubmitter(pool);

    queued.cancel(false);

    submitter.join();
    assertThat(pool.getQueue()).containsExactly(NOTHING);
  }

  @ParameterizedTest
  @MethodSource("capacities")
  void raisingTheMaximumLetsASubmitterIn(Door door, int capacity) {
    MillraceExecutor pool = blocking(door, 1, capacity);
    saturate(pool);
    Background<Void> submitter = blockedSubmitter(pool);

    pool.resize(1, 2);

    submitter.join();
    eventually(() -> pool.stats().succeeded() > 0);
  }

  static Stream<Arguments> capacitiesOfConstructorPools() {
    return capacities().filter(arguments -> arguments.get()[0] != Door.BUILDER);
  }

  @ParameterizedTest
  @MethodSource("capacitiesOfConstructorPools")
  void onlyWorkerIsRefusedRatherThanLeftWaitingForItself(Door door, int capacity) {
    MillraceExecutor pool = blocking(door, 1, capacity);

    Future<?> producer = pool.submit(() -> numbers(2).forEach(i -> pool.execute(NOTHING)));

    assertThat(failureOf(producer)).isInstanceOf(RejectedExecutionException.class);
  }

  @EveryDoor
  void workerWaitsWhileAnotherCanMakeRoom(Door door) {
    MillraceExecutor pool = blocking(door, 2, 1);
    Gate gate = occupy(pool, 1);
    CompletableFuture<Thread> worker = new CompletableFuture<>();
    Future<?> producer =
        pool.submit(
            () -> {
              worker.complete(Thread.currentThread());
              numbers(50).forEach(i -> pool.execute(NOTHING));
            });
    Await.parked(resultOf(worker));

    gate.open();

    resultOf(producer);
    assertThat(finish(pool).succeeded()).isEqualTo(52);
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "BUILDER")
  void workersThatAllProduceNeverDeadlock(Door door) {
    for (int round = 0; round < 20; round++) {
      MillraceExecutor pool = blocking(door, 3, 1);
      Runnable start = meetAt(new CountDownLatch(3));
      Callable<Throwable> producer =
          () -> {
            start.run();
            return catchThrowable(() -> numbers(5).forEach(i -> pool.execute(NOTHING)));
          };

      List<Future<Throwable>> producers =
          Stream.generate(() -> pool.submit(producer)).limit(3).toList();

      assertThat(producers)
          .map(Tasks::resultOf)
          .hasAtLeastOneElementOfType(RejectedExecutionException.class);
      finish(pool);
    }
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "BUILDER")
  void waitingWorkerIsRefusedOnceTheOtherWorkerHasBeenResizedAway(Door door) {
    MillraceExecutor pool = blocking(door, 2, 1);
    Gate gate = occupy(pool, 1);
    Future<?> producer = pool.submit(() -> numbers(2).forEach(i -> pool.execute(NOTHING)));
    awaitQueued(pool, 1);

    pool.resize(1, 1);
    gate.open();

    assertThat(failureOf(producer)).isInstanceOf(RejectedExecutionException.class);
  }

  @EveryDoor
  void workerOfAnotherPoolWaitsLikeAnySubmitter(Door door) {
    MillraceExecutor pool = blocking(door, 1, 1);
    MillraceExecutor upstream = blocking(door, 1, 1);

    resultOf(upstream.submit(() -> numbers(500).forEach(i -> pool.execute(NOTHING))));

    assertThat(finish(pool).succeeded()).isEqualTo(500);
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "BUILDER")
  void waitingWorkerIsRefusedOnceTheOtherWaitsForAQueuedTask(Door door) {
    MillraceExecutor pool = blocking(door, 2, 1);
    CompletableFuture<Future<?>> queued = new CompletableFuture<>();
    Runnable bothBusy = meetAt(new CountDownLatch(2));
    Future<?> consumer =
        pool.submit(
            () -> {
              bothBusy.run();
              return queued.get().get();
            });

    Future<?> producer =
        pool.submit(
            () -> {
              bothBusy.run();
              queued.complete(pool.submit(NOTHING));
              pool.execute(NOTHING);
            });

    assertThat(failureOf(producer)).isInstanceOf(RejectedExecutionException.class);
    resultOf(consumer);
  }

  private MillraceExecutor blocking(Door door, int threads, int capacity) {
    return open(door.threads(threads).queueCapacity(capacity).whenFull(Overload.block()));
  }

  private static Background<Void> blockedSubmitter(MillraceExecutor pool) {
    return Background.run(() -> pool.execute(NOTHING)).parked();
  }

  @Test
  void blockedSubmittersKeepTheirOrderWhenThreadsAreReplaced() {
    MillraceExecutor pool =
        open(
            builder()
                .threads(1)
                .queueCapacity(1)
                .whenFull(Overload.block())
                .onFailure(failures::add));
    Gate gate = saturate(pool);
    List<Integer> ran = new CopyOnWriteArrayList<>();
    List<Integer> order = IntStream.range(0, 30).boxed().toList();
    for (int number : order) {
      Runnable task =
          () -> {
            ran.add(number);
            throw new AssertionError("This costs the worker its thread");
          };
      Background.run(() -> pool.execute(task)).parked();
    }

    gate.open();

    eventually(() -> ran.size() == order.size());
    assertThat(ran).isEqualTo(order);
  }
}
