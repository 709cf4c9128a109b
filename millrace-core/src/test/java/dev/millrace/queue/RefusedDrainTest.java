package dev.millrace.queue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import java.util.AbstractCollection;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code drainTo} into a collection that refuses an element. */
@ExtendWith(ValidatedQueues.class)
class RefusedDrainTest {
  @RegisterExtension final PoolExtension threads = new PoolExtension();

  private static <E> Collection<E> adding(Consumer<E> add) {
    return new AbstractCollection<>() {
      @Override
      public boolean add(E element) {
        add.accept(element);
        return true;
      }

      @Override
      public Iterator<E> iterator() {
        throw new UnsupportedOperationException();
      }

      @Override
      public int size() {
        throw new UnsupportedOperationException();
      }
    };
  }

  @ParameterizedTest
  @EnumSource
  void elementKeepsItsPlaceAndItsRoom(QueueKind kind) {
    BlockingQueue<Integer> queue = kind.counting(4, 4);
    Queue<Integer> target = new ArrayBlockingQueue<>(1);

    assertThatThrownBy(() -> queue.drainTo(target)).isInstanceOf(IllegalStateException.class);

    assertThat(target).containsExactly(0);
    assertThat(queue).containsExactly(1, 2, 3);
    assertThat(queue.remainingCapacity()).isOne();
  }

  @Test
  void producerOfAHandOffGoesOnWaiting() throws Exception {
    BlockingQueue<Integer> queue = ValidatedQueues.create(0);
    Background<Void> producer = Background.run(() -> queue.put(7)).parked();

    assertThatThrownBy(() -> queue.drainTo(List.of()))
        .isInstanceOf(UnsupportedOperationException.class);

    assertThat(queue.poll()).isEqualTo(7);
    producer.join();
  }

  @ParameterizedTest
  @CsvSource({"false, false", "false, true", "true, false", "true, true"})
  void consumerGetsTheElementOnlyIfItIsRefused(boolean refuses, boolean blocking) {
    BlockingQueue<Integer> queue = QueueKind.MILLRACE.counting(3, 3);
    Gate inAdd = threads.gate();
    Collection<Integer> target =
        adding(
            element -> {
              inAdd.run();
              if (refuses) {
                throw new IllegalStateException();
              }
            });
    Background<Integer> drainer = Background.call(() -> queue.drainTo(target, 1));
    inAdd.awaitArrivals(1);
    Background<Integer> consumer = Background.call(blocking ? queue::take : queue::poll);
    Await.eventually(() -> consumer.thread().getState() == Thread.State.BLOCKED);

    inAdd.open();

    assertThat(consumer.join()).isEqualTo(refuses ? 0 : 1);
    if (refuses) {
      assertThat(drainer.failure()).isInstanceOf(IllegalStateException.class);
    } else {
      assertThat(drainer.join()).isOne();
    }
    assertThat(queue).hasSize(refuses ? 2 : 1);
    assertThat(queue.remainingCapacity()).isEqualTo(refuses ? 1 : 2);
  }

  @Test
  void everyElementLeavesOnceWhileConsumersRaceARefusingTarget() {
    int count = 50_000;
    BlockingQueue<Integer> queue = QueueKind.MILLRACE.counting(count, count);
    Queue<Integer> seen = new ConcurrentLinkedQueue<>();
    AtomicInteger calls = new AtomicInteger();
    IllegalStateException refusal = new IllegalStateException();
    Collection<Integer> target =
        adding(
            element -> {
              if (calls.incrementAndGet() % 3 == 0) {
                throw refusal;
              }
              seen.add(element);
            });
    Background.Action draining =
        () -> {
          while (!queue.isEmpty()) {
            try {
              queue.drainTo(target);
            } catch (IllegalStateException refused) {
              assertThat(refused).isSameAs(refusal);
            }
          }
        };
    Background.Action polling =
        () -> {
          for (Integer next = queue.poll(); next != null; next = queue.poll()) {
            seen.add(next);
          }
        };

    List.of(Background.run(draining), Background.run(draining), Background.run(polling))
        .forEach(Background::join);

    assertThat(seen.stream().sorted().toList()).isEqualTo(QueueContract.range(0, count));
    assertThat(queue.remainingCapacity()).isEqualTo(count);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void poolStillOwnsTheTask(boolean byPriority) throws Exception {
    var builder = MillraceExecutor.builder(PoolExtension.uniqueName()).threads(1);
    MillraceExecutor pool = threads.manage((byPriority ? builder.byPriority() : builder).build());
    ValidatedQueues.add(pool.getQueue());
    Gate gate = threads.gate();
    pool.execute(gate);
    gate.awaitArrivals(1);
    Future<?> moved = pool.submit(() -> {});
    Future<?> refused = pool.submit(() -> {});
    Future<?> last = pool.submit(() -> {});
    Queue<Object> target = new ArrayBlockingQueue<>(1);

    assertThatThrownBy(() -> pool.getQueue().drainTo(target))
        .isInstanceOf(IllegalStateException.class);

    assertThat(target).containsExactly(moved);
    assertThat(new ArrayList<Object>(pool.getQueue())).containsExactly(refused, last);
    assertThat(pool.stats().removed()).isOne();
    refused.cancel(false);
    assertThat(new ArrayList<Object>(pool.shutdownNow())).containsExactly(last);
  }
}
