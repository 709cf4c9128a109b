package dev.millrace.internal.support;

/**
 * Checks for spare heap and stack before the first use of logging, JMX or the flight recorder.
 *
 * <p>Such a use runs many static initializers, most of them the JDK's. One that fails with {@link
 * OutOfMemoryError} or {@link StackOverflowError} is never run again, and leaves its class unusable
 * for the whole application. So callers put the first use off until these checks pass.
 */
public final class Headroom {
  private static final int HEAP_BYTES = 1 << 20;

  /** About 50 KB of compiled frames, or twice that of interpreted ones. */
  private static final int FRAMES = 600;

  private Headroom() {}

  /** Returns whether a megabyte can be allocated, which may take a garbage collection. */
  public static boolean onHeap() {
    try {
      // The identity hash keeps the JIT compiler from removing the allocation.
      return System.identityHashCode(new byte[HEAP_BYTES]) >= 0;
    } catch (OutOfMemoryError full) {
      return false;
    }
  }

  /** Returns whether the calling thread is well short of the end of its stack. */
  public static boolean onStack() {
    try {
      return descend(FRAMES, 1, 1, 1, 1, 1, 1, 1, 1) > 0;
    } catch (StackOverflowError deep) {
      return false;
    }
  }

  /** The arguments are used after the call, so that a compiled frame has to hold them too. */
  private static long descend(
      int frames, long a, long b, long c, long d, long e, long f, long g, long h) {
    return frames == 0
        ? 0
        : descend(frames - 1, b, c, d, e, f, g, h, a) + a * b * c * d * e * f * g * h;
  }
}
