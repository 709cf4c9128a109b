package dev.millrace.bench.pool;

import dev.millrace.bench.measure.Heap;
import dev.millrace.bench.measure.Readings;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** The heap that an empty pool holds, its threads' objects included: new, and after a burst. */
@State(Scope.Thread)
@BenchmarkMode(Mode.SingleShotTime)
public class Footprint {
  private static final int POOLS = 20;

  @Param("millrace")
  String contender = "";

  @Param("2")
  int workers;

  @Param("16")
  int capacity;

  /** Those of earlier iterations stay, or their lingering threads would die during a reading. */
  private final List<ExecutorService> pools = new ArrayList<>();

  @Benchmark
  public void emptyPool(Readings readings) throws InterruptedException {
    int first = pools.size();
    long before = Heap.retainedBytes();
    for (int i = 0; i < POOLS; i++) {
      pools.add(Contenders.open(contender, workers, capacity));
    }
    readings.bytes = (double) (Heap.retainedBytes() - before) / POOLS;
    for (ExecutorService pool : pools.subList(first, pools.size())) {
      passTasksThrough(pool);
    }
    readings.drainedBytes = (double) (Heap.retainedBytes() - before) / POOLS;
  }

  @TearDown
  public void close() {
    pools.forEach(ExecutorService::shutdownNow);
  }

  /** Unlike a {@link Burst}, this leaves nothing of its own in the workers. */
  private void passTasksThrough(ExecutorService pool) throws InterruptedException {
    int tasks = Math.min(capacity, Burst.SIZE);
    var unfinished = new CountDownLatch(tasks);
    for (int i = 0; i < tasks; i++) {
      pool.execute(unfinished::countDown);
    }
    unfinished.await();
  }
}
