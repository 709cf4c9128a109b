package dev.millrace.soak;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadLocalRandom;

/** A thread factory that knows its running threads, and can fail in each way that one might. */
final class FlakyThreads implements ThreadFactory {
  private final Set<Thread> running = ConcurrentHashMap.newKeySet();
  private final String name;
  private final boolean fails;

  FlakyThreads(String name, boolean fails) {
    this.name = name;
    this.fails = fails;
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
