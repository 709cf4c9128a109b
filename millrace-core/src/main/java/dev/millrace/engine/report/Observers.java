package dev.millrace.engine.report;

import dev.millrace.engine.config.PoolTraits;
import dev.millrace.stats.PoolObserver;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;

/**
 * The observers of one pool. This object has no reference to the pool, so the registry can hold it
 * and detach the observers after the pool is collected. Its monitor guards changes, and observers
 * are called outside the monitor.
 */
public final class Observers {
  /** An observer that needs only {@code detached()}, so no events are created for it. */
  public interface Cleanup extends PoolObserver {}

  record Attached(Object owner, PoolObserver observer) {}

  private final PoolTraits traits;

  /** Copied on write, so that readers need no lock. */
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
    detachAll(List.of(new Attached(owner, observer)));
  }

  /** Detaches all observers, and all that come later. It allocates nothing. */
  public void close() {
    List<Attached> removed;
    synchronized (this) {
      closed = true;
      removed = attached;
      attached = List.of();
    }
    detachAll(removed);
  }

  public void remove(Object owner) {
    List<Attached> removed;
    synchronized (this) {
      removed = attached.stream().filter(each -> each.owner() == owner).toList();
      attached = attached.stream().filter(each -> each.owner() != owner).toList();
    }
    detachAll(removed);
  }

  boolean anyWantsEvents() {
    List<Attached> all = attached;
    for (int i = 0; i < all.size(); i++) {
      if (!(all.get(i).observer() instanceof Cleanup)) {
        return true;
      }
    }
    return false;
  }

  List<Attached> current() {
    return attached;
  }

  private void detachAll(List<Attached> removed) {
    for (int i = 0; i < removed.size(); i++) {
      try {
        removed.get(i).observer().detached();
      } catch (Throwable failure) {
        LogSink.writeQuietly(
            Level.WARNING, traits, "carries on after an exception. An observer threw it.", failure);
      }
    }
  }
}
