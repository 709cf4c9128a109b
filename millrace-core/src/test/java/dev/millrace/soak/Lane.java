package dev.millrace.soak;

import dev.millrace.stats.PoolStats;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Runs one round after another, and now and then a batch on a pool that lives through them all. */
final class Lane {

  private final String name;
  private final SplittableRandom random;
  private final AtomicLong tasks;
  private final Consumer<PoolStats> whenPoolEnds;
  private final Round longLived;
  private int rounds;

  // Read by the watchdog.
  private volatile Round current;
  private volatile long batchStart;

  Lane(
      Plan.Door door, SplittableRandom random, AtomicLong tasks, Consumer<PoolStats> whenPoolEnds) {
    this.name = "lane-" + door;
    this.random = random;
    this.tasks = tasks;
    this.whenPoolEnds = whenPoolEnds;
    longLived = new Round(name + "-long-lived", Plan.random(random, door), random.split());
  }

  /** Runs batches until all the lanes together have accounted for this many tasks. */
  void runUntil(long goal) {
    while (tasks.get() < goal && Faults.first() == null) {
      if (random.nextInt(8) == 0) {
        runBatch(longLived, false);
      } else {
        runBatch(new Round(name + "-round" + ++rounds, Plan.random(random), random.split()), true);
      }
    }
  }

  void finish() {
    runBatch(longLived, true);
  }

  private void runBatch(Round round, boolean isLast) {
    batchStart = System.nanoTime();
    current = round;
    try {
      // Small batches make a shutdown meet a pool that is still starting its threads.
      int size = random.nextInt(random.nextInt(4) == 0 ? 100 : round.plan.largestBatch());
      tasks.addAndGet(round.runBatch(size, isLast));
      if (isLast) {
        whenPoolEnds.accept(round.target.stats().get());
      }
    } catch (InterruptedException | RuntimeException | Error e) {
      Faults.report(new AssertionError(round.toString(), e));
    }
    current = null;
  }

  /** Returns the round whose batch has taken longer than the limit, or null. */
  Round overdue(Duration limit) {
    Round round = current;
    return round != null && System.nanoTime() - batchStart > limit.toNanos() ? round : null;
  }
}
