package dev.millrace.queue;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Background;
import dev.millrace.testing.Waits;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Several producers and consumers at once. */
class ContentionTest extends QueueContract {
  private static final int THREADS = 3;
  private static final int EACH = 1_000;
  private static final List<Integer> ALL = range(0, THREADS * EACH);

  private interface Put {
    boolean attempt(int element) throws InterruptedException;
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 300, Integer.MAX_VALUE})
  void blockingCallsDeliverEachElementOnceAndInItsProducersOrder(int capacity) {
    BlockingQueue<Integer> queue = kind.create(capacity);

    assertDelivered(produce(putInto(queue)), consume(queue::take));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 300})
  void callsThatKeepTimingOutLoseAndDuplicateNothing(int capacity) {
    BlockingQueue<Integer> queue = kind.create(capacity);

    assertDelivered(
        produce(element -> queue.offer(element, element % 20, MICROSECONDS)),
        consume(() -> queue.poll(10, MICROSECONDS)));
    assertThat(queue.remainingCapacity()).isEqualTo(capacity);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 2})
  void callsThatKeepBeingInterruptedLoseAndDuplicateNothing(int capacity) {
    BlockingQueue<Integer> queue = kind.create(capacity);
    List<Background<Void>> producers = produce(putInto(queue));
    List<Background<List<Integer>>> consumers = consume(queue::take);

    while (!consumers.stream().allMatch(Background::isDone)) {
      producers.forEach(Background::interrupt);
      consumers.forEach(Background::interrupt);
      Waits.moment();
    }

    assertDelivered(producers, consumers);
    assertThat(queue.remainingCapacity()).isEqualTo(capacity);
  }

  @Test
  void racingProducersFillExactlyTheCapacity() {
    BlockingQueue<Integer> queue = kind.create(EACH);
    CyclicBarrier start = new CyclicBarrier(THREADS);

    List<Background<Long>> accepted =
        onEachThread(
            thread ->
                () -> {
                  start.await();
                  return range(0, EACH).stream().filter(queue::offer).count();
                });

    assertThat(accepted.stream().mapToLong(Background::join).sum()).isEqualTo(EACH);
    assertThat(queue.size()).isEqualTo(EACH);
  }

  @Test
  void queueNeverSeemsFullOrEmptyWhenItIsNot() {
    BlockingQueue<Integer> queue = kind.create(THREADS);

    // Each thread holds at most one slot, and removes only after it has added.
    onEachThread(
            thread ->
                () -> {
                  for (int i = 0; i < 20 * EACH; i++) {
                    assertThat(queue.offer(i)).isTrue();
                    assertThat(queue.size()).isBetween(0, THREADS);
                    assertThat(queue.isEmpty()).isFalse();
                    assertThat(thread == 0 ? queue.take() : queue.poll()).isNotNull();
                  }
                  return null;
                })
        .forEach(Background::join);
  }

  @Test
  void elementGoesToARemoverOrAConsumerButNeverBoth() throws Exception {
    BlockingQueue<Integer> queue = kind.create(600);
    List<Background<Void>> producers = produce(putInto(queue));
    AtomicBoolean produced = new AtomicBoolean();
    Background<List<Integer>> remover =
        Background.call(
            () -> {
              List<Integer> removed = new ArrayList<>();
              while (!produced.get()) {
                queue.stream().toList().stream().filter(queue::remove).forEach(removed::add);
              }
              return removed;
            });

    List<Integer> left = new ArrayList<>();
    while (!producers.stream().allMatch(Background::isDone)) {
      Integer element = queue.poll(10, MICROSECONDS);
      if (element != null) {
        left.add(element);
      }
    }
    produced.set(true);
    left.addAll(remover.join());
    queue.drainTo(left);

    assertThat(left.stream().sorted().toList()).isEqualTo(ALL);
    assertThat(queue.remainingCapacity()).isEqualTo(600);
  }

  private static Put putInto(BlockingQueue<Integer> queue) {
    return element -> {
      queue.put(element);
      return true;
    };
  }

  /** Starts producers that each repeat every attempt until it succeeds. */
  private static List<Background<Void>> produce(Put put) {
    return onEachThread(
        thread ->
            () -> {
              for (int element : ALL.subList(thread * EACH, (thread + 1) * EACH)) {
                persist(() -> put.attempt(element) ? element : null);
              }
              return null;
            });
  }

  private static List<Background<List<Integer>>> consume(Callable<Integer> take) {
    return onEachThread(
        thread ->
            () -> {
              List<Integer> received = new ArrayList<>();
              while (received.size() < EACH) {
                received.add(persist(take));
              }
              return received;
            });
  }

  private static Integer persist(Callable<Integer> attempt) throws Exception {
    Integer result = null;
    while (result == null) {
      try {
        result = attempt.call();
      } catch (InterruptedException tryAgain) {
        // The call must have had no effect.
      }
    }
    return result;
  }

  private static <T> List<Background<T>> onEachThread(IntFunction<Callable<T>> body) {
    return range(0, THREADS).stream().map(thread -> Background.call(body.apply(thread))).toList();
  }

  private static void assertDelivered(
      List<Background<Void>> producers, List<Background<List<Integer>>> consumers) {
    producers.forEach(Background::join);
    List<List<Integer>> received = consumers.stream().map(Background::join).toList();
    assertThat(received.stream().flatMap(List::stream).sorted().toList()).isEqualTo(ALL);
    for (List<Integer> elements : received) {
      for (int producer : range(0, THREADS)) {
        assertThat(elements.stream().filter(element -> element / EACH == producer)).isSorted();
      }
    }
  }
}
