package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NEVER;
import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.failing;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.meetAt;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.reliability.Tasks.resultOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.testing.Gate;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.logging.Level;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A pool accepts exactly what it has room for. */
class AdmissionTest extends PoolFixture {
  @WorkQueueDoors
  void callerThatAwaitsEachResultIsNeverRefusedByAHandOff(Door door) throws Exception {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(0));

    for (int i = 0; i < 100_000; i++) {
      pool.submit(NOTHING).get();
    }

    assertThat(finish(pool).succeeded()).isEqualTo(100_000);
  }

  @WorkQueueDoors
  void workerIsFreeByTheTimeThatAnyKindOfResultIsSeen(Door door) throws Exception {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(0));

    for (int i = 0; i < 1_000; i++) {
      pool.supply(() -> "ran").get();
      failureOf(pool.submit(failing(boom)));
      pool.invokeAll(List.of(() -> "ran"));
      pool.invokeAny(List.of(() -> "ran"));
    }

    assertThat(finish(pool).rejected()).isZero();
  }

  @WorkQueueDoors
  void asManyCallersAsThreadsAreNeverRefusedByAHandOff(Door door) {
    MillraceExecutor pool = open(door.threads(1, 3).queueCapacity(0));

    inParallel(3, () -> numbers(3_000).forEach(i -> resultOf(pool.submit(NOTHING))));

    assertThat(finish(pool).succeeded()).isEqualTo(9_000);
  }

  @WorkQueueDoors
  void coldPoolAcceptsAsManyTasksAsItHasThreadsAndSlots(Door door) {
    for (int round = 0; round < 25; round++) {
      MillraceExecutor pool = open(door.threads(round % 5, 4).queueCapacity(1));

      assertFiveOfSixAreAccepted(pool);
      finish(pool);
    }
  }

  @WorkQueueDoors
  void warmPoolAcceptsAsManyTasksAsItHasThreadsAndSlots(Door door) {
    MillraceExecutor pool = open(door.threads(1, 4).queueCapacity(1));

    for (int round = 0; round < 50; round++) {
      assertFiveOfSixAreAccepted(pool);
    }
  }

  @WorkQueueDoors
  void cancellingFreesRoomAtOnceInEitherOrder(Door door) {
    int count = 100_000;
    MillraceExecutor pool = open(door.threads(1).queueCapacity(count));
    Gate gate = occupy(pool);

    for (boolean newestFirst : List.of(true, false)) {
      List<? extends Future<?>> futures =
          Stream.generate(() -> pool.submit(NOTHING)).limit(count).toList();
      for (int i = 0; i < count; i++) {
        futures.get(newestFirst ? count - 1 - i : i).cancel(false);
        assertThat(pool.getQueue().remainingCapacity()).isEqualTo(i + 1);
      }
    }

    gate.open();
    assertThat(finish(pool).cancelled()).isEqualTo(2L * count);
  }

  @Test
  void cancellingFreesRoomWhateverOptionsThePoolHas() {
    Stream.of(
            builder().byPriority(),
            builder().queueTimeout(NEVER),
            builder().runTimeout(NEVER),
            builder().context(ContextPropagator.of(new ThreadLocal<String>())))
        .map(options -> open(options.threads(1).queueCapacity(2)))
        .forEach(
            pool -> {
              occupy(pool);

              pool.submit(NOTHING).cancel(false);
              pool.supply(() -> "ran").cancel(false);

              assertThat(pool.getQueue().remainingCapacity()).isEqualTo(2);
              assertThat(pool.stats().cancelled()).isEqualTo(2);
            });
  }

  @Test
  void builderPoolGrowsPastItsCoreBeforeItQueues() {
    MillraceExecutor pool = open(builder().threads(1, 4));
    Runnable task = meetAt(new CountDownLatch(4));

    inParallel(4, () -> resultOf(pool.submit(task)));

    assertThat(pool.getLargestPoolSize()).isEqualTo(4);
  }

  @Test
  void constructorWarnsOfAMaximumBehindAnUnboundedQueue() {
    for (Door door : List.of(Door.CONSTRUCTOR, Door.CONSTRUCTOR_WITH_JDK_QUEUE)) {
      MillraceExecutor pool = open(door.threads(1, 4).queueCapacity(Integer.MAX_VALUE));

      assertThat(pools.log().await(pool.name(), "can never be reached").getLevel())
          .isEqualTo(Level.WARNING);
    }
  }

  @EveryDoor
  void reachableMaximumDrawsNoWarning(Door door) {
    for (Door.Plan plan :
        List.of(
            door.threads(1, 4).queueCapacity(10),
            door.threads(4).queueCapacity(Integer.MAX_VALUE),
            door.threads(0, 1).queueCapacity(Integer.MAX_VALUE))) {
      MillraceExecutor pool = open(plan);

      finish(pool);

      assertThat(pools.log().messages(pool.name())).isEmpty();
    }
  }

  private void assertFiveOfSixAreAccepted(MillraceExecutor pool) {
    Gate gate = pools.gate();
    Queue<Future<?>> accepted = new ConcurrentLinkedQueue<>();
    Queue<Optional<Throwable>> refusals = new ConcurrentLinkedQueue<>();

    inParallel(
        6,
        () ->
            refusals.add(
                Optional.ofNullable(catchThrowable(() -> accepted.add(pool.submit(gate))))));

    assertThat(refusals.stream().flatMap(Optional::stream))
        .singleElement()
        .isInstanceOf(RejectedExecutionException.class);
    gate.awaitArrivals(4);
    gate.open();
    accepted.forEach(Tasks::resultOf);
  }
}
