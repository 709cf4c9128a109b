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
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The validator accepts what the queue's operations leave, and finds planted faults. */
class TimerQueueValidatorTest {
  private static final long SECOND = TimeUnit.SECONDS.toNanos(1);
  private static final long HOUR = TimeUnit.HOURS.toNanos(1);

  @RegisterExtension final PoolExtension threads = new PoolExtension();

  private final AtomicLong clock = new AtomicLong();
  private final TimerQueue queue = new TimerQueue(clock::get, () -> {});
  private final Stripe[] stripes = read(queue, "stripes");

  private TestTimer add(long deadline) {
    TestTimer timer = new TestTimer(deadline, clock.get());
    queue.add(timer);
    validate(queue);
    return timer;
  }

  private static void assertBroken(TimerQueue queue, String invariant) {
    assertThatThrownBy(() -> validate(queue)).hasMessageContaining(invariant);
  }

  @Test
  void delaysOfEveryMagnitudeKeepTheInvariantsAndTheOrder() {
    // They reach the heap and every level.
    checkRandomOperations(random -> random.nextLong() >>> random.nextInt(1, 64), 40);
  }

  @Test
  void tiesAndShortDelaysKeepTheInvariantsAndTheOrder() {
    checkRandomOperations(random -> random.nextInt(4) * 100_000L, 14);
  }

  @Test
  void distantTimersKeepTheInvariantsAndTheOrder() {
    checkRandomOperations(random -> random.nextLong(5 * SECOND, 60 * SECOND), 32);
  }

  @Test
  void laterArrivalsMoveTimersOutOfStaging() {
    for (int i = 0; i < 1_000; i++) {
      add(clock.addAndGet(SECOND / 100) + HOUR);
    }

    List<Timer> staged = new ArrayList<>();
    Bucket staging = read(read(stripes[0], "wheel"), "staging");
    staging.forEach(staged::add);
    assertThat(staged).hasSizeBetween(100, 200);
  }

  @Test
  void heapThatHasGrownAndShrunkStillSorts() {
    for (int size : new int[] {2_000, 20}) {
      List<Timer> timers = new ArrayList<>();
      for (int deadline = size; deadline > 0; deadline--) {
        timers.add(0, new TestTimer(deadline, 0));
        queue.add(timers.get(0));
      }
      validate(queue);
      clock.set(SECOND);
      timers.forEach(timer -> assertThat(queue.poll()).isSameAs(timer));
      validate(queue);
    }
  }

  private void checkRandomOperations(ToLongFunction<Random> delays, int clockStepBits) {
    List<Timer> model = new ArrayList<>();
    Random random = new Random(1);
    for (int step = 0; step < 3_000; step++) {
      int choice = random.nextInt(5);
      if (choice < 3) {
        model.add(add(TimerQueue.after(clock.get(), delays.applyAsLong(random))));
        model.sort(Timer::compare);
      } else if (choice == 3 && !model.isEmpty()) {
        assertThat(queue.remove(model.remove(random.nextInt(model.size())))).isTrue();
      } else {
        long now = clock.addAndGet(1L << random.nextInt(clockStepBits));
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
    add(SECOND).deadline = 2 * SECOND;

    assertBroken(queue, "a timer is in the bucket of its tick");
  }

  @Test
  void findsAHeapOutOfOrder() {
    add(30);
    add(10);
    add(20).deadline = 5;

    assertBroken(queue, "no timer in the heap is before its parent");
  }

  @Test
  void findsASortedListOutOfOrder() {
    add(10);
    add(30);
    add(40).deadline = 20;

    assertBroken(queue, "the sorted list is in order");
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
    realStripes[0].addLocked(new TestTimer(HOUR, 0), true);

    assertBroken(real, "a leader wakes by the first deadline");
    assertThat(leader.interrupt().join()).isNull();
  }
}
