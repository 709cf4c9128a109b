package dev.millrace.engine;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Notes on tasks that sit bare in a user's queue. The keys are weak, since a user can take tasks
 * out without our knowing, and compared by identity, so that none of the user's code runs.
 */
final class WeakTaskMap<V> {
  private final Map<Key, V> notes = new ConcurrentHashMap<>();
  private final ReferenceQueue<Object> collected = new ReferenceQueue<>();

  /** Spares most pools the look-ups. The queue publishes it together with the noted task. */
  private boolean used;

  private static final class Key extends WeakReference<Object> {
    private final int hash;

    Key(Object task, @Nullable ReferenceQueue<Object> queue) {
      super(task, queue);
      hash = System.identityHashCode(task);
    }

    @Override
    public boolean equals(@Nullable Object other) {
      Object task = get();
      return other == this || (other instanceof Key key && task != null && key.refersTo(task));
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  /** Adds a note, which must not refer strongly to its task. */
  void put(Object task, V note) {
    for (Reference<?> stale = collected.poll(); stale != null; stale = collected.poll()) {
      notes.remove((Key) stale);
    }
    used = true;
    notes.put(new Key(task, collected), note);
  }

  @Nullable V get(Object task) {
    return used ? notes.get(new Key(task, null)) : null;
  }

  void removeIf(Predicate<V> test) {
    notes.values().removeIf(test);
  }

  void remove(Object task) {
    notes.remove(new Key(task, null));
  }
}
