package dev.millrace.internal.timer;

import org.jspecify.annotations.Nullable;

/**
 * An entry of a {@link TimerQueue}. The queue keeps its bookkeeping in the entry itself, so a
 * pending timer costs one array slot beyond its own object.
 */
public interface Timer {
  /** Returns when it is due, on the queue's clock. This must not change while it is queued. */
  long deadline();

  /** Returns what {@link #setSequence} was given, and before that the time when it was made. */
  long sequence();

  /** Takes the number that orders timers with equal deadlines. */
  void setSequence(long sequence);

  /** Takes note of its place, or with null that it has left the queue. */
  void storedAt(@Nullable Object container, int slot);

  /** Returns the container of the last {@link #storedAt}. */
  @Nullable Object container();

  /** Returns the slot of the last {@link #storedAt}. */
  int slot();

  /** Orders timers by deadline, and then by arrival. */
  static int compare(Timer first, Timer second) {
    int byDeadline = Long.compare(first.deadline(), second.deadline());
    return byDeadline != 0 ? byDeadline : Long.compare(first.sequence(), second.sequence());
  }
}
