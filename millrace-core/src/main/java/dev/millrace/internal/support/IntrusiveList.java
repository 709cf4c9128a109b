package dev.millrace.internal.support;

import org.jspecify.annotations.Nullable;

/**
 * A doubly linked list whose nodes hold their own links, so that any of them is removed in constant
 * time. Its owner's lock guards it. No method allocates or makes a call, so an error cannot leave
 * the list half changed.
 *
 * @param <N> the type of the nodes
 */
public final class IntrusiveList<N extends IntrusiveList.Node<N>> {
  private @Nullable N first;
  private @Nullable N last;

  /** A member of at most one list. */
  public abstract static class Node<N> {
    @Nullable N previous;
    @Nullable N next;

    public final @Nullable N previous() {
      return previous;
    }

    public final @Nullable N next() {
      return next;
    }
  }

  public @Nullable N first() {
    return first;
  }

  public @Nullable N last() {
    return last;
  }

  public void addLast(N node) {
    node.previous = last;
    if (last == null) {
      first = node;
    } else {
      last.next = node;
    }
    last = node;
  }

  /** Removes a node, which must be in this list. */
  public void remove(N node) {
    if (node.previous == null) {
      first = node.next;
    } else {
      node.previous.next = node.next;
    }
    if (node.next == null) {
      last = node.previous;
    } else {
      node.next.previous = node.previous;
    }
    node.previous = null;
    node.next = null;
  }
}
