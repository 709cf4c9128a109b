package dev.millrace.soak;

import dev.millrace.testing.VirtualThreads;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadLocalRandom;

/** A thread factory that knows its running threads, and can fail in each way that one might. */
final class FlakyThreads implements ThreadFactory {
  /**
   * Guarded by itself. On a full heap, a concurrent set can throw after it has added or removed an
   * element and before it has counted that, and then never again says rightly whether it is empty.
   */
  private final List<Thread> running = new ArrayList<>();

  private final String name;
  private final boolean fails;

  /** Null for platform threads. */
  private final ThreadFactory virtual;

  FlakyThreads(String name, Plan plan) {
    this.name = name;
    this.fails = plan.has(Plan.Trait.FAILING_STARTS);
    this.virtual = plan.has(Plan.Trait.VIRTUAL_THREADS) ? VirtualThreads.factory() : null;
  }

  @Override
  public Thread newThread(Runnable worker) {
    int roll = fails ? ThreadLocalRandom.current().nextInt(16) : -1;
    if (roll == 0) {
      return null;
    }
    if (roll == 1) {
      throw Planned.NO_THREAD;
    }
    if (virtual != null) {
      return virtual.newThread(() -> runTracked(worker));
    }
    return new Thread(() -> runTracked(worker), name + "-worker") {
      @Override
      public synchronized void start() {
        if (roll == 2) {
          throw Planned.NO_THREAD;
        }
        super.start();
      }
    };
  }

  private void runTracked(Runnable worker) {
    synchronized (running) {
      running.add(Thread.currentThread()); // If this throws, the thread has died at its start.
    }
    try {
      worker.run();
    } finally {
      synchronized (running) {
        running.remove(Thread.currentThread());
      }
    }
  }

  private List<Thread> running() {
    synchronized (running) {
      return List.copyOf(running);
    }
  }

  void interruptAll() {
    running().forEach(Thread::interrupt);
  }

  /** Throws if a thread is still in the pool's code, with that thread's stack as the cause. */
  void checkAllEnded(Object pool) {
    List<Thread> left = running();
    if (!left.isEmpty()) {
      Throwable where = new Throwable(left.get(0) + " is " + left.get(0).getState());
      where.setStackTrace(left.get(0).getStackTrace());
      throw new AssertionError(left.size() + " workers have not ended in " + pool, where);
    }
  }
}
