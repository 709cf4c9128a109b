package dev.millrace.internal.support;

/**
 * Proves that there is stack for a sequence of steps before the first of them changes anything.
 *
 * <p>Any call can overflow the stack, also one in a {@code finally} block, so a sequence that has
 * begun cannot be undone reliably. A check here throws {@link StackOverflowError} early instead.
 * They come in several sizes, so that a smaller check passes inside a larger one.
 */
public final class StackGuard {
  // In frames of descend(), which take about 100 bytes when compiled and 240 when interpreted.
  private static final int STEPS = 5;
  private static final int SECTION = 20;
  private static final int SLOW_PATH = 128;
  private static final int POOL_CHANGE = 176;
  private static final int SUBSYSTEM = 500;

  private StackGuard() {}

  /** For a sequence of small methods that call little else, on a path that every task takes. */
  public static void checkForSteps() {
    check(STEPS);
  }

  /** For a few nested calls that load no class and link no call site. */
  public static void checkForSection() {
    check(SECTION);
  }

  /** For a path that may run for the first time, such as the start of a thread. */
  public static void checkForSlowPath() {
    check(SLOW_PATH);
  }

  /** For a shutdown or a change of settings, which takes several slow paths. */
  public static void checkForPoolChange() {
    check(POOL_CHANGE);
  }

  /** As {@link HeapGuard#hasRoomToStartSubsystem}, for the calling thread's stack. */
  public static boolean hasRoomToStartSubsystem() {
    try {
      check(SUBSYSTEM);
      return true;
    } catch (StackOverflowError deep) {
      return false;
    }
  }

  private static void check(int frames) {
    descend(frames, frames, frames, frames, frames, frames, frames, frames, frames);
  }

  /** Every value is needed both before and after the call, so a compiler must keep it on stack. */
  private static long descend(
      int left, long a, long b, long c, long d, long e, long f, long g, long h) {
    if (left == 0) {
      return 0;
    }
    long below = descend(left - 1, a ^ b, b + c, c ^ d, d + e, e ^ f, f + g, g ^ h, h + a);
    return (((((((below ^ a) + b) ^ c) + d) ^ e) + f) ^ g) + h;
  }
}
