package dev.millrace.reliability;

import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.queue.WorkQueue;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor.AbortPolicy;

/** The ways to make a pool. A promise that holds for all of them is tested through each. */
enum Door {
  BUILDER,
  CONSTRUCTOR,
  CONSTRUCTOR_WITH_JDK_QUEUE;

  Plan threads(int count) {
    return threads(count, count);
  }

  Plan threads(int core, int max) {
    return new Plan(this, core, max);
  }

  /** Settings that every door can express. What is left unset gets the door's default. */
  static final class Plan {
    private final Door door;
    private final int core;
    private final int max;
    private int capacity = 10_000;
    private Duration keepAlive = Duration.ofMinutes(1);
    private RejectedExecutionHandler handler;
    private ThreadFactory factory;

    private Plan(Door door, int core, int max) {
      this.door = door;
      this.core = core;
      this.max = max;
    }

    Plan queueCapacity(int capacity) {
      this.capacity = capacity;
      return this;
    }

    Plan keepAlive(Duration keepAlive) {
      this.keepAlive = keepAlive;
      return this;
    }

    Plan whenFull(RejectedExecutionHandler handler) {
      this.handler = handler;
      return this;
    }

    Plan threadFactory(ThreadFactory factory) {
      this.factory = factory;
      return this;
    }

    MillraceExecutor build() {
      return door == BUILDER ? throughBuilder() : throughConstructor();
    }

    private MillraceExecutor throughBuilder() {
      ExecutorBuilder builder = MillraceExecutor.builder(uniqueName());
      builder = builder.threads(core, max).queueCapacity(capacity).keepAlive(keepAlive);
      if (handler != null) {
        builder = builder.whenFull(handler);
      }
      if (factory != null) {
        builder = builder.threadFactory(factory);
      }
      return builder.build();
    }

    private MillraceExecutor throughConstructor() {
      return new MillraceExecutor(
          core,
          max,
          keepAlive.toNanos(),
          NANOSECONDS,
          queue(),
          factory == null ? Executors.defaultThreadFactory() : factory,
          handler == null ? new AbortPolicy() : handler);
    }

    private BlockingQueue<Runnable> queue() {
      if (door == CONSTRUCTOR) {
        return new WorkQueue<>(capacity);
      }
      return capacity == 0 ? new SynchronousQueue<>() : new LinkedBlockingQueue<>(capacity);
    }
  }
}
