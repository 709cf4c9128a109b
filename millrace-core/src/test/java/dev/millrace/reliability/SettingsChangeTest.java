package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.reliability.Tasks.spin;
import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolStats;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A change of settings is whole or refused, and a refusal names the setting and the value. */
class SettingsChangeTest extends PoolFixture {
  @EveryDoor
  void resizeWorksInBothDirections(Door door) {
    MillraceExecutor pool = open(door.threads(2));
    Gate gate = occupy(pool);
    numbers(6).forEach(i -> pool.execute(gate));

    pool.resize(8, 8);
    gate.awaitArrivals(8);
    pool.resize(1, 1);
    gate.open();

    eventually("one worker is left", () -> pool.getPoolSize() == 1);
    assertThat(gate.interrupts()).isZero();
    assertStillWorks(pool);
  }

  @EveryDoor
  void resizesFromTwoThreadsUnderLoadAreWholeAndLoseNothing(Door door) {
    MillraceExecutor pool = open(door.threads(2).queueCapacity(16).whenFull(Overload.block()));
    AtomicInteger undisturbed = new AtomicInteger();
    Runnable task = () -> undisturbed.addAndGet(Thread.interrupted() ? 0 : 1);
    Background<?> load = Background.run(() -> numbers(5_000).forEach(i -> pool.execute(task)));

    inParallel(
        2,
        () -> {
          for (int i = 0; i < 300; i++) {
            int size = List.of(2, 8, 1).get(i % 3);
            pool.resize(size, size);
            PoolStats stats = pool.stats();
            assertThat(stats.coreThreads()).isEqualTo(stats.maxThreads());
            spin(Duration.ofNanos(100_000));
          }
        });
    load.join();

    eventually("one worker is left", () -> pool.getPoolSize() == 1);
    assertThat(finish(pool).largestThreads()).isLessThanOrEqualTo(8);
    assertThat(undisturbed).hasValue(5_000);
  }

  @EveryDoor
  void refusedChangeLeavesEverySettingAsItWas(Door door) {
    MillraceExecutor pool = open(door.threads(2, 3));
    PoolStats before = pool.stats();

    assertRefused(() -> pool.resize(9, 7), "core", "9");
    assertRefused(() -> pool.resize(-4, 7), "core", "-4");
    assertRefused(() -> pool.resize(0, 0), "max", "0");
    assertRefused(() -> pool.setCorePoolSize(77), "core", "77");
    assertRefused(() -> pool.setMaximumPoolSize(1), "max", "1");
    assertRefused(() -> pool.setKeepAliveTime(-5, SECONDS), "keep", "-5");

    assertThat(pool.stats()).isEqualTo(before);
    assertThat(pool.getKeepAliveTime(SECONDS)).isEqualTo(60);
  }

  @WorkQueueDoors
  void negativeCapacityIsRefused(Door door) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(5));

    assertRefused(() -> pool.setQueueCapacity(-3), "capacity", "-3");

    assertThat(pool.stats().queueCapacity()).isEqualTo(5);
  }

  @Test
  void singlePoolRefusesASecondThreadFromAnySource() {
    MillraceExecutor pool = pools.manage(Pools.single(uniqueName()));

    assertRefused(() -> pool.resize(1, 2), "max", "2");
    assertRefused(() -> pool.setMaximumPoolSize(2), "max", "2");

    assertThat(pool.getMaximumPoolSize()).isOne();
  }

  @WorkQueueDoors
  void loweredCapacityKeepsQueuedTasksAndBoundsNewOnes(Door door) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(5));
    Gate first = occupy(pool);
    Gate second = pools.gate();
    pool.execute(second);
    numbers(4).forEach(i -> pool.execute(NOTHING));

    pool.setQueueCapacity(2);
    assertThat(pool.getQueue()).hasSize(5);
    first.open();
    second.awaitArrivals(1);

    assertThat(pool.getQueue().remainingCapacity()).isZero();
    assertThatThrownBy(() -> pool.execute(NOTHING)).isInstanceOf(RejectedExecutionException.class);
    second.open();
    assertThat(finish(pool).succeeded()).isEqualTo(6);
  }

  @WorkQueueDoors
  void raisedCapacityWakesAsManySubmittersAsFit(Door door) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(3).whenFull(Overload.block()));
    Gate gate = saturate(pool);
    pool.setQueueCapacity(1);
    List<Background<Void>> submitters =
        Stream.generate(() -> Background.run(() -> pool.execute(NOTHING)).parked())
            .limit(3)
            .toList();

    pool.setQueueCapacity(5);

    eventually(() -> submitters.stream().filter(Background::isDone).count() == 2);
    assertThat(pool.getQueue()).hasSize(5);
    gate.open();
    submitters.forEach(Background::join);
  }

  @WorkQueueDoors
  void discardOldestAdmitsTheNewestTaskAfterTheCapacityIsLowered(Door door) {
    MillraceExecutor pool =
        open(door.threads(1).queueCapacity(5).whenFull(Overload.discardOldest()));
    Gate gate = saturate(pool);
    pool.setQueueCapacity(2);

    Future<String> newest = pool.submit(() -> "ran");

    assertThat(pool.getQueue()).hasSizeLessThanOrEqualTo(5);
    gate.open();
    assertThat(resultOf(newest)).isEqualTo("ran");
    assertThat(finish(pool).total()).isEqualTo(7);
  }

  private static void assertRefused(Runnable change, String setting, String value) {
    assertThatThrownBy(change::run)
        .isInstanceOf(IllegalArgumentException.class)
        .message()
        .containsIgnoringCase(setting)
        .contains(value);
  }
}
