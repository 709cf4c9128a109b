package dev.millrace.agent.probe;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.agent.support.FutureResults;
import dev.millrace.engine.helper.Preload;
import dev.millrace.engine.report.Timings;
import dev.millrace.stats.TaskTimes;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * Takes two pools through every hook before the application starts. That checks the patches on this
 * JDK, whose private methods they depend on. It also initializes the hooks' classes, the JDK's
 * among them, which an application's short stack or full heap could leave broken.
 *
 * <p>It must not create the common pool, which {@code main} may have yet to configure. Initializing
 * {@code CompletableFuture} does that, and so does a worker's wait on an empty queue. So a gate
 * holds each pool's worker until the pool has been shut down.
 */
public final class Rehearsal {
  private static final long LIMIT_SECONDS = 30;

  private Rehearsal() {}

  /** Throws an {@link IllegalStateException} if the hooks have not seen what happened. */
  @SuppressWarnings("FutureReturnValueIgnored") // The probes tell how they end.
  public static void run(Probes probes, ThreadFactory threads) throws InterruptedException {
    Runnable failing =
        () -> {
          throw new IllegalStateException("Thrown on purpose");
        };
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            1,
            1,
            0,
            SECONDS,
            new ArrayBlockingQueue<>(1),
            threads,
            new ThreadPoolExecutor.DiscardPolicy());
    Semaphore gate = new Semaphore(0);
    pool.execute(gate::acquireUninterruptibly);
    pool.submit(failing);
    pool.execute(failing);
    expect(probes, pool, gate, 1);

    ScheduledThreadPoolExecutor timers = new ScheduledThreadPoolExecutor(1, threads);
    timers.execute(gate::acquireUninterruptibly);
    timers.execute(failing);
    expect(probes, timers, gate, 0);

    UnwrappedTask.checkStages();
    Preload.initialize(FutureResults.class);
  }

  /** Two tasks are to run: the one at the gate, and one that fails. */
  private static void expect(Probes probes, ThreadPoolExecutor pool, Semaphore gate, int rejected)
      throws InterruptedException {
    pool.shutdown();
    gate.release();
    JdkProbe probe = probes.find(pool);
    String seen = "nothing";
    if (pool.awaitTermination(LIMIT_SECONDS, SECONDS) && probe != null) {
      TaskTimes times = probe.times();
      seen = counts(times.waitCount(), times.runCount(), probe.failed(), probe.rejected());
    }
    int timed = Timings.ON ? 2 : 0;
    String expected = counts(timed, timed, 1, rejected);
    if (!seen.equals(expected)) {
      throw new IllegalStateException("The hooks saw " + seen + ", and not " + expected);
    }
  }

  private static String counts(long waited, long ran, long failed, long rejected) {
    return waited + " waited, " + ran + " ran, " + failed + " failed, " + rejected + " rejected";
  }
}
