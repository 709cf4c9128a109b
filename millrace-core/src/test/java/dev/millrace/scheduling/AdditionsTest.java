package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.FAILURE;
import static dev.millrace.scheduling.Tasks.NOTHING;
import static dev.millrace.scheduling.Tasks.THROWING;
import static dev.millrace.testing.Await.untilAsserted;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceScheduler;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.ShutdownReport;
import dev.millrace.testing.Await;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What a scheduler has beyond the JDK's methods, as a pool does. */
class AdditionsTest extends Clocked {
  @Test
  void statsCountEachOutcomeAndEachPeriodicRun() {
    var scheduler = build(builder().queueCapacity(4));
    scheduler.scheduleAtFixedRate(Tasks.throwingOnRun(3, runs), 1, 1, SECONDS);
    scheduler.schedule(NOTHING, 1, SECONDS);
    scheduler.schedule(NOTHING, 1, HOURS).cancel(false);
    scheduler.remove((Runnable) scheduler.schedule(NOTHING, 1, HOURS));
    scheduler.schedule(THROWING, 1, SECONDS);
    scheduler.schedule(NOTHING, 1, HOURS);
    assertThatThrownBy(() -> scheduler.execute(NOTHING))
        .isInstanceOf(RejectedExecutionException.class);
    assertThat(scheduler.stats().queued()).isEqualTo(4);

    clock.set(MINUTES.toNanos(1));

    untilAsserted(
        () ->
            assertThat(scheduler.stats())
                .returns(1, PoolStats::queued)
                .returns(0, PoolStats::activeThreads)
                .returns(3L, PoolStats::succeeded)
                .returns(2L, PoolStats::failed)
                .returns(1L, PoolStats::cancelled)
                .returns(1L, PoolStats::removed)
                .returns(1L, PoolStats::rejected)
                .returns(8L, PoolStats::total));
  }

  @Test
  void cancellingASuppliedFutureTakesItsTaskOutOrInterruptsIt() {
    var scheduler = build(builder());
    Gate gate = pools.gate();
    Future<String> running = scheduler.supply(gate.thenReturn("running"));
    gate.awaitArrivals(1);

    scheduler.supply(runs::incrementAndGet).cancel(true);
    assertThat(scheduler.getQueue()).isEmpty();
    running.cancel(true);

    gate.awaitInterrupts(1);
    assertThat(scheduler.supply(runs::get).join()).isZero();
  }

  @Test
  void supplyTimesOutInTheQueueWhileTheThreadIsStuck() {
    var scheduler = build(builder());
    scheduler.execute(pools.gate());

    Future<Integer> waiting = scheduler.supply(runs::incrementAndGet, Duration.ofMillis(10));

    assertThatThrownBy(waiting::get).hasCauseInstanceOf(TimeoutException.class);
    untilAsserted(() -> assertThat(scheduler.stats().queueTimeouts()).isOne());
    assertThat(runs).hasValue(0);
  }

  @Test
  void forEachAndInvokeAllFeedManyTasksThroughASmallBound() throws Exception {
    var scheduler = build(builder().threads(2).queueCapacity(3));
    scheduler.schedule(NOTHING, 1, HOURS);
    Callable<Integer> count = runs::incrementAndGet;

    scheduler.forEach(Collections.nCopies(500, 1), runs::addAndGet);
    List<Future<Integer>> futures = scheduler.invokeAll(Collections.nCopies(500, count));

    assertThat(runs).hasValue(1_000);
    assertThat(futures).hasSize(500).allMatch(Future::isDone);
    assertThat(scheduler.stats().rejected()).isZero();
  }

  @Test
  void forEachStopsAtTheFirstFailure() {
    var scheduler = pools.manage(new MillraceScheduler(2));
    List<Runnable> endless = Collections.nCopies(Integer.MAX_VALUE, Tasks.throwingOnRun(100, runs));

    assertThatThrownBy(() -> scheduler.forEach(endless, Runnable::run))
        .isInstanceOf(ExecutionException.class)
        .cause()
        .isSameAs(FAILURE);
  }

  @Test
  void onlyThreadCanWaitForItsOwnChildren() throws Exception {
    var scheduler = build(builder());

    assertThat(scheduler.submit(() -> depth(scheduler, 9)).get()).isEqualTo(9);
  }

  @Test
  void childThatIsAwaitedStillWaitsForItsDeadline() throws Exception {
    var scheduler = build(builder());
    CompletableFuture<Thread> waiter = new CompletableFuture<>();
    Future<Long> parent =
        scheduler.submit(
            () -> {
              Future<Long> child = scheduler.schedule(clock::get, 1, HOURS);
              waiter.complete(Thread.currentThread());
              return child.get();
            });
    Await.parked(waiter.get());

    clock.set(HOURS.toNanos(1));

    assertThat(parent.get()).isEqualTo(HOURS.toNanos(1));
  }

  @Test
  void gracefulShutdownDrainsWhatIsDue() {
    var scheduler = build(builder());
    IntStream.range(0, 100).forEach(i -> scheduler.execute(runs::incrementAndGet));
    Future<?> notDue = scheduler.schedule(NOTHING, 1, HOURS);

    ShutdownReport report = scheduler.shutdownGracefully(Await.PATIENCE);

    assertThat(report.terminated()).isTrue();
    assertThat(report.stillRunning()).isEmpty();
    assertThat(runs).hasValue(100);
    assertThat(notDue.isCancelled()).isTrue();
  }

  @Test
  void gracefulShutdownNamesWhatNeverStartedAndWhatStillRuns() {
    var scheduler = pools.manage(new MillraceScheduler(1));
    Gate gate = pools.gate();
    Future<?> deaf = scheduler.submit(gate.ignoringInterrupts());
    gate.awaitArrivals(1);
    Future<?> later = scheduler.schedule(NOTHING, 1, HOURS);

    ShutdownReport report = scheduler.shutdownGracefully(Duration.ofMillis(1));

    assertThat(report)
        .isEqualTo(
            new ShutdownReport(false, 0, List.of((Runnable) later), List.of((Runnable) deaf)));
    gate.awaitInterrupts(1);
  }

  /** Waits for a chain of children, through each kind of future in turn. */
  private static int depth(MillraceScheduler scheduler, int left) throws Exception {
    if (left == 0) {
      return 0;
    }
    Callable<Integer> child = () -> 1 + depth(scheduler, left - 1);
    return switch (left % 4) {
      case 0 -> scheduler.submit(child).get();
      case 1 -> scheduler.supply(child).join();
      case 2 -> scheduler.invokeAny(List.of(child));
      default -> scheduler.invokeAll(List.of(child)).get(0).get();
    };
  }
}
