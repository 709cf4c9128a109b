package dev.millrace.interop.agents;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;

/**
 * Pools that end with the test. A thread inherits TTL values from whoever starts it, so the workers
 * are started outside any request.
 */
@Tag("agents")
@Timeout(60)
abstract class AgentFixture {
  private final List<ThreadPoolExecutor> pools = new ArrayList<>();
  private final BlockingQueue<String> seen = new LinkedBlockingQueue<>();

  /** A task that notes the request that it runs in. */
  final Runnable look = () -> seen.add(Requests.current());

  <P extends ThreadPoolExecutor> P keep(P pool) {
    pools.add(pool);
    return pool;
  }

  <P extends ThreadPoolExecutor> P started(P pool) {
    keep(pool).prestartAllCoreThreads();
    return pool;
  }

  ThreadPoolExecutor start(Kind kind) {
    return started(kind.create(10_000));
  }

  /** Occupies a worker until the returned latch is counted down. */
  static CountDownLatch occupy(Executor pool) throws InterruptedException {
    CountDownLatch running = new CountDownLatch(1);
    CountDownLatch gate = new CountDownLatch(1);
    pool.execute(
        () -> {
          running.countDown();
          try {
            gate.await();
          } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
          }
        });
    running.await();
    return gate;
  }

  /** Waits for so many runs of {@link #look}, and returns the requests that they saw. */
  List<String> seen(int runs) throws InterruptedException {
    List<String> requests = new ArrayList<>();
    while (requests.size() < runs) {
      requests.add(seen.take());
    }
    return requests;
  }

  @AfterEach
  void stopPools() throws InterruptedException {
    pools.forEach(ThreadPoolExecutor::shutdownNow);
    for (ThreadPoolExecutor pool : pools) {
      assertThat(pool.awaitTermination(30, SECONDS)).isTrue();
    }
    if (Requests.DATADOG) {
      OpenTraces.awaitNone();
    }
  }
}
