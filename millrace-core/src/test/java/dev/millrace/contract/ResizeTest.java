package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.queue.WorkQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code resize} and {@code setQueueCapacity}. */
class ResizeTest extends PoolFixture {
  private final WorkQueue<Runnable> queue = new WorkQueue<>(3);

  @Test
  void resizeCanJumpPastBothOldSizes() {
    MillraceExecutor pool = busyPool(queue);
    Stream.of(gate, gate, gate).forEach(pool::execute);

    pool.resize(6, 8);
    assertSize(pool, 6, 8);
    gate.awaitArrivals(4);

    pool.resize(0, 2);
    assertSize(pool, 0, 2);
    gate.open();
    awaitPoolSize(pool, 2);
    assertThat(gate.interrupts()).isZero();
  }

  @ParameterizedTest
  @CsvSource({"-1, 5", "0, 0", "5, 4"})
  void badPairChangesNeitherSize(int core, int max) {
    MillraceExecutor pool = busyPool(queue);

    assertThatIllegalArgumentException().isThrownBy(() -> pool.resize(core, max));

    assertSize(pool, 1, 1);
  }

  @Test
  void capacityIsThatOfTheCallersQueueWhicheverWayItIsSet() {
    MillraceExecutor pool = busyPool(queue);

    pool.setQueueCapacity(0);
    assertThat(queue.capacity()).isZero();
    assertRefuses(pool);

    queue.setCapacity(1);
    pool.execute(NOTHING);
    assertRefuses(pool);
    assertThat(pool.stats().queueCapacity()).isEqualTo(1);
  }

  @Test
  void capacityOfAForeignQueueCannotBeSet() {
    MillraceExecutor pool = busyPool(new LinkedBlockingQueue<>(1));

    assertThatThrownBy(() -> pool.setQueueCapacity(5))
        .isInstanceOf(UnsupportedOperationException.class)
        .hasMessageContaining("LinkedBlockingQueue");
  }

  private MillraceExecutor busyPool(BlockingQueue<Runnable> workQueue) {
    return occupy(pools.manage(new MillraceExecutor(1, 1, 1, HOURS, workQueue)), 1);
  }
}
