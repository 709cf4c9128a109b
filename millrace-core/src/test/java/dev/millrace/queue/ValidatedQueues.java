package dev.millrace.queue;

import dev.millrace.internal.queue.ChannelValidator;
import dev.millrace.internal.queue.WorkQueueAccess;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Validates the queues of a test when it ends. Declared on the class, it runs after a {@code
 * PoolExtension} in a field has waited for the test's threads.
 */
final class ValidatedQueues implements BeforeEachCallback, AfterEachCallback {
  /** Inherited, because a test runs on a thread that is started for it. */
  private static final ThreadLocal<Queue<BlockingQueue<?>>> QUEUES = new InheritableThreadLocal<>();

  static <E> WorkQueue<E> create(int capacity) {
    WorkQueue<E> queue = new WorkQueue<>(capacity);
    add(queue);
    return queue;
  }

  static void add(BlockingQueue<?> workQueue) {
    QUEUES.get().add(workQueue);
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    QUEUES.set(new ConcurrentLinkedQueue<>());
  }

  @Override
  public void afterEach(ExtensionContext context) {
    Queue<BlockingQueue<?>> queues = QUEUES.get();
    QUEUES.remove();
    queues.forEach(queue -> ChannelValidator.validate(WorkQueueAccess.get().channelOf(queue)));
  }
}
