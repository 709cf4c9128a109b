package dev.millrace.bench.measure;

import java.util.List;

/** What a pool did, slot by slot. */
public record Trace(List<Slot> slots) {
  public static final int SLOTS_PER_SECOND = 20;

  /**
   * A twentieth of a second or so: the tasks that ended, and the busy threads at its end and peak.
   */
  public record Slot(double seconds, long completed, int busy, int peak) {}

  /** Returns the part between two fractions of its length. */
  public Trace part(double from, double to) {
    return slice((int) Math.round(from * slots.size()), (int) Math.round(to * slots.size()));
  }

  public Trace slice(int from, int to) {
    return new Trace(slots.subList(from, to));
  }

  /** Returns the last two thirds. */
  public Trace scored() {
    return part(1 / 3.0, 1);
  }

  public double throughput() {
    return (double) slots.stream().mapToLong(Slot::completed).sum()
        / slots.stream().mapToDouble(Slot::seconds).sum();
  }

  public double meanBusy() {
    return slots.stream().mapToInt(Slot::busy).average().orElseThrow();
  }

  public double peakBusy() {
    return slots.stream().mapToInt(Slot::peak).max().orElseThrow();
  }

  /** Returns when the first second with this throughput and no more threads ended; or infinity. */
  public double settleSeconds(double throughput, double meanBusy) {
    for (int end = SLOTS_PER_SECOND; end <= slots.size(); end++) {
      Trace second = slice(end - SLOTS_PER_SECOND, end);
      if (second.throughput() >= throughput && second.meanBusy() <= meanBusy) {
        return (double) end / SLOTS_PER_SECOND;
      }
    }
    return Double.POSITIVE_INFINITY;
  }
}
