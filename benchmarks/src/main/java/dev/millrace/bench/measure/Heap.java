package dev.millrace.bench.measure;

import java.util.List;

/** Reads how much of the heap is reachable. */
public final class Heap {
  /** The JVM options that make the reading exact: no gaps left, no buffers counted as used. */
  public static final List<String> EXACT =
      List.of("-XX:+UseSerialGC", "-XX:MarkSweepDeadRatio=0", "-XX:-UseTLAB");

  private Heap() {}

  /** Collects the garbage and returns the bytes that are left. */
  public static long retainedBytes() {
    System.gc();
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }
}
