package dev.millrace.stress;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;

/**
 * Races an actor against what a pool's worker does just after a task.
 *
 * <p>A worker cannot be an actor. So one actor submits {@link #task} and then sleeps, which leaves
 * its CPU to the worker; the other sets off as that task ends.
 */
final class WorkerRace {
  private final StartingLine line = new StartingLine();
  private final CompletableFuture<Void> submitted = new CompletableFuture<>();
  private final CountDownLatch running = new CountDownLatch(1);
  private final CountDownLatch over = new CountDownLatch(1);

  void task() {
    submitted.join();
    running.countDown();
    line.cross(1_000);
  }

  /** For the actor that submitted the task. The other sees all that it did before. */
  void standAside() {
    submitted.complete(null);
    Watchdog.opens(over);
  }

  /** For the other actor: returns at about the time when the task ends. */
  void awaitEndOfTask() {
    submitted.join();
    Watchdog.opens(running);
    line.cross(3_000);
  }

  /** Ends the sample, and returns whether the pool terminated. */
  boolean finish(ExecutorService pool) {
    pool.shutdownNow();
    boolean terminated = Watchdog.terminates(pool);
    over.countDown();
    return terminated;
  }
}
