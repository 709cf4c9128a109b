package shop;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** What an application can see of its pools, which the agent must not change. */
public final class Plain {
  private Plain() {}

  static String firstThreadName() throws Exception {
    ExecutorService pool = Executors.newSingleThreadExecutor();
    try {
      return pool.submit(() -> Thread.currentThread().getName()).get();
    } finally {
      pool.shutdown();
    }
  }

  static List<String> visibleLibraries() {
    ClassLoader loader = Plain.class.getClassLoader();
    return Stream.of(
            "net.bytebuddy.ByteBuddy",
            "com.fasterxml.jackson.databind.ObjectMapper",
            "org.HdrHistogram.Histogram",
            "org.yaml.snakeyaml.Yaml",
            "dev.millrace.PoolRegistry",
            "dev.millrace.agent.start.Agent")
        .filter(name -> loader.getResource(name.replace('.', '/') + ".class") != null)
        .toList();
  }

  static boolean jdkIsOpen() {
    return ThreadPoolExecutor.class
        .getModule()
        .isOpen("java.util.concurrent", Plain.class.getModule());
  }

  public static final class OwnManager extends java.util.logging.LogManager {}

  static String logManager() {
    System.setProperty("java.util.logging.manager", OwnManager.class.getName());
    return java.util.logging.LogManager.getLogManager().getClass().getSimpleName();
  }

  static int commonParallelism() {
    System.setProperty("java.util.concurrent.ForkJoinPool.common.parallelism", "20");
    return ForkJoinPool.getCommonPoolParallelism();
  }

  static int threadsOfMainsGroup() {
    return Thread.activeCount();
  }

  /** Returns whether the hook, the queue, the handler and shutdownNow each got the very task. */
  static List<Boolean> tasksAreUnwrapped() throws InterruptedException {
    BlockingQueue<Runnable> seen = new LinkedBlockingQueue<>();
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            1, 1, 1, SECONDS, new ArrayBlockingQueue<>(1), (task, full) -> seen.add(task)) {
          @Override
          protected void beforeExecute(Thread thread, Runnable task) {
            seen.add(task);
          }
        };
    Semaphore gate = new Semaphore(0);
    Runnable running = gate::acquireUninterruptibly;
    Runnable queued = () -> {};
    Runnable refused = () -> {};
    pool.execute(running);
    boolean hook = seen.take() == running;
    pool.execute(queued);
    pool.execute(refused);
    List<Boolean> same =
        List.of(
            hook,
            pool.getQueue().peek() == queued,
            seen.take() == refused,
            pool.shutdownNow().get(0) == queued);
    gate.release();
    return same;
  }

  /** The JDK's pool never asks this queue for its size, and the agent does. */
  static int runsOnAQueueWithoutASize() throws InterruptedException {
    @SuppressWarnings("serial")
    BlockingQueue<Runnable> queue =
        new ArrayBlockingQueue<>(100) {
          @Override
          public int size() {
            throw new UnsupportedOperationException("no size");
          }

          @Override
          public boolean isEmpty() {
            return peek() == null;
          }
        };
    ExecutorService pool = new ThreadPoolExecutor(1, 1, 1, SECONDS, queue);
    AtomicInteger runs = new AtomicInteger();
    for (int i = 0; i < 100; i++) {
      pool.execute(runs::incrementAndGet);
    }
    pool.shutdown();
    pool.awaitTermination(1, DAYS);
    return runs.get();
  }

  /** Submits at every depth of a full stack. Returns how many accepted tasks did not run. */
  static int lostOnAShortStack() throws InterruptedException {
    // It has no lock, which an overflow could leave locked with or without the agent.
    ThreadPoolExecutor pool = new ThreadPoolExecutor(1, 1, 1, SECONDS, new LinkedTransferQueue<>());
    pool.prestartAllCoreThreads();
    Semaphore gate = new Semaphore(0);
    pool.execute(gate::acquireUninterruptibly);
    AtomicInteger runs = new AtomicInteger();
    int[] accepted = new int[1];
    Thread deep =
        new Thread(
            null,
            () -> submitWhileUnwinding(pool, runs::incrementAndGet, accepted),
            "deep",
            200_000);
    deep.start();
    deep.join();
    gate.release();
    pool.shutdown();
    pool.awaitTermination(1, DAYS);
    return accepted[0] == 0 ? -1 : Math.max(accepted[0] - runs.get(), 0);
  }

  @SuppressWarnings("InfiniteRecursion")
  private static void submitWhileUnwinding(ExecutorService pool, Runnable task, int[] accepted) {
    try {
      submitWhileUnwinding(pool, task, accepted);
    } catch (StackOverflowError full) {
      // The stack is as short as it gets.
    }
    pool.execute(task);
    accepted[0]++;
  }
}
