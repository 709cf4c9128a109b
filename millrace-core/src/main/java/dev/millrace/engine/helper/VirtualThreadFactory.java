package dev.millrace.engine.helper;

import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import java.lang.ref.WeakReference;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * Makes virtual threads that inherit nothing from the thread that starts them. The API is that of
 * Java 21, and so is reached by reflection, once.
 */
public final class VirtualThreadFactory implements ThreadFactory {
  private final ThreadFactory threads;
  private final WeakReference<@Nullable ClassLoader> contextLoader;

  /** Makes {@code name-1}, {@code name-2} and so on, with the caller's context class loader. */
  public static ThreadFactory numbered(String name) {
    VirtualThreadFactory factory = new VirtualThreadFactory(name);
    // The JDK sets up its scheduler for the first virtual thread, and cannot if that fails once.
    StackGuard.checkForPoolChange();
    HeapGuard.check();
    var unused = jdkFactory("").newThread(() -> {});
    return factory;
  }

  private VirtualThreadFactory(String name) {
    threads = jdkFactory(name + "-");
    contextLoader = new WeakReference<>(Thread.currentThread().getContextClassLoader());
  }

  private static ThreadFactory jdkFactory(String prefix) {
    try {
      Class<?> type = Class.forName("java.lang.Thread$Builder");
      Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
      type.getMethod("name", String.class, long.class).invoke(builder, prefix, 1L);
      type.getMethod("inheritInheritableThreadLocals", boolean.class).invoke(builder, false);
      return (ThreadFactory) type.getMethod("factory").invoke(builder);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("This JVM cannot make virtual threads", e);
    }
  }

  @Override
  public Thread newThread(Runnable body) {
    Thread thread = Objects.requireNonNull(threads.newThread(body));
    thread.setContextClassLoader(contextLoader.get());
    return thread;
  }
}
