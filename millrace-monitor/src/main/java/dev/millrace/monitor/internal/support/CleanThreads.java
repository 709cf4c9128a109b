package dev.millrace.monitor.internal.support;

import java.lang.ref.WeakReference;
import java.security.PrivilegedAction;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Makes numbered daemons. The thread that causes a start may be any application's, so they take
 * nothing from it that could keep its class loader alive: no thread-locals, context class loader,
 * thread group or protection domains.
 */
final class CleanThreads implements ThreadFactory {
  private final String name;
  private final WeakReference<@Nullable ClassLoader> contextLoader;
  private final AtomicInteger count = new AtomicInteger();

  CleanThreads(String name, @Nullable ClassLoader contextLoader) {
    this.name = name;
    this.contextLoader = new WeakReference<>(contextLoader);
  }

  @Override
  @SuppressWarnings("removal") // Only before Java 24 does a thread record its creator's stack.
  public Thread newThread(Runnable body) {
    return Runtime.version().feature() >= 24
        ? make(body)
        : java.security.AccessController.doPrivileged((PrivilegedAction<Thread>) () -> make(body));
  }

  private Thread make(Runnable body) {
    Thread thread = new Thread(rootGroup(), body, name + "-" + count.incrementAndGet(), 0, false);
    thread.setContextClassLoader(contextLoader.get());
    thread.setPriority(Thread.NORM_PRIORITY);
    thread.setDaemon(true);
    return thread;
  }

  private static ThreadGroup rootGroup() {
    ThreadGroup group = Thread.currentThread().getThreadGroup();
    try {
      while (group.getParent() != null) {
        group = group.getParent();
      }
    } catch (SecurityException forbidden) {
      // This one is the highest that may be used.
    }
    return group;
  }
}
