package dev.millrace.internal.timer;

import static dev.millrace.internal.timer.TimerQueue.NEVER;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceScheduler;
import dev.millrace.internal.wait.Standby;
import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.PoolExtension;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Consumers that spin, stand by or back off are woken by nobody, and still strand no timer. */
class TimerConsumersTest {
  @RegisterExtension final PoolExtension pools = new PoolExtension();

  private final TimerQueue queue = new TimerQueue(null, () -> {});

  private Timer add(long deadline) {
    Timer timer = new TestTimer(deadline, queue.now());
    queue.add(timer);
    return timer;
  }

  @Test
  void spinnerThatParksAsFollowerTellsTheLeaderOfAnEarlierTimer() {
    add(HOURS.toNanos(2));
    Background<Timer> leader = Background.call(() -> queue.await(NEVER, true)).parked();
    assertThat(queue.consumers.tryStartSpinning(new Standby())).isTrue();
    Timer earlier = add(HOURS.toNanos(1));
    assertThat(queue.consumers.leaderWakesBy(earlier.deadline())).isFalse();

    queue.consumers.stopSpinning();
    Background<Timer> follower = Background.call(() -> queue.await(NEVER, true)).parked();

    Await.eventually(() -> queue.consumers.leaderWakesBy(earlier.deadline()));
    assertThat(leader.interrupt().join()).isNull();
    assertThat(follower.interrupt().join()).isNull();
  }

  @Test
  void leaderIsWokenAlthoughAnotherConsumerStandsBy() {
    Background<Timer> leader = Background.call(() -> queue.await(NEVER, true)).parked();
    assertThat(queue.consumers.tryStartStandby()).isTrue();

    Timer due = add(0);

    assertThat(leader.join()).isSameAs(due);
  }

  @Test
  void onlyConsumerDoesNotStandBy() {
    assertThat(queue.consumers.tryStartStandby()).isFalse();
  }

  @Test
  void tiesBetweenStripesLeaveInOrderOfArrival() {
    List<Timer> added = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      added.add(Background.call(() -> add(0)).join());
    }

    assertThat(Stream.generate(queue::poll).limit(20)).containsExactlyElementsOf(added);
  }

  @Test
  void collidingConsumersTakeEachTimerOnceAndInOrder() {
    int perThread = 5_000;
    List<Background<List<Timer>>> producers = inThreads(() -> addInRisingOrder(perThread));
    List<Timer> added = producers.stream().flatMap(thread -> thread.join().stream()).toList();

    List<Timer> taken = new ArrayList<>();
    for (Background<List<Timer>> consumer : inThreads(this::drain)) {
      assertThat(consumer.join()).isSortedAccordingTo(Timer::compare);
      taken.addAll(consumer.join());
    }

    assertThat(taken).hasSameSizeAs(added);
    assertThat(new HashSet<>(taken).containsAll(added)).isTrue();
    TimerQueueValidator.validate(queue);
  }

  private static List<Background<List<Timer>>> inThreads(Callable<List<Timer>> work) {
    return IntStream.range(0, 3).mapToObj(i -> Background.call(work)).toList();
  }

  private List<Timer> addInRisingOrder(int count) {
    return IntStream.range(0, count).mapToObj(this::add).toList();
  }

  private List<Timer> drain() {
    return Stream.generate(queue::poll).takeWhile(Objects::nonNull).toList();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void taskThatBlocksAfterManyBurstsDoesNotStrandTheNext(boolean grows) throws Exception {
    MillraceScheduler scheduler =
        pools.manage(
            grows ? MillraceScheduler.builder("bursts").build() : new MillraceScheduler(3));
    Future<?> distant = scheduler.schedule(() -> {}, 1, HOURS);
    for (int round = 0; round < 30; round++) {
      for (int burst = 0; burst < 400; burst++) {
        scheduler.execute(() -> {});
        scheduler.submit(() -> {}).get();
      }
      CountDownLatch released = new CountDownLatch(1);
      Future<Boolean> blocked = scheduler.submit(() -> released.await(1, HOURS));
      scheduler.execute(released::countDown);

      assertThat(blocked.get()).isTrue();
    }
    assertThat(distant.cancel(false)).isTrue();
  }
}
