package dev.millrace.engine.helper;

import java.lang.ref.WeakReference;
import java.security.PrivilegedAction;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Makes threads that inherit nothing from whichever caller happens to cause their start: no
 * thread-locals, class loader, group, priority or daemon status.
 */
public final class CleanThreadFactory implements ThreadFactory {
  private final String name;

  /** Null if every thread has the same name. */
  private final @Nullable AtomicLong lastNumber;

  private final boolean daemon;
  private final WeakReference<@Nullable ClassLoader> contextLoader;

  /**
   * The group for new threads, then its ancestors; the first that is still usable is chosen. Empty
   * for the root group. The references are weak, since an application may subclass ThreadGroup.
   */
  private final List<WeakReference<ThreadGroup>> groups = new ArrayList<>(2);

  /** A thread that knows its worker, which every submission asks for. A thread-local is slower. */
  public static final class PoolThread extends Thread {
    /** Read and written by this thread only. */
    public @Nullable Runnable worker;

    private PoolThread(ThreadGroup group, Runnable body, String name) {
      super(group, body, name, 0, false);
    }
  }

  /** Makes daemons of one name in the root group. */
  CleanThreadFactory(String name, @Nullable ClassLoader contextLoader) {
    this(name, null, true, contextLoader);
  }

  private CleanThreadFactory(
      String name,
      @Nullable AtomicLong lastNumber,
      boolean daemon,
      @Nullable ClassLoader contextLoader) {
    this.name = name;
    this.lastNumber = lastNumber;
    this.daemon = daemon;
    this.contextLoader = new WeakReference<>(contextLoader);
  }

  /**
   * Makes {@code name-1}, {@code name-2} and so on, with the caller's context class loader and in
   * its thread group. Launchers such as {@code mvn exec:java} wait only for their own group.
   */
  public static CleanThreadFactory numbered(String name, boolean daemon) {
    Thread caller = Thread.currentThread();
    CleanThreadFactory factory =
        new CleanThreadFactory(name, new AtomicLong(), daemon, caller.getContextClassLoader());
    for (ThreadGroup group = caller.getThreadGroup(); group != null; group = parentOf(group)) {
      factory.groups.add(new WeakReference<>(group));
    }
    return factory;
  }

  /** Returns an unstarted daemon that serves all pools, with Millrace's own class loader. */
  public static Thread helper(String name, Runnable body) {
    return forHelpers(name).newThread(body);
  }

  /** Returns a factory of the threads that {@link #helper} makes. */
  public static ThreadFactory forHelpers(String name) {
    return new CleanThreadFactory(name, CleanThreadFactory.class.getClassLoader());
  }

  @Override
  @SuppressWarnings("removal") // AccessController is called only before Java 24.
  public Thread newThread(Runnable body) {
    String threadName = lastNumber == null ? name : name + "-" + lastNumber.incrementAndGet();
    // Before Java 24 a thread keeps the protection domains, and so the class loaders, of all the
    // code on its creator's stack, up to the nearest doPrivileged.
    Thread thread =
        Runtime.version().feature() < 24
            ? java.security.AccessController.doPrivileged(
                new PrivilegedAction<Thread>() {
                  @Override
                  public Thread run() {
                    return newThreadInGroup(body, threadName);
                  }
                })
            : newThreadInGroup(body, threadName);
    thread.setDaemon(daemon);
    thread.setPriority(Thread.NORM_PRIORITY);
    thread.setContextClassLoader(contextLoader.get());
    return thread;
  }

  private Thread newThreadInGroup(Runnable body, String threadName) {
    for (WeakReference<ThreadGroup> reference : groups) {
      ThreadGroup group = reference.get();
      if (group != null) {
        try {
          return new PoolThread(group, body, threadName);
        } catch (IllegalThreadStateException destroyed) {
          // Before Java 19, a daemon group is destroyed with its last thread. Try the parent.
        }
      }
    }
    ThreadGroup root = Thread.currentThread().getThreadGroup();
    for (ThreadGroup group = root; group != null; group = parentOf(group)) {
      root = group;
    }
    return new PoolThread(root, body, threadName);
  }

  private static @Nullable ThreadGroup parentOf(ThreadGroup group) {
    try {
      return group.getParent();
    } catch (SecurityException outOfReach) {
      return null;
    }
  }
}
