package dev.millrace.bench.measure;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.commons.math3.stat.StatUtils;

/**
 * Sends probes on a fixed timetable, whether or not the earlier ones have run, and records how late
 * each one starts.
 *
 * <p>The generator sleeps between probes, so that it takes no core from the workers. Its own
 * oversleeping is left out of the delays: it is the same for every pool, and would pull every ratio
 * towards 1. Time that a probe loses because the pool held up an earlier call is counted.
 */
public final class OpenLoop {
  /** The pace of every open-loop workload. */
  public static final long PERIOD_NANOS = 500_000;

  private static final int WARM_UP_PROBES = 20_000;
  private static final long WARM_UP_PERIOD_NANOS = 20_000;

  private final double[] lateMicros;
  private final Probe[] probes;
  private final CountDownLatch unfinished;

  /** Prepares the given number of probes, for one {@link #run}. */
  public OpenLoop(int count) {
    lateMicros = new double[count];
    unfinished = new CountDownLatch(count);
    probes = new Probe[count];
    for (int i = 0; i < count; i++) {
      probes[i] = new Probe(i);
    }
  }

  /** Sends enough probes for the JIT compiler, which at the real pace would take ten seconds. */
  public static void warmUp(Consumer<Probe> sender) throws InterruptedException {
    // In parts that fit any pool's queue, however long its workers are held up.
    for (int part = 0; part < 4; part++) {
      new OpenLoop(WARM_UP_PROBES / 4).run(WARM_UP_PERIOD_NANOS, sender);
    }
  }

  /** Gives each probe to the sender in its turn, and waits until all have run. */
  public void run(long periodNanos, Consumer<Probe> sender) throws InterruptedException {
    long slot = System.nanoTime();
    long heldUpNanos = 0;
    for (Probe probe : probes) {
      slot += periodNanos;
      long now = System.nanoTime();
      while (now - slot < 0) {
        LockSupport.parkNanos(slot - now);
        now = System.nanoTime();
      }
      probe.due = now - heldUpNanos;
      sender.accept(probe);
      heldUpNanos = Math.max(0, heldUpNanos + (System.nanoTime() - now) - periodNanos);
    }
    unfinished.await();
  }

  /** Returns a percentile, above 0 and up to 100, of how late the probes started. */
  public double lateMicros(double percentile) {
    return StatUtils.percentile(lateMicros, percentile);
  }

  /** A task that records how long after its due time it starts. It is due when it is sent. */
  public final class Probe implements Runnable {
    private final int index;

    /** Written by the generator before it sends the probe. */
    private long due;

    private Probe(int index) {
      this.index = index;
    }

    /** Makes the probe due later. Call this before handing it over. */
    public void postpone(long nanos) {
      due += nanos;
    }

    @Override
    public void run() {
      lateMicros[index] = (System.nanoTime() - due) / 1e3;
      unfinished.countDown();
    }
  }
}
