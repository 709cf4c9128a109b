package dev.millrace.tomcat;

import dev.millrace.MillraceExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Gives a pool's threads Tomcat's names, priority and class loader.
 *
 * <p>A thread may be started from an application's code. So the pool's own factory still creates
 * it, because its threads inherit nothing from their creator that would leak the application.
 */
final class WorkerThreads {
  private WorkerThreads() {}

  static void install(MillraceExecutor pool, String prefix, int priority) {
    ThreadFactory delegate = pool.getThreadFactory();
    AtomicLong count = new AtomicLong();
    pool.setThreadFactory(
        body -> {
          Thread thread = delegate.newThread(body);
          thread.setName(prefix + count.incrementAndGet());
          thread.setPriority(priority);
          thread.setContextClassLoader(WorkerThreads.class.getClassLoader());
          return thread;
        });
  }
}
