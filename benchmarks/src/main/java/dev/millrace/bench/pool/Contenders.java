package dev.millrace.bench.pool;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.MillraceExecutor;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import org.apache.tomcat.util.threads.TaskQueue;
import org.jboss.threads.EnhancedQueueExecutor;

/** The pools that are compared, each at its best settings. */
public final class Contenders {
  /** The names, ours first. */
  public static final List<String> NAMES =
      List.of("millrace", "jdk-linked", "jdk-array", "forkjoin", "jboss", "jetty", "tomcat");

  /** The bound of a Millrace builder's queue. It holds four bursts, so no pool refuses a task. */
  static final int DEFAULT_CAPACITY = 10_000;

  private Contenders() {}

  /** Makes a pool of a fixed size. The capacity is ignored by those that are faster without. */
  public static ExecutorService open(String name, int workers, int capacity) {
    return switch (name) {
      case "millrace" -> millrace(workers, capacity);
      case "default" -> MillraceExecutor.builder("bench").build();
      case "watched" -> Viewer.watched(MillraceExecutor.builder("bench").threads(workers));
      case "ring" -> Ring.start();
      case "jdk-linked" -> jdk(workers, new LinkedBlockingQueue<>(capacity));
      // Its lock is the unfair one, which is the faster.
      case "jdk-array" -> jdk(workers, new ArrayBlockingQueue<>(capacity));
      // Async mode, the one meant for tasks that are never joined. It has no bound.
      case "forkjoin" ->
          new ForkJoinPool(workers, ForkJoinPool.defaultForkJoinWorkerThreadFactory, null, true);
      case "jboss" -> jboss(workers);
      case "jetty" -> new JettyPool(workers, capacity);
      case "tomcat" -> tomcat(workers, capacity);
      default -> throw new IllegalArgumentException("No pool is named " + name);
    };
  }

  /** As the builder makes it: bounded and counting. Only workloads on the capacity set more. */
  private static ExecutorService millrace(int workers, int capacity) {
    var builder = MillraceExecutor.builder("bench").threads(workers);
    return (capacity == DEFAULT_CAPACITY ? builder : builder.queueCapacity(capacity)).build();
  }

  /** With core equal to max, idle workers wait without a timer. */
  private static ExecutorService jdk(int workers, BlockingQueue<Runnable> queue) {
    return new ThreadPoolExecutor(workers, workers, 0, SECONDS, queue);
  }

  /**
   * No statistics, no MBean, and no queue limit, which would cost a shared counter. The properties
   * are read once into constants, and so remove that code altogether.
   */
  private static ExecutorService jboss(int workers) {
    System.setProperty("jboss.log-version", "false");
    System.setProperty("jboss.threads.eqe.statistics", "false");
    System.setProperty("jboss.threads.eqe.statistics.active-count", "false");
    System.setProperty("jboss.threads.eqe.unlimited-queue", "true");
    return new EnhancedQueueExecutor.Builder()
        .setMaximumPoolSize(workers)
        .setCorePoolSize(workers)
        .setQueueLimited(false)
        .setRegisterMBean(false)
        .build();
  }

  /** On its own queue, as Tomcat runs it, with the renewal of threads off. */
  private static ExecutorService tomcat(int workers, int capacity) {
    var queue = new TaskQueue(capacity);
    var pool =
        new org.apache.tomcat.util.threads.ThreadPoolExecutor(workers, workers, 0, SECONDS, queue);
    pool.setThreadRenewalDelay(-1);
    queue.setParent(pool);
    return pool;
  }
}
