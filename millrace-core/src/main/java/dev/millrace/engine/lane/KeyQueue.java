package dev.millrace.engine.lane;

import dev.millrace.internal.limit.QueueDelay;
import dev.millrace.internal.support.IntrusiveList;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of one key, or a lane's tasks that have no key, in order. The BLOCKED ones come last.
 * The lanes' lock guards it.
 */
final class KeyQueue extends IntrusiveList.Node<KeyQueue> {
  final @Nullable Object key;
  final int hash;
  final int limit;
  final IntrusiveList<LaneTask> tasks = new IntrusiveList<>();

  /** The length of the list, and how many of those are QUEUED. */
  int size;

  int queued;
  @Nullable LaneTask firstBlocked;
  int running;

  /** How many of its tasks its own limit would let start. */
  int eligible;

  /** Whether it is in its lane's list of turns. */
  boolean listed;

  /** How many tasks have left the list. */
  long departures;

  @Nullable QueueDelay delay;

  // Used by the KeyTable.
  @Nullable KeyQueue nextInBucket;
  long serial;
  boolean removed;

  KeyQueue(@Nullable Object key, int hash, int limit) {
    this.key = key;
    this.hash = hash;
    this.limit = limit;
  }
}
