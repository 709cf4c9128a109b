package dev.millrace.reliability;

import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Test;

/** Each read of a source may block, so map makes none that it does not need. */
class MapSourceTest extends PoolFixture {
  /** Past the four tasks of one thread, so that it is read while there is no room for another. */
  private static final int BLOCKS_AT = 6;

  private final AtomicInteger reads = new AtomicInteger();

  @Test
  void streamIsNotReadAgainAfterItsEnd() throws Exception {
    MillraceExecutor pool = open(builder().threads(2));

    assertThat(pool.map(endsAtMarker(), item -> item).toList()).containsExactly(1, 2);
    pool.forEach(() -> endsAtMarker().iterator(), reads::addAndGet);

    assertThat(reads).hasValue(3);
  }

  @Test
  void failureEndsTheReading() {
    MillraceExecutor pool = open(builder().threads(1));
    Gate first = pools.gate();
    Stream<Integer> source =
        blocksOnce(
            () -> {
              first.open();
              eventually(() -> pool.stats().failed() == 1);
            });
    Function<Integer, Integer> fails =
        item -> {
          first.run();
          Tasks.sneak(boom);
          return item;
        };

    assertThatThrownBy(() -> pool.map(source, fails).toList()).hasCause(boom);

    assertThat(reads).hasValue(BLOCKS_AT + 1);
  }

  @Test
  void resultIsHandedOverAsSoonAsTheSourceHasStoppedBlocking() {
    MillraceExecutor pool = open(builder().threads(1));
    Gate first = pools.gate();
    Gate others = pools.gate();
    Stream<Integer> source =
        blocksOnce(
            () -> {
              first.open();
              others.awaitArrivals(1);
              Tasks.pause(Duration.ofMillis(5)); // Long enough to count as blocking.
            });
    Function<Integer, Integer> waits =
        item -> {
          (item == 0 ? first : others).run();
          return item;
        };

    try (Stream<Integer> results = pool.map(source, waits)) {
      assertThat(results.findFirst()).contains(0);
    }

    assertThat(reads).hasValue(BLOCKS_AT + 1);
  }

  @Test
  void itemThatArrivesAfterCloseDoesNotWaitForRoom() {
    MillraceExecutor pool = open(builder().threads(1).queueCapacity(0));
    occupy(pool);
    Gate arrives = pools.gate();
    Stream<Integer> results = pool.map(Stream.of(1).peek(item -> arrives.run()), item -> item);
    Background<Long> consumer = Background.call(results::count);
    arrives.awaitArrivals(1);

    results.close();
    arrives.open();

    assertThat(consumer.failure()).isInstanceOf(CancellationException.class);
  }

  private Stream<Integer> blocksOnce(Runnable wait) {
    return Stream.generate(reads::getAndIncrement)
        .peek(item -> (item == BLOCKS_AT ? wait : Tasks.NOTHING).run());
  }

  /** Returns the items before a marker in a queue. A further read throws. */
  private static Stream<Integer> endsAtMarker() {
    Queue<Integer> queue = new ArrayDeque<>(List.of(1, 2, -1));
    return StreamSupport.stream(
        new Spliterators.AbstractSpliterator<Integer>(Long.MAX_VALUE, Spliterator.ORDERED) {
          @Override
          public boolean tryAdvance(Consumer<? super Integer> action) {
            int item = queue.remove();
            if (item >= 0) {
              action.accept(item);
            }
            return item >= 0;
          }
        },
        false);
  }
}
