package dev.millrace.queue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.millrace.testing.Background;
import dev.millrace.testing.PoolExtension;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;

@ExtendWith(ValidatedQueues.class)
class CapacityChangeTest {
  @RegisterExtension final PoolExtension threads = new PoolExtension();

  private final WorkQueue<String> queue = new WorkQueue<>(2);

  @BeforeEach
  void validateAfterwards() {
    ValidatedQueues.add(queue);
  }

  @Test
  void negativeCapacityIsRefusedByNameAndValue() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new WorkQueue<>(-3))
        .withMessageContainingAll("apacity", "-3");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> queue.setCapacity(-4))
        .withMessageContainingAll("apacity", "-4");
    assertThat(queue.capacity()).isEqualTo(2);
  }

  @Test
  void raisingAdmitsJustAsManyWaitingProducersAsFit() {
    queue.addAll(List.of("a", "b"));
    List<Background<Void>> producers =
        Stream.of("c", "d", "e").map(e -> Background.run(() -> queue.put(e)).parked()).toList();

    queue.setCapacity(4);

    producers.get(0).join();
    producers.get(1).join();
    assertThat(queue).containsExactly("a", "b", "c", "d");
    queue.setCapacity(Integer.MAX_VALUE);
    producers.get(2).join();
    assertThat(queue.capacity()).isEqualTo(Integer.MAX_VALUE);
    assertThat(queue).containsExactly("a", "b", "c", "d", "e");
  }

  @Test
  void loweringKeepsTheElementsAndAdmitsNoneUntilThereIsRoom() throws Exception {
    queue.setCapacity(4);
    queue.addAll(List.of("a", "b", "c", "d"));

    queue.setCapacity(2);

    assertThat(queue.size()).isEqualTo(4);
    assertThat(queue.remainingCapacity()).isZero();
    for (String expected : List.of("a", "b", "c")) {
      assertThat(queue.offer("e")).isFalse();
      assertThat(queue.take()).isEqualTo(expected);
    }
    assertThat(queue.offer("e")).isTrue();
    assertThat(queue).containsExactly("d", "e");
  }

  @Test
  void storedElementsComeBeforeWaitingProducersAfterAChangeToHandOff() {
    queue.addAll(List.of("a", "b"));
    Background<Void> producer = Background.run(() -> queue.put("c")).parked();

    queue.setCapacity(0);

    List<String> drained = new ArrayList<>();
    queue.drainTo(drained);
    producer.join();
    assertThat(drained).containsExactly("a", "b", "c");
    assertThat(queue.offer("d")).isFalse();
  }

  @Test
  void handOffCanBecomeABuffer() {
    queue.setCapacity(0);
    Background<Void> producer = Background.run(() -> queue.put("a")).parked();

    queue.setCapacity(1);

    producer.join();
    assertThat(queue).containsExactly("a");
  }

  @Test
  void waitingConsumerIsRoomBeyondTheCapacity() {
    Background<String> consumer = Background.call(queue::take).parked();
    assertThat(queue.size()).isZero();
    assertThat(queue.remainingCapacity()).isEqualTo(2);

    assertThat(Stream.of("a", "b", "c", "d").map(queue::offer))
        .containsExactly(true, true, true, false);

    assertThat(queue.size()).isEqualTo(2);
    assertThat(consumer.join()).isEqualTo("a");
    assertThat(queue).containsExactly("b", "c");
  }
}
