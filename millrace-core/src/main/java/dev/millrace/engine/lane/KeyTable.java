package dev.millrace.engine.lane;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A lane's keys that have work: a chained hash table whose nodes are the queues themselves. Unlike
 * a {@code Map}, it removes a key without calling the key's methods or needing memory, and lets the
 * caller run {@code equals} outside the lock. The lanes' lock guards it, except where noted.
 */
final class KeyTable {
  private static final int INITIAL_BUCKETS = 16;

  /** A table of up to this size is never shrunk, so that it does not follow every burst. */
  private static final int KEPT_BUCKETS = 1_024;

  /** Without the lock a chain may be changing, so only this much of it is read. */
  private static final int MAX_GUESSES = 4;

  private @Nullable KeyQueue[] buckets = new KeyQueue[INITIAL_BUCKETS];
  private int size;
  private long lastSerial;

  /** Calls the key's {@code hashCode}, and spreads the high bits downward. */
  static int hashOf(Object key) {
    int hash = key.hashCode();
    return hash ^ (hash >>> 16);
  }

  /** Looks for a key without the lock. It may miss the queue, or return one that is removed. */
  @Nullable KeyQueue guess(Object key, int hash) {
    @Nullable KeyQueue[] seen = buckets;
    KeyQueue queue = seen[hash & (seen.length - 1)];
    for (int i = 0; queue != null && i < MAX_GUESSES; i++, queue = queue.nextInBucket) {
      if (queue.hash == hash && key.equals(queue.key)) {
        return queue;
      }
    }
    return null;
  }

  /** Returns the number of the queue that was added last. */
  long lastSerial() {
    return lastSerial;
  }

  /** Returns the queues with this hash that were added after the given one, or null if none was. */
  @Nullable List<KeyQueue> candidates(int hash, long afterSerial) {
    List<KeyQueue> found = null;
    KeyQueue queue = buckets[hash & (buckets.length - 1)];
    for (; queue != null; queue = queue.nextInBucket) {
      if (queue.hash == hash && queue.serial > afterSerial) {
        found = found == null ? new ArrayList<>() : found;
        found.add(queue);
      }
    }
    return found;
  }

  void add(KeyQueue queue) {
    if (size >= buckets.length) {
      resize(2 * buckets.length);
    }
    int index = queue.hash & (buckets.length - 1);
    queue.serial = ++lastSerial;
    queue.nextInBucket = buckets[index];
    buckets[index] = queue;
    size++;
  }

  @SuppressWarnings("NullAway") // The queue is in its chain.
  void remove(KeyQueue queue) {
    int index = queue.hash & (buckets.length - 1);
    KeyQueue before = buckets[index];
    if (before == queue) {
      buckets[index] = queue.nextInBucket;
    } else {
      while (before.nextInBucket != queue) {
        before = before.nextInBucket;
      }
      before.nextInBucket = queue.nextInBucket;
    }
    queue.nextInBucket = null;
    queue.removed = true;
    if (--size < buckets.length / 16 && buckets.length > KEPT_BUCKETS) {
      try {
        resize(buckets.length / 4);
      } catch (VirtualMachineError noRoom) {
        // The next removal tries again.
      }
    }
  }

  private void resize(int length) {
    @Nullable KeyQueue[] resized = new KeyQueue[length];
    for (KeyQueue first : buckets) {
      for (KeyQueue queue = first, next; queue != null; queue = next) {
        next = queue.nextInBucket;
        queue.nextInBucket = resized[queue.hash & (length - 1)];
        resized[queue.hash & (length - 1)] = queue;
      }
    }
    buckets = resized;
  }

  int size() {
    return size;
  }

  List<KeyQueue> copy() {
    List<KeyQueue> all = new ArrayList<>(size);
    for (KeyQueue first : buckets) {
      for (KeyQueue queue = first; queue != null; queue = queue.nextInBucket) {
        all.add(queue);
      }
    }
    return all;
  }

  /** Returns whether any queue passes the test, which must not change the table. */
  boolean any(Predicate<KeyQueue> test) {
    for (KeyQueue first : buckets) {
      for (KeyQueue queue = first; queue != null; queue = queue.nextInBucket) {
        if (test.test(queue)) {
          return true;
        }
      }
    }
    return false;
  }
}
