package dev.millrace.testing;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Fills the heap to the last byte for a time. It is for a forked JVM with a small heap. */
public final class FullHeap {
  private static final int LARGEST_BLOCK = 1 << 16;

  /** A chain of arrays through their first elements. */
  private static volatile Object[] ballast;

  private static volatile boolean full;

  private FullHeap() {}

  /** Returns whether the heap is being held full. */
  public static boolean isFull() {
    return full;
  }

  /** Has another thread fill the heap for this long, and returns when it has been freed. */
  public static void hold(Duration time) throws InterruptedException {
    hold(time, () -> {});
  }

  /** As {@link #hold(Duration)}, and that thread does something, which may run out of memory. */
  public static void hold(Duration time, Runnable whileFull) throws InterruptedException {
    long nanos = time.toNanos();
    Thread caller = Thread.currentThread();
    Runnable fillOnceJoined =
        () -> {
          // The caller's first join() needs memory too.
          while (caller.getState() != Thread.State.WAITING) {
            Thread.yield();
          }
          fillAndFree(nanos, whileFull);
        };
    Thread filler = new Thread(fillOnceJoined, "heap-filler");
    filler.start();
    while (true) {
      try {
        filler.join();
        grab(LARGEST_BLOCK);
        ballast = null;
        return;
      } catch (OutOfMemoryError notYetCollected) {
        // The caller's own code must not be the one to fail.
      }
    }
  }

  /** Fills the heap from the calling thread, and throws the error that ends that. */
  public static void exhaust() {
    try {
      fill(LARGEST_BLOCK);
      while (true) {
        grab(1);
      }
    } finally {
      ballast = null;
    }
  }

  /** Takes what others have let go. Only the action given to {@code hold} may call it. */
  public static void topUp() {
    fill(1);
  }

  private static void fillAndFree(long nanos, Runnable whileFull) {
    // Resolves what is used below, while there is memory to do it with.
    LockSupport.parkNanos(System.nanoTime() & 1);
    try {
      fill(LARGEST_BLOCK);
      full = true;
      long start = System.nanoTime();
      try {
        whileFull.run();
      } catch (OutOfMemoryError allowed) {
        // The caller checks what has become of the pool.
      }
      do {
        LockSupport.parkNanos(20_000_000);
        topUp();
      } while (System.nanoTime() - start < nanos);
    } finally {
      ballast = null;
      full = false;
    }
  }

  private static void fill(int largest) {
    for (int length = largest; length > 0; length /= 16) {
      try {
        while (true) {
          grab(length);
        }
      } catch (OutOfMemoryError noRoom) {
        // Smaller blocks may still fit.
      }
    }
  }

  private static void grab(int length) {
    Object[] block = new Object[length];
    block[0] = ballast;
    ballast = block;
  }
}
