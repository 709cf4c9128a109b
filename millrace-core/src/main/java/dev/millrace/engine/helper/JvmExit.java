package dev.millrace.engine.helper;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Tells whether the JVM is running its shutdown hooks, and on whose behalf. */
public final class JvmExit {
  /** While the JVM is exiting, {@code close()} waits only for timers that are due this soon. */
  public static final long GRACE_NANOS = 2_000_000_000;

  private JvmExit() {}

  /** Detects the exit by the runtime's refusal to change its hooks once they have started. */
  public static boolean isUnderWay() {
    try {
      // The current thread is not a pending hook, so this call removes nothing.
      Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
      return false;
    } catch (IllegalStateException exiting) {
      return true;
    } catch (SecurityException unknown) {
      return false;
    }
  }

  /** Returns whether a thread is inside {@code System.exit}, from which it will never return. */
  public static boolean isCalledBy(@Nullable Thread thread) {
    return thread != null
        && Arrays.stream(thread.getStackTrace())
            .anyMatch(
                frame ->
                    frame.getClassName().equals(Runtime.class.getName())
                        && frame.getMethodName().equals("exit"));
  }

  /** Returns whether Spring itself, and not a bean's own code, has called the pool's method. */
  public static boolean isDestroyingBean() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .map(StackWalker.StackFrame::getClassName)
                    .dropWhile(type -> type.matches("dev\\.millrace\\.(engine\\..+|\\w+)"))
                    .findFirst())
        .filter("org.springframework.beans.factory.support.DisposableBeanAdapter"::equals)
        .isPresent();
  }
}
