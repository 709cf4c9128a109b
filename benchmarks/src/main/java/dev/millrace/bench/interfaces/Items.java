package dev.millrace.bench.interfaces;

import dev.millrace.MillraceExecutor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Workloads that run a short computation or a wait on each item of a list. */
final class Items {
  static final int MAX = 10_000;

  /** About half a microsecond. It is not calibrated, so that every JVM does the same work. */
  private static final int STEPS = 600;

  /** About a microsecond. */
  private static final int MAP_STEPS = 2 * STEPS;

  private static final long WAIT_NANOS = 10_000_000;

  private static final List<Integer> NUMBERS =
      new ArrayList<>(IntStream.rangeClosed(1, MAX).boxed().toList());

  private Items() {}

  static void forEach(MillraceExecutor pool, int size)
      throws InterruptedException, ExecutionException {
    var sum = new LongAdder();
    pool.forEach(NUMBERS.subList(0, size), item -> sum.add(compute(item, STEPS)));
    Checks.expectSum(size, sum.sum());
  }

  static void parallelStream(int size) {
    var sum = new LongAdder();
    NUMBERS.subList(0, size).parallelStream().forEach(item -> sum.add(compute(item, STEPS)));
    Checks.expectSum(size, sum.sum());
  }

  static void map(MillraceExecutor pool, int size) {
    expectInOrder(size, pool.map(NUMBERS.subList(0, size), item -> compute(item, MAP_STEPS)));
  }

  static void orderedParallelStream(int size) {
    expectInOrder(
        size, NUMBERS.subList(0, size).parallelStream().map(item -> compute(item, MAP_STEPS)));
  }

  static void mapLazy(MillraceExecutor pool, int size) {
    expectInOrder(size, pool.map(lazyNumbers(size), item -> compute(item, MAP_STEPS)));
  }

  static void lazyParallelStream(int size) {
    expectInOrder(size, lazyNumbers(size).parallel().map(item -> compute(item, MAP_STEPS)));
  }

  static void mapWaiting(MillraceExecutor pool, int size) {
    expectInOrder(size, pool.map(NUMBERS.subList(0, size), Items::await));
  }

  /** Submits all the items at once, which keeps every thread busy but holds every result. */
  static void submitWaiting(ExecutorService pool, int size) {
    List<CompletableFuture<Integer>> futures =
        NUMBERS.subList(0, size).stream()
            .map(item -> CompletableFuture.supplyAsync(() -> await(item), pool))
            .toList();
    expectInOrder(size, futures.stream().map(CompletableFuture::join));
  }

  private static Stream<Integer> lazyNumbers(int size) {
    return Stream.iterate(1, item -> item <= size, item -> item + 1);
  }

  private static void expectInOrder(int size, Stream<Integer> results) {
    int[] seen = {0};
    results.forEachOrdered(result -> Checks.expect("The next result", ++seen[0], result));
    Checks.expect("The number of results", size, seen[0]);
  }

  private static int await(int item) {
    long end = System.nanoTime() + WAIT_NANOS;
    for (long left = WAIT_NANOS; left > 0; left = end - System.nanoTime()) {
      LockSupport.parkNanos(left);
    }
    return item;
  }

  /** Returns the item: a xorshift never reaches zero, but the JIT compiler cannot know that. */
  private static int compute(int item, int steps) {
    long state = item;
    for (int i = 0; i < steps; i++) {
      state ^= state << 13;
      state ^= state >>> 7;
      state ^= state << 17;
    }
    return state == 0 ? 0 : item;
  }
}
