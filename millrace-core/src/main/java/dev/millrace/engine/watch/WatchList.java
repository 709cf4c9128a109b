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
  private final WeakIdentityMap<W> byPool = new WeakIdentityMap<>();
  private final ReferenceQueue<Object> collected = new ReferenceQueue<>();

  private final class Entry extends WeakReference<Object> {
    final W watcher;

    Entry(Object pool, W watcher) {
      super(pool, collected);
      this.watcher = watcher;
    }
  }

  /** Adds a watcher and returns null, or returns the one that the pool already has. */
  public synchronized @Nullable W putIfAbsent(Object pool, W watcher) {
    W present = byPool.get(pool);
    if (present == null) {
      entries.put(watcher, new Entry(pool, watcher));
      byPool.put(pool, watcher);
    }
    return present;
  }

  public synchronized void remove(W watcher) {
    Entry entry = entries.remove(watcher);
    Object pool = entry == null ? null : entry.get();
    if (pool != null) {
      byPool.remove(pool);
    }
  }

  public synchronized List<W> copy() {
    return List.copyOf(entries.keySet());
  }

  /** Passes on the watcher of each pool that has been collected since the last call. */
  @SuppressWarnings("unchecked") // Only entries are on the queue.
  public void forEachCollected(Consumer<W> action) {
    for (Reference<?> gone = collected.poll(); gone != null; gone = collected.poll()) {
      action.accept(((Entry) gone).watcher);
    }
  }
}
