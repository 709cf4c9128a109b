package dev.millrace.monitoring;

import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ExecutorBuilder;
import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.stats.RunningTask;
import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import dev.millrace.testing.VirtualThreads;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A gate's interrupt stays set, so a run that follows one shows whether it has been cleared. */
class InterruptTaskTest {
  @RegisterExtension final PoolExtension pools = new PoolExtension();

  private ExecutorBuilder oneThread() {
    return MillraceExecutor.builder(uniqueName()).threads(1);
  }

  private ManagedPool poolOf(String type) {
    return pools.manage(
        switch (type) {
          case "constructor" -> new MillraceExecutor(1, 1, 0, SECONDS, new LinkedBlockingQueue<>());
          case "scheduler" -> Pools.scheduled(uniqueName(), 1);
          case "virtual" -> VirtualThreads.assumed(oneThread()).build();
          default -> oneThread().build();
        });
  }

  /** Returns the id of the gate's run of that number, counted from 1, once that has begun. */
  private static String idOf(ManagedPool pool, Gate gate, int run) {
    gate.awaitArrivals(run);
    String thread = gate.threads().get(run - 1).getName();
    List<RunningTask> found =
        pool.runningTasks(false).stream().filter(task -> task.thread().equals(thread)).toList();
    assertThat(found).hasSize(1);
    return found.get(0).id();
  }

  /** Interrupts the run at the gate, and checks that the one which then arrives is another. */
  private static void assertInterruptsOnlyTheFirstOfTwoRuns(ManagedPool pool, Gate gate) {
    String first = idOf(pool, gate, 1);
    assertThat(idOf(pool, gate, 1)).isEqualTo(first);

    assertThat(pool.interruptTask(first)).isTrue();

    gate.awaitArrivals(2);
    Await.parked(gate.threads().get(1));
    assertThat(pool.interruptTask(first)).isFalse();
    String second = idOf(pool, gate, 2);
    assertThat(second).isNotEqualTo(first);
    assertThat(gate.interrupts()).isEqualTo(1);
    assertThat(pool.interruptTask(second)).isTrue();
    gate.awaitInterrupts(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"builder", "constructor", "scheduler", "virtual", "lane"})
  void sameTaskSubmittedTwiceIsTwoRuns(String type) throws Exception {
    ManagedPool pool = poolOf(type);
    Executor door = type.equals("lane") ? ((MillraceExecutor) pool).lane("a") : pool;
    Gate gate = pools.gate();
    door.execute(gate);
    door.execute(gate);

    assertInterruptsOnlyTheFirstOfTwoRuns(pool, gate);

    Await.idle(pool);
    assertThat(pool.stats().succeeded()).isEqualTo(2);
  }

  @Test
  void periodicTaskGoesOnWithAnotherRun() {
    MillraceScheduler pool = pools.manage(Pools.scheduled(uniqueName(), 1));
    Gate gate = pools.gate();
    Future<?> timer = pool.scheduleWithFixedDelay(gate, 0, 1, MILLISECONDS);

    assertInterruptsOnlyTheFirstOfTwoRuns(pool, gate);

    gate.awaitArrivals(3);
    assertThat(timer.isDone()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"builder", "virtual"})
  void spareIsInterruptedAndItsWaitingParentIsNot(String type) throws Exception {
    ManagedPool pool = poolOf(type);
    Gate gate = pools.gate();
    Future<Boolean> parent =
        pool.submit(
            () -> {
              pool.submit(gate).get();
              pool.submit(gate).get();
              return Thread.interrupted();
            });

    assertInterruptsOnlyTheFirstOfTwoRuns(pool, gate);

    assertThat(parent.get()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"builder", "scheduler", "virtual"})
  void callbackIsAnotherRun(String type) {
    ManagedPool pool = poolOf(type);
    Gate gate = pools.gate();
    CompletableFuture<?> stage =
        pool.supply(
                () -> {
                  gate.run();
                  return 1;
                })
            .thenRun(gate);

    assertInterruptsOnlyTheFirstOfTwoRuns(pool, gate);

    stage.join();
  }

  @Test
  void afterExecuteIsAnotherRun() {
    Gate gate = pools.gate();
    MillraceExecutor pool =
        new MillraceExecutor(1, 1, 0, SECONDS, new LinkedBlockingQueue<>()) {
          @Override
          protected void afterExecute(Runnable task, Throwable thrown) {
            gate.run();
          }
        };
    pools.manage(pool).execute(gate);

    assertInterruptsOnlyTheFirstOfTwoRuns(pool, gate);
  }

  /** Among quick items, the clock is read so seldom that two slow ones share a task. */
  @ParameterizedTest
  @ValueSource(strings = {"builder", "scheduler"})
  void nextItemOfABulkCallIsAnotherRun(String type) throws Exception {
    ManagedPool pool = poolOf(type);
    Gate first = pools.gate();
    Gate second = pools.gate();
    AtomicInteger inTask = new AtomicInteger();
    long[] task = {-1};
    AtomicInteger pairs = new AtomicInteger();
    Runnable item =
        () -> {
          long ended = pool.stats().succeeded();
          inTask.set(ended == task[0] ? inTask.get() + 1 : 1);
          task[0] = ended;
          if (pairs.compareAndSet(1, 2)) {
            second.run();
          } else if (inTask.get() == 3 && pairs.compareAndSet(0, 1)) {
            first.run();
          }
        };
    Iterable<Integer> items = IntStream.range(0, 20_000).boxed().toList();
    Background<Void> call = Background.run(() -> pool.forEach(items, unused -> item.run()));
    String id = idOf(pool, first, 1);
    first.open();
    second.awaitArrivals(1);

    assertThat(inTask).as("the second's place in their task").hasValue(4);
    assertThat(pool.interruptTask(id)).isFalse();
    assertThat(second.interrupts()).isZero();
    assertThat(pool.interruptTask(idOf(pool, second, 1))).isTrue();
    call.join();
    assertThat(second.interrupts()).isEqualTo(1);
  }

  @Test
  void taskThatIsListedBeforeItsThreadHasReachedItGetsTheInterrupt() {
    Gate beforeWorker = pools.gate();
    Runnable delay = beforeWorker.ignoringInterrupts();
    MillraceExecutor pool =
        oneThread()
            .threadFactory(
                worker ->
                    new Thread(
                        () -> {
                          delay.run();
                          worker.run();
                        }))
            .build();
    Gate gate = pools.gate();
    pools.manage(pool).execute(gate);

    assertThat(pool.interruptTask(idOf(pool, beforeWorker, 1))).isTrue();
    beforeWorker.open();

    gate.awaitInterrupts(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void interruptOnItsWayMissesWhatFollowsTheTask(boolean shutsDown) throws Exception {
    Gate inInterrupt = pools.gate();
    CountDownLatch followerMayLook = new CountDownLatch(1);
    CompletableFuture<Boolean> followerInterrupted = new CompletableFuture<>();
    Runnable follower =
        () -> {
          while (followerMayLook.getCount() > 0) {
            Thread.yield();
          }
          followerInterrupted.complete(Thread.interrupted());
        };
    MillraceExecutor pool =
        new MillraceExecutor(
            1,
            1,
            0,
            SECONDS,
            new LinkedBlockingQueue<>(),
            worker ->
                new Thread(worker) {
                  @Override
                  public void interrupt() {
                    if (Thread.currentThread().getName().equals("operator")) {
                      inInterrupt.run();
                    }
                    super.interrupt();
                  }
                });
    Gate gate = pools.gate();
    pools.manage(pool).execute(gate);
    String id = idOf(pool, gate, 1);
    Thread operator = new Thread(() -> pool.interruptTask(id), "operator");
    operator.start();
    inInterrupt.awaitArrivals(1);
    pool.execute(follower);
    gate.open();
    Thread worker = gate.threads().get(0);
    Await.eventually("the worker waits, or has gone on", () -> isYielding(worker));
    if (shutsDown) {
      pool.shutdownNow();
    }

    inInterrupt.open();
    operator.join();
    followerMayLook.countDown();

    assertThat(followerInterrupted.get()).isEqualTo(shutsDown);
  }

  private static boolean isYielding(Thread thread) {
    StackTraceElement[] stack = thread.getStackTrace();
    return stack.length > 0 && stack[0].getMethodName().startsWith("yield");
  }

  @Test
  void shutdownNowsInterruptOutlastsTheRunThatAnOperatorInterrupted() throws Exception {
    MillraceExecutor pool = pools.manage(oneThread().build());
    Gate gate = pools.gate();
    Runnable stubborn = gate.ignoringInterrupts();
    CompletableFuture<Boolean> interrupted =
        pool.supply(
                () -> {
                  stubborn.run();
                  return 1;
                })
            .thenApply(unused -> Thread.interrupted());
    assertThat(pool.interruptTask(idOf(pool, gate, 1))).isTrue();
    pool.shutdownNow();

    gate.open();

    assertThat(interrupted.get()).isTrue();
  }

  @Test
  void idsOfOtherWorkersOtherPoolsAndJunkMatchNothing() throws Exception {
    MillraceExecutor pool = pools.manage(oneThread().build());
    MillraceExecutor other = pools.manage(oneThread().build());
    Gate first = pools.gate();
    Gate second = pools.gate();
    Gate others = pools.gate();
    pool.execute(first);
    other.execute(others);
    String old = idOf(pool, first, 1);
    pool.renewThreads();
    first.open();
    first.threads().get(0).join();
    pool.execute(second);
    String id = idOf(pool, second, 1);

    assertThat(List.of(old, idOf(other, others, 1), "", "-1", "x", id + " ", "0" + id))
        .noneMatch(pool::interruptTask);
    assertThatThrownBy(() -> pool.interruptTask(null)).hasMessage("runId");
    assertThat(second.interrupts() + others.interrupts()).isZero();
    second.open();
    Await.idle(pool);
    assertThat(pool.interruptTask(id)).isFalse();
  }
}
