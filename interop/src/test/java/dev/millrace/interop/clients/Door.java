package dev.millrace.interop.clients;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.queue.WorkQueue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;

/** The ways to make a pool. The JDK's is the control: it shows that a test asks nothing new. */
enum Door {
  JDK,
  CONSTRUCTOR,
  BUILDER;

  ThreadPoolExecutor fixed(int threads, int capacity) {
    return switch (this) {
      case JDK ->
          new ThreadPoolExecutor(threads, threads, 60, SECONDS, new ArrayBlockingQueue<>(capacity));
      case CONSTRUCTOR ->
          new MillraceExecutor(threads, threads, 60, SECONDS, new WorkQueue<>(capacity));
      case BUILDER ->
          MillraceExecutor.builder("client").threads(threads).queueCapacity(capacity).build();
    };
  }

  /** Returns a pool with room to spare. The builder's has every default, so it sizes itself. */
  ThreadPoolExecutor ample() {
    return this == BUILDER ? MillraceExecutor.builder("client").build() : fixed(32, 10_000);
  }

  ScheduledThreadPoolExecutor scheduler() {
    return switch (this) {
      case JDK -> new ScheduledThreadPoolExecutor(2);
      case CONSTRUCTOR -> new MillraceScheduler(2);
      case BUILDER -> MillraceScheduler.builder("client").build();
    };
  }
}
