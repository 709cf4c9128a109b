package dev.millrace.queue;

import static dev.millrace.queue.QueueKind.SEGMENT;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Await;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Order and bound hold where one segment of the queue meets the next. */
class LongQueueTest extends QueueContract {
  @ParameterizedTest
  @ValueSource(ints = {1, SEGMENT - 1, SEGMENT, SEGMENT + 1, 2 * SEGMENT, 2 * SEGMENT + 1})
  void fillsAndEmptiesExactly(int capacity) throws Exception {
    BlockingQueue<Integer> queue = kind.create(capacity);
    for (int round = 0; round < 3; round++) {
      queue.addAll(range(0, capacity));
      assertThat(queue.offer(-1)).isFalse();
      assertThat(queue.size()).isEqualTo(capacity);
      assertThat(List.copyOf(queue)).isEqualTo(range(0, capacity));
      for (int i = 0; i < capacity; i++) {
        assertThat(queue.peek()).isEqualTo(i);
        assertThat(queue.take()).isEqualTo(i);
      }
      assertThat(queue.poll()).isNull();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void wholeSegmentCanBeRemovedWhereverItLies(int segment) {
    BlockingQueue<Integer> queue = kind.counting(3 * SEGMENT, 3 * SEGMENT);
    List<Integer> expected = new ArrayList<>(range(0, 4 * SEGMENT));
    expected.removeIf(i -> i / SEGMENT == segment);

    queue.removeIf(i -> i / SEGMENT == segment);
    queue.addAll(range(3 * SEGMENT, 4 * SEGMENT));

    assertThat(queue.offer(-1)).isFalse();
    List<Integer> drained = new ArrayList<>();
    queue.drainTo(drained);
    assertThat(drained).isEqualTo(expected);
  }

  @Test
  void everyElementCanBeRemovedNewestFirst() {
    BlockingQueue<Integer> queue = kind.counting(3 * SEGMENT, 3 * SEGMENT);

    for (int i = 3 * SEGMENT - 1; i >= 0; i--) {
      assertThat(queue.remove(i)).isTrue();
      assertThat(queue.size()).isEqualTo(i);
    }

    queue.add(7);
    assertThat(queue.poll()).isEqualTo(7);
  }

  @Test
  void pollsThatTimeOutDisturbNeitherOrderNorBound() throws Exception {
    BlockingQueue<Integer> queue = kind.create(2);
    for (int i = 0; i < 2 * SEGMENT + 1; i++) {
      assertThat(queue.poll(1, NANOSECONDS)).isNull();
    }

    assertThat(range(0, 3).stream().map(queue::offer)).containsExactly(true, true, false);
    assertThat(queue).containsExactly(0, 1);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void randomChangesMatchAPlainDeque(long seed) throws Exception {
    int capacity = 5 * SEGMENT;
    BlockingQueue<Integer> queue = kind.create(capacity);
    Queue<Integer> model = new ArrayDeque<>();
    Random random = new Random(seed);
    int next = 0;
    for (int step = 0; step < 200; step++) {
      int count = random.nextInt(3 * SEGMENT);
      switch (random.nextInt(4)) {
        case 0 -> {
          for (int i = 0; i < count; i++) {
            assertThat(i % 2 == 0 ? queue.poll() : queue.poll(1, NANOSECONDS))
                .isEqualTo(model.poll());
          }
        }
        case 1 -> {
          int from = next - random.nextInt(capacity);
          Predicate<Integer> stretch = i -> i >= from && i < from + count;
          assertThat(queue.removeIf(stretch)).isEqualTo(model.removeIf(stretch));
        }
        default -> {
          for (int i = 0; i < count; i++, next++) {
            assertThat(queue.offer(next)).isEqualTo(model.size() < capacity && model.add(next));
          }
        }
      }
      assertThat(queue.size()).isEqualTo(model.size());
      assertThat(List.copyOf(queue)).isEqualTo(List.copyOf(model));
    }
  }

  @Test
  void elementsThatLeftAreNotKeptAlive() throws Exception {
    BlockingQueue<Object> queue = kind.create(4);
    range(0, 4).forEach(i -> queue.add(new Object()));
    List<WeakReference<Object>> elements = queue.stream().map(WeakReference::new).toList();

    queue.poll();
    queue.take();
    queue.remove(elements.get(3).get());

    List.of(0, 1, 3).forEach(i -> Await.collected(elements.get(i)));
    assertThat(queue).containsExactly(elements.get(2).get());
  }
}
