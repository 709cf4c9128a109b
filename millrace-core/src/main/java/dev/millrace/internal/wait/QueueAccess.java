package dev.millrace.internal.wait;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.internal.support.Deadline;
import dev.millrace.internal.support.PaddedLong;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import org.jspecify.annotations.Nullable;

/**
 * How a pool's threads pass elements through a queue that is not ours. Consumers of an unknown
 * queue use only its {@code take} and timed {@code poll}, which special-purpose queues override.
 * The subclasses save wake-ups on the JDK's own classes, whose behaviour is known.
 */
public class QueueAccess<E> {
  final BlockingQueue<E> queue;

  QueueAccess(BlockingQueue<E> queue) {
    this.queue = queue;
  }

  /**
   * Returns the access that suits a queue.
   *
   * @param taken a count that the caller raises for each element that it takes
   */
  public static <E> QueueAccess<E> of(BlockingQueue<E> queue, PaddedLong taken) {
    Class<?> type = queue.getClass();
    if (type == LinkedBlockingQueue.class
        || type == ArrayBlockingQueue.class
        || type == LinkedBlockingDeque.class
        || type == PriorityBlockingQueue.class) {
      return new PollingAccess<>(queue, taken);
    }
    return type == SynchronousQueue.class ? new HandOffAccess<>(queue) : new QueueAccess<>(queue);
  }

  public boolean offer(E element) {
    return queue.offer(element);
  }

  /** Takes an element without waiting. Null does not prove that the queue is empty. */
  public @Nullable E poll() {
    return null;
  }

  /** Waits for an element, and returns null at a time-out. */
  public @Nullable E take(long nanos) throws InterruptedException {
    return nanos == Deadline.FOREVER ? queue.take() : queue.poll(nanos, NANOSECONDS);
  }
}
