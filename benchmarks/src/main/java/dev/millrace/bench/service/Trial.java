package dev.millrace.bench.service;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.bench.measure.Saturation;
import dev.millrace.bench.measure.Work;
import dev.millrace.bench.service.Contender.Pool;
import dev.millrace.bench.service.Load.Cpus;
import dev.millrace.bench.service.Score.Outcome;
import java.io.IOException;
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

  private static final int COMPUTE_SECONDS = 4;
  private static final int STOP_SECONDS = 30;

  private final Load load;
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

  Trial(Load load, long seed) {
    this.load = load;
    SplittableRandom random = new SplittableRandom(seed);
    for (Flow flow : load.flows().get()) {
      for (double due : flow.dueSeconds().apply(random.split()).toArray()) {
        timetable.add(
            flow.secondClass() ? new SecondTask(due, flow.work()) : new Task(due, flow.work()));
      }
    }
    timetable.sort(Comparator.comparingDouble(task -> task.dueSeconds));
    pending = new CountDownLatch(timetable.size());
  }

  Score run(Contender contender) throws InterruptedException, IOException {
    Pool pool = contender.pools().get();
    try (Burners burners = new Burners()) {
      if (load.cpus() == Cpus.CONTENDED) {
        burners.start(Contender.CPUS, load.scored().to() + GRACE_SECONDS);
      } else if (load.cpus() == Cpus.BUSY_BEFORE) {
        new Saturation(pool.executor()).record(List.of(Work.cpu(4)), COMPUTE_SECONDS);
      }
      return measure(pool);
    } finally {
      stop(pool.executor());
    }
  }

  private Score measure(Pool pool) throws InterruptedException {
    double giveUp = load.scored().to() + (load.target().judgesWaits() ? GRACE_SECONDS : 0);
    startNanos = System.nanoTime();
    for (Task task : timetable) {
      Work.sleepUntil(nanosAt(task.dueSeconds));
      if (System.nanoTime() - nanosAt(giveUp) > 0) {
        break; // The pool has held up its submitter for all that time.
      }
      try {
        pool.executor().execute(task);
      } catch (RejectedExecutionException e) {
        pending.countDown(); // It never starts, and so is scored as late.
      }
    }
    Work.sleepUntil(nanosAt(load.scored().to()));
    pending.await(nanosAt(giveUp) - System.nanoTime(), NANOSECONDS);
    int peakThreads = pool.peakThreads().getAsInt();
    List<Outcome> outcomes =
        timetable.stream().map(task -> new Outcome(task.dueSeconds, task.started)).toList();
    if (failure != null) {
      throw new IllegalStateException("A task of the load \"" + load.key() + "\" failed", failure);
    }
    return Score.of(outcomes, load.scored(), giveUp, load.target().waitMillis(), peakThreads);
  }

  /** Fails if a task goes on running, since it would disturb every later run. */
  private void stop(ExecutorService executor) throws InterruptedException {
    stopped = true;
    executor.shutdownNow();
    long deadline = System.nanoTime() + SECONDS.toNanos(STOP_SECONDS);
    while (running.get() > 0) {
      if (System.nanoTime() - deadline > 0) {
        throw new IllegalStateException(
            "%d tasks of the load \"%s\" still run %d s after shutdownNow()"
                .formatted(running.get(), load.key(), STOP_SECONDS));
      }
      MILLISECONDS.sleep(10);
    }
    executor.awaitTermination(2, SECONDS);
  }

  private long nanosAt(double seconds) {
    return startNanos + Math.round(seconds * 1e9);
  }

  private class Task implements Runnable {
    private final double dueSeconds;
    private final Work work;

    /** Written by the worker that runs the task. */
    private volatile OptionalDouble started = OptionalDouble.empty();

    Task(double dueSeconds, Work work) {
      this.dueSeconds = dueSeconds;
      this.work = work;
    }

    @Override
    public void run() {
      started = OptionalDouble.of((System.nanoTime() - startNanos) / 1e9);
      pending.countDown();
      // Before the read of stopped, and paired with stop(), which writes that and then reads this.
      // In the other order, work could begin after stop() had seen none running.
      running.incrementAndGet();
      try {
        if (!stopped) {
          work.perform();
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
