package dev.millrace.testing;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A task that blocks until the gate opens or its thread is interrupted. Any number of threads can
 * run it at once. {@link PoolExtension#gate()} makes one that opens when the test ends.
 */
public final class Gate implements Runnable {
  private final CountDownLatch opened = new CountDownLatch(1);
  private final List<Thread> arrivals = new CopyOnWriteArrayList<>();
  private final AtomicInteger interrupts = new AtomicInteger();

  /** Blocks until the gate opens. An interrupt is counted, ends the wait and stays set. */
  @Override
  public void run() {
    arrivals.add(Thread.currentThread());
    if (!awaitOpening()) {
      Thread.currentThread().interrupt();
    }
  }

  /** Returns a task that waits for the opening through any interrupt, which then stays set. */
  public Runnable ignoringInterrupts() {
    return () -> {
      arrivals.add(Thread.currentThread());
      boolean interrupted = false;
      while (!awaitOpening()) {
        interrupted = true;
      }
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    };
  }

  /** Returns a task that returns the value once the gate opens, and throws if interrupted. */
  public <T> Callable<T> thenReturn(T value) {
    return () -> {
      arrivals.add(Thread.currentThread());
      if (!awaitOpening()) {
        throw new InterruptedException("Interrupted at the gate");
      }
      return value;
    };
  }

  /** Lets every present and future arrival through. */
  public void open() {
    opened.countDown();
  }

  /** Waits until at least this many runs have reached the gate. */
  public void awaitArrivals(int count) {
    Await.eventually(count + " tasks have reached the gate", () -> arrivals.size() >= count);
  }

  /** Waits until at least this many interrupts have hit runs at the gate. */
  public void awaitInterrupts(int count) {
    Await.eventually(count + " tasks were interrupted", () -> interrupts.get() >= count);
  }

  /** Returns how many runs have reached the gate. */
  public int arrivals() {
    return arrivals.size();
  }

  /** Returns the thread of each run that has reached the gate, in order. */
  public List<Thread> threads() {
    return List.copyOf(arrivals);
  }

  /** Returns how many interrupts have hit runs at the gate. */
  public int interrupts() {
    return interrupts.get();
  }

  private boolean awaitOpening() {
    try {
      opened.await();
      return true;
    } catch (InterruptedException e) {
      interrupts.incrementAndGet();
      return false;
    }
  }
}
