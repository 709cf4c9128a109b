package dev.millrace.engine.helper;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * Shuts down a pool that has become unreachable, so that its thread ends after the queued tasks.
 *
 * <p>One daemon thread waits on a reference queue, and only while such a pool has a worker, so it
 * pins no class loader that a worker does not already pin. A {@link java.lang.ref.Cleaner} would
 * pin Millrace's loader for as long as a static field holds a pool, even a pool with no thread.
 */
public final class PoolReaper {
  private static final ReferenceQueue<Object> COLLECTED = new ReferenceQueue<>();

  // Guarded by the monitor of this class.
  private static int workers;
  private static @Nullable Thread reaper;

  /** Reachable only from the worker's stack, so it is collected when the worker ends. */
  private static final class Registration extends WeakReference<Object> {
    final Runnable shutdown;

    Registration(Object pool, Runnable shutdown) {
      super(pool, COLLECTED);
      this.shutdown = shutdown;
    }
  }

  private PoolReaper() {}

  /** Runs a worker, and calls {@code shutdown} if the pool is collected while it runs. */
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

  /** A separate method, so that the worker's stack keeps no strong reference to the pool. */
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
