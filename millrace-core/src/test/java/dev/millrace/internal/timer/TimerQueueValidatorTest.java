package dev.millrace.internal.timer;

import static dev.millrace.internal.timer.TimerQueueValidator.validate;
import static dev.millrace.testing.Internals.read;
import static dev.millrace.testing.Internals.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Background;
import dev.millrace.testing.PoolExtension;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The validator accepts what the queue's operations leave, and finds planted faults. */
class TimerQueueValidatorTest {
  private static final long HOUR = TimeUnit.HOURS.toNanos(1);

  @RegisterExtension final PoolExtension threads = new PoolExtension();

  private final AtomicLong clock = new AtomicLong();
  private final TimerQueue queue = new TimerQueue(clock::get, () -> {});
  private final Stripe[] stripes = read(queue, "stripes");

  private static final class TestTimer implements Timer {
    long deadline;
    private long sequence;
    private Object container;
    private int slot;

    TestTimer(long deadline) {
      this.deadline = deadline;
    }

    @Override
    public long deadline() {
      return deadline;
    }

    @Override
    public long sequence() {
      return sequence;
    }

    @Override
    public void setSequence(long sequence) {
      this.sequence = sequence;
    }

    @Override
    public void storedAt(Object container, int slot) {
      this.container = container;
      this.slot = slot;
    }

    @Override
    public Object container() {
      return container;
    }

    @Override
    public int slot() {
      return slot;
    }
  }

  private TestTimer add(long deadline) {
    TestTimer timer = new TestTimer(deadline);
    queue.add(timer);
    validate(queue);
    return timer;
  }

  private static void assertBroken(TimerQueue queue, String invariant) {
    assertThatThrownBy(() -> validate(queue)).hasMessageContaining(invariant);
  }

  @Test
  void randomOperationsKeepTheInvariantsAndTheOrder() {
    List<Timer> model = new ArrayList<>();
    Random random = new Random(1);
    for (int step = 0; step < 3_000; step++) {
      int choice = random.nextInt(5);
      if (choice < 3) {
        // Delays of every magnitude reach the heap and every level.
        model.add(add(TimerQueue.after(clock.get(), random.nextLong() >>> random.nextInt(1, 64))));
        model.sort(Timer::compare);
      } else if (choice == 3 && !model.isEmpty()) {
        assertThat(queue.remove(model.remove(random.nextInt(model.size())))).isTrue();
      } else {
        long now = clock.addAndGet(1L << random.nextInt(40));
        boolean due = !model.isEmpty() && model.get(0).deadline() <= now;
        assertThat(queue.poll()).isSameAs(due ? model.remove(0) : null);
      }
      validate(queue);
      assertThat(queue.peek()).isSameAs(model.isEmpty() ? null : model.get(0));
    }
    assertThat(queue.snapshot()).containsExactlyInAnyOrderElementsOf(model);
  }

  @Test
  void findsATimerInTheWrongBucket() {
    add(HOUR).deadline = 2 * HOUR;

    assertBroken(queue, "a timer is in the bucket of its tick");
  }

  @Test
  void findsAHeapOutOfOrder() {
    add(10);
    add(20).deadline = 5;

    assertBroken(queue, "no timer in the heap is before its parent");
  }

  @Test
  void findsAStrayBit() {
    long[] occupied = read(read(stripes[0], "wheel"), "occupied");
    occupied[2] = 1L << 7;

    assertBroken(queue, "bitmaps match buckets");
  }

  @Test
  void findsAWrongSize() {
    add(HOUR);
    write(stripes[0], "size", 2);

    assertBroken(queue, "a stripe's size is the number of its timers");
  }

  @Test
  void findsALostWakeUpOfTheLeader() {
    TimerQueue real = new TimerQueue(null, () -> {});
    Background<Timer> leader = Background.call(() -> real.await(TimerQueue.NEVER, true)).parked();
    validate(real);
    Stripe[] realStripes = read(real, "stripes");
    realStripes[0].addLocked(new TestTimer(HOUR), true);

    assertBroken(real, "a leader wakes by the first deadline");
    assertThat(leader.interrupt().join()).isNull();
  }
}
