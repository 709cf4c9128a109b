package dev.millrace.internal.queue;

import static dev.millrace.testing.Await.PATIENCE;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.internal.queue.IdleConsumers.Waiter;
import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.PaddedLong;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Whom a producer wakes. One thread plays every consumer, so none ever resumes by itself. */
class IdleConsumersTest {
  private static final int ROOMY = 10_000;

  private final PaddedLong consumed = new PaddedLong();
  private final IdleConsumers idle = new IdleConsumers(consumed);

  @AfterEach
  void useUpThePermit() {
    LockSupport.parkNanos(1);
  }

  @Test
  void nobodyIsWokenWhileAConsumerSearches() {
    Waiter waiter = park();
    idle.startSearching(ROOMY);

    idle.wakeOneIfNeeded();

    assertThat(waiter.woken).isFalse();
    assertThat(idle.stopSearching()).as("it must wake a successor").isTrue();
  }

  @Test
  void newestConsumerIsWokenSoThatTheOthersCanTimeOut() {
    List<Waiter> waiters = Stream.generate(this::park).limit(3).toList();
    letPassFiveMillis();

    idle.wakeOneIfNeeded();

    assertThat(waiters).extracting(waiter -> waiter.woken).containsExactly(false, false, true);
  }

  @Test
  void oldestOfManyIsNotWokenThoughAllHaveJustParked() {
    consumed.add(2_000);
    letPassFiveMillis();
    List<Waiter> waiters = Stream.generate(this::park).limit(40).toList();

    idle.wakeOneIfNeeded();

    assertThat(waiters.subList(0, 20)).noneMatch(waiter -> waiter.woken);
    assertThat(waiters).filteredOn(waiter -> waiter.woken).hasSize(1);
  }

  @Test
  void consumersThatGetNoCoreAreJoinedByOthersUpToALimit() {
    int cpus = Runtime.getRuntime().availableProcessors();
    assumeTrue(cpus > 1);
    List<Waiter> waiters = Stream.generate(this::park).limit(cpus + 5L).toList();

    idle.wakeOneIfNeeded();
    for (int woken = 1; woken <= cpus; woken++) {
      eventually(idle::isOverdue);
      idle.wakeOneIfNeeded();
    }

    assertThat(waiters).filteredOn(waiter -> waiter.woken).hasSize(cpus + 1);
    assertThat(idle.isOverdue()).isFalse();
  }

  @Test
  void nobodyIsOverdueWhileElementsAreConsumedQuickly() {
    park();
    park();
    consumed.add(Integer.MAX_VALUE);
    letPassFiveMillis();

    idle.wakeOneIfNeeded();
    letPassFiveMillis();

    assertThat(idle.isOverdue()).isFalse();
  }

  @Test
  void standbyIsNotWokenButResumesOnceTheOthersStopDraining() {
    Waiter standby = standBy();

    idle.wakeOneIfNeeded();
    long deadline = Deadline.after(PATIENCE.toNanos());
    idle.park(standby, deadline, this);

    assertThat(standby.woken).isFalse();
    assertThat(Deadline.isOver(deadline)).isFalse();
  }

  @Test
  void standbyIsDismissedWhenTheLastSearcherParks() {
    standBy();

    park();

    assertThat(idle.allParked()).isTrue();
  }

  @Test
  void smallQueueHasNoStandby() {
    for (int i = 0; i < 10_000; i++) {
      idle.startSearching(100);
      idle.stopSearching();
    }

    idle.startSearching(100);
    idle.startSearching(100);
    idle.prepareToPark();

    assertThat(idle.stopSearching()).as("it must wake a successor").isTrue();
  }

  private static void letPassFiveMillis() {
    long start = System.nanoTime();
    eventually(() -> System.nanoTime() - start > 5_000_000);
  }

  private Waiter park() {
    idle.startSearching(ROOMY);
    return idle.prepareToPark();
  }

  /** Returns a consumer on standby, beside one that is running. A pause spoils an attempt. */
  private Waiter standBy() {
    long deadline = Deadline.after(PATIENCE.toNanos());
    while (!Deadline.isOver(deadline)) {
      for (int i = 0; i < 300; i++) {
        idle.startSearching(ROOMY);
        idle.stopSearching();
      }
      idle.startSearching(ROOMY);
      Waiter waiter = park();
      if (!idle.stopSearching()) {
        return waiter;
      }
      idle.resume(waiter);
      idle.stopSearching();
    }
    throw new AssertionError("No consumer went on standby");
  }
}
