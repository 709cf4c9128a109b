package dev.millrace.queue;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;

/** Our queue and its counterparts in the JDK. That a test passes on those proves the test. */
enum QueueKind {
  JDK,
  MILLRACE;

  /** How many elements one of a {@link WorkQueue}'s linked arrays holds. */
  static final int SEGMENT = 256;

  <E> BlockingQueue<E> create(int capacity) {
    if (this == MILLRACE) {
      return ValidatedQueues.create(capacity);
    }
    return capacity == 0 ? new SynchronousQueue<>(true) : new LinkedBlockingQueue<>(capacity);
  }

  /** Returns a queue that holds the numbers from 0 up to but not including {@code length}. */
  BlockingQueue<Integer> counting(int length, int capacity) {
    BlockingQueue<Integer> queue = create(capacity);
    for (int i = 0; i < length; i++) {
      queue.add(i);
    }
    return queue;
  }
}
