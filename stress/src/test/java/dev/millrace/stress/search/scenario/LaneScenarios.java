package dev.millrace.stress.search.scenario;

import static dev.millrace.stress.search.scenario.LaneClient.NO_KEY;
import static dev.millrace.stress.search.scenario.LaneClient.anyKey;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.queue.WorkQueue;
import dev.millrace.stats.KindStats;
import dev.millrace.stress.Ticks;
import dev.millrace.stress.search.round.Action;
import dev.millrace.stress.search.round.Allowed;
import dev.millrace.stress.search.round.Choices;
import dev.millrace.stress.search.round.Round;
import dev.millrace.stress.search.round.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeoutException;

/** Tasks in lanes and under keys, beside plain ones. */
final class LaneScenarios {
  private LaneScenarios() {}

  private static LaneClient laneOf(Round round, Client client, Choices choices) {
    return new LaneClient(round, client, "lane", choices.oneOf(1, 1, 2, 9));
  }

  private static MillraceExecutor constructorPool(Choices choices, int core, int max) {
    BlockingQueue<Runnable> queue =
        choices.oneIn(3) ? new WorkQueue<>(1_000) : new LinkedBlockingQueue<>();
    long keepAlive = choices.micros(20, 2_000).toNanos();
    MillraceExecutor pool =
        new MillraceExecutor(
            core, max, keepAlive, NANOSECONDS, queue, ExecutorScenarios::newQuietThread);
    pool.allowCoreThreadTimeOut(choices.oneIn(2));
    return pool;
  }

  /** Tasks wait for each other, so the round hangs unless each gets its permit and a thread. */
  static void wakeUp(Round round, Choices choices) throws InterruptedException {
    int size = choices.between(1, 3);
    ExecutorBuilder builder =
        Client.builder(choices)
            .threads(choices.oneOf(0, size), size)
            .keepAlive(choices.micros(20, 2_000));
    MillraceExecutor pool =
        choices.oneIn(2) ? builder.build() : constructorPool(choices, size, size);
    Client client = new Client(round, Ticks.without(pool));
    LaneClient lane = new LaneClient(round, client, "lane", choices.oneOf(1, size));
    if (choices.oneIn(4)) {
      client.pool.lane("lane", limits -> limits.maxRate(choices.oneOf(500, 5_000)));
    }
    for (int i = choices.between(0, 2); i > 0; i--) {
      lane.offerLeaf(choices, anyKey(choices), false);
    }
    round.fork(
        "tuner",
        choices,
        own -> {
          round.pause(own);
          lane.raiseLimit(size);
        });
    CountDownLatch started = new CountDownLatch(size);
    Action together =
        own -> {
          started.countDown();
          started.await();
        };
    for (int key = 1; key <= size; key++) {
      round.pause(choices);
      Task task = client.ledger.task(choices, together);
      if (choices.oneIn(3)) {
        client.offer(choices, task);
      } else {
        lane.offer(choices, choices.oneOf(NO_KEY, key), task, false);
      }
    }
    started.await();
  }

  /** Tasks are cancelled, removed or timed out, while the later ones of their keys wait. */
  static void exits(Round round, Choices choices) {
    ExecutorBuilder builder = Client.smallPool(choices);
    int timeout = choices.between(1, 4);
    if (timeout == 1) {
      builder.queueTimeout(choices.micros(50, 3_000));
    } else if (timeout == 2) {
      builder.runTimeout(choices.micros(50, 3_000));
    }
    Client client = new Client(round, builder.build());
    if (timeout <= 2) {
      client.ledger.allow(timeout == 1 ? Allowed.QUEUE_TIMEOUT : Allowed.RUN_TIMEOUT);
    }
    LaneClient lane = laneOf(round, client, choices);
    lane.forkSubmitters(choices);
    for (int i = choices.between(1, 3); i > 0; i--) {
      Task victim = lane.offerLeaf(choices, anyKey(choices), false);
      round.fork(
          "canceller",
          choices,
          own -> {
            round.pause(own);
            victim.cancel(own.oneIn(2));
            client.ledger.remove(victim);
          });
    }
  }

  /** The pool or one lane is shut down. A lane's interrupt must reach no task outside it. */
  static void shutdown(Round round, Choices choices) throws InterruptedException {
    boolean isBuilt = !choices.oneIn(3);
    Client client =
        new Client(
            round,
            isBuilt
                ? Client.smallPool(choices).build()
                : constructorPool(choices, choices.between(0, 2), 2));
    client.ledger.allow(Allowed.REFUSAL);
    LaneClient lane = laneOf(round, client, choices);
    lane.mayBeStopped = true;
    lane.forkSubmitters(choices);
    if (choices.oneIn(2)) {
      client.forkSubmitters(choices);
    } else {
      new LaneClient(round, client, "other", 1).forkSubmitters(choices);
    }
    int closes = choices.between(1, 3);
    if (closes != 1) {
      round.fork("lane-closer", choices, own -> closeLane(round, own, client, lane, isBuilt));
    }
    if (closes != 2 && isBuilt) {
      Closer.forBuilderPool(round, choices, client.pool, client.ledger);
    } else if (closes != 2) {
      Closer.forConstructorPool(round, choices, client.pool, client.ledger);
    }
  }

  private static void closeLane(
      Round round, Choices choices, Client client, LaneClient lane, boolean isBuilt)
      throws InterruptedException {
    round.pause(choices);
    if (choices.oneIn(3)) {
      lane.lane.close();
    } else {
      if (choices.oneIn(2)) {
        // It ends only by an interrupt, so the lane hangs if shutdownNow misses it.
        Task endless = client.ledger.task(choices, own -> new CountDownLatch(1).await());
        lane.offer(choices, anyKey(choices), endless, false);
      }
      round.pause(choices);
      for (Runnable returned : client.ledger.noteReturned(lane.lane.shutdownNow())) {
        if (!isBuilt && returned instanceof Future<?> future) {
          future.cancel(false);
        }
      }
    }
    round.check(lane.lane.awaitTermination(1, DAYS), "awaitTermination returned early");
    for (Task task : lane.tasks) {
      round.check(!task.isRunning(), "its lane terminated while %s was running", task);
    }
  }

  /** More tasks than a lane or its pool has room for. */
  static void overload(Round round, Choices choices) {
    int policy = choices.between(1, 5);
    ExecutorBuilder builder =
        Client.smallPool(choices)
            .queueCapacity(choices.oneOf(0, 2, 100))
            .whenFull(
                switch (policy) {
                  case 1 -> Overload.reject();
                  case 2 -> Overload.fallback(OverloadScenarios::runQuietly);
                  case 3 -> Overload.discard();
                  case 4 -> Overload.discardOldest();
                  default -> Overload.callerRuns();
                });
    Client client = new Client(round, builder.build());
    if (policy <= 4) {
      client.ledger.allow(policy <= 2 ? Allowed.REFUSAL : Allowed.DROP);
    }
    LaneClient lane = laneOf(round, client, choices);
    lane.hasFallback = policy == 2;
    lane.setCapacity(choices.between(0, 2));
    lane.forkSubmitters(choices);
    lane.forkSubmitters(choices);
    if (choices.oneIn(2)) {
      client.forkSubmitters(choices);
    }
    if (choices.oneIn(4)) {
      Closer.forBuilderPool(round, choices, client.pool, client.ledger);
    }
  }

  /** Several submitters stand in line for room, and only the first of them polls. */
  static void block(Round round, Choices choices) throws InterruptedException {
    boolean timed = choices.oneIn(4);
    ExecutorBuilder builder =
        Client.smallPool(choices)
            .queueCapacity(choices.oneOf(0, 1, 100, 100))
            .whenFull(timed ? Overload.block(choices.micros(50, 2_000)) : Overload.block());
    Client client = new Client(round, builder.build());
    LaneClient lane = laneOf(round, client, choices);
    lane.setCapacity(choices.between(0, 2));
    lane.mayBeStopped = true;
    int disturbance = choices.between(1, 6);
    if (timed || disturbance <= 3) {
      client.ledger.allow(Allowed.REFUSAL);
    }
    List<Thread> submitters = new ArrayList<>();
    for (int i = choices.between(1, 3); i > 0; i--) {
      int key = anyKey(choices);
      Action flood =
          own -> {
            for (int left = own.between(2, 4); left > 0; left--) {
              lane.offerLeaf(own, key, false);
            }
          };
      submitters.add(round.fork("submitter-" + i, choices, flood));
    }
    if (choices.oneIn(2)) {
      client.forkSubmitters(choices);
    }
    round.pause(choices);
    switch (disturbance) {
      case 1 -> Closer.forBuilderPool(round, choices, client.pool, client.ledger);
      case 2 -> closeLane(round, choices, client, lane, true);
      case 3 -> submitters.forEach(Thread::interrupt);
      case 4 -> lane.setCapacity(choices.between(0, 4));
      default -> {}
    }
  }

  /**
   * Tasks wait for their own lane or key: for a child, or for room. A running pool refuses none.
   */
  static void nested(Round round, Choices choices) {
    ExecutorBuilder builder =
        Client.builder(choices).threads(choices.between(1, 2)).whenFull(Overload.block());
    Client client = new Client(round, builder.build());
    LaneClient lane = laneOf(round, client, choices);
    lane.setCapacity(choices.oneOf(0, 1, 100, 100));
    for (int i = choices.between(1, 3); i > 0; i--) {
      int key = anyKey(choices);
      int depth = choices.between(1, 2);
      Task root = client.ledger.parent(choices, own -> spread(client, lane, own, key, depth));
      if (choices.oneIn(4)) {
        client.offer(
            choices,
            client.ledger.parent(choices, own -> lane.offer(own, key, root, true).await()));
      } else {
        lane.offer(choices, key, root, false);
      }
    }
    if (choices.oneIn(4)) {
      Closer.forBuilderPool(round, choices, client.pool, client.ledger);
    }
  }

  private static void spread(Client client, LaneClient lane, Choices choices, int key, int depth)
      throws InterruptedException {
    for (int i = choices.between(1, 2); i > 0; i--) {
      Task child;
      if (depth > 1) {
        child = client.ledger.parent(choices, own -> spread(client, lane, own, key, depth - 1));
        lane.offer(choices, key, child, true);
      } else {
        child = lane.offerLeaf(choices, key, true);
      }
      if (!choices.oneIn(4)) {
        child.await();
      }
      if (!client.pool.isShutdown()) {
        lane.checkAlone(key);
      }
    }
  }

  /**
   * Parents stop waiting, by a time-out or a cancellation. Their keys' tasks still never overlap.
   */
  static void giveUp(Round round, Choices choices) {
    Client client =
        new Client(round, Client.builder(choices).threads(choices.between(1, 2)).build());
    LaneClient lane = laneOf(round, client, choices);
    for (int i = choices.between(1, 3); i > 0; i--) {
      int key = anyKey(choices);
      Task root = client.ledger.parent(choices, own -> waitBriefly(lane, own, key));
      lane.offer(choices, key, root, true);
      round.pause(choices);
      if (choices.oneIn(2)) {
        root.cancel(true);
      }
    }
  }

  private static void waitBriefly(LaneClient lane, Choices choices, int key)
      throws InterruptedException {
    Task child = lane.offerLeaf(choices, key, true);
    try {
      if (choices.oneIn(2) || !child.await(choices.micros(10, 2_000).toNanos())) {
        lane.checkAlone(key);
        if (choices.oneIn(3)) {
          child.cancel(true);
        }
        child.await();
      }
    } finally {
      lane.checkAlone(key);
    }
  }

  /**
   * {@code invokeAll} and {@code invokeAny} cancel what they no longer need, beside other tasks.
   */
  static void bulk(Round round, Choices choices) throws Exception {
    Client client = new Client(round, Client.smallPool(choices).whenFull(Overload.block()).build());
    LaneClient lane = laneOf(round, client, choices);
    lane.setCapacity(choices.oneOf(0, 1, 100));
    lane.forkSubmitters(choices);
    List<Task> batch = lane.batch(choices, choices.between(2, 5));
    long nanos = choices.oneIn(2) ? choices.micros(10, 2_000).toNanos() : Long.MAX_VALUE;
    boolean any = choices.oneIn(2);
    try {
      client.ledger.offerInBulk(
          batch,
          () ->
              any
                  ? lane.lane.invokeAny(batch, nanos, NANOSECONDS)
                  : lane.lane.invokeAll(batch, nanos, NANOSECONDS));
    } catch (TimeoutException late) {
      round.check(nanos < Long.MAX_VALUE, "invokeAny timed out early");
    } catch (ExecutionException failed) {
      round.check(batch.stream().allMatch(Task::fails), "invokeAny failed with %s", failed);
    }
  }

  /** Queued tasks are cancelled, removed or returned while they move to the lane of their kind. */
  static void kinds(Round round, Choices choices) throws InterruptedException {
    Client client = new Client(round, MillraceExecutor.builder("pool").autoSize(1, 2).build());
    LaneClient other = laneOf(round, client, choices);
    other.offerLeaf(choices, NO_KEY, true).await();
    CountDownLatch recovered = new CountDownLatch(1);
    List<Task> stuck = new ArrayList<>();
    boolean closes = choices.oneIn(3);
    for (int step = 0; step < 60 && !holdsBackAKind(client); step++) {
      stuck.add(client.offer(choices, client.ledger.task(choices, own -> recovered.await())));
      round.pause(choices);
      if (step > 3 && choices.oneIn(2)) {
        Task victim = stuck.remove(choices.between(2, stuck.size() - 1));
        victim.cancel(false);
        client.ledger.remove(victim);
      }
      recovered.await(1, MILLISECONDS);
    }
    if (closes) {
      Closer.forBuilderPool(round, choices, client.pool, client.ledger);
    }
    round.pause(choices);
    recovered.countDown();
  }

  private static boolean holdsBackAKind(Client client) {
    return client.pool.kinds().stream().anyMatch(KindStats::heldBack);
  }
}
