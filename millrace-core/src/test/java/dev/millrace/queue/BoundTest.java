package dev.millrace.queue;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import org.junit.jupiter.api.Test;

/** What {@code BlockingQueue} adds to {@code Queue}, as far as it needs no second thread. */
class BoundTest extends QueueContract {
  @Test
  void fullQueueRefusesMore() {
    BlockingQueue<Integer> queue = kind.counting(3, 3);

    assertThat(queue.offer(3)).isFalse();
    assertThatIllegalStateException().isThrownBy(() -> queue.add(3));
    assertThat(queue).containsExactly(0, 1, 2);
  }

  @Test
  void addAllKeepsWhatFitted() {
    BlockingQueue<Integer> queue = kind.create(2);

    assertThatIllegalStateException().isThrownBy(() -> queue.addAll(range(0, 3)));
    assertThat(queue).containsExactly(0, 1);
  }

  @Test
  void remainingCapacityFollowsEveryKindOfChange() throws Exception {
    BlockingQueue<Integer> queue = kind.counting(8, 10);
    assertThat(queue.remainingCapacity()).isEqualTo(2);
    queue.take();
    assertThat(queue.remainingCapacity()).isEqualTo(3);
    queue.poll();
    assertThat(queue.remainingCapacity()).isEqualTo(4);
    queue.remove(5);
    assertThat(queue.remainingCapacity()).isEqualTo(5);
    queue.drainTo(new ArrayList<>(), 2);
    assertThat(queue.remainingCapacity()).isEqualTo(7);
    queue.clear();
    assertThat(queue.remainingCapacity()).isEqualTo(10);
  }

  @Test
  void largestCapacityDoesNotOverflow() {
    BlockingQueue<Integer> queue = kind.counting(2, Integer.MAX_VALUE);
    queue.poll();

    assertThat(queue.offer(2)).isTrue();
    assertThat(queue.remainingCapacity()).isEqualTo(Integer.MAX_VALUE - 2);
  }

  @Test
  void nullIsRefused() {
    BlockingQueue<Integer> queue = kind.create(1);

    assertThatNullPointerException().isThrownBy(() -> queue.offer(null));
    assertThatNullPointerException().isThrownBy(() -> queue.put(null));
    assertThatNullPointerException().isThrownBy(() -> queue.offer(null, 1, SECONDS));
    assertThatNullPointerException().isThrownBy(() -> queue.offer(1, 1, null));
    assertThatNullPointerException().isThrownBy(() -> queue.poll(1, null));
    assertThatNullPointerException().isThrownBy(() -> queue.drainTo(null));
    assertThat(queue).isEmpty();
  }

  @Test
  void queueCannotBeDrainedOrAddedIntoItself() {
    BlockingQueue<Integer> queue = kind.counting(1, 5);
    BlockingQueue<Integer> same = List.of(queue).get(0);

    assertThatIllegalArgumentException().isThrownBy(() -> queue.drainTo(same));
    assertThatIllegalArgumentException().isThrownBy(() -> queue.drainTo(same, 1));
    assertThatIllegalArgumentException().isThrownBy(() -> queue.addAll(same));
    assertThat(queue).containsExactly(0);
  }

  @Test
  void drainToAppendsInOrderUpToItsLimit() {
    BlockingQueue<Integer> queue = kind.counting(5, 5);
    List<Integer> target = new ArrayList<>(List.of(-1));

    assertThat(queue.drainTo(target, 0)).isZero();
    assertThat(queue.drainTo(target, -1)).isZero();
    assertThat(queue.drainTo(target, 2)).isEqualTo(2);
    assertThat(queue).containsExactly(2, 3, 4);
    assertThat(queue.drainTo(target)).isEqualTo(3);
    assertThat(queue.drainTo(target)).isZero();
    assertThat(target).isEqualTo(range(-1, 5));
  }

  @Test
  void targetThatThrowsLeavesTheQueueUsable() {
    BlockingQueue<Integer> queue = kind.counting(5, 5);
    BlockingQueue<Integer> target = kind.create(2);

    assertThatIllegalStateException().isThrownBy(() -> queue.drainTo(target));

    assertThat(target).containsExactly(0, 1);
    assertThat(List.copyOf(queue)).endsWith(3, 4).hasSize(queue.size());
    assertThat(queue.size() + queue.remainingCapacity()).isEqualTo(5);
  }

  @Test
  void removeTakesOnlyTheFirstOfEqualElements() {
    BlockingQueue<String> queue = kind.create(4);
    queue.addAll(List.of("a", "b", "a", "c"));

    assertThat(queue.remove("a")).isTrue();

    assertThat(queue).containsExactly("b", "a", "c");
    assertThat(queue.offer("d")).isTrue();
    assertThat(queue.offer("e")).isFalse();
  }
}
