package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.reliability.Tasks.pause;
import static dev.millrace.reliability.Tasks.spin;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;

/** A thread with nothing to do sleeps: it neither spins nor polls. */
class IdleCostTest extends PoolFixture {
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  @EveryDoor
  void workersFallSilentAfterSparseTasksHaveRacedWithTheirTimedWaits(Door door) {
    List<Thread> workers = new CopyOnWriteArrayList<>();
    ThreadFactory recording =
        worker -> {
          Thread thread = new Thread(worker);
          workers.add(thread);
          return thread;
        };
    MillraceExecutor pool =
        open(door.threads(2, 4).keepAlive(Duration.ofNanos(100_000)).threadFactory(recording));
    pool.allowCoreThreadTimeOut(true);

    inParallel(
        3,
        () -> {
          for (int i = 0; i < 200; i++) {
            pool.submit(NOTHING);
            spin(Duration.ofNanos(200_000));
          }
        });

    pool.allowCoreThreadTimeOut(false);
    pool.prestartAllCoreThreads();
    eventually("only the core is left", () -> pool.getPoolSize() <= 2);
    awaitSilence(workers);
  }

  @EveryDoor
  void interruptedIdleWorkersGoBackToSleep(Door door) {
    MillraceExecutor pool = open(door.threads(2));
    Gate gate = occupy(pool);
    gate.open();
    eventually(() -> pool.getActiveCount() == 0);

    gate.threads().forEach(Thread::interrupt);

    awaitSilence(gate.threads());
    assertThat(pool.getPoolSize()).isEqualTo(2);
  }

  @WorkQueueDoors
  void waitersAndBlockedSubmittersSleep(Door door) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(1).whenFull(Overload.block()));
    Gate gate = occupy(pool);
    Future<?> queued = pool.submit(NOTHING);
    List<Background<Void>> waiters =
        List.of(
            Background.run(queued::get),
            Background.run(() -> pool.execute(NOTHING)),
            Background.run(() -> pool.forEach(numbers(3), item -> {})));

    awaitSilence(waiters.stream().map(Background::thread).toList());

    gate.open();
    waiters.forEach(Background::join);
  }

  /** Waits for a stretch of time in which none of the threads uses any CPU. */
  private static void awaitSilence(List<Thread> threads) {
    eventually(
        "the threads use no CPU",
        () -> {
          long before = cpuNanos(threads);
          pause(Duration.ofMillis(250));
          return cpuNanos(threads) == before
              && threads.stream().noneMatch(thread -> thread.getState() == Thread.State.RUNNABLE);
        });
  }

  private static long cpuNanos(List<Thread> threads) {
    return threads.stream().mapToLong(thread -> THREADS.getThreadCpuTime(thread.getId())).sum();
  }
}
