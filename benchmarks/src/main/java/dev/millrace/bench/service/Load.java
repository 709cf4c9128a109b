package dev.millrace.bench.service;

import dev.millrace.bench.measure.Saturation;
import dev.millrace.bench.measure.Work;
import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;

/**
 * What a service asks of its pool, and what the pool must achieve.
 *
 * @param flows makes the tasks of one run, with whatever they share
 * @param scored which tasks count, by when they are due; a run lasts at least until its end
 */
record Load(
    String key,
    String title,
    Cpus cpus,
    Supplier<List<Flow>> flows,
    Interval scored,
    Target target) {

  private static final int COMPUTE_SECONDS = 4;

  /** Runs this load once, on a new pool. */
  Score run(Contender contender, long seed) throws InterruptedException, IOException {
    Trial trial = new Trial(key, flows.get(), seed);
    Pool pool = contender.pools().get();
    try (Burners burners = new Burners()) {
      if (cpus == Cpus.CONTENDED) {
        burners.start(Contender.CPUS, scored.to() + Trial.GRACE_SECONDS);
      } else if (cpus == Cpus.BUSY_BEFORE) {
        new Saturation(pool.executors().get(0)).record(List.of(Work.cpu(4)), COMPUTE_SECONDS);
      }
      Trial.Result run =
          trial.run(pool, scored.to(), target.judgesWaits() ? Trial.GRACE_SECONDS : 0);
      return Score.of(
          run.outcomes(), scored, run.giveUpSeconds(), target.waitMillis(), run.peakThreads());
    } finally {
      pool.shutdownNow(); // In case the trial never began.
    }
  }

  /** What keeps the CPUs busy. Only with {@link #IDLE} may runs be side by side. */
  enum Cpus {
    /** Nothing: the tasks only wait. */
    IDLE,
    /** The load's own tasks. */
    BUSY,
    /** A backlog of computations in the same pool, which ends as the load begins. */
    BUSY_BEFORE,
    /** The load's own tasks, and as many other processes as there are CPUs. */
    CONTENDED
  }

  /** Seconds of a run, including the first bound and excluding the second. */
  record Interval(double from, double to) {
    boolean contains(double seconds) {
      return seconds >= from && seconds < to;
    }

    double seconds() {
      return to - from;
    }
  }
}
