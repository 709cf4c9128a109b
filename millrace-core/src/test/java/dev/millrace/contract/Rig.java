package dev.millrace.contract;

import dev.millrace.MillraceExecutor;
import dev.millrace.queue.WorkQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Each pool with each side's queue. That a test passes on {@link #JDK} proves the test, and our
 * pool takes other paths with our queue than with a foreign one.
 */
enum Rig {
  JDK(false, false),
  JDK_WITH_WORK_QUEUE(false, true),
  MILLRACE_WITH_JDK_QUEUE(true, false),
  MILLRACE(true, true);

  final boolean ourPool;
  private final boolean ourQueue;

  Rig(boolean ourPool, boolean ourQueue) {
    this.ourPool = ourPool;
    this.ourQueue = ourQueue;
  }

  BlockingQueue<Runnable> queue(int capacity) {
    if (ourQueue) {
      return new WorkQueue<>(capacity);
    }
    return capacity == 0 ? new SynchronousQueue<>() : new LinkedBlockingQueue<>(capacity);
  }

  ThreadPoolExecutor pool(
      int core,
      int max,
      long keepAlive,
      TimeUnit unit,
      BlockingQueue<Runnable> queue,
      ThreadFactory factory,
      RejectedExecutionHandler handler) {
    return ourPool
        ? new MillraceExecutor(core, max, keepAlive, unit, queue, factory, handler)
        : new ThreadPoolExecutor(core, max, keepAlive, unit, queue, factory, handler);
  }
}
