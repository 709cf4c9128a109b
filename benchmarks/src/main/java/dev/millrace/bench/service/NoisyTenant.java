package dev.millrace.bench.service;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.bench.measure.Work;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One run in which a noisy tenant keeps a backlog, and a quiet one submits one task at a time. The
 * noisy tenant's tasks are the pool's first class, and the quiet one's its second.
 */
final class NoisyTenant {
  private static final int TASK_MILLIS = 5;
  private static final int PAUSE_MILLIS = 20;
  private static final int LAST_PROBE_SECONDS = 4;
  private static final int GIVE_UP_SECONDS = 60;

  private final Pool pool;
  private final AtomicLong started = new AtomicLong();

  /** Written by the driver. */
  private long submitted;

  /**
   * What one task of the quiet tenant waited for.
   *
   * @param tasksAhead the noisy tasks that started after it was accepted, and before it started
   */
  record Probe(long tasksAhead, Wait delay) {}

  private NoisyTenant(Pool pool) {
    this.pool = pool;
  }

  /** Returns up to so many probes, and fewer if they are slow. Stops the pool. */
  static List<Probe> run(Pool pool, int backlog, int most)
      throws InterruptedException, ExecutionException {
    var run = new NoisyTenant(pool);
    List<Probe> probes = new ArrayList<>();
    long end = System.nanoTime() + SECONDS.toNanos(LAST_PROBE_SECONDS);
    try {
      do {
        run.fillTo(backlog);
        pause(PAUSE_MILLIS);
        run.fillTo(backlog);
        probes.add(run.probe());
      } while (probes.size() < most && System.nanoTime() - end < 0);
      return probes;
    } finally {
      pool.shutdownNow();
    }
  }

  private void fillTo(int backlog) {
    for (long goal = started.get() + backlog; submitted < goal; submitted++) {
      pool.first().execute(this::noisyTask);
    }
  }

  private void noisyTask() {
    started.incrementAndGet();
    try {
      pause(TASK_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt(); // The run is over.
    }
  }

  private Probe probe() throws InterruptedException, ExecutionException {
    record Start(long noisyTasks, long nanos) {}
    var start = new CompletableFuture<Start>();
    long submittedNanos = System.nanoTime();
    pool.second().execute(() -> start.complete(new Start(started.get(), System.nanoTime())));
    long before = started.get();
    Start seen = start.orTimeout(GIVE_UP_SECONDS, SECONDS).get();
    return new Probe(
        Math.max(0, seen.noisyTasks() - before),
        new Wait((double) (seen.nanos() - submittedNanos) / 1e6, true));
  }

  private static void pause(int millis) throws InterruptedException {
    Work.sleepUntil(System.nanoTime() + Math.round(Work.about(millis) * 1e6));
  }
}
