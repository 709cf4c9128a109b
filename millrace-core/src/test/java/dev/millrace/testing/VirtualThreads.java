package dev.millrace.testing;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.ExecutorBuilder;
import java.util.concurrent.ThreadFactory;

/** Java 21's virtual threads, for tests that are compiled for Java 17. */
public final class VirtualThreads {
  public static final boolean AVAILABLE = Runtime.version().feature() >= 21;

  private VirtualThreads() {}

  /** Switches the builder to virtual threads, or skips the test if this Java has none. */
  public static ExecutorBuilder assumed(ExecutorBuilder builder) {
    assumeTrue(AVAILABLE, "Virtual threads came with Java 21");
    return builder.virtualThreads();
  }

  public static boolean isVirtual(Thread thread) {
    try {
      return (boolean) Thread.class.getMethod("isVirtual").invoke(thread);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("No virtual threads", e);
    }
  }

  public static ThreadFactory factory() {
    try {
      Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
      return (ThreadFactory)
          Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("No virtual threads", e);
    }
  }
}
