package dev.millrace.stress;

import dev.millrace.internal.queue.Channel;
import dev.millrace.internal.queue.QueueObserver;
import dev.millrace.queue.WorkQueue;
import java.lang.reflect.Constructor;

/** Makes the shipped queues in shapes that their public constructor does not offer. */
public final class Queues {
  /** So short that a handful of operations cross, drop and unlink segments. */
  public static final int SEGMENT_LENGTH = 2;

  private static final Constructor<?> OVER_CHANNEL;

  static {
    try {
      OVER_CHANNEL = WorkQueue.class.getDeclaredConstructor(Channel.class, QueueObserver.class);
      OVER_CHANNEL.setAccessible(true);
    } catch (NoSuchMethodException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  private Queues() {}

  public static <E> WorkQueue<E> fifo(int capacity) {
    return over(Channel.fifo(capacity, SEGMENT_LENGTH));
  }

  /** Returns a queue in which odd numbers go before even ones. */
  public static WorkQueue<Integer> oddFirst(int capacity) {
    return over(Channel.byPriority(capacity, element -> (Integer) element % 2));
  }

  @SuppressWarnings("unchecked") // A new queue has no elements of any other type.
  private static <E> WorkQueue<E> over(Channel channel) {
    try {
      return (WorkQueue<E>) OVER_CHANNEL.newInstance(channel, QueueObserver.NONE);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("Could not make a queue", e);
    }
  }
}
