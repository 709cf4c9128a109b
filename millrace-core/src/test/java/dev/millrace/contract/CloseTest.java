package dev.millrace.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.testing.Background;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CloseTest extends PoolContract {
  @BeforeEach
  void poolIsCloseable() {
    assumeTrue(rig.ourPool || Runtime.version().feature() >= 19, "close() came with Java 19");
  }

  @Test
  void closeWaitsForRunningAndQueuedTasks() {
    ThreadPoolExecutor pool = busyPool(1);
    pool.execute(task("queued"));

    Background<Void> closer = Background.run(((AutoCloseable) pool)::close).parked();

    assertThat(pool.isTerminating()).isTrue();
    gate.open();
    closer.join();
    assertThat(pool.isTerminated()).isTrue();
    assertThat(ran).containsExactly("queued");
    assertThat(gate.interrupts()).isZero();
  }

  @Test
  void interruptedCloseStopsThePoolAndGoesOnWaiting() {
    ThreadPoolExecutor pool = pool(1, 1, 1);
    pool.execute(gate.ignoringInterrupts());
    gate.awaitArrivals(1);
    pool.execute(task("queued"));
    Background<Boolean> closer =
        Background.call(
            () -> {
              ((AutoCloseable) pool).close();
              assertThat(pool.isTerminated()).isTrue();
              return Thread.interrupted();
            });

    closer.parked().interrupt();

    gate.awaitInterrupts(1);
    closer.parked();
    gate.open();
    assertThat(closer.join()).as("the interrupt is set again").isTrue();
    assertThat(ran).isEmpty();
  }

  @Test
  void closingTwiceIsHarmless() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 1);

    ((AutoCloseable) pool).close();
    ((AutoCloseable) pool).close();

    assertThat(pool.isTerminated()).isTrue();
  }
}
