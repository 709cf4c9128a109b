package dev.millrace.engine;

import dev.millrace.stats.PoolObserver;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The observers of one pool. It does not refer to the pool, so that the registry can hold it and
 * tell them when that has been collected. The monitor guards changes; observers are called outside
 * it.
 */
public final class Observers {
  private record Attached(Object owner, PoolObserver observer) {}

  private final String poolName;
  private volatile List<Attached> attached = List.of();
  private volatile List<PoolObserver> observers = List.of();
  private boolean closed;

  Observers(String poolName) {
    this.poolName = poolName;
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
    detachAllOf(owner);
  }

  /** Detaches all observers, and all that come later. */
  public void close() {
    synchronized (this) {
      closed = true;
    }
    detachAllOf(null);
  }

  List<PoolObserver> current() {
    return observers;
  }

  /** Null stands for every owner. */
  private void detachAllOf(@Nullable Object owner) {
    List<Attached> removed = new ArrayList<>();
    synchronized (this) {
      List<Attached> kept = new ArrayList<>();
      for (Attached each : attached) {
        (owner == null || each.owner() == owner ? removed : kept).add(each);
      }
      set(kept);
    }
    for (Attached each : removed) {
      detach(each.observer());
    }
  }

  private void set(List<Attached> all) {
    List<PoolObserver> bare = new ArrayList<>(all.size());
    for (Attached each : all) {
      bare.add(each.observer());
    }
    observers = List.copyOf(bare);
    attached = all;
  }

  private void detach(PoolObserver observer) {
    try {
      observer.detached();
    } catch (Throwable failure) {
      PoolLog.write(
          System.Logger.Level.WARNING,
          () -> "Pool \"" + poolName + "\" carries on after an exception. An observer threw it.",
          failure);
    }
  }
}
