package dev.millrace.queue;

import static dev.millrace.testing.Waits.assertInterruptible;
import static dev.millrace.testing.Waits.assertLastsItsTime;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import dev.millrace.testing.Background;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Producers that wait for room and consumers that wait for an element. */
class WaitingTest extends QueueContract {
  @Test
  void takeWaitsForAnElement() {
    BlockingQueue<Integer> queue = kind.create(1);
    Background<Integer> consumer = Background.call(queue::take).parked();

    queue.add(7);

    assertThat(consumer.join()).isEqualTo(7);
    assertThat(queue).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(longs = {3_600_000_000_000L, Long.MAX_VALUE - 1, Long.MAX_VALUE})
  void longTimedWaitsEndWhenTheyAreServed(long nanos) throws Exception {
    BlockingQueue<Integer> queue = kind.create(1);
    Background<Integer> consumer = Background.call(() -> queue.poll(nanos, NANOSECONDS)).parked();
    queue.add(1);
    assertThat(consumer.join()).isEqualTo(1);

    queue.add(2);
    Background<Boolean> producer =
        Background.call(() -> queue.offer(3, nanos, NANOSECONDS)).parked();
    assertThat(queue.take()).isEqualTo(2);
    assertThat(producer.join()).isTrue();
    assertThat(queue).containsExactly(3);
  }

  @ParameterizedTest
  @ValueSource(longs = {0, -1, Long.MIN_VALUE})
  void timeoutThatIsNotPositiveMeansOneAttempt(long timeout) throws Exception {
    BlockingQueue<Integer> queue = kind.create(1);

    assertThat(queue.poll(timeout, DAYS)).isNull();
    assertThat(queue.offer(1, timeout, DAYS)).isTrue();
    assertThat(queue.offer(2, timeout, DAYS)).isFalse();
    assertThat(queue.poll(timeout, DAYS)).isEqualTo(1);
  }

  @Test
  void timedPollWaitsItsWholeTimeAndLeavesNoExtraRoom() throws Exception {
    BlockingQueue<Integer> queue = kind.create(1);

    assertLastsItsTime(millis -> assertThat(queue.poll(millis, MILLISECONDS)).isNull());

    assertThat(queue.offer(1)).isTrue();
    assertThat(queue.offer(2)).isFalse();
  }

  @Test
  void timedOfferWaitsItsWholeTimeAndLeavesNoElement() throws Exception {
    BlockingQueue<Integer> queue = kind.counting(1, 1);

    assertLastsItsTime(millis -> assertThat(queue.offer(1, millis, MILLISECONDS)).isFalse());

    assertThat(queue.poll()).isZero();
    assertThat(queue.poll()).isNull();
  }

  static Stream<Named<Consumer<BlockingQueue<Integer>>>> waysToRemoveZero() {
    return Stream.of(
        named("poll", BlockingQueue::poll),
        named("take", queue -> Background.call(queue::take).join()),
        named("remove", queue -> queue.remove(0)),
        named("removeIf", queue -> queue.removeIf(element -> element == 0)),
        named("removeAll", queue -> queue.removeAll(List.of(0))),
        named("retainAll", queue -> queue.retainAll(List.of(1))),
        named("drainTo", queue -> queue.drainTo(new ArrayList<>())),
        named("clear", BlockingQueue::clear),
        named(
            "iterator",
            queue -> {
              Iterator<Integer> iterator = queue.iterator();
              iterator.next();
              iterator.remove();
            }));
  }

  @ParameterizedTest
  @MethodSource("waysToRemoveZero")
  void anyRemovalLetsAWaitingProducerIn(Consumer<BlockingQueue<Integer>> removal) {
    BlockingQueue<Integer> queue = kind.counting(1, 1);
    Background<Void> producer = Background.run(() -> queue.put(1)).parked();
    assertThat(queue).containsExactly(0);

    removal.accept(queue);

    producer.join();
    assertThat(queue).containsExactly(1);
  }

  @Test
  void drainingLetsInAsManyProducersAsItMadeRoomFor() {
    BlockingQueue<Integer> queue = kind.counting(3, 3);
    List<Background<Void>> producers =
        range(3, 6).stream().map(i -> Background.run(() -> queue.put(i)).parked()).toList();

    assertThat(queue.drainTo(new ArrayList<>())).isEqualTo(3);

    producers.forEach(Background::join);
    assertThat(queue).containsExactlyInAnyOrder(3, 4, 5);
  }

  @Test
  void burstWakesEverySleepingConsumer() {
    BlockingQueue<Integer> queue = kind.create(8);
    List<Background<Integer>> consumers =
        Stream.generate(() -> Background.call(queue::take).parked()).limit(8).toList();

    queue.addAll(range(0, 8));

    assertThat(consumers.stream().map(Background::join))
        .containsExactlyInAnyOrderElementsOf(range(0, 8));
  }

  @Test
  void interruptEndsAConsumersWaitAndLeavesNoExtraRoom() {
    BlockingQueue<Integer> queue = kind.create(1);

    assertInterruptible(queue::take);
    assertInterruptible(() -> queue.poll(1, DAYS));

    assertThat(queue.offer(1)).isTrue();
    assertThat(queue.offer(2)).isFalse();
  }

  @Test
  void interruptEndsAProducersWaitAndLeavesNoElement() {
    BlockingQueue<Integer> queue = kind.counting(1, 1);

    assertInterruptible(() -> queue.put(1));
    assertInterruptible(() -> queue.offer(1, 1, DAYS));

    assertThat(queue.poll()).isZero();
    assertThat(queue.poll()).isNull();
  }

  @Test
  void interruptDoesNotAffectCallsThatNeverWait() {
    BlockingQueue<Integer> queue = kind.create(1);
    Thread.currentThread().interrupt();

    assertThat(queue.offer(1)).isTrue();
    assertThat(queue.poll()).isEqualTo(1);
    assertThat(Thread.interrupted()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void consumersKeepWaitingWhenOneOfThemLeaves(int leaver) {
    BlockingQueue<Integer> queue = kind.create(2);
    List<Background<Integer>> consumers = new ArrayList<>();
    range(0, 3).forEach(i -> consumers.add(Background.call(queue::take).parked()));
    consumers.remove(leaver).interrupt().failure();

    queue.addAll(range(0, 2));

    assertThat(consumers.stream().map(Background::join)).containsExactlyInAnyOrder(0, 1);
  }

  @Test
  void roomGoesToTheNextProducerWhenTheFirstLeaves() throws Exception {
    BlockingQueue<Integer> queue = kind.counting(1, 1);
    Background<Void> first = Background.run(() -> queue.put(1)).parked();
    Background<Void> second = Background.run(() -> queue.put(2)).parked();
    first.interrupt().failure();

    assertThat(queue.take()).isZero();

    second.join();
    assertThat(queue).containsExactly(2);
  }
}
