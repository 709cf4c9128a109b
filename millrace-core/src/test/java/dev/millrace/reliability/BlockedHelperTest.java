package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.failing;
import static dev.millrace.testing.Await.await;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.testing.Gate;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** User code that blocks or throws on a helper thread holds up no other work of the pool's. */
class BlockedHelperTest extends PoolFixture {
  @Test
  void hundredsOfCallbacksOfTimeOutsMayWaitForEachOther() {
    MillraceExecutor pool =
        open(builder().threads(1).queueCapacity(1_000).onFailure(failure -> {}));
    occupy(pool);
    Thread caller = Thread.currentThread();
    CountDownLatch together = new CountDownLatch(200);

    for (int i = 0; i < 200; i++) {
      pool.supply(() -> 1, Duration.ofMillis(300))
          .whenComplete(
              (result, timeOut) -> {
                together.countDown();
                if (Thread.currentThread() != caller) {
                  await(together);
                }
              });
    }

    await(together);
  }

  @Test
  void stuckListenerHoldsUpNoDeadlineAndItsBacklogIsBounded() {
    CountDownLatch release = new CountDownLatch(1);
    AtomicInteger heard = new AtomicInteger();
    MillraceExecutor pool =
        open(
            builder()
                .threads(1)
                .queueCapacity(20_000)
                .onFailure(
                    failure -> {
                      await(release);
                      heard.incrementAndGet();
                    }));
    Gate worker = occupy(pool);
    pool.retune("the test", "queue-timeout=1ms");
    try {
      timeOut(pool, 10_150);
    } finally {
      release.countDown();
    }
    worker.open();

    assertThat(finish(pool).queueTimeouts()).isEqualTo(10_150);
    assertThat(heard.get()).isBetween(10_000, 10_149);
    pools.log().await(pool.name(), (10_150 - heard.get()) + " more tasks timed out");
  }

  private static void timeOut(MillraceExecutor pool, int count) {
    List<Future<?>> futures = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      futures.add(pool.submit(NOTHING));
    }
    eventually("all have timed out", () -> futures.stream().allMatch(Future::isDone));
  }

  @Test
  void supplyIsRefusedWhileCallbacksOfTimeOutsAreFarBehind() {
    MillraceExecutor pool =
        open(builder().threads(1).queueCapacity(50_000).onFailure(failure -> {}));
    occupy(pool);
    Thread caller = Thread.currentThread();
    CountDownLatch release = new CountDownLatch(1);
    Runnable slowCallback =
        () ->
            pool.supply(() -> 1, Duration.ofMillis(100))
                .whenComplete(
                    (result, timeOut) -> {
                      if (Thread.currentThread() != caller && release.getCount() > 0) {
                        LockSupport.parkNanos(20_000_000);
                      }
                    });
    try {
      eventually(
          "supply is refused",
          () -> {
            try {
              for (int i = 0; i < 20; i++) {
                slowCallback.run();
              }
              return false;
            } catch (RejectedExecutionException refusal) {
              assertThat(refusal).hasMessageContaining("callbacks");
              return true;
            }
          });
    } finally {
      release.countDown();
    }
  }

  @Test
  void sizerThatKeepsThrowingIsLoggedAndTheOtherChecksGoOn() {
    RuntimeException broken = new IllegalStateException("broken");
    ThreadFactory unreadable =
        worker ->
            new Thread(worker) {
              @Override
              public State getState() {
                if (Thread.currentThread().getName().equals("millrace-housekeeper")
                    && super.getState() != State.RUNNABLE
                    && isAlive()) {
                  throw broken;
                }
                return super.getState();
              }
            };
    MillraceExecutor pool = open(builder().threads(2).threadFactory(unreadable));
    occupy(pool, 1);
    pool.submit(failing(new IOException("forgotten")));

    assertThat(pools.log().await(pool.name(), "Sizing the pool").getThrown()).isSameAs(broken);
    pools.log().await(pool.name(), "nobody has read");
  }
}
