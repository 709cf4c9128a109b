package dev.millrace.stress;

import dev.millrace.internal.timer.Timer;

/** A timer with no task. Its fields are as plain as those of the scheduler's own. */
public final class BareTimer implements Timer {
  private final long deadline;
  private long sequence;
  private Object container;
  private int slot;

  public BareTimer(long deadline) {
    this.deadline = deadline;
  }

  @Override
  public long deadline() {
    return deadline;
  }

  @Override
  public long sequence() {
    return sequence;
  }

  @Override
  public void setSequence(long sequence) {
    this.sequence = sequence;
  }

  @Override
  public void storedAt(Object container, int slot) {
    this.container = container;
    this.slot = slot;
  }

  @Override
  public Object container() {
    return container;
  }

  @Override
  public int slot() {
    return slot;
  }
}
