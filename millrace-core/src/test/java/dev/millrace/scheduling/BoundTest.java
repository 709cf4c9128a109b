package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.NOTHING;
import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceScheduler;
import dev.millrace.policy.Overload;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The bound on pending timers. */
class BoundTest extends Clocked {
  @Test
  void timerPastTheBoundGetsAClearRejection() {
    var scheduler = build(builder().queueCapacity(3));
    IntStream.range(0, 3).forEach(i -> scheduler.schedule(NOTHING, 1, HOURS));

    assertThatThrownBy(() -> scheduler.schedule(NOTHING, 1, HOURS))
        .isInstanceOf(RejectedExecutionException.class)
        .hasMessageContainingAll("Pool \"" + name + "\"", "3 of 3", "queueCapacity");
    assertThat(scheduler.getQueue().remainingCapacity()).isZero();
    assertThat(scheduler.stats().rejected()).isOne();
  }

  @Test
  void boundIsExactWhenManyThreadsRaceForIt() {
    var scheduler = build(builder().queueCapacity(1_000).whenFull(Overload.discard()));
    Background.Action flood =
        () -> IntStream.range(0, 500).forEach(i -> scheduler.schedule(NOTHING, 1, HOURS));

    Stream.generate(() -> Background.run(flood)).limit(6).toList().forEach(Background::join);

    assertThat(scheduler.getQueue().size()).isEqualTo(1_000);
    assertThat(scheduler.stats().dropped()).isEqualTo(2_000);
  }

  @Test
  void roomFreedByOneThreadServesAnother() {
    var scheduler = build(builder().queueCapacity(1));

    for (int i = 0; i < 20; i++) {
      Future<?> timer = Background.call(() -> scheduler.schedule(NOTHING, 1, HOURS)).join();
      assertThat(timer.cancel(false)).isTrue();
    }

    assertThat(scheduler.getQueue().remainingCapacity()).isOne();
  }

  @Test
  void acceptedPeriodicTaskIsNeverRefusedItsNextRun() {
    var scheduler = build(builder().queueCapacity(2));
    Gate gate = pools.gate();
    Future<?> periodic = scheduler.scheduleAtFixedRate(gate, 0, 1, MINUTES);
    gate.awaitArrivals(1);
    while (scheduler.getQueue().remainingCapacity() > 0) {
      scheduler.schedule(NOTHING, 1, DAYS);
    }
    scheduler.setQueueCapacity(1);

    gate.open();
    clock.set(MINUTES.toNanos(3));

    gate.awaitArrivals(4);
    assertThat(periodic.isDone()).isFalse();
    assertThat(scheduler.getQueue().remainingCapacity()).isZero();
    assertThat(scheduler.stats().rejected()).isZero();
  }

  @Test
  void discardedTimerIsCancelled() {
    var scheduler = full(Overload.discard());

    assertThat(scheduler.schedule(NOTHING, 1, SECONDS).isCancelled()).isTrue();
    assertThat(scheduler.scheduleAtFixedRate(NOTHING, 1, 1, SECONDS).isCancelled()).isTrue();
    assertThat(scheduler.supply(() -> 1)).isCancelled();
    assertThat(scheduler.stats().dropped()).isEqualTo(3);
  }

  @Test
  void customHandlerTakesTheTimerOver() {
    List<Object> received = new ArrayList<>();
    var scheduler = full((task, from) -> received.add(task));

    Future<?> timer = scheduler.schedule(NOTHING, 1, SECONDS);

    assertThat(received).containsExactly(timer);
    assertThat(timer.isDone()).isFalse();
    assertThat(scheduler.stats().handedOff()).isOne();
  }

  @Test
  void blockedSubmitterGetsInWhenATimerFiresOrIsCancelledOrTheBoundRises() {
    var scheduler = full(Overload.block());

    var afterFiring = blockedOn(scheduler);
    clock.set(HOURS.toNanos(1));
    Future<?> second = afterFiring.join();

    var afterCancel = blockedOn(scheduler);
    second.cancel(false);
    afterCancel.join();

    var afterRise = blockedOn(scheduler);
    scheduler.setQueueCapacity(2);
    afterRise.join();

    assertThat(scheduler.getQueue()).hasSize(2);
  }

  @Test
  void blockedSubmitterIsRefusedAtAnInterruptOrShutdown() {
    var scheduler = full(Overload.block());

    assertThat(blockedOn(scheduler).interrupt().failure())
        .isInstanceOf(RejectedExecutionException.class);
    var blocked = blockedOn(scheduler);
    scheduler.shutdown();

    assertThat(blocked.failure()).isInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void timedBlockGivesUpInRealTime() {
    var scheduler = full(Overload.block(Duration.ofMillis(5)));

    assertThatThrownBy(() -> scheduler.execute(NOTHING))
        .isInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void onlyWorkerIsRefusedRoomForATimerThatIsNotDue() {
    var scheduler = build(builder().queueCapacity(1).whenFull(Overload.block()));

    Future<?> parent =
        scheduler.submit(
            () -> List.of(scheduler.submit(NOTHING), scheduler.schedule(NOTHING, 1, HOURS)));

    assertThatThrownBy(parent::get).hasCauseInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void onlyWorkerWaitsForRoomIfAnotherCanBeStartedToMakeIt() throws Exception {
    var scheduler = build(builder().threads(1, 2).queueCapacity(1).whenFull(Overload.block()));

    Future<?> parent =
        scheduler.submit(
            () -> List.of(scheduler.schedule(NOTHING, 1, HOURS), scheduler.submit(NOTHING)));
    assertThatThrownBy(() -> parent.get(100, MILLISECONDS)).isInstanceOf(TimeoutException.class);
    eventually(() -> scheduler.getQueue().stream().anyMatch(timer -> timer != parent));
    clock.set(HOURS.toNanos(1));

    assertThat((List<?>) parent.get()).hasSize(2);
  }

  @Test
  void onlyWorkerIsRefusedIfNoOtherCanBeStarted() {
    var threads = new AtomicInteger();
    var scheduler =
        build(
            builder()
                .threads(1, 2)
                .threadFactory(worker -> threads.incrementAndGet() == 1 ? new Thread(worker) : null)
                .queueCapacity(1)
                .whenFull(Overload.block()));

    Future<?> parent =
        scheduler.submit(() -> List.of(scheduler.submit(NOTHING), scheduler.submit(NOTHING)));

    assertThatThrownBy(parent::get).hasCauseInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void loweredBoundKeepsThePendingTimers() {
    var scheduler = build(builder());
    IntStream.range(0, 5).forEach(i -> scheduler.schedule(runs::incrementAndGet, 1, HOURS));

    scheduler.setQueueCapacity(2);

    assertThatThrownBy(() -> scheduler.execute(NOTHING))
        .isInstanceOf(RejectedExecutionException.class);
    assertThatIllegalArgumentException().isThrownBy(() -> scheduler.setQueueCapacity(0));
    assertThat(scheduler.stats().queueCapacity()).isEqualTo(2);
    clock.set(HOURS.toNanos(1));
    eventually(() -> runs.get() == 5);
  }

  private MillraceScheduler full(RejectedExecutionHandler policy) {
    var scheduler = build(builder().queueCapacity(1).whenFull(policy));
    scheduler.schedule(NOTHING, 1, HOURS);
    return scheduler;
  }

  private static Background<Future<?>> blockedOn(MillraceScheduler scheduler) {
    return Background.<Future<?>>call(() -> scheduler.schedule(NOTHING, 1, DAYS)).parked();
  }
}
