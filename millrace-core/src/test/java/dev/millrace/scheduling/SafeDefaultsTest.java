package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.NOTHING;
import static dev.millrace.scheduling.Tasks.drain;
import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.SchedulerBuilder;
import dev.millrace.policy.Overload;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** What the builder chooses, and what it refuses. */
class SafeDefaultsTest extends Clocked {
  @Test
  void defaultsAreBounded() {
    var scheduler = build(MillraceScheduler.builder(name));

    assertThat(scheduler.name()).isEqualTo(name);
    assertThat(scheduler.getCorePoolSize()).isOne();
    assertThat(scheduler.getMaximumPoolSize()).isEqualTo(64);
    assertThat(scheduler.getPoolSize()).isZero();
    assertThat(scheduler.getQueue().remainingCapacity()).isEqualTo(1_000_000);
    assertThat(scheduler.getRejectedExecutionHandler()).isEqualTo(Overload.reject());
    assertThat(scheduler.getRemoveOnCancelPolicy()).isTrue();
    assertThat(scheduler.getExecuteExistingDelayedTasksAfterShutdownPolicy()).isFalse();
    assertThat(scheduler.getContinueExistingPeriodicTasksAfterShutdownPolicy()).isFalse();
  }

  @Test
  void poolsScheduledHasThatManyThreadsAndRefusesWhenFull() {
    var scheduler = pools.manage(Pools.scheduled(name, 3));

    assertThat(scheduler.getCorePoolSize()).isEqualTo(3);
    assertThat(scheduler.getMaximumPoolSize()).isEqualTo(3);
    assertThat(scheduler.stats().queueCapacity()).isEqualTo(1_000_000);
    assertThat(scheduler.getRejectedExecutionHandler()).isEqualTo(Overload.reject());
  }

  @Test
  void threadsAreNamedAndDaemonOnlyOnRequest() throws Exception {
    Thread normal = build(builder()).submit(Thread::currentThread).get();
    Thread daemon = build(builder().daemon(true)).submit(Thread::currentThread).get();

    assertThat(normal.getName()).isEqualTo(name + "-1");
    assertThat(normal.isDaemon()).isFalse();
    assertThat(daemon.isDaemon()).isTrue();
  }

  @Test
  void shutdownCancelsCountsAndLogsTimersThatAreNotDueAndRunsTheRest() throws Exception {
    var scheduler = build(builder());
    Gate gate = pools.gate();
    scheduler.execute(gate);
    Future<String> due = scheduler.schedule(() -> "ran", 1, SECONDS);
    List<Future<?>> notDue =
        List.of(
            scheduler.schedule(NOTHING, 1, HOURS),
            scheduler.scheduleAtFixedRate(NOTHING, 1, 1, HOURS),
            scheduler.repeat("sweep", Duration.ofHours(1), Duration.ofHours(1), NOTHING));
    clock.set(SECONDS.toNanos(1));

    scheduler.shutdown();
    gate.open();

    assertThat(notDue).allMatch(Future::isCancelled);
    assertThat(due.get()).isEqualTo("ran");
    eventually(scheduler::isTerminated);
    assertThat(scheduler.stats().cancelled()).isEqualTo(3);
    pools.log().await(name, "cancelled 3 timers");
  }

  @Test
  void closeWithATimerAnHourAwayReturnsAtOnce() {
    var scheduler = build(MillraceScheduler.builder(name));
    Background<?> waiter = Background.call(scheduler.schedule(NOTHING, 1, HOURS)::get).parked();

    scheduler.close();

    assertThat(scheduler.isTerminated()).isTrue();
    assertThat(waiter.failure()).isInstanceOf(CancellationException.class);
  }

  @Test
  void shutdownWithNothingPendingLogsNothing() throws Exception {
    var scheduler = build(builder());
    scheduler.schedule(NOTHING, 1, HOURS).cancel(false);
    drain(scheduler);

    scheduler.close();

    assertThat(pools.log().messages(name)).isEmpty();
  }

  @Test
  void shutdownNowReturnsTheTimersAndCancelsThem() {
    var scheduler = build(builder());
    List<Future<?>> timers =
        List.of(
            scheduler.schedule(NOTHING, 1, HOURS),
            scheduler.scheduleWithFixedDelay(NOTHING, 1, 1, DAYS));

    assertThat(List.<Object>copyOf(scheduler.shutdownNow()))
        .containsExactlyInAnyOrderElementsOf(timers);

    assertThat(timers).allMatch(Future::isCancelled);
    assertThat(scheduler.stats().returned()).isEqualTo(2);
    assertThat(scheduler.stats().total()).isEqualTo(2);
  }

  @Test
  void policiesThatWouldFireATimerEarlyOrDropTheMostUrgentAreRefused() {
    for (Overload policy :
        List.of(
            Overload.callerRuns(), Overload.fallback(Runnable::run), Overload.discardOldest())) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> builder().whenFull(policy))
          .withMessageContainingAll("whenFull", policy.toString());
    }
  }

  @Test
  void jdkCallerRunsCannotFireATimerEarlyEither() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder().whenFull(new ThreadPoolExecutor.CallerRunsPolicy()));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder().whenFull(new ThreadPoolExecutor.DiscardOldestPolicy()));
  }

  @Test
  void badSettingIsRefusedByNameAndValue() {
    assertRefused(b -> b.threads(0), "threads", "0");
    assertRefused(b -> b.threads(5, 4), "5", "4");
    assertRefused(b -> b.queueCapacity(0), "queueCapacity", "0");
    assertRefused(b -> b.keepAlive(Duration.ofSeconds(-1)), "keepAlive", "PT-1S");
    assertRefused(b -> b.runTimeout(Duration.ZERO), "runTimeout", "PT0S");
    assertRefused(b -> b.daemon(true).threadFactory(Thread::new), "daemon", "threadFactory");
    assertThatNullPointerException()
        .isThrownBy(() -> builder().clock(null))
        .withMessageContaining("clock");
  }

  private void assertRefused(Consumer<SchedulerBuilder> setting, String... words) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> setting.accept(builder()))
        .withMessageContainingAll(words);
  }
}
