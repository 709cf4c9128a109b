package shop;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** A pool of two threads that a slow dependency has filled. */
public final class Orders {
  private static final ExecutorService POOL = Executors.newFixedThreadPool(2);
  private static final CountDownLatch DEPENDENCY = new CountDownLatch(1);
  private static final AtomicInteger INTERRUPTED = new AtomicInteger();

  private Orders() {}

  static void fill() {
    for (int i = 0; i < 5; i++) {
      bill();
    }
    mail();
    POOL.execute(new Audit());
    POOL.submit(new Audit()).cancel(false);
  }

  private static void bill() {
    POOL.submit(() -> callDependency());
  }

  private static void mail() {
    CompletableFuture.supplyAsync(() -> "sent", POOL);
  }

  private static final class Audit implements Runnable {
    @Override
    public void run() {}
  }

  private static void callDependency() {
    try {
      DEPENDENCY.await();
    } catch (InterruptedException e) {
      INTERRUPTED.incrementAndGet();
      Thread.currentThread().interrupt();
    }
  }

  static int interrupted() {
    return INTERRUPTED.get();
  }

  static void recover() {
    DEPENDENCY.countDown();
  }
}
