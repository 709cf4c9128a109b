package dev.millrace.bench.interfaces;

import com.google.common.util.concurrent.MoreExecutors;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jboss.threads.ViewExecutor;
import org.threadly.concurrent.wrapper.KeyDistributedExecutor;
import org.threadly.concurrent.wrapper.limiter.ExecutorLimiter;

/**
 * Other ways to order tasks by key, and to limit how many run at once. Each is set for speed: no
 * queue has a bound, and a busy key need not give way to others.
 */
final class Peers {
  private Peers() {}

  /** An executor is kept for every key for ever, which is faster than removing idle ones. */
  static BiConsumer<Integer, Runnable> guavaByKey(Executor pool) {
    Map<Integer, Executor> executors = new ConcurrentHashMap<>();
    return (key, task) -> {
      Executor executor = executors.get(key); // Unlike computeIfAbsent, it never locks.
      if (executor == null) {
        executor =
            executors.computeIfAbsent(key, unused -> MoreExecutors.newSequentialExecutor(pool));
      }
      executor.execute(task);
    };
  }

  static BiConsumer<Integer, Runnable> threadlyByKey(Executor pool) {
    return new KeyDistributedExecutor(pool)::execute;
  }

  /** Hashes the keys onto so many pools of one thread. */
  static View<BiConsumer<Integer, Runnable>> hashing(int threads) {
    List<ExecutorService> pools =
        Stream.generate(() -> Executors.newFixedThreadPool(1)).limit(threads).toList();
    return new View<>(
        (key, task) -> pools.get(Math.floorMod(key.hashCode(), threads)).execute(task), pools);
  }

  static Executor jbossLimit(Executor pool, int limit) {
    return ViewExecutor.builder(pool).setMaxSize(limit).build();
  }

  static Executor threadlyLimit(Executor pool, int limit) {
    return new ExecutorLimiter(pool, limit);
  }
}
