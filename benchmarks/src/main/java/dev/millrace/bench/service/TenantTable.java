package dev.millrace.bench.service;

import dev.millrace.ExecutorBuilder;
import dev.millrace.KeyedExecutor;
import dev.millrace.MillraceExecutor;
import dev.millrace.bench.measure.Runs;
import dev.millrace.bench.report.LiveReport;
import dev.millrace.bench.service.NoisyTenant.Probe;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;

/** Measures how many of a noisy tenant's tasks a quiet one waits for, under a limit for each. */
final class TenantTable {
  static final String KEY = "tenants";

  private static final int BACKLOG = 5_000;
  private static final int THREADS = 4;
  private static final int MOST_TASKS_AHEAD = 2;

  private TenantTable() {}

  static void print(LiveReport report, Method method)
      throws IOException, InterruptedException, ExecutionException {
    report.print(
        """

        `tenants`: one tenant has 5,000 tasks of 5 ms waiting, and another submits one task, time \
        after time for up to 4 s. "Tasks ahead" are the first one's that start while it waits.
        """);
    report.print(
        Runs.header(
            List.of(
                "Limit per tenant",
                "Pool",
                "Probes",
                "Median tasks ahead",
                "Most",
                "Median wait",
                "Longest",
                "Target")));
    // The first limit leaves a thread free. Under the second, the tenants must take turns.
    for (int limit : method.quick ? List.of(THREADS) : List.of(THREADS - 1, THREADS)) {
      for (Contender contender : ours(limit)) {
        report.print(row(limit, contender, method, true));
      }
      for (Contender rival : method.onlyMillrace ? List.<Contender>of() : rivals(limit)) {
        report.print(row(limit, rival, method, false));
      }
    }
  }

  private static String row(int limit, Contender contender, Method method, boolean judged)
      throws InterruptedException, ExecutionException {
    List<Probe> probes = NoisyTenant.run(contender.pools().get(), BACKLOG, method.quick ? 20 : 100);
    long most = probes.stream().mapToLong(Probe::tasksAhead).max().orElseThrow();
    List<Wait> waits = probes.stream().map(Probe::delay).toList();
    return Runs.row(
        List.of(
            String.valueOf(limit),
            contender.name(),
            String.valueOf(probes.size()),
            "%,.0f".formatted(Runs.median(probes, probe -> (double) probe.tasksAhead())),
            "%,d".formatted(most),
            Wait.median(waits).describe(),
            Wait.percentile(waits, 100).describe(),
            judged
                ? "at most %d: %s"
                    .formatted(MOST_TASKS_AHEAD, Runs.verdict(most <= MOST_TASKS_AHEAD))
                : ""));
  }

  private static List<Contender> ours(int limit) {
    return List.of(
        new Contender(
            "Millrace, 4 threads", () -> keyed(builder().threads(THREADS).build(), limit)),
        new Contender("Millrace, self-sizing", () -> keyed(builder().build(), limit)));
  }

  private static List<Contender> rivals(int limit) {
    return List.of(
        new Contender("JDK fixed 4, semaphore in the task", () -> semaphoreInTask(limit)),
        new Contender(
            "JDK fixed 4, semaphore taken by a thread per tenant", () -> semaphoreInFront(limit)));
  }

  private static ExecutorBuilder builder() {
    return MillraceExecutor.builder("service");
  }

  private static Pool keyed(MillraceExecutor pool, int limit) {
    KeyedExecutor<String> tenants = pool.keyed(KEY, limit);
    return Pool.of(pool)
        .through(task -> tenants.execute("noisy", task), task -> tenants.execute("quiet", task));
  }

  /** The backlog is in the pool's queue, and a task that waits for its permit holds a thread. */
  static Pool semaphoreInTask(int limit) {
    ThreadPoolExecutor pool = Contender.fixed(THREADS);
    return Pool.of(pool)
        .through(limited(limit, pool, Runnable::run), limited(limit, pool, Runnable::run));
  }

  /** The backlog is outside the pool, and each tenant costs a thread that waits for permits. */
  static Pool semaphoreInFront(int limit) {
    ThreadPoolExecutor pool = Contender.fixed(THREADS);
    ExecutorService noisy = Contender.fixed(1);
    ExecutorService quiet = Contender.fixed(1);
    return new Pool(
        List.of(noisy, quiet, pool),
        () -> pool.getLargestPoolSize() + 2,
        limited(limit, noisy, pool),
        limited(limit, quiet, pool));
  }

  /** Returns one tenant's executor, which takes a permit on one executor and runs on the other. */
  private static Executor limited(int limit, Executor acquiring, Executor running) {
    Semaphore permits = new Semaphore(limit, true);
    return task ->
        acquiring.execute(
            () -> {
              try {
                permits.acquire();
                running.execute(() -> runAndRelease(task, permits));
              } catch (InterruptedException | RejectedExecutionException e) {
                Thread.currentThread().interrupt(); // Both mean that the pool has been stopped.
              }
            });
  }

  private static void runAndRelease(Runnable task, Semaphore permits) {
    try {
      task.run();
    } finally {
      permits.release();
    }
  }
}
