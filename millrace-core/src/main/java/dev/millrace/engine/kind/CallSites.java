package dev.millrace.engine.kind;

import dev.millrace.internal.support.HeapGuard;
import dev.millrace.internal.support.StackGuard;
import java.lang.StackWalker.StackFrame;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the place that submits a wrapper: a task whose class says nothing about its work. Walking
 * the stack takes microseconds, so it gets at most 1% of the machine's CPU time. Any thread may
 * write the budget, since a lost update allows only one walk too many.
 */
final class CallSites {
  private static final String ROOT_PACKAGE = "dev.millrace.";
  private static final int MAX_FRAMES = 64;

  /** The budget that may be saved up, as elapsed time. It covers the slow first walks. */
  private static final long BURST_NANOS = 1_000_000_000;

  /** A walk that takes longer was preempted, or has loaded classes. */
  private static final long MAX_CHARGE_NANOS = 200_000;

  private static volatile boolean hasWalked;

  private final StackWalker walker =
      StackWalker.getInstance(Set.of(StackWalker.Option.RETAIN_CLASS_REFERENCE), 16);

  /** The elapsed time that pays for one nanosecond of walking. */
  private final double price = 100.0 / Runtime.getRuntime().availableProcessors();

  /** A token bucket, kept as the time at which it was empty. */
  private volatile long emptyAt = System.nanoTime() - BURST_NANOS;

  /** The JVM's first walk initializes classes of the JDK's, which a failure would leave broken. */
  static boolean mayWalk() {
    return hasWalked
        || (StackGuard.hasRoomToStartSubsystem() && HeapGuard.hasRoomToStartSubsystem());
  }

  /** Returns whether a class is one of the library's own, or of its agent's. */
  static boolean isOurs(String className) {
    if (!className.startsWith(ROOT_PACKAGE)) {
      return className.startsWith("java.util.concurrent.Millrace");
    }
    return className.startsWith("engine.", ROOT_PACKAGE.length())
        || className.startsWith("agent.", ROOT_PACKAGE.length())
        || className.indexOf('.', ROOT_PACKAGE.length()) < 0;
  }

  /** Returns whether a class of task only runs or completes something else. */
  static boolean isWrapper(Class<?> type) {
    if (isJdks(type) || isOurs(type.getName()) || Future.class.isAssignableFrom(type)) {
      return true;
    }
    try {
      for (Class<?> each = type; each != null && !isJdks(each); each = each.getSuperclass()) {
        for (Field field : each.getDeclaredFields()) {
          if (!Modifier.isStatic(field.getModifiers()) && isTask(field.getType())) {
            return true;
          }
        }
      }
    } catch (LinkageError | SecurityException unknown) {
      // It counts as a kind of its own.
    }
    return false;
  }

  private static boolean isJdks(Class<?> type) {
    return type.getName().startsWith("java.") || type.getName().startsWith("jdk.");
  }

  private static boolean isTask(Class<?> type) {
    return type == Runnable.class || type == Callable.class || type == Supplier.class;
  }

  /**
   * Returns the frame that has chosen the task; null if none has, or the budget is used up.
   *
   * @param path receives a text for the calls from that frame to the pool
   */
  @Nullable StackFrame find(long now, StringBuilder path) {
    long credit = Math.min(now - emptyAt, BURST_NANOS);
    if (credit < 0) {
      return null;
    }
    // A frame's descriptor comes from a table that the whole JVM shares, and that an overflow could
    // leave locked.
    StackGuard.checkForSlowPath();
    StackFrame site =
        walker
            .walk(
                frames -> frames.limit(MAX_FRAMES).filter(frame -> isSite(frame, path)).findFirst())
            .orElse(null);
    if (!hasWalked) {
      hasWalked = true;
    }
    long cost = Math.min(System.nanoTime() - now, MAX_CHARGE_NANOS);
    emptyAt = now - credit + (long) ((double) cost * price);
    return site;
  }

  /** An executor, or a method that was itself given a task, only passes the task on. */
  private static boolean isSite(StackFrame frame, StringBuilder path) {
    Class<?> type = frame.getDeclaringClass();
    if (isJdks(type) || isOurs(type.getName()) || Executor.class.isAssignableFrom(type)) {
      return false;
    }
    path.append(';').append(type.getName()).append('.').append(frame.getMethodName());
    path.append('@').append(frame.getByteCodeIndex());
    String descriptor = frame.getDescriptor();
    String parameters = descriptor.substring(0, descriptor.indexOf(')'));
    return !parameters.contains("Ljava/lang/Runnable;")
        && !parameters.contains("Ljava/util/concurrent/Callable;")
        && !parameters.contains("Ljava/util/function/Supplier;");
  }
}
