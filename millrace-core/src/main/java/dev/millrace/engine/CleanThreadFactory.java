package dev.millrace.engine;

import java.lang.ref.WeakReference;
import java.security.PrivilegedAction;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes threads that inherit nothing from whichever caller happens to cause their start: no
 * thread-locals, class loader, group, priority or daemon status.
 */
final class CleanThreadFactory implements ThreadFactory {
  private final Supplier<String> names;
  private final boolean daemon;
  private final WeakReference<@Nullable ClassLoader> contextLoader;

  CleanThreadFactory(Supplier<String> names, boolean daemon, @Nullable ClassLoader contextLoader) {
    this.names = names;
    this.daemon = daemon;
    this.contextLoader = new WeakReference<>(contextLoader);
  }

  /** Makes {@code name-1}, {@code name-2} and so on, with the caller's context class loader. */
  static CleanThreadFactory numbered(String name, boolean daemon) {
    AtomicLong made = new AtomicLong();
    return new CleanThreadFactory(
        () -> name + "-" + made.incrementAndGet(),
        daemon,
        Thread.currentThread().getContextClassLoader());
  }

  @Override
  @SuppressWarnings("removal") // Called only on the releases that still have what it is for.
  public Thread newThread(Runnable body) {
    // Before Java 24 a thread keeps the protection domains, and so the class loaders, of all the
    // code on its creator's stack, up to the nearest doPrivileged.
    PrivilegedAction<Thread> create = () -> new Thread(rootGroup(), body, names.get(), 0, false);
    Thread thread =
        Runtime.version().feature() < 24
            ? java.security.AccessController.doPrivileged(create)
            : create.run();
    thread.setDaemon(daemon);
    thread.setPriority(Thread.NORM_PRIORITY);
    thread.setContextClassLoader(contextLoader.get());
    return thread;
  }

  private static ThreadGroup rootGroup() {
    ThreadGroup group = Thread.currentThread().getThreadGroup();
    while (group.getParent() != null) {
      group = group.getParent();
    }
    return group;
  }
}
