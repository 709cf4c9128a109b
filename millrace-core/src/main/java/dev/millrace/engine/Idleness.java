package dev.millrace.engine;

import dev.millrace.engine.lane.LaneRegistry;
import dev.millrace.engine.lane.Lanes;
import dev.millrace.engine.state.RunState;
import dev.millrace.engine.task.QueuedTask;
import dev.millrace.engine.worker.Worker;
import dev.millrace.internal.support.Text;
import dev.millrace.internal.wait.Poller;
import dev.millrace.stats.RunningTask;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Delayed;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Finds out, from the outside, whether a pool has anything left to do. Tasks pay nothing for it.
 *
 * <p>A task is in the queue, or with a worker that {@link RunState} counts, or has been counted as
 * ended; and it enters each of these before it leaves the one before. A scan reads them in that
 * order. A worker is back in its wait only after the figures and the listeners have had its task.
 * Work that moves against the scan comes from a task that then ends, so the pool is idle if two
 * scans find nothing and {@link #progress} is the same before and after them.
 *
 * <p>A worker also looks as if it waits for an instant after it has taken a task. Our own queues
 * count the workers that hold none. On a user's queue, each is woken and seen to wait again.
 */
public final class Idleness {
  private static final int MAX_NAMED = 5;
  private static final int MAX_STACKS = 1_000;

  /** How long one round of wake-ups may take before it is tried again. */
  private static final long MAX_WAKE_NANOS = 1_000_000_000;

  private final Engine engine;

  public Idleness(Engine engine) {
    this.engine = engine;
  }

  /** Implements {@code awaitIdle}. */
  public void await(Duration timeout) throws InterruptedException, TimeoutException {
    if (Objects.requireNonNull(timeout, "timeout").isNegative()) {
      throw new IllegalArgumentException("timeout must be zero or more, but was " + timeout);
    }
    if (isOwnThread()) {
      throw new IllegalStateException(
          engine.traits.label()
              + " cannot become idle while its own task or listener waits for that. Call awaitIdle"
              + " from another thread.");
    }
    long nanos = TimeUnit.NANOSECONDS.convert(timeout);
    if (!new Poller().await(() -> isIdle() && (!flushReports() || isIdle()), nanos)) {
      String work = describeWork();
      throw new TimeoutException(
          engine.traits.label()
              + " was not idle within "
              + Text.duration(nanos)
              + (work.isEmpty() ? ": tasks kept coming." : "." + work));
    }
  }

  boolean isOwnThread() {
    return engine.registry.isWorkerThread()
        || engine.helpers.isHelperThread()
        || engine.guard.hasEntered(Thread.currentThread());
  }

  long progress() {
    return engine.registry.completed() + engine.helpers.completed();
  }

  /** Tells the listener of the stages' failures that it would otherwise hear of seconds later. */
  boolean flushReports() {
    return engine.failures.unread.tellListener();
  }

  private boolean isIdle() {
    long before = progress();
    return scan() && (countsIdleWorkers() || allWaitAgain()) && scan() && progress() == before;
  }

  private boolean scan() {
    Lanes lanes = engine.queue.lanes();
    // On a manual clock, a task that waits for its lane's rate is like a timer that is not due.
    boolean waitsInLane = lanes != null && engine.clock == null && lanes.queued() > 0;
    return !waitsInLane
        && !engine.queue.hasDue()
        && !engine.registry.anyBusy() // The quick way to say no.
        && idleWorkers(worker -> false) >= 0
        && !isAboutToTerminate()
        && !helpersHaveWork();
  }

  /**
   * Returns how many workers wait and hold no task, or -1 if any other is not blocked. Every worker
   * and spare that is not waiting for a task is given to {@code isBlocked}.
   */
  int idleWorkers(Predicate<Worker> isBlocked) {
    int counted = engine.state.workers();
    int found = 0;
    int waiting = 0;
    int blockedInCallback = 0;
    boolean anyBusy = false;
    List<Worker> workers = new ArrayList<>();
    engine.registry.forEach(workers::add);
    for (Worker worker : workers) {
      found += worker.isSpare() ? 0 : 1;
      if (worker.thread.isWaiting()) {
        waiting++;
      } else if (!isBlocked.test(worker)) {
        anyBusy = true;
      } else if (worker.isMarkedIdle() && engine.queue.countsIdleWorkers()) {
        blockedInCallback++;
      }
    }
    boolean quiet =
        !anyBusy
            && (!countsIdleWorkers()
                || Math.max(engine.queue.idleWorkers(), 0) >= waiting + blockedInCallback)
            && found == counted // Or a worker is starting or ending.
            && found == engine.state.workers();
    return quiet ? waiting : -1;
  }

  /** A constructor's queue may be the user's own, or shared with another pool. */
  private boolean countsIdleWorkers() {
    return engine.traits.fromBuilder() || engine.traits.isScheduler();
  }

  /** Wakes the waiting workers, and returns whether each has then begun a new wait or has ended. */
  private boolean allWaitAgain() {
    Map<Worker, Integer> waits = new HashMap<>();
    engine.registry.forEach(worker -> waits.put(worker, worker.thread.waits()));
    engine.registry.wakeIdle(Integer.MAX_VALUE);
    Predicate<Worker> inSameWait =
        worker -> Objects.equals(waits.get(worker), worker.thread.waits());
    try {
      new Poller()
          .await(
              () -> !engine.registry.any(inSameWait) || engine.registry.any(Worker::isActive),
              MAX_WAKE_NANOS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt(); // The caller's own wait throws it.
    }
    return !engine.registry.any(inSameWait);
  }

  /** Returns whether the pool is shut down and has no task left, and so is ending its threads. */
  boolean isAboutToTerminate() {
    return !engine.state.isRunning()
        && !engine.state.isTerminated()
        && engine.queue.isEmpty()
        && !engine.registry.any(Worker::isActive)
        && !engine.helpers.isBusy();
  }

  private boolean helpersHaveWork() {
    return engine.helpers.hasWork(false, (thread, run) -> false);
  }

  /** Returns an indented line for each of the first tasks that are running or due. */
  String describeWork() {
    List<Object> queued = queuedTasks();
    List<RunningTask> running =
        engine.snapshots().running(engine.registry.threadCount() <= MAX_STACKS);
    if (queued.isEmpty()) {
      queued = queuedTasks(); // A task that reschedules itself may have gone back.
    }
    StringBuilder text = new StringBuilder();
    append(text, "running", running, Idleness::describe);
    append(text, "queued", queued, Text::oneLine);
    if (text.isEmpty() && helpersHaveWork()) {
      text.append("\n  running: a listener, or a callback of a stage");
    }
    return text.toString();
  }

  private List<Object> queuedTasks() {
    List<Object> tasks = new ArrayList<>();
    engine.queue.forEachPlain(
        entry -> {
          QueuedTask queued = engine.wrappers.inspect(entry);
          if (!(queued.future instanceof Delayed timer)
              || timer.getDelay(TimeUnit.NANOSECONDS) <= 0) {
            tasks.add(queued.userTask());
          }
        });
    LaneRegistry lanes = engine.laneRegistry();
    if (lanes != null) {
      lanes.contents.snapshot(Integer.MAX_VALUE).forEach(task -> tasks.add(task.entry.userTask()));
    }
    return tasks;
  }

  /** A lambda's own text says little, so this adds the first frame that is not the JDK's. */
  private static String describe(RunningTask task) {
    return Text.oneLine(task.task())
        + " on "
        + task.thread()
        + task.stack().stream()
            .filter(frame -> !"java.base".equals(frame.getModuleName()))
            .findFirst()
            .map(frame -> ", at " + frame)
            .orElse("");
  }

  private static <T> void append(
      StringBuilder text, String state, List<T> tasks, Function<T, String> describe) {
    for (T task : tasks.subList(0, Math.min(tasks.size(), MAX_NAMED))) {
      text.append("\n  ").append(state).append(": ").append(describe.apply(task));
    }
    if (tasks.size() > MAX_NAMED) {
      text.append("\n  ").append(state).append(": ").append(tasks.size() - MAX_NAMED + " more");
    }
  }
}
