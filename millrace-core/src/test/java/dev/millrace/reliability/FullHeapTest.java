package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.testing.Await.PATIENCE;
import static dev.millrace.testing.Await.await;
import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.Await.untilAsserted;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.KeyedExecutor;
import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Pools;
import dev.millrace.engine.EngineValidator;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.stats.LaneStats;
import dev.millrace.testing.ForkedJvm;
import dev.millrace.testing.FullHeap;
import dev.millrace.testing.LogCapture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Pools and their helper threads carry on after the heap has been full for a moment. */
@Timeout(180)
@Tag("slow")
class FullHeapTest {
  @ParameterizedTest
  @ValueSource(strings = {"G1", "Serial"})
  void queuedTasksAllRunAndANewPoolHasItsHelpers(String collector) throws Exception {
    run("backlog", collector);
  }

  @ParameterizedTest
  @ValueSource(strings = {"G1", "Serial"})
  void taskThatRunsOutOfHeapHarmsNeitherItsPoolNorANewOne(String collector) throws Exception {
    run("greedy task", collector);
  }

  @ParameterizedTest
  @ValueSource(strings = {"G1", "Serial"})
  void busyAndIdlePoolsOfEveryKindCarryOn(String collector) throws Exception {
    run("every kind", collector);
  }

  @ParameterizedTest
  @ValueSource(strings = {"G1", "Serial"})
  void timersAndTimeOutsThatFallDueAreNotLost(String collector) throws Exception {
    run("timers", collector);
  }

  @ParameterizedTest
  @ValueSource(strings = {"G1", "Serial"})
  void tasksThatAreOverdueAtTheirStartFailWithATimeOut(String collector) throws Exception {
    run("overdue", collector);
  }

  @ParameterizedTest
  @ValueSource(strings = {"G1", "Serial"})
  void poolsThatAreShutDownMeanwhileTerminate(String collector) throws Exception {
    run("shutdown", collector);
  }

  @ParameterizedTest
  @ValueSource(strings = {"G1", "Serial"})
  void bulkCallsAndNestedWaitsEndAndContextsAreRestored(String collector) throws Exception {
    run("waits", collector);
  }

  @ParameterizedTest
  @ValueSource(strings = {"G1", "Serial"})
  void lanesKeepTheirPermitsKeysAndRates(String collector) throws Exception {
    run("lanes", collector);
  }

  private static void run(String scenario, String collector) throws Exception {
    List<String> flags = List.of("-Xmx32m", "-XX:+Use" + collector + "GC");

    assertThat(ForkedJvm.run(Scenarios.class, flags, scenario).outputOfSuccess())
        .contains("carried on")
        .doesNotContain("Exception in thread", "UncaughtExceptionHandler");
  }

  /** It uses no assertion library, whose classes would warm up the JVM for the pools. */
  static final class Scenarios {
    private static final Duration SHORTAGE = Duration.ofMillis(300);

    /** Tasks wait for this, so that they run while the heap is full however slow the machine is. */
    private static volatile boolean begun;

    public static void main(String[] arguments) {
      try {
        switch (arguments[0]) {
          case "backlog" -> backlog();
          case "greedy task" -> greedyTask();
          case "every kind" -> everyKind();
          case "timers" -> timers();
          case "overdue" -> overdue();
          case "waits" -> waits();
          case "lanes" -> lanes();
          default -> shutdown();
        }
        System.out.println("carried on");
        System.exit(0);
      } catch (Throwable failure) {
        failure.printStackTrace();
        System.exit(1);
      }
    }

    private static void backlog() throws Exception {
      MillraceExecutor pool = Pools.fixed("fixed", 4);
      List<Future<?>> futures = submitAll(pool, 400);

      FullHeap.hold(SHORTAGE, () -> begun = true);

      getAll(futures);
      check(pool.getPoolSize() == 4, pool);
      stillWorksAndTerminates(pool);
      check(pool.stats().succeeded() == 404, pool.stats());
      newPoolHasItsHelpers();
    }

    private static void waits() throws Exception {
      MillraceExecutor bulk = Pools.fixed("bulk", 4);
      List<Callable<Object>> tasks = Collections.nCopies(400, Scenarios::work);
      FutureTask<?> call = new FutureTask<>(() -> bulk.invokeAll(tasks));
      new Thread(call).start();
      MillraceExecutor nested = Pools.fixed("nested", 2);
      List<Future<?>> parents = new ArrayList<>();
      for (int i = 0; i < 100; i++) {
        parents.add(
            nested.submit(() -> nested.submit(() -> nested.supply(Scenarios::work).join()).get()));
      }
      AtomicInteger scopes = new AtomicInteger();
      ContextPropagator.Scope scope = scopes::decrementAndGet;
      ContextPropagator counting = () -> () -> scopes.incrementAndGet() > 0 ? scope : null;
      MillraceExecutor scoped = MillraceExecutor.builder("scoped").context(counting).build();
      RuntimeException planned = new IllegalStateException("planned");
      scoped.execute(() -> fail(planned));
      while (bulk.getTaskCount() < 400) {
        LockSupport.parkNanos(1_000_000);
      }

      FullHeap.hold(SHORTAGE, () -> begun = true);

      parents.add(call);
      for (Future<?> waiter : parents) {
        try {
          waiter.get(30, TimeUnit.SECONDS);
        } catch (ExecutionException ownAllocationFailed) {
          // The waiter's own code needs memory too. It must only not hang.
        }
      }
      for (MillraceExecutor pool : List.of(bulk, nested, scoped)) {
        stillWorksAndTerminates(pool);
      }
      check(scopes.get() == 0, scopes);
    }

    private static void lanes() throws Exception {
      List<MillraceExecutor> pools =
          List.of(
              Pools.fixed("fixed", 3),
              MillraceExecutor.builder("self-sizing").build(),
              new MillraceExecutor(3, 3, 1, HOURS, new LinkedBlockingQueue<>()));
      List<Future<?>> futures = new ArrayList<>();
      AtomicInteger outOfOrder = new AtomicInteger();
      for (MillraceExecutor pool : pools) {
        Lane narrow = pool.lane("narrow", limits -> limits.maxConcurrency(1));
        Lane paced = pool.lane("paced", limits -> limits.maxRate(100));
        KeyedExecutor<Integer> keyed = pool.keyed("keyed");
        int[] next = new int[20];
        for (int i = 0; i < 60; i++) {
          int key = i % next.length;
          int turn = i / next.length;
          futures.add(narrow.submit(Scenarios::work));
          futures.add(paced.submit(Scenarios::work));
          futures.add(
              keyed.submit(
                  key,
                  () -> {
                    outOfOrder.addAndGet(next[key]++ == turn ? 0 : 1);
                    return work();
                  }));
        }
        narrow.shutdown();
      }
      outOfOrder.addAndGet(0); // Links the call while there is memory.

      FullHeap.hold(SHORTAGE, () -> begun = true);

      getAll(futures);
      check(outOfOrder.get() == 0, outOfOrder);
      for (MillraceExecutor pool : pools) {
        check(pool.lane("narrow").awaitTermination(PATIENCE.toSeconds(), SECONDS), pool.lanes());
        getAll(List.of(pool.lane("paced").submit(Scenarios::work)));
        stillWorksAndTerminates(pool);
        check(pool.lanes().stream().mapToLong(LaneStats::succeeded).sum() == 181, pool.lanes());
        untilAsserted(() -> EngineValidator.validate(pool));
      }
    }

    private static void greedyTask() throws Exception {
      MillraceExecutor pool = Pools.fixed("fixed", 4);
      begun = true;
      Future<?> greedy = pool.submit(FullHeap::exhaust);
      while (!greedy.isDone()) {
        LockSupport.parkNanos(1_000_000);
      }
      List<Future<?>> others = submitAll(pool, 40);

      check(failureOf(greedy) instanceof OutOfMemoryError, greedy);
      getAll(others);
      stillWorksAndTerminates(pool);
      newPoolHasItsHelpers();
    }

    private static void everyKind() throws Exception {
      List<ThreadPoolExecutor> idle = kinds();
      for (ThreadPoolExecutor pool : idle) {
        pool.setKeepAliveTime(100, MILLISECONDS);
        pool.prestartAllCoreThreads();
      }
      idle.get(0).allowCoreThreadTimeOut(true);
      List<ThreadPoolExecutor> busy = kinds();
      List<Future<?>> futures = new ArrayList<>();
      busy.forEach(pool -> futures.addAll(submitAll(pool, 100)));
      MillraceExecutor stages = Pools.fixed("stages", 2);
      MillraceExecutor limited =
          MillraceExecutor.builder("limited").threads(2).runTimeout(Duration.ofHours(1)).build();
      futures.addAll(submitAll(limited, 20));
      MillraceScheduler scheduler = Pools.scheduled("stages", 2);
      List<Future<?>> failing = new ArrayList<>();
      RuntimeException planned = new IllegalStateException("planned");
      for (int i = 0; i < 10; i++) {
        futures.add(stages.supply(Scenarios::work));
        failing.add(scheduler.supply(() -> fail(planned)));
        failing.add(stages.supply(() -> fail(planned)));
        failing.add(stages.submit(() -> fail(planned)));
      }

      // A submitter's tasks may be refused, but must do no harm.
      // The JDK's queues are left out: one can lose a sleeping consumer if an offer runs out of
      // heap.
      List<ThreadPoolExecutor> offered = new ArrayList<>(idle);
      offered.removeIf(pool -> pool.getQueue() instanceof LinkedBlockingQueue);
      Runnable nothing = () -> {};
      FullHeap.hold(
          SHORTAGE,
          () -> {
            begun = true;
            for (int i = 0; i < offered.size(); i++) {
              try {
                offered.get(i).execute(nothing);
              } catch (OutOfMemoryError | InternalError allowed) {
                // The next pool has its turn.
              }
            }
          });

      getAll(futures);
      for (Future<?> future : failing) {
        Throwable failure = failureOf(future);
        if (!planned.equals(failure)) {
          throw new AssertionError(future + " has lost its task's failure", failure);
        }
      }
      for (List<ThreadPoolExecutor> pools :
          List.of(idle, busy, List.<ThreadPoolExecutor>of(stages, scheduler, limited))) {
        for (ThreadPoolExecutor pool : pools) {
          stillWorksAndTerminates(pool);
        }
      }
    }

    private static void timers() throws Exception {
      List<MillraceScheduler> schedulers =
          List.of(
              Pools.scheduled("built", 2),
              new MillraceScheduler(2),
              MillraceScheduler.builder("growing").threads(1, 4).build());
      List<AtomicInteger> runs = new ArrayList<>();
      List<Future<?>> once = new ArrayList<>();
      for (MillraceScheduler scheduler : schedulers) {
        AtomicInteger rate = new AtomicInteger();
        AtomicInteger delay = new AtomicInteger();
        AtomicInteger repeat = new AtomicInteger();
        runs.addAll(List.of(rate, delay, repeat));
        scheduler.scheduleAtFixedRate(rate::incrementAndGet, 0, 7, MILLISECONDS);
        scheduler.scheduleWithFixedDelay(delay::incrementAndGet, 0, 11, MILLISECONDS);
        scheduler.repeat("job", Duration.ZERO, Duration.ofMillis(13), repeat::incrementAndGet);
        for (int i = 0; i < 500; i++) {
          once.add(scheduler.schedule(() -> {}, 3L * i, MILLISECONDS));
        }
      }
      MillraceExecutor stuck =
          MillraceExecutor.builder("stuck").threads(1).onFailure(failure -> {}).build();
      CountDownLatch release = new CountDownLatch(1);
      stuck.execute(() -> await(release));
      List<Future<?>> timeOuts = new ArrayList<>();
      for (int i = 1; i <= 50; i++) {
        timeOuts.add(stuck.supply(() -> 1, Duration.ofMillis(30L * i)));
      }

      FullHeap.hold(SHORTAGE, () -> begun = true);

      getAll(once);
      for (AtomicInteger count : runs) {
        int before = count.get();
        eventually("a periodic task runs again", () -> count.get() > before + 1);
      }
      timeOuts.forEach(future -> check(failureOf(future) instanceof TimeoutException, future));
      release.countDown();
      stillWorksAndTerminates(stuck);
      for (MillraceScheduler scheduler : schedulers) {
        stillWorksAndTerminates(scheduler);
      }
    }

    /** The deadline thread cannot fail these tasks in time, so the workers come to them first. */
    private static void overdue() throws Exception {
      Duration limit = Duration.ofSeconds(1);
      MillraceExecutor pool =
          MillraceExecutor.builder("overdue")
              .threads(8)
              .queueTimeout(limit)
              .onFailure(failure -> {})
              .build();
      List<Future<?>> futures = new ArrayList<>();
      for (int i = 0; i < 8; i++) {
        pool.execute(
            () -> {
              while (!begun) {
                LockSupport.parkNanos(1_000_000);
              }
            });
      }
      for (int i = 0; i < 40; i++) {
        futures.add(pool.submit(() -> 1));
      }
      long due = System.nanoTime() + limit.toNanos();

      FullHeap.hold(
          SHORTAGE,
          () -> {
            while (System.nanoTime() - due < 0) {
              LockSupport.parkNanos(20_000_000);
              FullHeap.topUp();
            }
            begun = true;
            LockSupport.parkNanos(100_000_000);
          });

      for (Future<?> future : futures) {
        Throwable failure = failureOf(future);
        check(failure instanceof TimeoutException, failure);
      }
      stillWorksAndTerminates(pool);
    }

    private static void shutdown() throws Exception {
      List<ThreadPoolExecutor> pools = kinds();
      List<Future<?>> futures = new ArrayList<>();
      pools.forEach(pool -> futures.addAll(submitAll(pool, 20)));
      for (ThreadPoolExecutor idle : kinds()) {
        idle.prestartAllCoreThreads();
        pools.add(idle);
      }
      MillraceScheduler withTimer = Pools.scheduled("timer", 1);
      Future<?> timer = withTimer.schedule(() -> {}, 1, HOURS);
      pools.add(withTimer);
      // With this linked, the shutdown gets as far as the removal of the timer.
      check(withTimer.getQueue().iterator().hasNext(), withTimer);
      // The call sites in shutdown() are linked, or it would throw before it did anything.
      Pools.fixed("rehearsal", 1).shutdown();
      Pools.scheduled("rehearsal", 1).shutdown();

      FullHeap.hold(
          SHORTAGE,
          () -> {
            for (int i = 0; i < pools.size(); i++) {
              try {
                pools.get(i).shutdown();
              } catch (OutOfMemoryError | InternalError allowed) {
                // If it has changed the state, the pool must still terminate.
              }
            }
            begun = true;
          });

      getAll(futures);
      check(pools.stream().anyMatch(ThreadPoolExecutor::isShutdown), "No shutdown took effect");
      for (ThreadPoolExecutor pool : pools) {
        if (!pool.isShutdown()) {
          pool.shutdown();
        }
        check(pool.awaitTermination(PATIENCE.toSeconds(), SECONDS), pool);
      }
      check(timer.isCancelled(), timer);
    }

    private static List<ThreadPoolExecutor> kinds() {
      return new ArrayList<>(
          List.of(
              Pools.fixed("fixed", 2),
              Pools.single("single"),
              MillraceExecutor.builder("self-sizing").build(),
              MillraceExecutor.builder("priority").threads(2).byPriority().build(),
              new MillraceExecutor(2, 2, 1, HOURS, new LinkedBlockingQueue<>()),
              new MillraceScheduler(2)));
    }

    private static void newPoolHasItsHelpers() throws Exception {
      try (LogCapture log = LogCapture.open();
          MillraceExecutor pool = MillraceExecutor.builder("later").build()) {
        Future<?> forgotten = pool.submit(() -> fail(new IllegalStateException("forgotten")));

        int wanted = 4 * Runtime.getRuntime().availableProcessors() + 4;
        CountDownLatch together = new CountDownLatch(Math.min(wanted, pool.getMaximumPoolSize()));
        for (long i = together.getCount(); i > 0; i--) {
          pool.execute(
              () -> {
                together.countDown();
                await(together);
              });
        }
        await(together);

        Callable<Boolean> slow = () -> new CountDownLatch(1).await(1, HOURS);
        Throwable timeOut = failureOf(pool.supply(slow, Duration.ofMillis(20)));
        check(timeOut instanceof TimeoutException, timeOut);

        log.await("later", "nobody has read");
        check(forgotten.isDone(), forgotten);
      }
    }

    private static List<Future<?>> submitAll(ThreadPoolExecutor pool, int count) {
      List<Future<?>> futures = new ArrayList<>();
      for (int i = 0; i < count; i++) {
        futures.add(pool.submit(Scenarios::work));
      }
      return futures;
    }

    private static Boolean work() {
      do {
        LockSupport.parkNanos(2_000_000);
      } while (!begun);
      return Boolean.TRUE;
    }

    private static Boolean fail(RuntimeException failure) {
      work();
      throw failure;
    }

    private static void stillWorksAndTerminates(ThreadPoolExecutor pool) throws Exception {
      try {
        getAll(submitAll(pool, 4));
      } catch (TimeoutException e) {
        throw new AssertionError(
            pool + " runs no more tasks from its " + pool.getQueue().getClass(), e);
      }
      pool.shutdown();
      check(pool.awaitTermination(PATIENCE.toSeconds(), SECONDS), pool);
    }

    private static void getAll(List<Future<?>> futures) throws Exception {
      for (Future<?> future : futures) {
        future.get(PATIENCE.toSeconds(), SECONDS);
      }
    }

    private static Throwable failureOf(Future<?> future) {
      try {
        future.get(PATIENCE.toSeconds(), SECONDS);
        return null;
      } catch (ExecutionException failed) {
        return failed.getCause();
      } catch (InterruptedException | TimeoutException e) {
        throw new AssertionError("It hangs: " + future, e);
      }
    }

    private static void check(boolean condition, Object subject) {
      if (!condition) {
        throw new AssertionError(subject);
      }
    }
  }
}
