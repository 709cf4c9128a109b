package dev.millrace.internal.timer;

/** A timer with no task, whose deadline a test can corrupt. */
public class TestTimer implements Timer {
  long deadline;
  private long sequence;
  private Object container;
  private int slot;

  public TestTimer(long deadline, long now) {
    this.deadline = deadline;
    this.sequence = now;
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
