package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NEVER;
import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.stats.ShutdownReport;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** shutdownGracefully drains, then interrupts, and says what became of each task. */
class GracefulShutdownTest extends PoolFixture {
  @EveryDoor
  void poolThatDrainsInTimeIsNotInterrupted(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    pool.execute(NOTHING);
    Gate gate = occupy(pool);
    numbers(3).forEach(i -> pool.execute(NOTHING));
    Background<ShutdownReport> closing =
        Background.call(() -> pool.shutdownGracefully(ChronoUnit.FOREVER.getDuration()));
    eventually(pool::isShutdown);
    closing.parked();

    gate.open();

    assertThat(closing.join()).isEqualTo(new ShutdownReport(true, 4, List.of(), List.of()));
    assertThat(gate.interrupts()).isZero();
  }

  @EveryDoor
  void overdueTasksAreInterruptedAndQueuedOnesReturnedInOrder(Door door) {
    MillraceExecutor pool = open(door.threads(2));
    Gate gate = occupy(pool);
    pool.execute(NOTHING);
    Future<?> queued = pool.submit(NOTHING);

    ShutdownReport report = pool.shutdownGracefully(SOON);

    assertThat(report.neverStarted()).containsExactly(NOTHING, (Runnable) queued);
    assertThat(report.finished() + report.stillRunning().size()).isEqualTo(2);
    assertThat(queued.isCancelled()).isEqualTo(door == Door.BUILDER);
    gate.awaitInterrupts(2);
    assertThat(finish(pool).returned()).isEqualTo(2);
  }

  @Test
  void taskThatIgnoresTheInterruptIsReportedAsStillRunning() {
    MillraceExecutor pool =
        open(builder().threads(2).context(ContextPropagator.of(new ThreadLocal<String>())));
    Gate gate = pools.gate();
    Runnable stubborn = gate.ignoringInterrupts();
    pool.execute(stubborn);
    Future<?> future = pool.submit(stubborn);
    gate.awaitArrivals(2);

    ShutdownReport report = pool.shutdownGracefully(Duration.ZERO);

    assertThat(report.terminated()).isFalse();
    assertThat(report.finished()).isZero();
    assertThat(report.stillRunning()).containsExactlyInAnyOrder(stubborn, (Runnable) future);
  }

  @EveryDoor
  void interruptSkipsTheWaitAndStaysSet(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    Gate gate = saturate(pool);
    Thread.currentThread().interrupt();

    ShutdownReport report = pool.shutdownGracefully(NEVER);

    assertThat(Thread.interrupted()).isTrue();
    assertThat(report.neverStarted()).hasSize(10_000);
    gate.awaitInterrupts(1);
  }

  @EveryDoor
  void endedPoolHasNothingToReport(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    pool.execute(NOTHING);
    finish(pool);

    assertThat(pool.shutdownGracefully(NEVER))
        .isEqualTo(new ShutdownReport(true, 0, List.of(), List.of()));
  }

  @Test
  void nullTimeOutLeavesThePoolRunning() {
    MillraceExecutor pool = open(builder());

    assertThatThrownBy(() -> pool.shutdownGracefully(null))
        .isInstanceOf(NullPointerException.class);

    assertStillWorks(pool);
  }
}
