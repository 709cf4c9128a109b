package dev.millrace.testing;

/** Runs an action with only a little of the thread's stack left. */
public final class FullStack {
  /** For a thread that is quick to overflow. */
  public static final long SMALL_STACK_BYTES = 224 * 1024;

  private final Runnable action;
  private int framesToUnwind;
  private Throwable thrown;

  private FullStack(int spareFrames, Runnable action) {
    this.framesToUnwind = spareFrames;
    this.action = action;
  }

  /**
   * Overflows the stack, goes back up by this many small frames, and runs the action there.
   *
   * @return what the action threw, or null
   */
  public static Throwable run(int spareFrames, Runnable action) {
    FullStack stack = new FullStack(spareFrames, action);
    stack.descend();
    if (stack.framesToUnwind >= 0) {
      stack.framesToUnwind = -1;
      stack.thrown = attempt(action); // The whole stack has fewer frames than that.
    }
    return stack.thrown;
  }

  /** Returns whether a failure is a stack overflow, or was caused by one. */
  public static boolean isOverflow(Throwable failure) {
    return failure != null
        && (failure instanceof StackOverflowError || isOverflow(failure.getCause()));
  }

  @SuppressWarnings("InfiniteRecursion")
  private void descend() {
    try {
      descend();
    } catch (StackOverflowError bottom) {
      // This is the deepest frame.
    }
    if (framesToUnwind-- == 0) {
      try {
        action.run();
      } catch (Throwable failure) {
        thrown = failure;
      }
    }
  }

  private static Throwable attempt(Runnable action) {
    try {
      action.run();
      return null;
    } catch (Throwable failure) {
      return failure;
    }
  }
}
