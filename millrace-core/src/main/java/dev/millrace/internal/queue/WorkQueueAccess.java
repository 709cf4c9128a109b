package dev.millrace.internal.queue;

import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import org.jspecify.annotations.Nullable;

/** Gives the engine what {@code WorkQueue} keeps out of its public surface. */
public abstract class WorkQueueAccess {
  /** Set by the static initializer of {@code WorkQueue}, which the caller has to have run. */
  private static @Nullable WorkQueueAccess instance;

  public static void install(WorkQueueAccess access) {
    instance = access;
  }

  public static WorkQueueAccess get() {
    return Objects.requireNonNull(instance);
  }

  public abstract Channel channelOf(BlockingQueue<?> workQueue);

  /** Returns a {@code WorkQueue} on the channel, which reports its use to the observer. */
  public abstract <E> BlockingQueue<E> newView(Channel channel, QueueObserver observer);
}
