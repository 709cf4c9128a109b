package dev.millrace.bench.pool;

import java.util.List;
import java.util.Objects;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The speed limit for passing tasks between two cores: a ring for one submitter and one worker, in
 * which nobody ever sleeps, counts or compares and swaps. It is no pool.
 */
final class Ring extends AbstractExecutorService {
  /** Several bursts, so the submitter never finds it full. */
  private static final int LENGTH = 1 << 14;

  private final AtomicReferenceArray<@Nullable Runnable> slots = new AtomicReferenceArray<>(LENGTH);
  private final Thread worker = new Thread(this::work, "ring");

  /** The submitter's own. It is the middle of an array, to have a cache line to itself. */
  private final int[] tail = new int[64];

  private Ring() {}

  static Ring start() {
    Ring ring = new Ring();
    ring.worker.start();
    return ring;
  }

  @Override
  public void execute(Runnable task) {
    slots.setRelease(tail[32]++ & (LENGTH - 1), Objects.requireNonNull(task));
  }

  private void work() {
    for (int head = 0; ; head = (head + 1) & (LENGTH - 1)) {
      Runnable task = slots.getAcquire(head);
      while (task == null) {
        if (worker.isInterrupted()) {
          return;
        }
        Thread.yield(); // Looking without a pause would keep taking the line from the submitter.
        task = slots.getAcquire(head);
      }
      slots.setPlain(head, null);
      task.run();
    }
  }

  @Override
  public void shutdown() {
    worker.interrupt();
  }

  @Override
  public List<Runnable> shutdownNow() {
    shutdown();
    return List.of();
  }

  @Override
  public boolean isShutdown() {
    return worker.isInterrupted() || isTerminated();
  }

  @Override
  public boolean isTerminated() {
    return !worker.isAlive();
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    unit.timedJoin(worker, timeout);
    return isTerminated();
  }
}
