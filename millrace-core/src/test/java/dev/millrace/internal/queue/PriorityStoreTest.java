package dev.millrace.internal.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The order holds for any priorities, also for more than the table of open buckets has places. */
class PriorityStoreTest {
  private record Element(int priority, int arrival) {}

  @ParameterizedTest
  @ValueSource(ints = {1, 7, 600, 100_000})
  void givesTheHighestPriorityFirstAndTiesInOrder(int levels) {
    Random random = new Random(levels);
    int[] priorities = random.ints(levels).toArray();
    priorities[0] = Integer.MIN_VALUE;
    priorities[levels - 1] = Integer.MAX_VALUE;
    Channel channel = Channel.byPriority(Integer.MAX_VALUE, any -> ((Element) any).priority());
    TreeSet<Element> expected =
        new TreeSet<>(
            Comparator.comparingInt(Element::priority)
                .reversed()
                .thenComparingInt(Element::arrival));

    for (int step = 0; step < 20_000; step++) {
      boolean filling = step % 10_000 < 4_000;
      if (random.nextInt(10) < (filling ? 9 : 1)) {
        Element element = new Element(priorities[random.nextInt(levels)], step);
        assertThat(channel.offer(element, null)).isTrue();
        expected.add(element);
      } else {
        assertThat(channel.removeFirst()).isSameAs(expected.pollFirst());
      }
      if (step % 500 == 0) {
        List<Position> positions = new ArrayList<>();
        channel.positions().forEachRemaining(positions::add);
        assertThat(positions.stream().map(Position::element).toList())
            .isEqualTo(List.copyOf(expected));
        for (Position position : positions) {
          if (random.nextInt(10) == 0) {
            assertThat(channel.remove(position)).isTrue();
            assertThat(channel.remove(position)).isFalse();
            expected.remove((Element) position.element());
          }
        }
        ChannelValidator.validate(channel);
      }
    }
  }
}
