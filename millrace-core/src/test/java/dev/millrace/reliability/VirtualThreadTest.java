package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NEVER;
import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.meetAt;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.reliability.Tasks.tryExecute;
import static dev.millrace.testing.Await.await;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ExecutorBuilder;
import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Growth;
import dev.millrace.policy.Overload;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.RunningTask;
import dev.millrace.stats.SizingAdvice;
import dev.millrace.testing.Await;
import dev.millrace.testing.ForkedJvm;
import dev.millrace.testing.Gate;
import dev.millrace.testing.Threads;
import dev.millrace.testing.VirtualThreads;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each task has a virtual thread to itself, and the pool's promises still hold. */
@EnabledForJreRange(min = JRE.JAVA_21)
class VirtualThreadTest extends PoolFixture {
  private static ExecutorBuilder virtual() {
    return builder().virtualThreads();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 8, 100_000})
  void noTaskSeesAnotherTasksThreadLocal(int limit) {
    MillraceExecutor pool = open(virtual().threads(limit).whenFull(Overload.block()));
    ThreadLocal<String> local = new InheritableThreadLocal<>();
    local.set("submitter");
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    AtomicInteger clean = new AtomicInteger();
    Runnable task =
        () -> {
          clean.addAndGet(local.get() == null ? 1 : 0);
          local.set("task");
          threads.add(Thread.currentThread());
        };

    for (int i = 0; i < 2_000; i++) {
      pool.execute(task);
      pool.submit(task);
      pool.lane("lane").execute(task);
      pool.keyed("keyed").execute(i % 3, task);
    }

    assertThat(finish(pool).succeeded()).isEqualTo(8_000);
    assertThat(clean).hasValue(8_000);
    assertThat(threads).hasSize(8_000).allMatch(VirtualThreads::isVirtual);
  }

  @Test
  void noItemSeesAnotherItemsThreadLocal() throws Exception {
    MillraceExecutor pool = open(virtual().threads(4));
    Set<Thread> threads = ConcurrentHashMap.newKeySet();

    pool.forEach(
        IntStream.range(0, 2_000).boxed().toList(), item -> threads.add(Thread.currentThread()));

    assertThat(threads).hasSize(2_000);
  }

  @Test
  void threadHasThePoolsNameAndItsBuildersClassLoader() throws Exception {
    try (URLClassLoader loader = new URLClassLoader(new URL[0])) {
      Thread.currentThread().setContextClassLoader(loader);
      MillraceExecutor pool = open(virtual());
      Thread.currentThread().setContextClassLoader(null);

      assertThat(resultOf(pool.submit(() -> Thread.currentThread().getName())))
          .isEqualTo(pool.name() + "-1");
      assertThat(resultOf(pool.submit(() -> Thread.currentThread().getContextClassLoader())))
          .isSameAs(loader);
    }
  }

  @Test
  void acceptsExactlyItsLimitAndItsQueueAndKeepsTheQueuesOrder() {
    MillraceExecutor pool = open(virtual().threads(1).queueCapacity(50));
    Gate gate = occupy(pool);
    List<Integer> order = new CopyOnWriteArrayList<>();
    IntStream.range(0, 50).forEach(i -> pool.execute(() -> order.add(i)));

    assertThatThrownBy(() -> pool.execute(NOTHING)).isInstanceOf(RejectedExecutionException.class);
    assertThat(pool.sizingAdvice().reason()).isEqualTo(SizingAdvice.Reason.AT_MAXIMUM);
    gate.open();

    assertThat(finish(pool).largestThreads()).isOne();
    assertThat(order).hasSize(50).isSorted();
  }

  @Test
  void callerWhoHasItsResultIsNeverRefused() {
    MillraceExecutor pool = open(virtual().threads(2).queueCapacity(0));

    inParallel(2, () -> IntStream.range(0, 3_000).forEach(i -> resultOf(pool.submit(NOTHING))));

    assertThat(finish(pool).succeeded()).isEqualTo(6_000);
  }

  @Test
  void blockedSubmittersAllGetInWithoutAQueue() {
    MillraceExecutor pool = open(virtual().threads(2).queueCapacity(0).whenFull(Overload.block()));
    Gauge gauge = new Gauge();

    inParallel(
        4, () -> IntStream.range(0, 1_000).forEach(i -> pool.execute(() -> gauge.run(NOTHING))));

    assertThat(finish(pool).succeeded()).isEqualTo(4_000);
    assertThat(gauge.most()).isLessThanOrEqualTo(2);
  }

  @Test
  void limitChangesLiveInBothDirections() {
    MillraceExecutor pool = open(virtual().threads(1));
    Gate first = pools.gate();
    Gate second = pools.gate();
    IntStream.range(0, 6).forEach(i -> pool.execute(first));
    IntStream.range(0, 6).forEach(i -> pool.execute(second));

    pool.retune("test", "threads=6");
    first.awaitArrivals(6);
    pool.retune("test", "threads=2");
    first.open();

    second.awaitArrivals(2);
    eventually(() -> pool.getPoolSize() == 2);
    assertThat(pool.getQueue()).hasSize(4);
  }

  @Test
  void noTaskWaitsForAThreadThatACallbackBlocks() {
    MillraceExecutor pool = open(virtual());
    Gate start = pools.gate();
    Gate callbacks = pools.gate();
    IntStream.range(0, 20).forEach(i -> pool.supply(start.thenReturn(i)).thenRun(callbacks));
    start.open();
    callbacks.awaitArrivals(20);
    Gate later = pools.gate();

    for (Executor target : List.of(pool, pool.lane("lane"))) {
      IntStream.range(0, 30).forEach(i -> target.execute(later));
    }

    // They have their threads already, and do not depend on a maintenance tick.
    assertThat(pool.getPoolSize()).isGreaterThanOrEqualTo(80);
    later.awaitArrivals(60);
  }

  @Test
  void childrenRunOnNewThreadsInTheSlotsOfTheirWaitingParents() {
    MillraceExecutor pool = open(virtual().threads(2));
    Set<Thread> threads = ConcurrentHashMap.newKeySet();

    assertThat(resultOf(pool.submit(() -> tree(pool, 6, threads)))).isEqualTo(127);

    assertThat(threads).hasSize(127).allMatch(VirtualThreads::isVirtual);
  }

  private static int tree(MillraceExecutor pool, int depth, Set<Thread> threads) throws Exception {
    threads.add(Thread.currentThread());
    if (depth == 0) {
      return 1;
    }
    Future<Integer> left = pool.submit(() -> tree(pool, depth - 1, threads));
    Future<Integer> right = pool.submit(() -> tree(pool, depth - 1, threads));
    return 1 + left.get() + right.get();
  }

  @Test
  void everyTaskOfAFullPoolCanSubmitAChild() {
    MillraceExecutor pool = open(virtual());

    assertThat(pool.stats().queueCapacity()).isGreaterThanOrEqualTo(pool.getMaximumPoolSize());
  }

  @Test
  void queueFirstDoesNotHoldTasksBack() {
    MillraceExecutor pool = open(virtual().growth(Growth.QUEUE_FIRST));
    Runnable meeting = meetAt(new CountDownLatch(50));

    IntStream.range(0, 50).forEach(i -> pool.execute(meeting));

    assertThat(finish(pool).succeeded()).isEqualTo(50);
  }

  @Test
  void largePoolWhoseTasksAllWaitForALaneStillLendsTheirSlots() {
    MillraceExecutor pool =
        open(virtual().threads(1_500).lane("db", lane -> lane.maxConcurrency(4)));
    Runnable allStarted = meetAt(new CountDownLatch(1_500));
    Gauge gauge = new Gauge();
    Callable<Object> parent =
        () -> {
          allStarted.run();
          return pool.lane("db").submit(() -> gauge.run(NOTHING)).get();
        };

    IntStream.range(0, 1_500).mapToObj(i -> pool.submit(parent)).toList().forEach(Tasks::resultOf);

    assertThat(gauge.most()).isBetween(1, 4);
  }

  @Test
  void lanesShutdownNowReachesATaskThatIsMovingToItsThread() {
    MillraceExecutor pool = open(virtual());
    ThreadFactory real = pool.getThreadFactory();
    Lane lane = pool.lane("lane", limits -> limits.maxConcurrency(1));
    Gate first = pools.gate();
    Gate moving = pools.gate();
    Gate second = pools.gate();
    lane.execute(first);
    lane.execute(second);
    first.awaitArrivals(1);
    pool.setThreadFactory(
        worker -> {
          moving.ignoringInterrupts().run();
          return real.newThread(worker);
        });
    first.open();
    moving.awaitArrivals(1);

    assertThat(lane.shutdownNow()).isEmpty();
    moving.open();

    second.awaitInterrupts(1);
  }

  @Test
  void deadlinesApplyToQueuedAndRunningTasks() {
    MillraceExecutor pool = open(listening().virtualThreads().threads(1));
    Gate gate = occupy(pool);
    assertThat(failureOf(pool.supply(() -> "late", SOON))).isInstanceOf(TimeoutException.class);
    gate.open();
    pool.retune("test", "run-timeout=30ms");
    Gate stuck = pools.gate();

    assertThat(failureOf(pool.submit(stuck))).isInstanceOf(TimeoutException.class);
    stuck.awaitInterrupts(1);
  }

  @Test
  void shutdownNowInterruptsEveryTaskAndReturnsTheRest() {
    MillraceExecutor pool = open(virtual().threads(500));
    Gate gate = pools.gate();
    IntStream.range(0, 600).forEach(i -> pool.execute(gate));

    assertThat(pool.shutdownNow()).hasSize(100);

    gate.awaitInterrupts(500);
    assertThat(finish(pool).total()).isEqualTo(600);
  }

  @Test
  void queuedTaskWaitsOutAFactoryThatFailsAndNeverGetsAUsedThread() {
    MillraceExecutor pool = open(virtual().threads(1));
    ThreadFactory real = pool.getThreadFactory();
    Gate gate = occupy(pool);
    Future<Thread> next = pool.submit(Thread::currentThread);
    pool.setThreadFactory(worker -> null);

    gate.open();
    pools.log().await(pool.name(), "could not start a thread");
    pool.setThreadFactory(real);

    assertThat(resultOf(next)).isNotIn(gate.threads());
  }

  @Test
  void taskThatCannotGetAThreadIsCancelledWhenThePoolStops() {
    MillraceExecutor pool = open(virtual().threads(1));
    Gate gate = occupy(pool);
    Future<?> next = pool.submit(NOTHING);
    pool.setThreadFactory(worker -> null);
    gate.open();
    pools.log().await(pool.name(), "could not start a thread");

    pool.shutdownNow();

    assertThat(finish(pool).dropped()).isOne();
    assertThat(next).isCancelled();
  }

  @Test
  void idlePoolHasNoThreadAndKeepsNoFinishedOne() {
    MillraceExecutor pool = open(virtual().threads(4));
    assertThat(pool.prestartAllCoreThreads()).isZero();

    WeakReference<Thread> used =
        resultOf(pool.submit(() -> new WeakReference<>(Thread.currentThread())));

    Await.collected(used);
    eventually(() -> pool.getPoolSize() == 0 && Threads.named(pool.name() + "-keeper").isEmpty());
  }

  @Test
  void figuresAreExactAndTheOldestTasksAreFoundAmongThousands() {
    MillraceExecutor pool = open(virtual().threads(20_000));
    Gate oldest = occupy(pool, 1);
    CountDownLatch release = new CountDownLatch(1);
    Gate early = occupy(pool, 200);
    IntStream.range(0, 5_000).forEach(i -> pool.execute(new Waiter(release)));

    assertThat(pool.stats().activeThreads()).isEqualTo(5_201);
    assertThat(pool.getTaskCount()).isEqualTo(5_201);
    assertThat(pool.kinds()).extracting(KindStats::running).containsExactly(5_000, 201);
    List<RunningTask> running = pool.runningTasks(true);
    assertThat(running).hasSize(256);
    assertThat(running.get(0).task()).isSameAs(oldest);
    assertThat(running.get(0).stack().toString()).contains("Gate.run");
    assertThat(running).filteredOn(task -> task.task() == early).hasSize(200);

    early.open();
    eventually(() -> pool.stats().succeeded() == 200);
    assertThat(pool.runningTasks(false))
        .hasSize(256)
        .noneMatch(task -> task.task() == early)
        .first()
        .matches(task -> task.task() == oldest);
    release.countDown();
    oldest.open();
    assertThat(finish(pool).succeeded()).isEqualTo(5_201);
    assertThat(pool.kinds()).allMatch(kind -> kind.running() == 0);
  }

  private record Waiter(CountDownLatch release) implements Runnable {
    @Override
    public void run() {
      await(release);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"shut down", "left open", "rate"})
  void jvmExitsOnlyOnceTheTasksAreDone(String how) throws Exception {
    assertThat(ForkedJvm.run(MainReturns.class, List.of(), how).outputOfSuccess())
        .contains("done 0", "done 1");
  }

  @Test
  void daemonPoolLetsTheJvmExit() throws Exception {
    assertThat(ForkedJvm.run(MainReturns.class, List.of(), "daemon").outputOfSuccess())
        .doesNotContain("done");
  }

  static final class MainReturns {
    public static void main(String[] arguments) {
      String how = arguments[0];
      MillraceExecutor pool =
          MillraceExecutor.builder("main").virtualThreads().daemon(how.equals("daemon")).build();
      Executor target = how.equals("rate") ? pool.lane("paced", lane -> lane.maxRate(1)) : pool;
      long nanos = how.equals("daemon") ? NEVER.toNanos() : 200_000_000;
      for (int i = 0; i < 2; i++) {
        String line = "done " + i;
        target.execute(
            () -> {
              LockSupport.parkNanos(nanos);
              System.out.println(line);
            });
      }
      if (how.equals("shut down")) {
        pool.shutdown();
      }
    }
  }

  @Test
  void defaultLimitFitsASmallHeap() throws Exception {
    assertThat(
            ForkedJvm.run(
                    Flood.class, List.of("-Xmx32m", "-XX:+UseG1GC", "-XX:+ExitOnOutOfMemoryError"))
                .outputOfSuccess())
        .contains("accepted 14096");
  }

  static final class Flood {
    public static void main(String[] arguments) {
      CountDownLatch release = new CountDownLatch(1);
      try (MillraceExecutor pool = MillraceExecutor.builder("flood").virtualThreads().build()) {
        int accepted = 0;
        while (tryExecute(pool, new Waiter(release))) {
          accepted++;
        }
        release.countDown();
        System.out.println("accepted " + accepted);
      }
    }
  }
}
