package dev.millrace.internal.support;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A concurrent map whose keys are weak, and compared by identity so that no user code runs. */
public final class WeakIdentityMap<V> {
  private final Map<Key, V> entries = new ConcurrentHashMap<>();
  private final ReferenceQueue<Object> collected = new ReferenceQueue<>();

  /** Saves look-ups in a map that was never used. Whoever passes a key on publishes it too. */
  private boolean used;

  private static final class Key extends WeakReference<Object> {
    private final int hash;

    Key(Object key, @Nullable ReferenceQueue<Object> queue) {
      super(key, queue);
      hash = System.identityHashCode(key);
    }

    @Override
    public boolean equals(@Nullable Object other) {
      Object key = get();
      return other == this || (other instanceof Key that && key != null && that.refersTo(key));
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  /** Adds a value, which must not refer strongly to its key. */
  public void put(Object key, V value) {
    entries.put(keyToAdd(key), value);
  }

  /** As {@link #put}, unless the key has a value. Returns whether it was added. */
  public boolean add(Object key, V value) {
    return entries.putIfAbsent(keyToAdd(key), value) == null;
  }

  /** Drops the values whose keys have been garbage-collected. Adding a key does so too. */
  public void purge() {
    for (Reference<?> stale = collected.poll(); stale != null; stale = collected.poll()) {
      entries.remove((Key) stale);
    }
  }

  private Key keyToAdd(Object key) {
    purge();
    if (!used) { // Readers share its cache line.
      used = true;
    }
    return new Key(key, collected);
  }

  public @Nullable V get(Object key) {
    return used ? entries.get(new Key(key, null)) : null;
  }

  public void removeIf(Predicate<V> test) {
    entries.values().removeIf(test);
  }

  public void remove(Object key) {
    entries.remove(new Key(key, null));
  }

  public void remove(Object key, V value) {
    entries.remove(new Key(key, null), value);
  }
}
