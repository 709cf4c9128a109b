package dev.millrace.engine.helper;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * Shuts down a pool that has become unreachable, so that its thread ends after the queued tasks.
 *
 * <p>One daemon thread waits for the garbage collector, and only while such a pool has a worker. So
 * it keeps no class loader that a worker does not keep anyway. A {@link java.lang.ref.Cleaner}
 * would keep ours for as long as a static field holds a pool, with or without a thread.
 */
public final class PoolReaper {
  private static final ReferenceQueue<Object> COLLECTED = new ReferenceQueue<>();

  // Guarded by the monitor of this class.
  private static int workers;
  private static @Nullable Thread reaper;

  /** Held by the worker's stack, so it is forgotten when the worker ends. */
  private static final class Registration extends WeakReference<Object> {
    final Runnable shutdown;

    Registration(Object pool, Runnable shutdown) {
      super(pool, COLLECTED);
      this.shutdown = shutdown;
    }
  }

  private PoolReaper() {}

  /** Runs a worker, and calls {@code shutdown} if the pool is collected before that has ended. */
  public static void runWorker(Runnable worker, Reference<?> pool, Runnable shutdown) {
    workerStarted();
    Registration registration = register(pool, shutdown);
    try {
      worker.run();
    } finally {
      Reference.reachabilityFence(registration);
      workerEnded();
    }
  }

  /** In a frame of its own, so that the worker's stack does not hold the pool. */
  private static @Nullable Registration register(Reference<?> pool, Runnable shutdown) {
    try {
      Object reachable = pool.get();
      if (reachable != null) {
        startReaper();
        return new Registration(reachable, shutdown);
      }
      shutdown.run();
    } catch (Throwable noMemory) {
      // The pool's tasks must still run. Its thread then stays until the pool is shut down.
    }
    return null;
  }

  private static synchronized void workerStarted() {
    workers++;
  }

  private static synchronized void startReaper() {
    if (reaper == null) {
      Thread thread = CleanThreadFactory.helper("millrace-reaper", PoolReaper::serve);
      thread.start();
      reaper = thread;
    }
  }

  private static synchronized void workerEnded() {
    if (--workers == 0 && reaper != null) {
      reaper.interrupt();
    }
  }

  private static synchronized boolean isNeeded() {
    if (workers == 0) {
      reaper = null;
    }
    return workers > 0;
  }

  private static void serve() {
    while (isNeeded()) {
      try {
        ((Registration) COLLECTED.remove()).shutdown.run();
      } catch (Throwable interruptedOrNoMemory) {
        // Other pools depend on this thread, so it ends only when none has a worker.
      }
    }
  }
}
