package dev.millrace.internal.queue;

/** An element that carries extra data through a queue. The queue's users see only the original. */
public abstract class Wrapper {
  /** For subclasses. */
  protected Wrapper() {}

  /** Returns the element as the user gave it. */
  public abstract Object original();

  /** Returns what users should see of a stored element. */
  public static Object unwrap(Object element) {
    return element instanceof Wrapper wrapper ? wrapper.original() : element;
  }
}
