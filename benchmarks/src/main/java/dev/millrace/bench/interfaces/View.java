package dev.millrace.bench.interfaces;

import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;

/** What a workload calls, with the pools behind it, which are stopped when the row ends. */
record View<T>(T front, List<ExecutorService> pools) {
  static <P extends ExecutorService, T> View<T> of(P pool, Function<? super P, T> front) {
    return new View<>(front.apply(pool), List.of(pool));
  }

  <U> View<U> map(Function<T, U> wrapper) {
    return new View<>(wrapper.apply(front), pools);
  }

  void close() {
    pools.forEach(ExecutorService::shutdownNow);
  }
}
