package dev.millrace.agent.probe;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/** Reads a JDK pool without its getters, which a subclass may have overridden. */
final class JdkFields {
  private static final VarHandle QUEUE = handle(ThreadPoolExecutor.class, "workQueue");
  private static final VarHandle CORE = handle(ThreadPoolExecutor.class, "corePoolSize");
  private static final VarHandle MAX = handle(ThreadPoolExecutor.class, "maximumPoolSize");
  private static final VarHandle FIRST_TASK =
      handle(nested(ThreadPoolExecutor.class, "Worker"), "firstTask");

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

  /** Returns a field of a class in {@code java.util.concurrent}, which is open to the agent. */
  static VarHandle handle(Class<?> type, String field) {
    try {
      return MethodHandles.privateLookupIn(type, MethodHandles.lookup())
          .unreflectVarHandle(type.getDeclaredField(field));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Cannot read " + type.getName() + "." + field, e);
    }
  }

  static Class<?> nested(Class<?> outer, String name) {
    try {
      return Class.forName(outer.getName() + "$" + name, false, null);
    } catch (ClassNotFoundException e) {
      throw new LinkageError("Cannot find " + outer.getName() + "." + name, e);
    }
  }
}
