package dev.millrace.internal.support;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * A long with a cache line to itself, so that writing it does not slow the readers of its
 * neighbours. It is the middle of an array, since only there does the JVM promise a layout.
 */
public final class PaddedLong {
  private static final VarHandle CELL = MethodHandles.arrayElementVarHandle(long[].class);

  /** 128 bytes on each side: some processors fetch lines in pairs. */
  private static final int MIDDLE = 16;

  static {
    // Links the call sites now. That takes heap and much stack, which a later step may not have.
    PaddedLong scratch = new PaddedLong();
    scratch.setOpaque(scratch.getOpaque() + scratch.getVolatile() + scratch.add(0));
    scratch.setRelease(scratch.compareAndSet(0, 0) ? 0 : 1);
  }

  private final long[] cells;
  private final int index;

  public PaddedLong() {
    this(new long[2 * MIDDLE], MIDDLE);
  }

  private PaddedLong(long[] cells, int index) {
    this.cells = cells;
    this.index = index;
  }

  /** Returns the long next to this one, for a value that the same threads write. Call it once. */
  public PaddedLong neighbour() {
    return new PaddedLong(cells, index + 1);
  }

  public long getVolatile() {
    return (long) CELL.getVolatile(cells, index);
  }

  public long getOpaque() {
    return (long) CELL.getOpaque(cells, index);
  }

  public void setOpaque(long value) {
    CELL.setOpaque(cells, index, value);
  }

  public void setRelease(long value) {
    CELL.setRelease(cells, index, value);
  }

  public boolean compareAndSet(long expected, long value) {
    return CELL.compareAndSet(cells, index, expected, value);
  }

  /** Adds with a full fence, and returns the new value. */
  public long add(long delta) {
    return (long) CELL.getAndAdd(cells, index, delta) + delta;
  }
}
