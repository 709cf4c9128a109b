package dev.millrace.engine.report;

/** The one way in which each task ends. {@link dev.millrace.stats.PoolStats} explains them. */
public enum Outcome {
  // The four that a worker can count come first.
  SUCCEEDED,
  FAILED,
  CANCELLED,
  REJECTED,
  RAN_IN_CALLER,
  DROPPED,
  HANDED_OFF,
  RETURNED,
  REMOVED;

  /** Where outcomes are counted: for one worker, or for the rest of the pool. */
  public interface Counter {
    void count(Outcome outcome);
  }

  @SuppressWarnings("EnumOrdinal") // Never stored.
  public int index() {
    return ordinal();
  }

  /** Returns whether this outcome is the result of an overload policy. */
  public boolean isOverload() {
    return this == REJECTED || this == RAN_IN_CALLER || this == DROPPED || this == HANDED_OFF;
  }
}
