package dev.millrace.model;

import static dev.millrace.model.LaneModel.NO_KEY;
import static dev.millrace.model.LaneModel.PLAIN;
import static dev.millrace.model.LaneModel.in;
import static dev.millrace.model.LaneModel.select;
import static dev.millrace.testing.Await.PATIENCE;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.KeyedExecutor;
import dev.millrace.MillraceExecutor;
import dev.millrace.engine.EngineValidator;
import dev.millrace.engine.lane.LaneRegistry;
import dev.millrace.engine.lane.LanesValidator;
import dev.millrace.model.LaneModel.End;
import dev.millrace.model.LaneModel.Line;
import dev.millrace.model.LaneModel.Room;
import dev.millrace.policy.Overload;
import dev.millrace.queue.WorkQueue;
import dev.millrace.testing.Internals;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Predicate;

/** Applies each operation to a pool and to a {@link LaneModel}, and then compares the two. */
final class LaneTrial {
  static final List<String> LANES = List.of("ordered", "pairs");

  private final MillraceExecutor pool;
  private final boolean isBuilt;
  private final List<Thread> threads;
  private final LaneModel model;
  private final LaneRegistry registry;
  private final List<LaneJob> jobs = new ArrayList<>();
  private Overload.Kind policy = Overload.Kind.REJECT;

  /** Takes a pool of a fixed size, and the list to which its factory adds its threads. */
  LaneTrial(MillraceExecutor pool, boolean isBuilt, int capacity, List<Thread> threads) {
    this.pool = pool;
    this.isBuilt = isBuilt;
    this.threads = threads;
    model =
        new LaneModel(pool.getMaximumPoolSize(), capacity, !(pool.getQueue() instanceof WorkQueue));
    pool.setRejectedExecutionHandler(Overload.reject());
    LANES.forEach(pool::lane);
    registry = Internals.find(pool.lane(LANES.get(0)), LaneRegistry.class);
  }

  void offer(String lane, int key, boolean withFuture) {
    LaneJob job = new LaneJob(jobs.size(), new Line(lane, key));
    jobs.add(job);
    boolean refused = false;
    try {
      send(job, withFuture);
    } catch (RejectedExecutionException e) {
      refused = true;
    }
    Room room = model.isShutdown(lane) ? Room.NO : model.roomIn(job.line);
    if (model.isShutdown(lane) || policy == Overload.Kind.REJECT) {
      expect(room == Room.EITHER || refused == (room == Room.NO), job + " had room: " + room);
      accept(job, !refused, End.REJECTED);
      return;
    }
    expect(!refused, job + " was refused");
    while (!hasRoom(job)
        && policy == Overload.Kind.DISCARD_OLDEST
        && model.oldestIn(job.line) != null) {
      leave(model.oldestIn(job.line), End.DROPPED, true);
    }
    accept(job, hasRoom(job), End.DROPPED);
  }

  /** Where the model leaves the choice to the pool, the count of drops shows what it chose. */
  private boolean hasRoom(LaneJob job) {
    Room room = model.roomIn(job.line);
    return room == Room.EITHER
        ? pool.lane(job.line.lane()).stats().dropped() == model.laneOf(job.line).count(End.DROPPED)
        : room == Room.YES;
  }

  private void accept(LaneJob job, boolean accepted, End otherwise) {
    if (accepted) {
      model.queued.add(job);
    } else {
      leave(job, otherwise, true);
    }
  }

  private void send(LaneJob job, boolean withFuture) {
    Line line = job.line;
    if (line.key() == NO_KEY) {
      ExecutorService executor = line.lane().equals(PLAIN) ? pool : pool.lane(line.lane());
      if (withFuture) {
        job.future = executor.submit(job);
      } else {
        executor.execute(job);
      }
      return;
    }
    KeyedExecutor<Integer> keyed = pool.keyed(line.lane(), model.laneOf(line).perKey);
    if (withFuture) {
      job.future = keyed.submit(line.key(), job);
    } else {
      keyed.execute(line.key(), job);
    }
  }

  private void leave(LaneJob job, End end, boolean cancelsFuture) {
    model.end(job, end);
    job.shouldBeCancelled = cancelsFuture;
  }

  void finish(int choice, boolean throwing) {
    for (LaneJob job : oneOf(model.running, choice)) {
      job.release(throwing);
      job.shouldHaveEnded = true;
      model.end(job, job.shouldBeCancelled ? End.CANCELLED : throwing ? End.FAILED : End.SUCCEEDED);
    }
  }

  /** A running task that is cancelled keeps its permit until it ends. */
  void cancel(int choice, boolean interrupt) {
    List<LaneJob> live = new ArrayList<>(model.queued);
    live.addAll(model.running);
    live.removeIf(in(PLAIN).or(job -> job.future == null || job.shouldBeCancelled));
    for (LaneJob job : oneOf(live, choice)) {
      expect(job.future.cancel(interrupt), job + " could not be cancelled");
      job.shouldBeCancelled = true;
      if (job.shouldHaveStarted) {
        job.shouldBeInterrupted |= interrupt;
      } else {
        model.end(job, End.CANCELLED);
      }
    }
  }

  void remove(int choice) {
    for (LaneJob job : oneOf(jobs, choice)) {
      boolean isQueued = model.queued.contains(job);
      expect(pool.remove(job.asQueued()) == isQueued, job + " is queued: " + isQueued);
      if (isQueued) {
        leave(job, End.REMOVED, false);
      }
    }
  }

  /** Only a builder's pool sees what is taken through its queue. */
  void poll() {
    if (isBuilt) {
      Runnable polled = pool.getQueue().poll();
      List<LaneJob> same = select(model.queued, job -> job.asQueued().equals(polled));
      expect(same.isEmpty() == model.queued.isEmpty(), "poll() returned " + polled);
      for (LaneJob job : same) {
        expect(model.oldestIn(job.line) == job, job + " was polled out of order");
        leave(job, End.REMOVED, false);
      }
    }
  }

  void clear() {
    if (isBuilt) {
      pool.getQueue().clear();
      List.copyOf(model.queued).forEach(job -> leave(job, End.REMOVED, true));
    }
  }

  void setConcurrency(String lane, int tasks) {
    if (!model.isShutdown) {
      pool.lane(lane, limits -> limits.maxConcurrency(tasks));
      model.lanes.get(lane).maxConcurrency = tasks;
    }
  }

  void setCapacity(String lane, int capacity) {
    if (!model.isShutdown) {
      pool.lane(lane, limits -> limits.queueCapacity(capacity));
      model.lanes.get(lane).capacity = capacity;
    }
  }

  void setPolicy(Overload newPolicy) {
    pool.setRejectedExecutionHandler(newPolicy);
    policy = newPolicy.kind();
  }

  void shutDown(String lane, boolean now) {
    model.lanes.get(lane).isShutdown = true;
    shutDown(pool.lane(lane), in(lane), now);
  }

  void shutDownPool(boolean now) {
    model.isShutdown = true;
    shutDown(pool, job -> true, now);
  }

  private void shutDown(ExecutorService executor, Predicate<LaneJob> itsOwn, boolean now) {
    if (!now) {
      executor.shutdown();
      return;
    }
    List<Runnable> returned = executor.shutdownNow();
    List<LaneJob> queued = select(model.queued, itsOwn);
    expectSame("the tasks returned", returned, queued);
    queued.forEach(job -> leave(job, End.RETURNED, isBuilt));
    select(model.running, itsOwn).forEach(job -> job.shouldBeInterrupted = true);
  }

  /** Waits until the pool has started all that it must, and agrees with the model. */
  void settle() {
    List<LaneJob> started = new ArrayList<>();
    long start = System.nanoTime();
    while (true) {
      try {
        followStarts(started);
        compare();
        break;
      } catch (Mismatch notYet) {
        if (System.nanoTime() - start > PATIENCE.toNanos()) {
          throw new AssertionError(notYet.getMessage() + "; the model has " + model, notYet);
        }
        Thread.yield();
      }
    }
    model.checkTurns(started);
    LanesValidator.validate(registry);
  }

  private void followStarts(List<LaneJob> started) {
    for (List<LaneJob> next = model.startable(); !next.isEmpty(); next = model.startable()) {
      List<LaneJob> begun = select(next, job -> job.runner != null);
      expect(!begun.isEmpty(), "a task waits although it could start");
      model.start(begun.get(0));
      started.add(begun.get(0));
    }
  }

  private void compare() {
    for (Thread thread : threads) {
      Thread.State state = thread.getState();
      expect(state != Thread.State.RUNNABLE && state != Thread.State.BLOCKED, "a thread is busy");
    }
    expectEqual("the active count", pool.getActiveCount(), model.running.size());
    for (LaneJob job : jobs) {
      expectEqual(job, "has started", job.runner != null, job.shouldHaveStarted);
      expectEqual(job, "was interrupted", job.wasInterrupted, job.shouldBeInterrupted);
      if (job.future != null) {
        expectEqual(job, "is cancelled", job.future.isCancelled(), job.shouldBeCancelled);
        expectEqual(
            job, "is done", job.future.isDone(), job.shouldBeCancelled || job.shouldHaveEnded);
      }
    }
    for (String name : LANES) {
      boolean isIdle = model.stats(name).running() + model.stats(name).queued() == 0;
      expectEqual("stats()", pool.lane(name).stats(), model.stats(name));
      expectEqual("isShutdown()", pool.lane(name).isShutdown(), model.isShutdown(name));
      expectEqual(
          "isTerminated()", pool.lane(name).isTerminated(), model.isShutdown(name) && isIdle);
    }
    long ended = (long) jobs.size() - model.queued.size() - model.running.size();
    expectEqual("the pool's total", pool.stats().total(), ended);
    expectEqual("the pool's queued tasks", pool.stats().queued(), model.queued.size());
    expectEqual("the pool's end", pool.isTerminated(), model.isShutdown && ended == jobs.size());
    if (isBuilt) {
      expectSame("getQueue()", new ArrayList<>(pool.getQueue()), model.queued);
    }
  }

  /** Lets every task run, in as many steps as that takes. */
  void drain() {
    while (!model.running.isEmpty()) {
      finish(0, false);
      settle();
    }
  }

  void close() throws InterruptedException {
    pool.shutdownNow();
    jobs.forEach(job -> job.release(false));
    expect(pool.awaitTermination(PATIENCE.toNanos(), NANOSECONDS), "the pool does not terminate");
    for (Thread thread : threads) {
      thread.join();
    }
    EngineValidator.validate(pool);
  }

  private static List<LaneJob> oneOf(List<LaneJob> jobs, int choice) {
    return jobs.isEmpty() ? List.of() : List.of(jobs.get(choice % jobs.size()));
  }

  private static void expectSame(String what, List<Runnable> actual, List<LaneJob> expected) {
    expectEqual(what, actual.size(), expected.size());
    expectEqual(
        what,
        new HashSet<>(actual),
        new HashSet<>(expected.stream().map(LaneJob::asQueued).toList()));
  }

  private static void expectEqual(LaneJob job, String what, boolean actual, boolean expected) {
    if (actual != expected) {
      throw new Mismatch(job + " " + what + ": " + actual);
    }
  }

  private static void expectEqual(String what, Object actual, Object expected) {
    if (!Objects.equals(actual, expected)) {
      throw new Mismatch(what + " is " + actual + ", but should be " + expected);
    }
  }

  private static void expect(boolean condition, String otherwise) {
    if (!condition) {
      throw new Mismatch(otherwise);
    }
  }

  /** It has no stack, since one is thrown at each look while the pool is still on the move. */
  @SuppressWarnings("serial") // Never serialized.
  private static final class Mismatch extends RuntimeException {
    Mismatch(String message) {
      super(message, null, false, false);
    }
  }
}
