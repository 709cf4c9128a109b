package dev.millrace.queue;

import static dev.millrace.queue.QueueKind.SEGMENT;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Spliterator;
import java.util.concurrent.BlockingQueue;
import org.junit.jupiter.api.Test;

/** Iterators are weakly consistent: each element that stays is seen once, and in order. */
class TraversalTest extends QueueContract {
  private static final int LENGTH = 4 * SEGMENT;

  @Test
  void iteratorKeepsThePromiseOfHasNext() {
    BlockingQueue<Integer> queue = kind.counting(1, 1);
    Iterator<Integer> iterator = queue.iterator();
    assertThat(iterator.hasNext()).isTrue();

    queue.clear();

    assertThat(iterator.next()).isZero();
    assertThat(iterator.hasNext()).isFalse();
  }

  @Test
  void iteratorThatConsumersOvertookResumesAtTheHead() {
    BlockingQueue<Integer> queue = kind.counting(LENGTH, LENGTH);
    Iterator<Integer> iterator = queue.iterator();

    queue.drainTo(new ArrayList<>(), 3 * SEGMENT + 5);

    assertSeesInOrder(iterator, queue);
  }

  @Test
  void iteratorStandingInARemovedStretchFindsTheRest() {
    BlockingQueue<Integer> queue = kind.counting(LENGTH, LENGTH);
    Iterator<Integer> iterator = queue.iterator();
    range(0, SEGMENT + 10).forEach(i -> iterator.next());

    queue.removeIf(i -> i >= SEGMENT && i < 3 * SEGMENT);

    assertSeesInOrder(iterator, range(3 * SEGMENT, LENGTH));
  }

  @Test
  void iteratorStandingInARemovedStretchSurvivesBeingOvertaken() {
    BlockingQueue<Integer> queue = kind.counting(LENGTH, LENGTH);
    Iterator<Integer> iterator = queue.iterator();
    range(0, SEGMENT + 10).forEach(i -> iterator.next());

    queue.removeIf(i -> i >= SEGMENT && i < 2 * SEGMENT);
    queue.drainTo(new ArrayList<>(), 2 * SEGMENT + 1);

    assertSeesInOrder(iterator, queue);
  }

  @Test
  void removingAnElementThatHasLeftTouchesNoOther() {
    BlockingQueue<String> queue = kind.create(2);
    queue.addAll(List.of("same", "same"));
    Iterator<String> iterator = queue.iterator();
    iterator.next();
    queue.poll();

    iterator.remove();

    assertThat(queue).containsExactly("same");
    assertThat(queue.remainingCapacity()).isEqualTo(1);
  }

  @Test
  void iteratorRemovesTheOccurrenceThatItStandsOn() {
    BlockingQueue<String> queue = kind.create(3);
    queue.addAll(List.of("same", "other", "same"));
    Iterator<String> iterator = queue.iterator();
    range(0, 3).forEach(i -> iterator.next());

    iterator.remove();

    assertThat(queue).containsExactly("same", "other");
  }

  @Test
  void predicateMayChangeTheQueue() {
    BlockingQueue<Integer> queue = kind.counting(3, 3);

    queue.removeIf(i -> queue.remove(i));

    assertThat(queue).isEmpty();
    assertThat(queue.remainingCapacity()).isEqualTo(3);
  }

  @Test
  void streamsAreOrderedAndMakeNoClaimAboutSize() {
    BlockingQueue<Integer> queue = kind.counting(LENGTH, LENGTH);

    assertThat(queue.spliterator().characteristics())
        .isEqualTo(Spliterator.ORDERED | Spliterator.NONNULL | Spliterator.CONCURRENT);
    assertThat(queue.parallelStream().toList()).isEqualTo(range(0, LENGTH));
  }

  private static void assertSeesInOrder(Iterator<Integer> iterator, Iterable<Integer> stayed) {
    List<Integer> seen = new ArrayList<>();
    iterator.forEachRemaining(seen::add);
    assertThat(seen).isSorted().doesNotHaveDuplicates().containsAll(stayed);
  }
}
