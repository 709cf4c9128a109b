package dev.millrace.engine.watch;

import dev.millrace.internal.support.WeakIdentityMap;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The one watcher of each watched pool, oldest first. Pools are held weakly and compared by
 * identity. Adding and removing take constant time. The monitor guards both maps.
 *
 * @param <W> the watcher, which must not hold its pool strongly
 */
public final class WatchList<W> {
  private final Map<W, Entry> entries = new LinkedHashMap<>();
  private final WeakIdentityMap<Entry> byPool = new WeakIdentityMap<>();
  private final ReferenceQueue<Object> collected = new ReferenceQueue<>();

  private final class Entry extends WeakReference<Object> {
    /**
     * Null once removed, since a collected pool's entry stays in byPool until the next is added.
     */
    volatile @Nullable W watcher;

    Entry(Object pool, W watcher) {
      super(pool, collected);
      this.watcher = watcher;
    }
  }

  /** Adds a watcher and returns null, or returns the one that the pool already has. */
  public synchronized @Nullable W putIfAbsent(Object pool, W watcher) {
    Entry present = byPool.get(pool);
    if (present != null) {
      return present.watcher;
    }
    Entry entry = new Entry(pool, watcher);
    entries.put(watcher, entry);
    byPool.put(pool, entry);
    return null;
  }

  public synchronized void remove(W watcher) {
    Entry entry = entries.remove(watcher);
    if (entry != null) {
      entry.watcher = null;
      Object pool = entry.get();
      if (pool != null) {
        byPool.remove(pool);
      }
    }
  }

  public synchronized List<W> copy() {
    return List.copyOf(entries.keySet());
  }

  /** Passes on the watcher of each pool that has been collected since the last call. */
  @SuppressWarnings("unchecked") // Only entries are on the queue.
  public void forEachCollected(Consumer<W> action) {
    for (Reference<?> gone = collected.poll(); gone != null; gone = collected.poll()) {
      W watcher = ((Entry) gone).watcher;
      if (watcher != null) {
        action.accept(watcher);
      }
    }
  }
}
