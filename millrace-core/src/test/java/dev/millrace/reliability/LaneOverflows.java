package dev.millrace.reliability;

import static dev.millrace.reliability.FullStackTest.Scenarios.awaitTermination;
import static dev.millrace.reliability.FullStackTest.Scenarios.check;
import static dev.millrace.reliability.FullStackTest.Scenarios.get;
import static dev.millrace.reliability.FullStackTest.Scenarios.sweep;
import static dev.millrace.reliability.FullStackTest.Scenarios.sweepFreshPools;
import static dev.millrace.reliability.FullStackTest.Scenarios.terminate;
import static java.util.concurrent.TimeUnit.HOURS;

import dev.millrace.KeyedExecutor;
import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.engine.helper.Maintenance;
import dev.millrace.engine.lane.LaneRegistry;
import dev.millrace.engine.lane.LanesValidator;
import dev.millrace.policy.Overload;
import dev.millrace.reliability.FullStackTest.Scenarios.Trial;
import dev.millrace.testing.Await;
import dev.millrace.testing.FullStack;
import dev.millrace.testing.Internals;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;

/** The calls on lanes and keys that {@link FullStackTest} makes with little stack. */
final class LaneOverflows {
  @SuppressWarnings("UnnecessaryLambda") // Linked once, and not where the stack is short.
  private static final Runnable NOTHING = () -> {};

  private static final Callable<Integer> ONE = () -> 1;

  private static final int IDLE_POOLS = 50;

  private LaneOverflows() {}

  static void run() throws Exception {
    sweepFreshPools(
        "first lane", () -> Pools.fixed("fresh", 2), pool -> pool.keyed("keys").submit(1, ONE));
    submit(Pools.fixed("fixed", 1));
    submit(new MillraceExecutor(1, 1, 1, HOURS, new LinkedBlockingQueue<>()));
    lastTaskOfAKey();
    laneOfAnIdlePool();
    pausedLaneOfAnIdlePool();
    cancel();
    overload(Overload.reject());
    overload(Overload.block(Duration.ofNanos(1_000)));
    overload(Overload.discardOldest());
    overload(Overload.callerRuns());
    stop();
  }

  /** The lane has one permit, and the key one task at a time, so a leak stops the next task. */
  private static void submit(MillraceExecutor pool) throws Exception {
    Lane lane = pool.lane("lane", limits -> limits.maxConcurrency(1));
    KeyedExecutor<Integer> keyed = pool.keyed("lane");
    sweep(lane, "execute", () -> lane.execute(NOTHING));
    sweep(lane, "supply and get", () -> get(lane.supply(ONE, Duration.ofHours(1))));
    sweep(
        "a new key",
        () -> new Trial(() -> keyed.execute(1, NOTHING), returned -> get(keyed.submit(1, ONE))));
    sweep(lane, "retune", () -> pool.lane("lane", limits -> limits.maxRate(5_000)));
    sweep(lane, "execute at a rate", () -> lane.execute(NOTHING));
    finish(pool);
  }

  /** No later task of the key or the lane sets right what the call has left. */
  private static void lastTaskOfAKey() throws Exception {
    sweep(
        "the last task of a key",
        () -> {
          MillraceExecutor pool = Pools.fixed("last", 1);
          pool.lane("lane", limits -> limits.maxRate(1_000_000));
          KeyedExecutor<Integer> keyed = pool.keyed("lane");
          get(keyed.submit(1, ONE));
          return new Trial(() -> keyed.execute(2, NOTHING), returned -> finish(pool));
        });
  }

  /** The call can wake no worker, and no tick is due that would make up for that. */
  private static void laneOfAnIdlePool() throws Exception {
    List<MillraceExecutor> pools = idlePools(pool -> pool.lane("lane"));
    for (int i = 0; i < IDLE_POOLS; i++) {
      Lane lane = pools.get(i).lane("lane");
      Throwable thrown = FullStack.run(2 * i, () -> lane.execute(NOTHING));
      check(thrown == null || FullStack.isOverflow(thrown), thrown);
    }
    for (MillraceExecutor pool : pools) {
      Lane lane = pool.lane("lane");
      lane.shutdown();
      Await.eventually(lane::isTerminated);
      finish(pool);
    }
  }

  /** As above, but it is the timer that the call cannot set. */
  private static void pausedLaneOfAnIdlePool() throws Exception {
    List<MillraceExecutor> pools =
        idlePools(pool -> pool.lane("lane", limits -> limits.maxRate(0.5)));
    List<Future<?>> accepted = new ArrayList<>(IDLE_POOLS);
    for (int i = 0; i < IDLE_POOLS; i++) {
      Lane lane = pools.get(i).lane("lane");
      Throwable thrown = FullStack.run(i * i / 2, () -> accepted.add(lane.submit(ONE)));
      check(thrown == null || FullStack.isOverflow(thrown), thrown);
    }
    check(!accepted.isEmpty() && accepted.size() < IDLE_POOLS, accepted);
    accepted.forEach(FullStackTest.Scenarios::get);
    for (MillraceExecutor pool : pools) {
      finish(pool);
    }
  }

  /** Returns pools whose lane has run one task, and whose ticks have stopped since. */
  private static List<MillraceExecutor> idlePools(Function<MillraceExecutor, Lane> newLane) {
    List<MillraceExecutor> pools = new ArrayList<>();
    for (int i = 0; i < IDLE_POOLS; i++) {
      MillraceExecutor pool = Pools.fixed("idle", 1);
      get(newLane.apply(pool).submit(ONE));
      pools.add(pool);
    }
    for (MillraceExecutor pool : pools) {
      Maintenance ticks = Internals.find(pool, Maintenance.class);
      Await.eventually(() -> !ticks.isOn());
    }
    return pools;
  }

  private static void cancel() throws Exception {
    MillraceExecutor pool = Pools.fixed("cancel", 1);
    CountDownLatch release = occupy(pool);
    KeyedExecutor<Integer> keyed = pool.keyed("lane");
    List<Future<?>> kept = new ArrayList<>();
    sweep(
        "cancel a key's task",
        () -> {
          Future<?> future = keyed.submit(kept.size(), ONE);
          kept.add(keyed.submit(kept.size() / 2, ONE));
          return new Trial(() -> future.cancel(true), returned -> {});
        });
    release.countDown();
    kept.forEach(FullStackTest.Scenarios::get);
    finish(pool);
    check(pool.lane("lane").stats().total() == 2L * kept.size(), pool.lanes());
  }

  private static void overload(Overload policy) throws Exception {
    MillraceExecutor pool = MillraceExecutor.builder("full").threads(1).whenFull(policy).build();
    CountDownLatch release = occupy(pool);
    Lane lane = pool.lane("lane", limits -> limits.queueCapacity(1));
    lane.execute(NOTHING);
    Runnable beyondCapacity =
        () -> {
          try {
            lane.execute(NOTHING);
          } catch (RejectedExecutionException expected) {
            // That is the call's normal end, under some policies.
          }
        };
    sweep(
        policy + " in a full lane",
        () ->
            new Trial(
                beyondCapacity,
                returned ->
                    check(lane.stats().queued() <= 1 && lane.stats().running() == 0, lane)));
    release.countDown();
    finish(pool);
  }

  private static void stop() throws Exception {
    sweep(
        "a lane's shutdownNow",
        () -> {
          MillraceExecutor pool =
              MillraceExecutor.builder("stopped").threads(1).onFailure(failure -> {}).build();
          Lane lane = pool.lane("lane");
          lane.submit(() -> new CountDownLatch(1).await(1, HOURS));
          List<Future<?>> queued =
              List.of(lane.submit(ONE), pool.keyed("lane").supply(1, ONE).thenApply(n -> n));
          return new Trial(
              lane::shutdownNow,
              returned -> {
                if (!lane.isShutdown()) {
                  lane.shutdownNow();
                }
                awaitTermination(lane);
                queued.forEach(future -> check(future.isDone(), future));
                finish(pool);
              });
        });
    sweep(
        "the shutdown of a pool with a lane",
        () -> {
          MillraceExecutor pool = Pools.fixed("idle", 1);
          get(pool.lane("lane").submit(ONE));
          return new Trial(
              pool::shutdown,
              returned -> {
                if (!pool.isShutdown()) {
                  pool.shutdown();
                }
                awaitTermination(pool.lane("lane"));
                finish(pool);
              });
        });
  }

  private static CountDownLatch occupy(MillraceExecutor pool) {
    CountDownLatch started = new CountDownLatch(1);
    CountDownLatch release = new CountDownLatch(1);
    pool.submit(
        () -> {
          started.countDown();
          return release.await(1, HOURS);
        });
    Await.await(started);
    return release;
  }

  private static void finish(MillraceExecutor pool) throws InterruptedException {
    terminate(pool);
    LanesValidator.validateTerminated(Internals.find(pool.lane("lane"), LaneRegistry.class));
  }
}
