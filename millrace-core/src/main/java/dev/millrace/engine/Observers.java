package dev.millrace.engine;

import dev.millrace.stats.PoolObserver;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * The observers of one pool. It does not refer to the pool, so that the registry can hold it and
 * tell them when that has been collected. The monitor guards changes; observers are called outside
 * it.
 */
public final class Observers {
  private record Attached(Object owner, PoolObserver observer) {}

  private final String label;
  private volatile List<Attached> attached = List.of();
  private volatile List<PoolObserver> observers = List.of();
  private boolean closed;

  Observers(String label) {
    this.label = label;
  }

  /** Attaches an observer on behalf of an owner; after {@link #close}, detaches it at once. */
  public void add(Object owner, PoolObserver observer) {
    synchronized (this) {
      if (!closed) {
        List<Attached> more = new ArrayList<>(attached);
        more.add(new Attached(owner, observer));
        set(more);
        return;
      }
    }
    detach(observer);
  }

  /** Detaches an owner's observers. */
  public void remove(Object owner) {
    removeIf(each -> each.owner() == owner);
  }

  /** Detaches all observers, and all that come later. */
  public void close() {
    synchronized (this) {
      closed = true;
    }
    removeIf(any -> true);
  }

  List<PoolObserver> current() {
    return observers;
  }

  private void removeIf(Predicate<Attached> test) {
    List<Attached> removed;
    synchronized (this) {
      removed = attached.stream().filter(test).toList();
      set(attached.stream().filter(test.negate()).toList());
    }
    removed.forEach(each -> detach(each.observer()));
  }

  private void set(List<Attached> all) {
    attached = all;
    observers = all.stream().map(Attached::observer).toList();
  }

  private void detach(PoolObserver observer) {
    try {
      observer.detached();
    } catch (Throwable failure) {
      PoolLog.write(
          System.Logger.Level.WARNING,
          () -> label + " carries on after an exception. An observer threw it.",
          failure);
    }
  }
}
