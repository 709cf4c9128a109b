package dev.millrace.spring;

import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;

/** A task that waits until the test lets it go. */
final class Gate implements Callable<String> {
  private final Semaphore arrivals = new Semaphore(0);
  private final CountDownLatch open = new CountDownLatch(1);
  private final CountDownLatch interrupted = new CountDownLatch(1);

  @Override
  public String call() throws InterruptedException {
    arrivals.release();
    try {
      open.await();
    } catch (InterruptedException e) {
      interrupted.countDown();
      throw e;
    }
    return "passed";
  }

  void awaitArrivals(int count) throws InterruptedException {
    arrivals.acquire(count);
  }

  void awaitInterrupt() throws InterruptedException {
    interrupted.await();
  }

  void open() {
    open.countDown();
  }
}
