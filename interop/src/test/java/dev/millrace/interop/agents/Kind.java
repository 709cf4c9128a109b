package dev.millrace.interop.agents;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.queue.WorkQueue;
import java.util.Comparator;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;

/** The pools under test, each of one thread. The JDK's own prove the tests. */
enum Kind {
  JDK,
  BUILDER,
  WORK_QUEUE,
  LINKED_QUEUE,
  PRIORITY_QUEUE,
  SUBCLASS,
  JDK_SCHEDULER,
  BUILDER_SCHEDULER,
  CONSTRUCTOR_SCHEDULER,
  SUBCLASS_SCHEDULER;

  /** The capacity does not apply to the priority queue or the schedulers. */
  ThreadPoolExecutor create(int capacity) {
    return switch (this) {
      case JDK -> new ThreadPoolExecutor(1, 1, 0, SECONDS, new LinkedBlockingQueue<>(capacity));
      case BUILDER -> MillraceExecutor.builder("traced").threads(1).queueCapacity(capacity).build();
      case WORK_QUEUE -> on(new WorkQueue<>(capacity));
      case LINKED_QUEUE -> on(new LinkedBlockingQueue<>(capacity));
      case PRIORITY_QUEUE -> on(new PriorityBlockingQueue<>(1, Comparator.comparing(unused -> 0)));
      case SUBCLASS ->
          new MillraceExecutor(1, 1, 0, SECONDS, new ArrayBlockingQueue<>(capacity)) {
            @Override
            public void execute(Runnable task) {
              super.execute(() -> task.run());
            }
          };
      case JDK_SCHEDULER -> new ScheduledThreadPoolExecutor(1);
      case BUILDER_SCHEDULER -> MillraceScheduler.builder("traced").threads(1).build();
      case CONSTRUCTOR_SCHEDULER -> new MillraceScheduler(1);
      case SUBCLASS_SCHEDULER -> new MillraceScheduler(1) {};
    };
  }

  static MillraceExecutor on(BlockingQueue<Runnable> queue) {
    return new MillraceExecutor(1, 1, 0, SECONDS, queue);
  }
}
