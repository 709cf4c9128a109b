package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.meetAt;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.reliability.Tasks.spin;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.testing.Await;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Phaser;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** No task waits while a worker sleeps or could be started, or needs a later task to get going. */
class StrandedTaskTest extends PoolFixture {
  private static final Duration TINY = Duration.ofNanos(50_000);

  @EveryDoor
  void taskArrivingAsTheOnlyWorkerRetiresRuns(Door door) {
    MillraceExecutor pool = open(door.threads(0, 1).keepAlive(TINY));

    submitOneAtATime(pool, 500);
  }

  @EveryDoor
  void taskArrivingAsACoreWorkerTimesOutRuns(Door door) {
    MillraceExecutor pool = open(door.threads(2).keepAlive(TINY));
    pool.allowCoreThreadTimeOut(true);

    submitOneAtATime(pool, 300);
  }

  @EveryDoor
  void blockedSubmitterIsServedThoughWorkersKeepRetiring(Door door) {
    MillraceExecutor pool =
        open(door.threads(0, 1).queueCapacity(0).keepAlive(TINY).whenFull(Overload.block()));

    submitOneAtATime(pool, 100);
  }

  @EveryDoor
  void tasksThatMeetAtABarrierWakeEveryDozingWorker(Door door) {
    MillraceExecutor pool = open(door.threads(6));

    for (int round = 0; round < 300; round++) {
      meet(pool, 6);
      spin(TINY);
    }

    assertThat(finish(pool).succeeded()).isEqualTo(6L * 300);
  }

  @EveryDoor
  void tasksThatMeetAtABarrierWakeEverySleepingWorker(Door door) {
    MillraceExecutor pool = open(door.threads(16));
    Gate warmUp = occupy(pool);
    warmUp.open();
    eventually(() -> pool.getActiveCount() == 0);
    warmUp.threads().forEach(Await::parked);

    meet(pool, 16);

    assertThat(pool.getLargestPoolSize()).isEqualTo(16);
  }

  @EveryDoor
  void wakeUpIsNotLostToAWorkerThatIsInterruptedMeanwhile(Door door) {
    MillraceExecutor pool = open(door.threads(3));
    Gate warmUp = occupy(pool);
    warmUp.open();

    for (int round = 0; round < 300; round++) {
      Phaser barrier = new Phaser(3);
      warmUp.threads().get(round % 3).interrupt();
      Stream.generate(() -> pool.submit(barrier::arriveAndAwaitAdvance))
          .limit(3)
          .toList()
          .forEach(Tasks::resultOf);
    }

    assertThat(pool.getLargestPoolSize()).isEqualTo(3);
  }

  @Test
  void threadsFirstPoolGrowsForABarrierWhileItsWorkersRetire() {
    MillraceExecutor pool = open(builder().threads(0, 4).keepAlive(TINY));

    for (int round = 0; round < 200; round++) {
      meet(pool, 4);
      spin(TINY.multipliedBy(4));
    }

    assertThat(finish(pool).succeeded()).isEqualTo(4 * 200);
  }

  @Test
  void threadsFirstPoolGrowsForTasksThatArriveAsAWorkerTurnsIdle() {
    for (int round = 0; round < 50; round++) {
      MillraceExecutor pool = open(builder().threads(1, 8));
      resultOf(pool.submit(NOTHING));

      meet(pool, 4);

      assertThat(finish(pool).succeeded()).isEqualTo(5);
    }
  }

  @Test
  void raisingTheMaximumStartsThreadsForQueuedTasks() {
    MillraceExecutor pool = open(builder().threads(1));
    Gate gate = occupy(pool);
    pool.execute(gate);
    pool.execute(gate);

    pool.resize(1, 3);

    gate.awaitArrivals(3);
  }

  @EveryDoor
  void taskPutStraightIntoTheQueueWakesAWorker(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    pool.prestartAllCoreThreads();
    FutureTask<String> task = new FutureTask<>(() -> "ran");

    pool.getQueue().add(task);

    assertThat(resultOf(task)).isEqualTo("ran");
  }

  private static void submitOneAtATime(MillraceExecutor pool, int count) {
    for (int i = 0; i < count; i++) {
      resultOf(pool.submit(NOTHING));
      spin(TINY.multipliedBy(5));
    }
    assertThat(finish(pool).succeeded()).isEqualTo(count);
  }

  private static void meet(MillraceExecutor pool, int parties) {
    Runnable task = meetAt(new CountDownLatch(parties));
    Stream.generate(() -> pool.submit(task)).limit(parties).toList().forEach(Tasks::resultOf);
  }
}
