package dev.millrace.soak;

import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Runs one round after another, and now and then a batch on a pool that lives through them all. */
final class Driver {
  private static final int SLOW_KIND_EVERY = 32;

  private final String name;
  private final SplittableRandom random;
  private final AtomicLong tasks;
  private final Consumer<Round> whenPoolEnds;
  private final Round longLived;
  private int rounds;
  private boolean hasHeldBack;

  // Read by the watchdog.
  private volatile Round current;
  private volatile long batchStart;

  Driver(Plan.Door door, SplittableRandom random, AtomicLong tasks, Consumer<Round> whenPoolEnds) {
    this.name = "soak-" + door;
    this.random = random;
    this.tasks = tasks;
    this.whenPoolEnds = whenPoolEnds;
    longLived = new Round(name + "-long-lived", Plan.random(random, door), random.split());
  }

  /** Runs batches until all the drivers together have accounted for this many tasks. */
  void runUntil(long goal) {
    while (tasks.get() < goal && Faults.first() == null) {
      if (random.nextInt(8) == 0) {
        runBatch(longLived, false);
      } else {
        // Such rounds are slow and so are rare, but even a short soak must see a kind held back.
        boolean slowKind = !hasHeldBack || rounds % SLOW_KIND_EVERY == 0;
        Plan plan = slowKind ? Plan.withASlowKind(random) : Plan.random(random);
        Round round = new Round(name + "-round" + ++rounds, plan, random.split());
        runBatch(round, true);
        hasHeldBack |= round.heldBackAKind();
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
      int size =
          round.plan.has(Plan.Trait.SLOW_KIND)
              ? round.plan.largestBatch()
              : random.nextInt(random.nextInt(4) == 0 ? 100 : round.plan.largestBatch());
      tasks.addAndGet(round.runBatch(size, isLast));
      if (isLast) {
        whenPoolEnds.accept(round);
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
