package dev.millrace.engine.helper;

import static dev.millrace.testing.Await.await;
import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.timer.Timer;
import dev.millrace.testing.Background;
import dev.millrace.testing.ForkedJvm;
import dev.millrace.testing.FullHeap;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class TimeoutBatchTest {
  private static final long HOUR = HOURS.toNanos(1);

  @RegisterExtension final StandaloneHelpers parts = new StandaloneHelpers();
  private final HelperExecutor deadlines = parts.helpers.deadlines;

  private final class Timeout extends HelperTask {
    final AtomicInteger runs = new AtomicInteger();
    volatile boolean ranEarly;

    Timeout(long nanos) {
      super(deadlines, nanos);
    }

    @Override
    protected void run() {
      ranEarly = !isDue();
      runs.incrementAndGet();
    }
  }

  private Timeout start(long nanos) {
    Timeout timeout = new Timeout(nanos);
    timeout.scheduleAsTimeout();
    return timeout;
  }

  private List<Timer> timers() {
    return deadlines.timers().snapshot();
  }

  private static void inParallel(int threads, Background.Action body) {
    Stream.generate(() -> Background.run(body)).limit(threads).toList().forEach(Background::join);
  }

  /** Returns a batch that only the test can sweep, since its timer is cancelled. */
  private TimeoutBatch batchWithoutTimer() {
    while (true) {
      TimeoutBatch batch = TimeoutBatch.open(deadlines, deadlines.timers().now() + HOUR);
      if (deadlines.timers().remove(batch)) {
        return batch;
      }
    }
  }

  @Test
  void onlyTimeoutsThatOutlastTheirBatchGetATimer() {
    TimeoutBatch batch = batchWithoutTimer();
    Timeout brief = new Timeout(HOUR);
    Timeout lasting = new Timeout(HOUR);
    assertThat(List.of(brief, lasting)).allMatch(batch::tryAdd);
    brief.cancel();
    assertThat(timers()).isEmpty();

    batch.run();
    assertThat(timers()).containsExactly(lasting);
    lasting.cancel();
    assertThat(timers()).isEmpty();
  }

  @Test
  void batchRefusesATimeoutWhenFullClosedOrDueTooLate() {
    Timeout earlier = new Timeout(0);
    TimeoutBatch full = batchWithoutTimer();
    assertThat(full.tryAdd(earlier)).isFalse();

    for (int i = 0; i < TimeoutBatch.SIZE; i++) {
      assertThat(full.tryAdd(new Timeout(HOUR))).isTrue();
    }
    assertThat(full.tryAdd(new Timeout(HOUR))).isFalse();

    TimeoutBatch closed = batchWithoutTimer();
    closed.run();
    assertThat(closed.tryAdd(new Timeout(HOUR))).isFalse();
  }

  @Test
  void shortTimeoutsFireAmongLongOnesAndNeverEarly() {
    Timeout distant = start(HOUR);
    List<Timeout> soon =
        Stream.iterate(MILLISECONDS.toNanos(64), nanos -> nanos > 0, nanos -> nanos / 2)
            .map(this::start)
            .toList();

    eventually(() -> soon.stream().allMatch(timeout -> timeout.runs.get() == 1));
    assertThat(soon).noneMatch(timeout -> timeout.ranEarly);
    assertThat(distant.runs).hasValue(0);
    distant.cancel();
  }

  @Test
  void timeoutsThatRaceWithTheSweepEndUpWithATimerUnlessRefusedOrCancelled() {
    for (int round = 0; round < 200; round++) {
      TimeoutBatch batch = batchWithoutTimer();
      Queue<Timeout> kept = new ConcurrentLinkedQueue<>();
      AtomicInteger roles = new AtomicInteger();
      CyclicBarrier together = new CyclicBarrier(3);
      inParallel(
          3,
          () -> {
            together.await();
            boolean sweeps = roles.getAndIncrement() == 0;
            for (int i = 0; i < TimeoutBatch.SIZE / 4; i++) {
              Timeout timeout = new Timeout(HOUR);
              if (sweeps && i == TimeoutBatch.SIZE / 8) {
                batch.run();
              } else if (batch.tryAdd(timeout) && i % 2 == 0) {
                kept.add(timeout);
              } else {
                timeout.cancel();
              }
            }
          });
      assertThat(timers()).hasSameSizeAs(kept).containsAll(kept);
      kept.forEach(Timeout::cancel);
    }
  }

  /** The time-outs are so short that batches fall due all the time. */
  @Test
  void eachTimeoutRunsOnceUnlessItIsCancelledBeforeItIsDue() {
    Queue<Timeout> kept = new ConcurrentLinkedQueue<>();
    Queue<Timeout> cancelledInTime = new ConcurrentLinkedQueue<>();
    inParallel(
        4,
        () -> {
          for (int i = 0; i < 5_000; i++) {
            Timeout first = start(ThreadLocalRandom.current().nextLong(200_000));
            kept.add(start(ThreadLocalRandom.current().nextLong(200_000)));
            first.cancel();
            if (!first.isDue()) {
              cancelledInTime.add(first);
            }
          }
        });

    eventually(() -> kept.stream().allMatch(timeout -> timeout.runs.get() > 0));
    eventually(() -> deadlines.backlog() == 0 && !parts.guard.isHeld());
    assertThat(kept).allMatch(timeout -> timeout.runs.get() == 1 && !timeout.ranEarly);
    assertThat(cancelledInTime).isNotEmpty().allMatch(timeout -> timeout.runs.get() == 0);
  }

  @Test
  void closingKeepsAPendingTimeout() {
    CountDownLatch fired = new CountDownLatch(1);
    HelperTask.of(deadlines, MILLISECONDS.toNanos(80), fired::countDown).scheduleAsTimeout();
    deadlines.close();
    await(fired);
  }

  @Test
  void closingDropsEmptyBatchesAndTimeoutsThatAreOnlyMarkedAsCancelled() {
    Timeout marked = start(HOUR);
    eventually(() -> timers().contains(marked));
    marked.cancelled = true;
    start(HOUR).cancel();

    deadlines.close();
    assertThat(timers()).noneMatch(timer -> timer == marked || timer instanceof TimeoutBatch);
  }

  @Test
  void otherTaskIsCancelledOnAFullHeapThoughNoBatchWasEverMade() throws Exception {
    List<String> flags = List.of("-Xmx16m", "-XX:+UseSerialGC");

    assertThat(ForkedJvm.run(CancelOnFullHeap.class, flags).outputOfSuccess())
        .contains("0 pending");
  }

  static final class CancelOnFullHeap {
    public static void main(String[] arguments) throws InterruptedException {
      Preload.helpers();
      HelperExecutor executor = new StandaloneHelpers().helpers.deadlines;
      HelperTask task = HelperTask.of(executor, HOURS.toNanos(1), () -> {});
      task.schedule();

      FullHeap.hold(Duration.ZERO, task::cancel);

      System.out.println(executor.backlog() + " pending");
    }
  }
}
