package dev.millrace.bench.interfaces;

import static java.util.concurrent.TimeUnit.MINUTES;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;

/** Workloads of tasks with results. The tasks are numbered from 1, and return their numbers. */
final class Futures {
  /** Starts the task with the given number. */
  interface Start<P> {
    Future<Integer> task(P pool, int number);
  }

  private Futures() {}

  /** Starts all the tasks, and then waits for each in turn. */
  static <P> void getEach(P pool, int size, Start<P> start)
      throws InterruptedException, ExecutionException {
    List<Future<Integer>> futures = new ArrayList<>(size);
    for (int i = 1; i <= size; i++) {
      futures.add(start.task(pool, i));
    }
    Checks.expectSum(size, sum(futures));
  }

  static void submit(ExecutorService pool, int size)
      throws InterruptedException, ExecutionException {
    getEach(pool, size, (executor, i) -> executor.submit(() -> i));
  }

  static void allOf(Executor pool, int size) throws InterruptedException, ExecutionException {
    List<CompletableFuture<Integer>> futures = new ArrayList<>(size);
    for (int i = 1; i <= size; i++) {
      int number = i;
      futures.add(CompletableFuture.supplyAsync(() -> number, pool));
    }
    CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new)).join();
    Checks.expectSum(size, sum(futures));
  }

  /** Adds a stage that runs in place and one that runs in the pool. The second undoes the first. */
  static Future<Integer> chain(CompletableFuture<Integer> first, Executor pool) {
    return first.thenApply(number -> number + 1).thenApplyAsync(number -> number - 1, pool);
  }

  static void completionService(Executor pool, int size)
      throws InterruptedException, ExecutionException {
    var service = new ExecutorCompletionService<Integer>(pool);
    for (Callable<Integer> task : tasks(size)) {
      var unused = service.submit(task);
    }
    long sum = 0;
    for (int i = 0; i < size; i++) {
      sum += service.take().get();
    }
    Checks.expectSum(size, sum);
  }

  static void invokeAll(ExecutorService pool, int size)
      throws InterruptedException, ExecutionException {
    Checks.expectSum(size, sum(pool.invokeAll(tasks(size))));
  }

  static void invokeAny(ExecutorService pool, int size)
      throws InterruptedException, ExecutionException {
    int result = pool.invokeAny(tasks(size));
    if (result < 1 || result > size) {
      throw new IllegalStateException("No task of this batch returns " + result);
    }
  }

  /** A binary tree of an odd size, in which each task submits two children and waits for them. */
  static void tree(ExecutorService pool, int size) throws InterruptedException, ExecutionException {
    Checks.expectSum(size, pool.submit(() -> sumSubtree(pool, 1, size)).get());
  }

  private static int sumSubtree(ExecutorService pool, int node, int size)
      throws InterruptedException, ExecutionException {
    if (2 * node > size) {
      return node;
    }
    Future<Integer> left = pool.submit(() -> sumSubtree(pool, 2 * node, size));
    Future<Integer> right = pool.submit(() -> sumSubtree(pool, 2 * node + 1, size));
    return node + left.get() + right.get();
  }

  /** Creates a pool for one batch, and waits for it to terminate. */
  static void useOnce(Callable<ExecutorService> newPool, int size) throws Exception {
    ExecutorService pool = newPool.call();
    submit(pool, size);
    pool.shutdown();
    if (!pool.awaitTermination(1, MINUTES)) {
      throw new IllegalStateException("The pool did not terminate: " + pool);
    }
  }

  private static List<Callable<Integer>> tasks(int size) {
    List<Callable<Integer>> tasks = new ArrayList<>(size);
    for (int i = 1; i <= size; i++) {
      int number = i;
      tasks.add(() -> number);
    }
    return tasks;
  }

  private static long sum(List<? extends Future<Integer>> futures)
      throws InterruptedException, ExecutionException {
    long sum = 0;
    for (Future<Integer> future : futures) {
      sum += future.get();
    }
    return sum;
  }
}
