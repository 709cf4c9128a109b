package dev.millrace.bench.interfaces;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;

/** One side of a row: Millrace, or another way to do the same. */
record Contender(String title, Setup setup) {
  /** Prepares to measure batches of one size. */
  interface Setup {
    Meter open(int batchSize) throws Exception;
  }

  /** Measures batches of one size, on a pool that it keeps from turn to turn. */
  interface Meter {
    /** Runs whole batches for about the given time, and returns their items per second. */
    double measure(long nanos) throws Exception;

    default void close() {}
  }

  /** Runs one batch to its end, and throws if the result is wrong. */
  interface Workload<P> {
    void run(P pool, int batchSize) throws Exception;
  }

  /** Returns a contender that runs one batch after another, from one thread. */
  static <P> Contender of(String title, Callable<P> newPool, Workload<? super P> workload) {
    return new Contender(title, batchSize -> new BatchLoop<>(newPool.call(), workload, batchSize));
  }

  private record BatchLoop<P>(P pool, Workload<? super P> workload, int batchSize)
      implements Meter {
    @Override
    public double measure(long nanos) throws Exception {
      long start = System.nanoTime();
      long items = 0;
      long elapsed;
      do {
        workload.run(pool, batchSize);
        items += batchSize;
        elapsed = System.nanoTime() - start;
      } while (elapsed < nanos);
      return items * 1e9 / elapsed;
    }

    @Override
    public void close() {
      if (pool instanceof ExecutorService executor) {
        executor.shutdownNow();
      } else if (pool instanceof Pipe pipe) {
        pipe.close();
      } else if (pool instanceof View<?> view) {
        view.close();
      }
    }
  }
}
