package dev.millrace.bench.service;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.bench.measure.Work;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalDouble;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One run of a load on a new pool. Tasks are submitted when they are due, whatever became of the
 * earlier ones. Once the run is scored, the tasks that are still running are interrupted.
 */
final class Trial {
  /** How long after the scored interval a task may still start, where waits are judged. */
  static final int GRACE_SECONDS = 3;

  private static final int STOP_SECONDS = 30;

  private final String name;
  private final List<Task> timetable = new ArrayList<>();
  private final AtomicInteger running = new AtomicInteger();

  /** Counts the tasks that have neither started nor been refused. */
  private final CountDownLatch pending;

  /** Written by the driver before it submits the first task. */
  private long startNanos;

  /** Written by the driver. */
  private volatile boolean stopped;

  /** Written by any task that fails before the run is stopped. */
  private volatile @Nullable Exception failure;

  /** What became of each task, up to the time at which the run was given up. */
  record Result(List<Outcome> outcomes, double giveUpSeconds, int peakThreads) {}

  Trial(String name, List<Flow> flows, long seed) {
    this.name = name;
    SplittableRandom random = new SplittableRandom(seed);
    for (Flow flow : flows) {
      for (double due : flow.dueSeconds().apply(random.split()).toArray()) {
        timetable.add(
            flow.secondClass() ? new SecondTask(due, flow.work()) : new Task(due, flow.work()));
      }
    }
    timetable.sort(Comparator.comparingDouble(task -> task.dueSeconds));
    pending = new CountDownLatch(timetable.size());
  }

  /** Runs until the end, and for the grace after it while tasks wait. Then it stops the pool. */
  Result run(Pool pool, double endSeconds, double graceSeconds) throws InterruptedException {
    try {
      return measure(pool, endSeconds, endSeconds + graceSeconds);
    } finally {
      stop(pool);
    }
  }

  private Result measure(Pool pool, double end, double giveUp) throws InterruptedException {
    startNanos = System.nanoTime();
    for (Task task : timetable) {
      Work.sleepUntil(nanosAt(task.dueSeconds));
      if (System.nanoTime() - nanosAt(giveUp) > 0) {
        break; // The pool has held up its submitter for all that time.
      }
      try {
        (task instanceof SecondTask ? pool.second() : pool.first()).execute(task);
      } catch (RejectedExecutionException e) {
        task.refused = true;
        pending.countDown(); // It never starts, and so is scored as late.
      }
    }
    Work.sleepUntil(nanosAt(end));
    pending.await(nanosAt(giveUp) - System.nanoTime(), NANOSECONDS);
    int peakThreads = pool.peakThreads().getAsInt();
    List<Outcome> outcomes = timetable.stream().map(Task::outcome).toList();
    if (failure != null) {
      throw new IllegalStateException("A task of the load \"" + name + "\" failed", failure);
    }
    return new Result(outcomes, giveUp, peakThreads);
  }

  /** Fails if a task goes on running, since it would disturb every later run. */
  private void stop(Pool pool) throws InterruptedException {
    stopped = true;
    pool.shutdownNow();
    long deadline = System.nanoTime() + SECONDS.toNanos(STOP_SECONDS);
    while (running.get() > 0) {
      if (System.nanoTime() - deadline > 0) {
        throw new IllegalStateException(
            "%d tasks of the load \"%s\" still run %d s after shutdownNow()"
                .formatted(running.get(), name, STOP_SECONDS));
      }
      MILLISECONDS.sleep(10);
    }
    for (ExecutorService executor : pool.executors()) {
      executor.awaitTermination(2, SECONDS);
    }
  }

  private long nanosAt(double seconds) {
    return startNanos + Math.round(seconds * 1e9);
  }

  private OptionalDouble now() {
    return OptionalDouble.of((System.nanoTime() - startNanos) / 1e9);
  }

  private class Task implements Runnable {
    private final double dueSeconds;
    private final Work work;

    /** Written by the worker that runs the task. */
    private volatile OptionalDouble started = OptionalDouble.empty();

    /** Written by the same worker. */
    private volatile OptionalDouble ended = OptionalDouble.empty();

    /** Written by the driver. */
    private boolean refused;

    Task(double dueSeconds, Work work) {
      this.dueSeconds = dueSeconds;
      this.work = work;
    }

    Outcome outcome() {
      return new Outcome(dueSeconds, this instanceof SecondTask, refused, started, ended);
    }

    @Override
    public void run() {
      started = now();
      pending.countDown();
      // Before the read of stopped, and paired with stop(), which writes that and then reads this.
      // In the other order, work could begin after stop() had seen none running.
      running.incrementAndGet();
      try {
        if (!stopped) {
          work.perform();
          ended = now();
        }
      } catch (Exception e) {
        if (!stopped) {
          failure = e;
        }
      } finally {
        running.decrementAndGet();
      }
    }
  }

  /** Differs only in its class, by which a pool could tell tasks apart. */
  private final class SecondTask extends Task {
    SecondTask(double dueSeconds, Work work) {
      super(dueSeconds, work);
    }
  }
}
