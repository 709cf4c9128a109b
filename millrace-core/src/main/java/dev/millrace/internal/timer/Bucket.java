package dev.millrace.internal.timer;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Some timers of a {@link Wheel}, in the order in which they were added. Its stripe's lock guards
 * it.
 *
 * <p>They are in an unrolled linked list. A removal nulls a slot, and an empty chunk is unlinked.
 * So nothing is ever moved, and a new timer is written only into a chunk about as young as itself.
 * With a million pending, that spares the collector most of its work on old-to-young references.
 *
 * <p>The chunks are linked here and not by an {@code IntrusiveList}, because no call, which could
 * overflow the stack, may come between {@link Timer#storedAt} and the writes that follow it.
 */
final class Bucket {
  /** A bucket's first chunk is small, since most buckets stay so. */
  private static final int FIRST_CHUNK = 4;

  /** Under five bytes for a timer in a full chunk, and 300 for one that is left alone in it. */
  private static final int LARGEST_CHUNK = 60;

  // Its place in the wheel, if it is in one of the levels.
  final int level;
  final int digit;

  /** No timer here is due before this. A removal can leave it too early, never too late. */
  private long earliest = TimerQueue.NEVER;

  private @Nullable Chunk oldest;
  private @Nullable Chunk newest;

  static final class Chunk extends TimerContainer {
    final Bucket bucket;
    private final @Nullable Timer[] timers;
    private @Nullable Chunk newer;
    private @Nullable Chunk older;
    private short used;
    private short live;

    /** The slots before this one are empty. */
    private short start;

    private Chunk(Stripe stripe, Bucket bucket, int length) {
      super(stripe);
      this.bucket = bucket;
      this.timers = new Timer[length];
    }
  }

  Bucket(int level, int digit) {
    this.level = level;
    this.digit = digit;
  }

  long earliest() {
    return earliest;
  }

  /** Returns the timer that has been here longest. */
  @Nullable Timer first() {
    Chunk chunk = oldest;
    if (chunk == null) {
      return null;
    }
    while (chunk.timers[chunk.start] == null) {
      chunk.start++;
    }
    return chunk.timers[chunk.start];
  }

  boolean needsChunk() {
    return newest == null || newest.used == newest.timers.length;
  }

  void add(Timer timer, long deadline, Stripe stripe) {
    Chunk last = newest;
    Chunk chunk = last;
    if (chunk == null || needsChunk()) {
      int length = chunk == null ? FIRST_CHUNK : Math.min(2 * chunk.timers.length, LARGEST_CHUNK);
      chunk = new Chunk(stripe, this, length);
    }
    timer.storedAt(chunk, chunk.used);
    if (chunk != last) {
      chunk.older = last;
      if (last == null) {
        oldest = chunk;
      } else {
        last.newer = chunk;
      }
      newest = chunk;
    }
    chunk.timers[chunk.used++] = timer;
    chunk.live++;
    if (deadline < earliest) {
      earliest = deadline;
    }
  }

  /** Removes a timer, and returns whether it was the last. */
  boolean remove(Timer timer, Chunk chunk) {
    int slot = timer.slot();
    timer.storedAt(null, 0);
    chunk.timers[slot] = null;
    if (--chunk.live > 0) {
      return false;
    }
    if (chunk.older == null) {
      oldest = chunk.newer;
    } else {
      chunk.older.newer = chunk.newer;
    }
    if (chunk.newer == null) {
      newest = chunk.older;
    } else {
      chunk.newer.older = chunk.older;
    }
    // A dead chunk in the old generation must not keep young ones alive.
    chunk.newer = null;
    chunk.older = null;
    return newest == null;
  }

  /** Moves every timer to the wheel. If this throws, each is either there or still here. */
  void moveAllTo(Wheel wheel) {
    for (Chunk chunk = oldest; chunk != null; chunk = oldest) {
      moveOldest(chunk, wheel);
    }
  }

  /** Moves the oldest chunk to the wheel if it began before that time, and is not the only one. */
  void moveOldestChunk(Wheel wheel, long before) {
    Chunk chunk = oldest;
    Timer first = first();
    if (chunk != null && chunk != newest && first != null && first.sequence() < before) {
      moveOldest(chunk, wheel);
    }
  }

  private void moveOldest(Chunk chunk, Wheel wheel) {
    for (int slot = 0; slot < chunk.used; slot++) {
      Timer timer = chunk.timers[slot];
      if (timer != null) {
        wheel.add(timer);
        chunk.timers[slot] = null;
        chunk.live--;
      }
    }
    oldest = chunk.newer;
    chunk.newer = null;
    if (oldest != null) {
      oldest.older = null;
    }
  }

  void forEach(Consumer<Timer> action) {
    for (Chunk chunk = oldest; chunk != null; chunk = chunk.newer) {
      for (Timer timer : chunk.timers) {
        if (timer != null) {
          action.accept(timer);
        }
      }
    }
  }
}
