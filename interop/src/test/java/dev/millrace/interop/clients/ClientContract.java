package dev.millrace.interop.clients;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs a library's tests once for each door, and ends their pools. */
@ParameterizedClass
@EnumSource(Door.class)
@Timeout(60)
abstract class ClientContract {
  @Parameter Door door;

  private final List<ThreadPoolExecutor> pools = new ArrayList<>();
  private final Set<Thread> workers = ConcurrentHashMap.newKeySet();

  @AfterEach
  void endPools() throws InterruptedException {
    for (ThreadPoolExecutor pool : pools) {
      pool.shutdownNow();
      assertThat(pool.awaitTermination(20, SECONDS)).isTrue();
    }
  }

  /** Has the pool end with the test, and notes the threads that its own factory makes. */
  <P extends ThreadPoolExecutor> P own(P pool) {
    ThreadFactory factory = pool.getThreadFactory();
    pool.setThreadFactory(
        task -> {
          Thread thread = factory.newThread(task);
          workers.add(thread);
          return thread;
        });
    pools.add(pool);
    return pool;
  }

  boolean isWorker(Thread thread) {
    return workers.contains(thread);
  }

  static void eventually(Callable<Boolean> condition) {
    Awaitility.await()
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(2))
        .atMost(Duration.ofSeconds(20))
        .until(condition);
  }

  /** A task that holds its thread until it is interrupted. */
  static final class Sleeper implements Runnable {
    final CountDownLatch started = new CountDownLatch(1);
    final CountDownLatch interrupted = new CountDownLatch(1);

    @Override
    public void run() {
      started.countDown();
      try {
        interrupted.await();
      } catch (InterruptedException expected) {
        interrupted.countDown();
      }
    }
  }
}
