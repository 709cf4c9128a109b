package dev.millrace.monitor;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.PoolRegistry;
import dev.millrace.RegisteredPool;
import dev.millrace.WatchedPool;
import dev.millrace.monitor.internal.alarm.Health;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.BeforeEach;

/** A monitor, and JDK pools that are watched with a {@link FakeProbe}. */
abstract class ProbeFixture extends Fixture {
  final FakeProbe probe = new FakeProbe();

  @BeforeEach
  void startMonitor() {
    start(Monitor.builder());
  }

  static ThreadPoolExecutor jdkPool(int threads, int capacity) {
    return new ThreadPoolExecutor(
        threads, threads, 1, MINUTES, new LinkedBlockingQueue<>(capacity));
  }

  WatchedPool watch(ThreadPoolExecutor pool, FakeProbe with) {
    closeLater(
        () -> {
          pool.shutdownNow();
          assertThat(pool.awaitTermination(20, SECONDS)).isTrue();
        });
    return closeLater(PoolRegistry.watch("library", pool, with));
  }

  WatchedPool idlePool() {
    return watch(jdkPool(1, 1), probe);
  }

  /** Returns a pool whose threads are all busy, and whose queue is full. */
  WatchedPool fullPool(int threads, int queued, FakeProbe with) throws InterruptedException {
    ThreadPoolExecutor jdk = jdkPool(threads, queued);
    occupy(jdk, threads);
    enqueue(jdk, queued);
    return watch(jdk, with);
  }

  Health health(RegisteredPool pool) {
    return monitored(pool).status(pool).health();
  }

  List<String> reasons(RegisteredPool pool) {
    return monitored(pool).status(pool).reasons().stream().map(Health.Reason::text).toList();
  }
}
