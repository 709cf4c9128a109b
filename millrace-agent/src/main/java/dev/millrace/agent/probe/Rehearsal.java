package dev.millrace.agent.probe;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * Takes two pools through every hook before the application starts. That checks the patches on this
 * JDK, whose private methods they depend on. It also initializes the hooks' classes, the JDK's
 * among them, which an application's short stack or full heap could leave broken.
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
            new ArrayBlockingQueue<>(2),
            threads,
            new ThreadPoolExecutor.DiscardPolicy());
    Semaphore gate = new Semaphore(0);
    pool.execute(gate::acquireUninterruptibly);
    pool.submit(failing);
    CompletableFuture.runAsync(failing, pool);
    pool.execute(failing);
    gate.release();
    expect(probes, pool, "3 waited, 3 ran, 2 failed, 1 rejected");

    ScheduledThreadPoolExecutor timers = new ScheduledThreadPoolExecutor(1, threads);
    timers.execute(failing);
    expect(probes, timers, "1 waited, 1 ran, 1 failed, 0 rejected");
  }

  private static void expect(Probes probes, ThreadPoolExecutor pool, String expected)
      throws InterruptedException {
    pool.shutdown();
    JdkProbe probe = probes.find(pool);
    String seen = "nothing";
    if (pool.awaitTermination(LIMIT_SECONDS, SECONDS) && probe != null) {
      seen =
          probe.times().waitCount()
              + " waited, "
              + probe.times().runCount()
              + " ran, "
              + probe.failed()
              + " failed, "
              + probe.rejected()
              + " rejected";
    }
    if (!seen.equals(expected)) {
      throw new IllegalStateException("The hooks saw " + seen + ", and not " + expected);
    }
  }
}
