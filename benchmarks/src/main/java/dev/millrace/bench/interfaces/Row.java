package dev.millrace.bench.interfaces;

import dev.millrace.bench.interfaces.Contender.Workload;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.stream.Stream;

/**
 * One way to call the pool.
 *
 * @param contenders Millrace, and then one or more others, of which the fastest counts
 */
record Row(String name, List<Integer> batchSizes, List<Contender> contenders) {
  static final String MILLRACE = "Millrace";

  /** Starts a row with Millrace's side. */
  static <P> Row row(
      String name, List<Integer> batchSizes, Callable<P> newPool, Workload<? super P> workload) {
    return new Row(name, batchSizes, List.of(Contender.of(MILLRACE, newPool, workload)));
  }

  /** Returns this row with a further contender. */
  <P> Row beside(String title, Callable<P> newPool, Workload<? super P> workload) {
    Contender jdk = Contender.of(title, newPool, workload);
    return new Row(name, batchSizes, Stream.concat(contenders.stream(), Stream.of(jdk)).toList());
  }

  /** Returns this row with the usual contender: a fixed pool with a thread for each CPU. */
  Row besideFixedPool(Workload<? super ExecutorService> workload) {
    return beside("fixed pool", JdkPools::fixed, workload);
  }
}
