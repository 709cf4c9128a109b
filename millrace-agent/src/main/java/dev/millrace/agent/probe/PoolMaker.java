package dev.millrace.agent.probe;

import dev.millrace.engine.helper.CleanThreadFactory;
import dev.millrace.internal.support.Text;
import java.lang.StackWalker.Option;
import java.lang.StackWalker.StackFrame;
import java.util.Iterator;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Predicate;

/**
 * What the stack says of who made a pool. It keeps no class loaded.
 *
 * @param name the class, or for an anonymous one or a lambda the class that it stands in
 * @param single whether {@link Executors} has promised the maker that the pool has one thread
 * @param threads makes threads like the maker's, with its class loader and daemon status
 */
record PoolMaker(String name, boolean single, ThreadFactory threads) {
  /** Only a hidden frame tells who wrote {@code Executors::newCachedThreadPool}. */
  private static final StackWalker WALKER =
      StackWalker.getInstance(Set.of(Option.RETAIN_CLASS_REFERENCE, Option.SHOW_HIDDEN_FRAMES));

  private static final Set<String> REFLECTION =
      Set.of("java.lang.invoke", "java.lang.reflect", "jdk.internal.reflect");

  /** For a pool whose constructor the calling thread is in. */
  static PoolMaker ofNew(ThreadPoolExecutor pool) {
    return find(
        pool,
        frame ->
            frame.getDeclaringClass().getNestHost() == Executors.class
                || (frame.getMethodName().equals("<init>")
                    && frame.getDeclaringClass().isInstance(pool)));
  }

  /** For a pool that is older than the agent, the class that is submitting to it has to do. */
  static PoolMaker ofSubmitter(ThreadPoolExecutor pool) {
    return find(
        pool,
        frame ->
            frame.getClassName().startsWith("java.util.concurrent.")
                || frame.getDeclaringClass().isInstance(pool));
  }

  private static PoolMaker find(ThreadPoolExecutor pool, Predicate<StackFrame> isPlumbing) {
    return WALKER.walk(
        stack -> {
          Iterator<StackFrame> frames =
              stack.dropWhile(frame -> !frame.getDeclaringClass().isInstance(pool)).iterator();
          boolean single = false;
          while (frames.hasNext()) {
            StackFrame frame = frames.next();
            single |=
                frame.getDeclaringClass() == Executors.class
                    && frame.getMethodName().startsWith("newSingleThread");
            if (!isPlumbing.test(frame)
                && !REFLECTION.contains(frame.getDeclaringClass().getPackageName())) {
              return named(frame.getClassName(), single);
            }
          }
          return named(pool.getClass().getName(), single);
        });
  }

  private static PoolMaker named(String className, boolean single) {
    int end = className.indexOf('$', 1);
    while (end > 0
        && end + 1 < className.length()
        && Character.isUpperCase(className.charAt(end + 1))) {
      end = className.indexOf('$', end + 1);
    }
    String name = Text.oneLine(end < 0 ? className : className.substring(0, end));
    return new PoolMaker(
        name,
        single,
        CleanThreadFactory.numbered("millrace-resize", Thread.currentThread().isDaemon()));
  }

  /**
   * Returns whether the pool is left alone. Millrace's helpers would be watching themselves, and
   * the timer of virtual threads is called while one is unmounting, when it must not block.
   */
  boolean isExempt() {
    return name.startsWith("dev.millrace.engine.")
        || name.startsWith("dev.millrace.monitor.")
        || name.equals("java.lang.VirtualThread");
  }

  /**
   * Returns whether the pool's tasks are known to wait for as long as something lives: a
   * connection, a child process, a group of channels. An old task there is no sign of trouble.
   */
  boolean runsLoops() {
    return name.startsWith("okhttp3.internal.concurrent.TaskRunner")
        || name.equals("java.lang.ProcessHandleImpl")
        || name.equals("sun.nio.ch.ThreadPool");
  }
}
