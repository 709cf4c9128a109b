package dev.millrace.queue;

import static dev.millrace.testing.Waits.assertInterruptible;
import static dev.millrace.testing.Waits.assertLastsItsTime;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.millrace.testing.Background;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** At capacity 0 a {@code WorkQueue} behaves as a fair {@code SynchronousQueue}. */
class HandOffTest extends QueueContract {
  private BlockingQueue<Integer> queue;

  @BeforeEach
  void createQueue() {
    queue = kind.create(0);
  }

  @Test
  void nothingEntersWithoutAConsumer() throws Exception {
    assertThat(queue.offer(1)).isFalse();
    assertThatIllegalStateException().isThrownBy(() -> queue.add(1));
    assertLastsItsTime(millis -> assertThat(queue.offer(1, millis, MILLISECONDS)).isFalse());
    assertThat(queue.poll()).isNull();
  }

  @Test
  void eachWaitingConsumerIsRoomForExactlyOneElement() {
    List<Background<Integer>> consumers =
        Stream.generate(() -> Background.call(queue::take).parked()).limit(3).toList();

    assertThat(range(0, 4).stream().map(queue::offer)).containsExactly(true, true, true, false);

    assertThat(queue.size()).isZero();
    assertThat(consumers.stream().map(Background::join)).containsExactlyInAnyOrder(0, 1, 2);
  }

  @Test
  void elementOnItsWayCannotBeTakenByAnother() {
    for (int round = 0; round < 20; round++) {
      Background<Integer> consumer = Background.call(() -> queue.poll(1, DAYS)).parked();

      assertThat(queue.offer(round)).isTrue();
      assertThat(queue.poll()).isNull();
      assertThat(queue.drainTo(new ArrayList<>())).isZero();
      queue.clear();

      assertThat(consumer.join()).isEqualTo(round);
    }
  }

  @Test
  void consumerThatLeftIsNoLongerRoom() throws Exception {
    assertThat(queue.poll(1, MILLISECONDS)).isNull();
    assertInterruptible(queue::take);

    assertThat(queue.offer(1)).isFalse();
  }

  @Test
  void producerThatLeftTakesItsElementAlong() {
    assertInterruptible(() -> queue.put(1));

    assertThat(queue.poll()).isNull();
  }

  @Test
  void waitingProducerIsInvisibleAndSurvivesClear() {
    Background<Void> producer = Background.run(() -> queue.put(1)).parked();

    assertThat(queue.size()).isZero();
    assertThat(queue.remainingCapacity()).isZero();
    assertThat(queue.isEmpty()).isTrue();
    assertThat(queue.peek()).isNull();
    assertThat(queue.toArray()).isEmpty();
    assertThat(queue.remove(1)).isFalse();
    queue.clear();

    assertThat(queue.poll()).isEqualTo(1);
    producer.join();
  }

  @Test
  void waitingProducersAreServedInOrderByEveryKindOfConsumer() throws Exception {
    List<Background<Void>> producers =
        range(0, 6).stream().map(i -> Background.run(() -> queue.put(i)).parked()).toList();
    List<Integer> received = new ArrayList<>();

    received.add(queue.take());
    received.add(queue.poll());
    received.add(queue.poll(0, DAYS));
    received.add(queue.poll(1, DAYS));
    queue.drainTo(received);

    assertThat(received).isEqualTo(range(0, 6));
    producers.forEach(Background::join);
  }
}
