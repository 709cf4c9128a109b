package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.NOTHING;
import static dev.millrace.testing.Await.untilAsserted;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class QueueContractTest extends Contract {
  @Test
  void queueIsALiveViewOfTheFutures() {
    var scheduler = scheduler(1);
    BlockingQueue<Runnable> queue = scheduler.getQueue();
    Runnable late = timer(scheduler, 500);
    Runnable early = timer(scheduler, 1);

    assertThat(scheduler.getQueue()).isSameAs(queue);
    assertThat(queue).containsExactlyInAnyOrder(early, late);
    assertThat(queue.toArray()).containsExactlyInAnyOrder(early, late);
    assertThat(queue.toArray(new Runnable[3])).containsExactlyInAnyOrder(early, late, null);
    assertThat(queue.contains(late)).isTrue();
    assertThat(queue.contains(NOTHING)).isFalse();
    assertThat(queue.contains(null)).isFalse();
    assertThat(queue.peek()).isSameAs(early);
    assertThat(queue.remainingCapacity()).isEqualTo(Integer.MAX_VALUE);
    untilAsserted(() -> assertThat(scheduler.getTaskCount()).isEqualTo(2));
  }

  @Test
  void onlyDueTimersCanBeTakenOut() throws Exception {
    var scheduler = scheduler(1);
    occupy(scheduler);
    BlockingQueue<Runnable> queue = scheduler.getQueue();
    Runnable later = timer(scheduler, 1);
    List<Runnable> due = Stream.generate(() -> timer(scheduler, 0)).limit(5).toList();
    List<Runnable> taken = new ArrayList<>();

    taken.add(queue.poll());
    taken.add(queue.take());
    assertThat(queue.drainTo(taken, 1)).isOne();
    assertThat(queue.drainTo(taken)).isEqualTo(2);

    assertThat(taken).isEqualTo(due);
    assertThat(queue.poll()).isNull();
    assertThat(queue.poll(1, MILLISECONDS)).isNull();
    assertThat(queue).containsExactly(later);
    assertThatIllegalArgumentException().isThrownBy(() -> queue.drainTo(queue));
  }

  @Test
  void takeWaitsForTheDeadlineOrAnInterrupt() throws Exception {
    var scheduler = scheduler(1);
    occupy(scheduler);
    ScheduledFuture<?> soon = scheduler.schedule(NOTHING, 10, MILLISECONDS);

    assertThat(scheduler.getQueue().take()).isSameAs(soon);
    assertThat(soon.getDelay(NANOSECONDS)).isNotPositive();
    assertThat(Background.call(scheduler.getQueue()::take).parked().interrupt().failure())
        .isInstanceOf(InterruptedException.class);
  }

  @Test
  void timerPutBackIntoTheQueueRuns() throws Exception {
    var scheduler = scheduler(1);
    Gate gate = occupy(scheduler);
    Future<String> timer = scheduler.schedule(() -> "ran", 1, MILLISECONDS);
    assertThat(scheduler.remove((Runnable) timer)).isTrue();

    scheduler.getQueue().add((Runnable) timer);
    gate.open();

    assertThat(timer.get()).isEqualTo("ran");
  }

  @Test
  void removeTakesTheFutureOnceAndDoesNotCancelIt() {
    var scheduler = scheduler(1);
    Runnable timer = timer(scheduler, 1);
    Runnable foreign = timer(scheduler(1), 1);

    assertThat(scheduler.remove(NOTHING)).isFalse();
    assertThat(scheduler.remove(null)).isFalse();
    assertThat(scheduler.remove(foreign)).isFalse();
    assertThat(scheduler.getQueue().contains(foreign)).isFalse();
    assertThat(scheduler.remove(timer)).isTrue();
    assertThat(scheduler.remove(timer)).isFalse();

    assertThat(((Future<?>) timer).isDone()).isFalse();
    // The JDK counts a thread that is still starting as a running task.
    untilAsserted(() -> assertThat(scheduler.getTaskCount()).isZero());
  }

  @Test
  void iteratorRemoveIfAndClearAllRemove() {
    var scheduler = scheduler(1);
    BlockingQueue<Runnable> queue = scheduler.getQueue();
    IntStream.rangeClosed(1, 5).forEach(hours -> timer(scheduler, hours));
    Iterator<Runnable> iterator = queue.iterator();
    assertThatThrownBy(iterator::remove).isInstanceOf(IllegalStateException.class);

    Runnable first = iterator.next();
    iterator.remove();
    assertThat(queue).hasSize(4).doesNotContain(first);

    Runnable second = iterator.next();
    assertThat(queue.removeIf(second::equals)).isTrue();
    assertThat(queue).hasSize(3).doesNotContain(second);

    queue.clear();
    assertThat(queue).isEmpty();
    assertThat(queue.peek()).isNull();
    assertThatThrownBy(queue.iterator()::next).isInstanceOf(NoSuchElementException.class);
  }

  @Test
  void cancelledTimerStaysUntilPurged() {
    var scheduler = scheduler(1);
    Runnable live = timer(scheduler, 2);
    Runnable cancelled = timer(scheduler, 1);

    ((Future<?>) cancelled).cancel(false);
    assertThat(scheduler.getQueue()).containsExactlyInAnyOrder(live, cancelled);

    scheduler.purge();
    assertThat(scheduler.getQueue()).containsExactly(live);
  }

  @Test
  void cancelledTimerLeavesWhenItFallsDue() {
    var scheduler = scheduler(1);

    scheduler.schedule(NOTHING, 10, MILLISECONDS).cancel(false);

    untilAsserted(() -> assertThat(scheduler.getQueue()).isEmpty());
  }

  @Test
  void cancelledTimerLeavesAtOnceUnderThePolicy() {
    var scheduler = scheduler(1);
    Future<?> timer = scheduler.schedule(NOTHING, 1, HOURS);
    scheduler.setRemoveOnCancelPolicy(true);

    timer.cancel(false);

    assertThat(scheduler.getRemoveOnCancelPolicy()).isTrue();
    assertThat(scheduler.getQueue()).isEmpty();
  }

  @Test
  void headIsAlwaysTheEarliestWhateverTheDistance() {
    var scheduler = scheduler(1);
    SplittableRandom random = new SplittableRandom(2);
    List<ScheduledFuture<?>> timers = new ArrayList<>();
    for (int i = 0; i < 500; i++) {
      timers.add(
          scheduler.schedule(NOTHING, 600 + random.nextLong(1L << random.nextInt(30)), SECONDS));
    }
    Collections.sort(timers);

    for (ScheduledFuture<?> expected : timers) {
      assertThat(scheduler.getQueue().peek()).isSameAs(expected);
      assertThat(scheduler.remove((Runnable) expected)).isTrue();
    }
  }

  private static Runnable timer(ScheduledThreadPoolExecutor scheduler, int hours) {
    return (Runnable) scheduler.schedule(NOTHING, hours, HOURS);
  }
}
