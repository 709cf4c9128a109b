package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.FAILURE;
import static dev.millrace.scheduling.Tasks.NOTHING;
import static dev.millrace.testing.Await.untilAsserted;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceScheduler;
import dev.millrace.testing.Await;
import dev.millrace.testing.Gate;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When a builder scheduler starts and ends threads. */
class GrowthTest extends Clocked {
  @Test
  void byDefaultItGrowsToSixtyFourThreadsWhenTimersAreDueAndAllAreBusy() {
    var scheduler = build(MillraceScheduler.builder(name).clock(clock::get));
    Gate gate = pools.gate();
    IntStream.range(0, 70).forEach(i -> scheduler.schedule(gate, 1, HOURS));
    assertThat(scheduler.getPoolSize()).isOne();

    clock.set(HOURS.toNanos(1));

    gate.awaitArrivals(64);
    assertThat(scheduler.getQueue()).hasSize(6);
    gate.open();
    gate.awaitArrivals(70);
    assertThat(scheduler.getLargestPoolSize()).isEqualTo(64);
  }

  @Test
  void timerThatFallsDueWhileEveryThreadIsStuckGetsANewOne() throws Exception {
    var scheduler = build(MillraceScheduler.builder(name));
    Gate gate = pools.gate();
    Future<String> setBefore = scheduler.schedule(gate.thenReturn("before"), 30, MILLISECONDS);
    scheduler.execute(gate);
    gate.awaitArrivals(2);

    Future<String> setAfter = scheduler.schedule(() -> "after", 10, MILLISECONDS);

    assertThat(setAfter.get()).isEqualTo("after");
    assertThat(setBefore.isDone()).isFalse();
  }

  @Test
  void timersThatComeOneByOneNeedNoMoreThreads() throws Exception {
    var scheduler = build(MillraceScheduler.builder(name));
    scheduler.schedule(NOTHING, 1, HOURS);

    for (int i = 0; i < 30; i++) {
      Await.parked(scheduler.schedule(Thread::currentThread, 1, MILLISECONDS).get());
    }

    // One may stand by for the pending timer while the other runs.
    assertThat(scheduler.getLargestPoolSize()).isLessThanOrEqualTo(2);
  }

  @Test
  void extraThreadsLeaveAfterTheKeepAliveEvenWithATimerPending() {
    var scheduler = build(builder().threads(1, 4).keepAlive(Duration.ofMillis(5)));
    scheduler.schedule(NOTHING, 1, HOURS);
    Gate gate = pools.gate();
    IntStream.range(0, 4).forEach(i -> scheduler.execute(gate));
    gate.awaitArrivals(4);

    gate.open();

    untilAsserted(() -> assertThat(scheduler.getPoolSize()).isOne());
  }

  @Test
  void resizeServesTheTimersThatAreDue() {
    var scheduler = build(builder());
    Gate gate = pools.gate();
    IntStream.range(0, 5).forEach(i -> scheduler.execute(gate));

    scheduler.resize(2, 5);
    gate.awaitArrivals(5);
    assertThatIllegalArgumentException().isThrownBy(() -> scheduler.resize(3, 2));
    assertThat(scheduler.getCorePoolSize()).isEqualTo(2);
    scheduler.resize(1, 1);
    gate.open();

    untilAsserted(() -> assertThat(scheduler.getPoolSize()).isOne());
  }

  @Test
  void timerAcceptedWhileTheFactoryGivesNoThreadRunsAfterItRecovers() throws Exception {
    ThreadFactory factory = worker -> runs.incrementAndGet() < 3 ? null : new Thread(worker);
    var scheduler = build(MillraceScheduler.builder(name).threadFactory(factory));

    assertThat(scheduler.schedule(() -> "ran", 1, MILLISECONDS).get()).isEqualTo("ran");
    pools.log().await(name, "could not start a thread");
  }

  @Test
  void scheduleThatThrowsForLackOfAThreadLeavesNoTimer() throws Exception {
    var scheduler = build(builder());
    scheduler.setThreadFactory(
        worker -> {
          throw FAILURE;
        });

    assertThatThrownBy(() -> scheduler.schedule(runs::incrementAndGet, 1, SECONDS))
        .isSameAs(FAILURE);
    scheduler.setThreadFactory(Thread::new);
    advance(scheduler, 1, HOURS);

    assertThat(runs).hasValue(0);
    assertThat(scheduler.stats().rejected()).isOne();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void coreOfZeroWaitsOnceForADistantTimer(boolean built) throws Exception {
    List<Thread> threads = new CopyOnWriteArrayList<>();
    ThreadFactory factory =
        worker -> {
          threads.add(new Thread(worker));
          return threads.get(threads.size() - 1);
        };
    var scheduler =
        built
            ? build(
                MillraceScheduler.builder(name)
                    .threads(0, 4)
                    .keepAlive(Duration.ofMillis(1))
                    .threadFactory(factory))
            : pools.manage(new MillraceScheduler(0, factory));
    Future<?> timer = scheduler.schedule(NOTHING, 10, SECONDS);

    // Polling at the keep-alive would come to 30 waits or more in this time.
    assertThatThrownBy(() -> timer.get(300, MILLISECONDS)).isInstanceOf(TimeoutException.class);

    assertThat(threads).hasSize(1);
    assertThat(timesParked(threads.get(0))).isLessThanOrEqualTo(4);
  }

  @SuppressWarnings("deprecation") // Its replacement, threadId(), came after Java 17.
  private static long timesParked(Thread thread) {
    return ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId()).getWaitedCount();
  }
}
