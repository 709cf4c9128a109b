package dev.millrace.engine.report;

import dev.millrace.engine.config.PoolTraits;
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
  record Attached(Object owner, PoolObserver observer) {}

  private final PoolTraits traits;

  /** Replaced, never changed. */
  private volatile List<Attached> attached = List.of();

  private boolean closed;

  Observers(PoolTraits traits) {
    this.traits = traits;
  }

  /** Attaches an observer on behalf of an owner; after {@link #close}, detaches it at once. */
  public void add(Object owner, PoolObserver observer) {
    synchronized (this) {
      if (!closed) {
        List<Attached> more = new ArrayList<>(attached);
        more.add(new Attached(owner, observer));
        attached = more;
        return;
      }
    }
    detach(observer);
  }

  /** Detaches all observers, and all that come later. */
  public void close() {
    synchronized (this) {
      closed = true;
    }
    remove(null);
  }

  /** Detaches an owner's observers. Null stands for every owner. */
  public void remove(@Nullable Object owner) {
    List<Attached> removed = new ArrayList<>();
    synchronized (this) {
      List<Attached> kept = new ArrayList<>();
      for (Attached each : attached) {
        (owner == null || each.owner() == owner ? removed : kept).add(each);
      }
      attached = kept;
    }
    for (Attached each : removed) {
      detach(each.observer());
    }
  }

  List<Attached> current() {
    return attached;
  }

  private void detach(PoolObserver observer) {
    try {
      observer.detached();
    } catch (Throwable failure) {
      PoolLog.write(
          System.Logger.Level.WARNING,
          () -> traits.label() + " carries on after an exception. An observer threw it.",
          failure);
    }
  }
}
