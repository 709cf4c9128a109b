package dev.millrace.tomcat;

import dev.millrace.MillraceExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Gives a pool's threads Tomcat's names, priority and class loader.
 *
 * <p>An application's own code can cause a thread to start. The pool's factory still makes each
 * one, because its threads inherit nothing from their creator.
 */
final class WorkerThreads implements ThreadFactory {
  private final AtomicLong made = new AtomicLong();
  private final ThreadFactory clean;
  private final String prefix;
  private final int priority;

  private WorkerThreads(ThreadFactory clean, String prefix, int priority) {
    this.clean = clean;
    this.prefix = prefix;
    this.priority = priority;
  }

  static void install(MillraceExecutor pool, String prefix, int priority) {
    pool.setThreadFactory(new WorkerThreads(pool.getThreadFactory(), prefix, priority));
  }

  @Override
  public Thread newThread(Runnable body) {
    Thread thread = clean.newThread(body);
    thread.setName(prefix + made.incrementAndGet());
    thread.setPriority(priority);
    thread.setContextClassLoader(WorkerThreads.class.getClassLoader());
    return thread;
  }
}
