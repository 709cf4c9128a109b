package shop;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;

/** One task object, submitted again and again to a pool that is too small for it. */
public final class Batch {
  public static final int TASKS = 400;
  public static final int TASK_MILLIS = 10;

  private static final ExecutorService POOL = Executors.newFixedThreadPool(2);

  private Batch() {}

  /** Returns the mean wait in milliseconds, as the tasks themselves have measured it. */
  static long run() throws InterruptedException {
    CountDownLatch done = new CountDownLatch(TASKS);
    AtomicLong waited = new AtomicLong();
    long origin = System.nanoTime();
    Runnable query =
        () -> {
          waited.addAndGet(System.nanoTime() - origin);
          try {
            Thread.sleep(TASK_MILLIS);
          } catch (InterruptedException e) {
            throw new AssertionError(e);
          }
          done.countDown();
        };
    for (int i = 0; i < TASKS; i++) {
      POOL.execute(query);
      waited.addAndGet(origin - System.nanoTime());
    }
    done.await();
    return waited.get() / TASKS / 1_000_000;
  }
}
