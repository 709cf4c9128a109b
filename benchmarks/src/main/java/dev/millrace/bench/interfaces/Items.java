package dev.millrace.bench.interfaces;

import dev.millrace.MillraceExecutor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

/** Workloads that run a short computation on each item of a list. */
final class Items {
  static final int MAX = 10_000;

  /** About half a microsecond. It is not calibrated, so that every JVM does the same work. */
  private static final int STEPS = 600;

  private static final List<Integer> NUMBERS =
      new ArrayList<>(IntStream.rangeClosed(1, MAX).boxed().toList());

  private Items() {}

  static void forEach(MillraceExecutor pool, int size)
      throws InterruptedException, ExecutionException {
    var sum = new LongAdder();
    pool.forEach(NUMBERS.subList(0, size), item -> sum.add(compute(item)));
    Checks.expectSum(size, sum.sum());
  }

  static void parallelStream(int size) {
    var sum = new LongAdder();
    NUMBERS.subList(0, size).parallelStream().forEach(item -> sum.add(compute(item)));
    Checks.expectSum(size, sum.sum());
  }

  /** Returns the item: a xorshift never reaches zero, but the JIT compiler cannot know that. */
  private static int compute(int item) {
    long state = item;
    for (int i = 0; i < STEPS; i++) {
      state ^= state << 13;
      state ^= state >>> 7;
      state ^= state << 17;
    }
    return state == 0 ? 0 : item;
  }
}
