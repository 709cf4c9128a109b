package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.NOTHING;
import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Gate;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ShutdownContractTest extends Contract {
  @Test
  void policiesStartWithTheirDocumentedValues() {
    var scheduler = scheduler(1);

    assertThat(scheduler.getExecuteExistingDelayedTasksAfterShutdownPolicy()).isTrue();
    assertThat(scheduler.getContinueExistingPeriodicTasksAfterShutdownPolicy()).isFalse();
    assertThat(scheduler.getRemoveOnCancelPolicy()).isFalse();
  }

  @Test
  void byDefaultOneShotsStillRunAndPeriodicTasksAreCancelled() throws Exception {
    var scheduler = scheduler(3);
    Future<String> oneShot = scheduler.schedule(() -> "ran", 30, MILLISECONDS);
    Future<?> periodic = scheduler.scheduleAtFixedRate(NOTHING, 1, 1, HOURS);

    scheduler.shutdown();

    assertThat(periodic.isCancelled()).isTrue();
    assertThat(oneShot.get()).isEqualTo("ran");
    assertTerminates(scheduler);
  }

  @Test
  void withoutTheDelayedPolicyOnlyOneShotsThatAreDueStillRun() throws Exception {
    var scheduler = scheduler(1);
    scheduler.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    Gate gate = occupy(scheduler);
    Future<String> due = scheduler.schedule(() -> "ran", 0, SECONDS);
    Future<?> later = scheduler.schedule(NOTHING, 1, HOURS);

    scheduler.shutdown();
    gate.open();

    assertThat(later.isCancelled()).isTrue();
    assertThat(due.get()).isEqualTo("ran");
    assertTerminates(scheduler);
  }

  @Test
  void pendingOneShotHoldsUpTerminationUntilThePolicyIsTurnedOff() throws Exception {
    var scheduler = scheduler(2);
    Future<?> later = scheduler.schedule(NOTHING, 1, HOURS);
    scheduler.shutdown();
    assertThat(scheduler.awaitTermination(10, MILLISECONDS)).isFalse();
    assertThat(scheduler.isTerminating()).isTrue();

    scheduler.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);

    assertThat(later.isCancelled()).isTrue();
    assertTerminates(scheduler);
  }

  @ParameterizedTest
  @EnumSource
  void periodicTaskOutlivesShutdownUntilThePolicyIsTurnedOff(Cadence cadence) throws Exception {
    var scheduler = scheduler(2);
    scheduler.setContinueExistingPeriodicTasksAfterShutdownPolicy(true);
    AtomicInteger runs = new AtomicInteger();
    Future<?> periodic = cadence.start(scheduler, runs::incrementAndGet, 0, 1, MILLISECONDS);

    scheduler.shutdown();
    int before = runs.get();
    eventually(() -> runs.get() > before + 5);
    scheduler.setContinueExistingPeriodicTasksAfterShutdownPolicy(false);

    assertTerminates(scheduler);
    assertThat(periodic.isCancelled()).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void periodicTaskRunningAtShutdownFinishesThatRunOnly(Cadence cadence) throws Exception {
    var scheduler = scheduler(1);
    Gate gate = pools.gate();
    Future<?> periodic = cadence.start(scheduler, gate, 0, 1, NANOSECONDS);
    gate.awaitArrivals(1);

    scheduler.shutdown();
    gate.open();

    assertTerminates(scheduler);
    assertThat(periodic.isCancelled()).isTrue();
    assertThat(gate.arrivals()).isOne();
    assertThat(gate.interrupts()).isZero();
  }

  @Test
  void cancelledTimerDoesNotHoldUpTermination() throws Exception {
    var scheduler = scheduler(1);
    scheduler.schedule(NOTHING, 1, HOURS).cancel(false);

    scheduler.shutdown();

    assertTerminates(scheduler);
  }

  @Test
  void removingTheLastTimerAfterShutdownTerminates() throws Exception {
    List<BiConsumer<ScheduledThreadPoolExecutor, Future<?>>> removals =
        List.of(
            (scheduler, timer) -> scheduler.remove((Runnable) timer),
            (scheduler, timer) -> {
              timer.cancel(false);
              scheduler.purge();
            },
            (scheduler, timer) -> {
              scheduler.setRemoveOnCancelPolicy(true);
              timer.cancel(false);
            });
    for (var removal : removals) {
      var scheduler = scheduler(2);
      scheduler.prestartAllCoreThreads();
      Future<?> timer = scheduler.schedule(NOTHING, 1, HOURS);
      scheduler.shutdown();

      removal.accept(scheduler, timer);

      assertTerminates(scheduler);
    }
  }

  @Test
  void shutdownNowInterruptsAndReturnsEveryTimerUntouched() throws Exception {
    var scheduler = scheduler(1);
    scheduler.setContinueExistingPeriodicTasksAfterShutdownPolicy(true);
    Gate gate = occupy(scheduler);
    List<Future<?>> timers =
        List.of(
            scheduler.submit(NOTHING),
            scheduler.schedule(NOTHING, 400, DAYS),
            scheduler.scheduleAtFixedRate(NOTHING, 0, 1, HOURS),
            scheduler.scheduleWithFixedDelay(NOTHING, 1, 1, HOURS));

    List<Object> returned = List.copyOf(scheduler.shutdownNow());

    assertThat(returned).containsExactlyInAnyOrderElementsOf(timers);
    assertTerminates(scheduler);
    assertThat(timers).noneMatch(Future::isDone);
    assertThat(gate.interrupts()).isOne();
    assertThat(scheduler.getQueue()).isEmpty();
  }

  @Test
  void everyWayInIsRefusedAfterShutdown() {
    var scheduler = scheduler(1);
    scheduler.shutdown();
    List<Runnable> offers =
        List.of(
            () -> scheduler.execute(NOTHING),
            () -> scheduler.submit(NOTHING),
            () -> scheduler.schedule(NOTHING, 1, HOURS),
            () -> scheduler.schedule(() -> 1, 1, HOURS),
            () -> scheduler.scheduleAtFixedRate(NOTHING, 1, 1, HOURS),
            () -> scheduler.scheduleWithFixedDelay(NOTHING, 1, 1, HOURS));

    for (Runnable offer : offers) {
      assertThatThrownBy(offer::run).isInstanceOf(RejectedExecutionException.class);
    }
    assertThat(scheduler.isTerminated()).isTrue();
  }

  @Test
  void customHandlerGetsTheFutureAndTheScheduler() {
    List<Object> received = new ArrayList<>();
    var scheduler =
        pools.manage(
            implementation.create(
                1, Thread::new, (task, from) -> received.addAll(List.of(task, from))));
    scheduler.shutdown();

    Future<?> timer = scheduler.schedule(NOTHING, 1, HOURS);

    assertThat(received).containsExactly(timer, scheduler);
    assertThat(timer.isDone()).isFalse();
  }

  @Test
  void terminatedIsCalledOnceAndOnlyAfterTheLastTimer() throws Exception {
    List<String> events = new CopyOnWriteArrayList<>();
    Hooks hooks =
        new Hooks() {
          @Override
          public void terminated() {
            events.add("terminated");
          }
        };
    var scheduler = pools.manage(implementation.subclass(hooks));
    scheduler.schedule(() -> events.add("timer"), 20, MILLISECONDS);

    scheduler.shutdown();
    assertTerminates(scheduler);
    scheduler.shutdownNow();

    assertThat(events).containsExactly("timer", "terminated");
  }
}
