package dev.millrace.agent.probe;

import static dev.millrace.agent.support.PrivateFields.field;
import static dev.millrace.agent.support.PrivateFields.nested;

import java.lang.invoke.VarHandle;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/** Reads a JDK pool without its getters, which a subclass may have overridden. */
final class JdkFields {
  private static final VarHandle QUEUE = field(ThreadPoolExecutor.class, "workQueue");
  private static final VarHandle CORE = field(ThreadPoolExecutor.class, "corePoolSize");
  private static final VarHandle MAX = field(ThreadPoolExecutor.class, "maximumPoolSize");
  private static final VarHandle FIRST_TASK =
      field(nested(ThreadPoolExecutor.class, "Worker"), "firstTask");

  private JdkFields() {}

  static BlockingQueue<?> queue(ThreadPoolExecutor pool) {
    return (BlockingQueue<?>) QUEUE.get(pool);
  }

  static int coreSize(ThreadPoolExecutor pool) {
    return (int) CORE.getVolatile(pool);
  }

  static int maximumSize(ThreadPoolExecutor pool) {
    return (int) MAX.getVolatile(pool);
  }

  static @Nullable Runnable firstTask(Object worker) {
    return (Runnable) FIRST_TASK.get(worker);
  }
}
