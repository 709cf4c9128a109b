package dev.millrace.soak;

import dev.millrace.testing.VirtualThreads;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadLocalRandom;

/** A thread factory that knows its running threads, and can fail in each way that one might. */
final class FlakyThreads implements ThreadFactory {
  private final Set<Thread> running = ConcurrentHashMap.newKeySet();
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
    running.add(Thread.currentThread());
    try {
      worker.run();
    } finally {
      running.remove(Thread.currentThread());
    }
  }

  void interruptAll() {
    running.forEach(Thread::interrupt);
  }

  boolean allEnded() {
    return running.isEmpty();
  }
}
