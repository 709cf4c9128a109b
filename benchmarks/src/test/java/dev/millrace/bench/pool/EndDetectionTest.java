package dev.millrace.bench.pool;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A round that ended early would credit a pool with tasks that it has not run. */
@Timeout(30)
class EndDetectionTest {
  private final ExecutorService pool = Executors.newFixedThreadPool(4);
  private final AtomicInteger ran = new AtomicInteger();

  @AfterEach
  void stopPool() throws InterruptedException {
    pool.shutdownNow();
    assertThat(pool.awaitTermination(20, SECONDS)).isTrue();
  }

  @Test
  void aBurstWaitsForTasksThatRunAfterItsLastOne() throws InterruptedException {
    var burst = new Burst(ran::incrementAndGet);
    var held = new ArrayDeque<Runnable>();
    Executor newestFirst =
        task -> {
          held.push(task);
          if (held.size() == Burst.SIZE) {
            held.pop().run();
            var others = List.copyOf(held);
            held.clear();
            pool.execute(() -> others.forEach(pool::execute));
          }
        };
    for (int round = 1; round <= 10; round++) {
      burst.run(newestFirst, Burst.SIZE);
      assertThat(ran).hasValue(round * Burst.SIZE);
    }
  }

  @Test
  void aTreeEndsOnlyWhenEveryTaskHasStarted() throws InterruptedException {
    var tree =
        new TaskTree(
            task ->
                pool.execute(
                    () -> {
                      ran.incrementAndGet();
                      task.run();
                    }));
    for (int round = 1; round <= 10; round++) {
      tree.run();
      assertThat(ran).hasValue(round * TaskTree.SIZE);
    }
  }
}
