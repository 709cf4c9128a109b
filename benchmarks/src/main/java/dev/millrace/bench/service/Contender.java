package dev.millrace.bench.service;

import dev.millrace.MillraceExecutor;
import dev.millrace.bench.measure.Dirigiste;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** A pool that a service might use. */
record Contender(String name, Supplier<Pool> pools) {
  static final int CPUS = Runtime.getRuntime().availableProcessors();

  static final Contender MILLRACE =
      of("Millrace", () -> MillraceExecutor.builder("service").build());

  static final Contender FIXED_200 = of("JDK fixed 200", () -> fixed(200));

  static final List<Contender> RIVALS =
      List.of(
          FIXED_200,
          of("JDK fixed CPUs × 2", () -> fixed(CPUS * 2)),
          of("JDK cached", Executors::newCachedThreadPool),
          new Contender("Dirigiste", Contender::dirigiste));

  static Contender of(String name, Supplier<ExecutorService> executors) {
    return new Contender(name, () -> Pool.of((ThreadPoolExecutor) executors.get()));
  }

  static ThreadPoolExecutor fixed(int threads) {
    return (ThreadPoolExecutor) Executors.newFixedThreadPool(threads);
  }

  /** Dirigiste keeps no peak, so its threads count themselves. */
  private static Pool dirigiste() {
    AtomicInteger live = new AtomicInteger();
    AtomicInteger peak = new AtomicInteger();
    ThreadFactory counting =
        worker ->
            new Thread(
                () -> {
                  peak.accumulateAndGet(live.incrementAndGet(), Math::max);
                  try {
                    worker.run();
                  } finally {
                    live.decrementAndGet();
                  }
                });
    return Pool.of(Dirigiste.create(256, counting), peak::get);
  }
}
