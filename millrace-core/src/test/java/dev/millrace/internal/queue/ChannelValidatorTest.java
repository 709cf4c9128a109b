package dev.millrace.internal.queue;

import static dev.millrace.internal.queue.ChannelValidator.validate;
import static dev.millrace.testing.Internals.read;
import static dev.millrace.testing.Internals.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.PaddedLong;
import dev.millrace.testing.Background;
import dev.millrace.testing.PoolExtension;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The validator accepts what the channel's operations leave, and finds planted faults. */
class ChannelValidatorTest {
  @RegisterExtension final PoolExtension threads = new PoolExtension();

  private static int priorityOf(Object element) {
    return (Integer) element % 5;
  }

  private static Channel withThreeElements(Channel channel) {
    List.of(1, 2, 3).forEach(element -> channel.offer(element, null));
    validate(channel);
    return channel;
  }

  private static void assertBroken(Channel channel, String invariant) {
    assertThatThrownBy(() -> validate(channel)).hasMessageContaining(invariant);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void randomOperationsKeepTheInvariantsAndTheOrder(boolean byPriority) {
    Channel channel =
        byPriority ? Channel.byPriority(20, ChannelValidatorTest::priorityOf) : Channel.fifo(20, 2);
    List<Object> model = new ArrayList<>();
    Random random = new Random(1);
    for (int step = 0; step < 5_000; step++) {
      int choice = random.nextInt(6);
      if (choice < 3) {
        Integer element = step;
        assertThat(channel.offer(element, null)).isEqualTo(model.size() < 20 && model.add(element));
        model.sort(Comparator.comparingInt(each -> byPriority ? -priorityOf(each) : 0));
      } else if (choice == 3 && !model.isEmpty()) {
        Object unwanted = model.remove(random.nextInt(model.size()));
        assertThat(channel.removeFirstMatch(unwanted::equals)).isEqualTo(unwanted);
      } else {
        Object first = model.isEmpty() ? null : model.remove(0);
        assertThat(channel.peek()).isEqualTo(first);
        assertThat(choice == 4 ? channel.poll(0) : channel.removeFirst()).isEqualTo(first);
      }
      validate(channel);
    }
  }

  @Test
  void findsAReadyConsumerThatHasGone() {
    Channel channel = withThreeElements(Channel.fifo(5, 2));
    channel.declareReady();

    assertBroken(channel, "the backlog is elements less parked consumers");
  }

  @Test
  void findsAHintThatSkipsAnElement() {
    Channel channel = withThreeElements(Channel.fifo(5, 2));
    PaddedLong headHint = read(read(channel, "store"), "headHint");
    headHint.setOpaque(1);

    assertBroken(channel, "no element is before the head hint");
  }

  @Test
  void findsAStaleFirstPriority() {
    Channel channel = withThreeElements(Channel.byPriority(5, ChannelValidatorTest::priorityOf));
    write(read(channel, "store"), "first", null);

    assertBroken(channel, "first is the head of the highest priority");
  }

  @Test
  void findsALostWakeUpOfAConsumer() {
    Channel channel = Channel.fifo(5);
    Background<Object> consumer = Background.call(() -> channel.poll(Deadline.FOREVER)).parked();
    validate(channel);
    Store store = read(channel, "store");
    store.append(1, Long.MAX_VALUE, null);

    assertBroken(channel, "no consumer is parked while an element is stored");
    channel.offer(2, null);
    assertThat(consumer.join()).isEqualTo(1);
  }

  @Test
  void findsALostWakeUpOfAProducer() {
    Channel channel = withThreeElements(Channel.fifo(3));
    Background<Boolean> producer =
        Background.call(() -> channel.offerWaiting(4, null, Deadline.FOREVER, () -> false))
            .parked();
    validate(channel);
    write(channel, "capacity", 4);

    assertBroken(channel, "no producer waits beside room");
    channel.admitBlocked();
    assertThat(producer.join()).isTrue();
  }
}
