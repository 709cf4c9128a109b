package dev.millrace.stress.search.scenario;

import dev.millrace.KeyedExecutor;
import dev.millrace.Lane;
import dev.millrace.stats.LaneStats;
import dev.millrace.stress.search.round.Action;
import dev.millrace.stress.search.round.Choices;
import dev.millrace.stress.search.round.Round;
import dev.millrace.stress.search.round.Task;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Gives tasks to one lane, and checks its limit, the order of its keys and its figures. */
final class LaneClient {
  static final int NO_KEY = 0;

  final Lane lane;
  final List<Task> tasks = new CopyOnWriteArrayList<>();

  /** Set before the first task, if the scenario may call the lane's {@code shutdownNow}. */
  boolean mayBeStopped;

  /** Set before the first task, if the overload policy runs tasks with no permit. */
  boolean hasFallback;

  private final Round round;
  private final Client client;
  private final KeyedExecutor<Integer> keyed;
  private final AtomicInteger offers = new AtomicInteger();
  private final AtomicInteger inBatches = new AtomicInteger();
  private final AtomicInteger inside = new AtomicInteger();
  private final Map<Integer, Integer> insideKeys = new ConcurrentHashMap<>();

  /** For each key and submitter, the number of the last task to start. */
  private final Map<List<Object>, Integer> lastStarted = new ConcurrentHashMap<>();

  private volatile int limit;

  LaneClient(Round round, Client client, String name, int limit) {
    this.round = round;
    this.client = client;
    lane = client.pool.lane(name);
    keyed = client.pool.keyed(name);
    raiseLimit(limit);
    round.atEnd(this::checkStats);
  }

  void raiseLimit(int higher) {
    limit = higher;
    client.pool.lane(lane.name(), limits -> limits.maxConcurrency(higher));
  }

  void setCapacity(int capacity) {
    client.pool.lane(lane.name(), limits -> limits.queueCapacity(capacity));
  }

  static int anyKey(Choices choices) {
    return choices.oneOf(NO_KEY, NO_KEY, 1, 1, 2);
  }

  /** Offers a task that checks the limits, and its place in its key's order. */
  Task offerLeaf(Choices choices, int key, boolean needsFuture) {
    return offer(choices, key, leaf(choices, key), needsFuture);
  }

  /** Returns tasks for a bulk call, which need not submit them all. */
  List<Task> batch(Choices choices, int count) {
    inBatches.addAndGet(count);
    return Stream.generate(() -> leaf(choices, NO_KEY)).limit(count).toList();
  }

  private Task leaf(Choices choices, int key) {
    int number = offers.get();
    Thread submitter = Thread.currentThread();
    return client.ledger.watchedTask(
        choices, body -> own -> runWatched(key, submitter, number, body, own));
  }

  private void runWatched(int key, Thread submitter, int number, Action body, Choices choices)
      throws Exception {
    int counted = hasFallback && submitter == Thread.currentThread() ? 0 : 1;
    round.check(inside.addAndGet(counted) <= limit, "a lane runs more than %d at once", limit);
    if (key != NO_KEY) {
      round.check(insideKeys.merge(key, 1, Integer::sum) == 1, "tasks of key %d overlap", key);
      Integer before = lastStarted.put(List.of(key, submitter), number);
      round.check(before == null || before < number, "a task of key %d was overtaken", key);
    }
    try {
      body.run(choices);
    } finally {
      insideKeys.merge(key, -1, Integer::sum);
      inside.addAndGet(-counted);
    }
  }

  /** Checks, for a task that has waited, that no other is running on its key. */
  void checkAlone(int key) {
    round.check(
        key == NO_KEY || insideKeys.getOrDefault(key, 0) == 0,
        "a task of key %d resumed beside another",
        key);
  }

  Task offer(Choices choices, int key, Task task, boolean needsFuture) {
    offers.incrementAndGet();
    if (mayBeStopped) {
      task.allowStop();
    }
    int call = choices.between(needsFuture ? 2 : 1, 3);
    tasks.add(
        client.ledger.offer(
            task, () -> call == 1 ? execute(key, task) : submit(key, task, call == 2)));
    return task;
  }

  private Future<?> execute(int key, Task task) {
    if (key == NO_KEY) {
      lane.execute(task);
    } else {
      keyed.execute(key, task);
    }
    return null;
  }

  private Future<?> submit(int key, Callable<Task> task, boolean asStage) {
    if (asStage) {
      return key == NO_KEY ? lane.supply(task) : keyed.supply(key, task);
    }
    return key == NO_KEY ? lane.submit(task) : keyed.submit(key, task);
  }

  /** Forks one or two threads that each offer a few tasks, and wait for some of them. */
  void forkSubmitters(Choices choices) {
    for (int i = choices.between(1, 2); i > 0; i--) {
      round.fork(lane.name() + "-submitter-" + i, choices, this::offerSome);
    }
  }

  private void offerSome(Choices choices) throws InterruptedException {
    for (int i = choices.between(1, 4); i > 0; i--) {
      round.pause(choices);
      Task task = offerLeaf(choices, anyKey(choices), false);
      if (choices.oneIn(4)) {
        task.await();
      }
    }
  }

  private void checkStats() {
    LaneStats stats = lane.stats();
    round.check(lane.isTerminated(), "a terminated pool has a lane that is not: %s", stats);
    round.check(
        stats.running() == 0 && stats.queued() == 0 && stats.keys() == 0,
        "a terminated lane has permits, tasks or keys: %s",
        stats);
    long others = stats.total() - offers.get();
    round.check(
        0 <= others && others <= inBatches.get(), "%s tasks were offered, but %s", offers, stats);
  }
}
