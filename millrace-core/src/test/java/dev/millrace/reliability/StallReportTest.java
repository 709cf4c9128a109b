package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.meetAt;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.reliability.Tasks.pause;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** A pool that makes no progress says so once, and shows where its workers are. */
class StallReportTest extends PoolFixture {
  /** One test holds every case, so that they share the five seconds that a stall takes. */
  @Test
  void onlyPoolsThatAreStuckWithTasksQueuedAreReportedOnce() {
    MillraceExecutor nothingQueued = open(builder().threads(1));
    occupy(nothingQueued);
    MillraceExecutor slow = open(builder().threads(1));
    numbers(400).forEach(i -> slow.execute(() -> pause(Duration.ofMillis(100))));
    List<MillraceExecutor> stuck =
        List.of(
            deadlockedOnChildren(Door.CONSTRUCTOR),
            deadlockedOnChildren(Door.CONSTRUCTOR_WITH_JDK_QUEUE),
            deadlockedOnAForeignFuture(),
            deadlockedOnItsFirstQueuedTask());
    MillraceExecutor draining = deadlockedOnAForeignFuture();
    draining.shutdown();
    MillraceExecutor oddlyNamed = stuckOnThreadNamed("worker\nSEVERE: forged");

    for (MillraceExecutor pool : stuck) {
      assertThat(reportOf(pool)).contains("waitForChild");
    }
    assertThat(reportOf(draining)).contains("waitForChild");
    assertThat(reportOf(oddlyNamed)).contains("forged").doesNotContain("\nSEVERE");

    pause(Duration.ofSeconds(1));
    for (MillraceExecutor pool : stuck) {
      assertThat(pools.log().records(pool.name(), "stalled")).hasSize(1);
    }
    assertThat(pools.log().messages(nothingQueued.name())).isEmpty();
    assertThat(pools.log().messages(slow.name())).isEmpty();
  }

  private String reportOf(MillraceExecutor pool) {
    return pools.log().await(pool.name(), "stalled").getMessage();
  }

  private MillraceExecutor deadlockedOnChildren(Door door) {
    MillraceExecutor pool = open(door.threads(2));
    Runnable bothBusy = meetAt(new CountDownLatch(2));
    for (int i = 0; i < 2; i++) {
      pool.submit(
          () -> {
            bothBusy.run();
            return waitForChild(pool.submit(NOTHING));
          });
    }
    return pool;
  }

  private MillraceExecutor deadlockedOnAForeignFuture() {
    MillraceExecutor pool = open(builder().threads(1));
    CompletableFuture<Void> stranger = new CompletableFuture<>();
    pool.submit(() -> waitForChild(stranger));
    pool.execute(() -> stranger.complete(null));
    awaitQueued(pool, 1);
    return pool;
  }

  private MillraceExecutor deadlockedOnItsFirstQueuedTask() {
    MillraceExecutor pool = open(Door.CONSTRUCTOR.threads(0, 1));
    pool.submit(() -> waitForChild(pool.submit(NOTHING)));
    return pool;
  }

  private MillraceExecutor stuckOnThreadNamed(String name) {
    MillraceExecutor pool = open(builder().threads(1).threadFactory(w -> new Thread(w, name)));
    occupy(pool);
    pool.execute(NOTHING);
    return pool;
  }

  private static Object waitForChild(Future<?> child) throws Exception {
    return child.get();
  }
}
