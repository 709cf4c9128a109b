package dev.millrace.time;

import static dev.millrace.testing.Await.PATIENCE;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.queue.WorkQueue;
import dev.millrace.stats.TaskFailure;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import dev.millrace.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code awaitIdle} on the system's clock. */
@SuppressWarnings("FutureReturnValueIgnored")
class AwaitIdleTest {
  @RegisterExtension final PoolExtension pools = new PoolExtension();

  private final List<TaskFailure> failures = new CopyOnWriteArrayList<>();

  private ManagedPool newPool(String kind) {
    return pools.manage(
        switch (kind) {
          case "builder" -> MillraceExecutor.builder(uniqueName()).build();
          case "short-lived" ->
              MillraceExecutor.builder(uniqueName())
                  .threads(0, 2)
                  .keepAlive(Duration.ofNanos(1))
                  .build();
          case "scheduler" -> MillraceScheduler.builder(uniqueName()).threads(3).build();
          case "linked" -> new MillraceExecutor(2, 2, 0, SECONDS, new LinkedBlockingQueue<>());
          case "work-queue" -> new MillraceExecutor(2, 2, 0, SECONDS, new WorkQueue<>(10));
          default -> new MillraceExecutor(0, 99, 50, MICROSECONDS, new SynchronousQueue<>());
        });
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"builder", "short-lived", "scheduler", "linked", "work-queue", "synchronous"})
  void chainOfTasksHasEndedAndIsCounted(String kind) throws Exception {
    ManagedPool pool = newPool(kind);
    for (int round = 1; round <= 200; round++) {
      pool.supply(() -> 1).thenRunAsync(() -> pool.execute(() -> {}), pool);

      pool.awaitIdle(PATIENCE);

      assertThat(pool.stats().succeeded()).isEqualTo(3L * round);
      assertThat(pool.stats().activeThreads()).isZero();
    }
  }

  @Test
  void workerThatHasJustTakenATaskIsNotIdle() throws Exception {
    CountDownLatch taken = new CountDownLatch(1);
    Gate inTake = pools.gate();
    var queue =
        new LinkedBlockingQueue<Runnable>() {
          @Override
          public Runnable take() throws InterruptedException {
            Runnable task = super.take();
            taken.countDown();
            inTake.ignoringInterrupts().run();
            return task;
          }
        };
    MillraceExecutor pool = pools.manage(new MillraceExecutor(1, 1, 0, SECONDS, queue));
    pool.prestartCoreThread();
    pool.execute(() -> {});
    taken.await();

    Background<Long> succeeded =
        Background.call(
            () -> {
              pool.awaitIdle(PATIENCE);
              return pool.stats().succeeded();
            });
    inTake.awaitInterrupts(1);
    inTake.open();

    assertThat(succeeded.join()).isOne();
  }

  @Test
  void sparesAndLanesAreWaitedFor() throws Exception {
    MillraceExecutor pool =
        pools.manage(
            MillraceExecutor.builder(uniqueName())
                .threads(1)
                .lane("api", lane -> lane.maxRate(2_000))
                .build());
    for (int round = 1; round <= 50; round++) {
      pool.submit(
          () ->
              pool.submit(() -> List.of(1, 2, 3).forEach(i -> pool.lane("api").execute(() -> {})))
                  .get());

      pool.awaitIdle(PATIENCE);

      assertThat(pool.stats().succeeded()).isEqualTo(5L * round);
      assertThat(pool.lanes().get(0).succeeded()).isEqualTo(3L * round);
    }
  }

  @Test
  void listenerAndCallbacksOfATimeoutHaveCaughtUp() throws Exception {
    MillraceExecutor pool =
        pools.manage(
            MillraceExecutor.builder(uniqueName())
                .onFailure(
                    failure -> {
                      Waits.moment();
                      failures.add(failure);
                    })
                .build());
    Gate gate = pools.gate();
    AtomicInteger callbacks = new AtomicInteger();
    for (int round = 1; round <= 100; round++) {
      pool.supply(gate.thenReturn(1), Duration.ofMillis(1))
          .exceptionally(timeout -> callbacks.incrementAndGet());

      pool.awaitIdle(PATIENCE);

      assertThat(failures).hasSize(round);
      assertThat(callbacks).hasValue(round);
    }
  }

  @Test
  void listenerHearsOnceOfAnUnreadFailureInACallback() throws Exception {
    MillraceExecutor pool =
        pools.manage(MillraceExecutor.builder(uniqueName()).onFailure(failures::add).build());
    pool.supply(() -> "?").thenApply(Integer::parseInt);

    pool.awaitIdle(PATIENCE);
    assertThat(failures).hasSize(1);

    pool.close();
    assertThat(failures).hasSize(1);
  }

  @Test
  void pendingTimersDoNotCountAndShutdownHasFinished() throws Exception {
    MillraceScheduler jobs = pools.manage(MillraceScheduler.builder(uniqueName()).build());
    jobs.schedule(() -> {}, 1, HOURS);
    jobs.awaitIdle(PATIENCE);
    assertThat(jobs.stats().queued()).isOne();

    jobs.shutdown();
    jobs.awaitIdle(PATIENCE);
    assertThat(jobs.isTerminated()).isTrue();
  }

  @Test
  void timeoutNamesWhatRunsAndWhatIsQueued() {
    MillraceExecutor pool = pools.manage(Pools.fixed(uniqueName(), 1));
    Gate running = pools.gate();
    Runnable queued = pools.gate();
    pool.execute(running);
    running.awaitArrivals(1);
    for (int i = 0; i < 7; i++) {
      pool.submit(queued);
    }

    assertThatThrownBy(() -> pool.awaitIdle(Duration.ofMillis(5)))
        .isInstanceOf(TimeoutException.class)
        .hasMessageContainingAll(
            pool.name(),
            "5 ms",
            "running: " + Gate.class.getName(),
            "queued: " + queued,
            "queued: 2 more");
    Waits.assertInterruptible(() -> pool.awaitIdle(PATIENCE));
  }

  @Test
  void ownTaskAndNegativeTimeoutAreRefused() {
    ManagedPool pool = newPool("builder");
    var fromTask =
        pool.submit(
            () -> {
              pool.awaitIdle(PATIENCE);
              return null;
            });

    assertThatThrownBy(fromTask::get).cause().hasMessageContaining("its own task");
    assertThatIllegalArgumentException().isThrownBy(() -> pool.awaitIdle(Duration.ofNanos(-1)));
  }
}
