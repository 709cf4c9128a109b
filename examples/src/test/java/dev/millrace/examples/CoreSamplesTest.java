package dev.millrace.examples;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.millrace.KeyedExecutor;
import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.PoolRegistry;
import dev.millrace.Pools;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.Repeat;
import dev.millrace.queue.WorkQueue;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.RunningTask;
import dev.millrace.stats.SizingAdvice;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The samples of the pages on the core, run as they are printed. */
@Timeout(60)
class CoreSamplesTest {
  private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

  private final Logger log = Logger.getLogger("samples");
  private final CountDownLatch refreshed = new CountDownLatch(1);

  private static String bill(int order) {
    return "invoice " + order;
  }

  private void refreshCache() {
    refreshed.countDown();
  }

  private void abortRequest() {
    throw new AssertionError("The time-out was cancelled");
  }

  private static String quote(int order) {
    return "quote " + order;
  }

  @Test
  void lanes() {
    int order = 7;
    long customerId = 42;
    // doc:start
    MillraceExecutor pool =
        MillraceExecutor.builder("orders")
            .maxQueueDelay(Duration.ofMillis(100))
            .lane("partner", lane -> lane.maxConcurrency(10).maxRate(500).queueCapacity(200))
            .build();

    CompletableFuture<String> quote = pool.lane("partner").supply(() -> quote(order));

    KeyedExecutor<Long> customers = pool.keyed("customers"); // One at a time for each key.
    customers.execute(customerId, () -> bill(order));
    // doc:end
    pool.close();
    // doc:start
    KindStats top = pool.kinds().get(0);
    log.info(top.name() + " has " + top.queued() + " tasks queued, from " + top.submitter());
    // doc:end

    assertThat(quote).isCompletedWithValue("quote 7");
    assertThat(pool.lane("customers").stats().succeeded()).isOne();
    assertThat(top.isLane()).isTrue();
  }

  @Test
  void migrating() {
    // doc:start
    ThreadPoolExecutor pool = new MillraceExecutor(8, 32, 60, SECONDS, new WorkQueue<>(1_000));
    ScheduledThreadPoolExecutor timers = new MillraceScheduler(4);
    // doc:end

    assertThat(pool.shutdownNow()).isEmpty();
    assertThat(timers.shutdownNow()).isEmpty();
  }

  @Test
  void context() {
    // doc:start
    MillraceExecutor orders =
        MillraceExecutor.builder("orders").context(ContextPropagator.of(TENANT)).build();
    // doc:end
    TENANT.set("north");
    try (orders) {
      assertThat(orders.supply(TENANT::get).join()).isEqualTo("north");
    } finally {
      TENANT.remove();
    }
  }

  @Test
  void scheduling() throws InterruptedException {
    // doc:start
    MillraceScheduler jobs = MillraceScheduler.builder("jobs").build();
    ScheduledFuture<?> timeout = jobs.schedule(this::abortRequest, 30, SECONDS);
    jobs.repeat("refresh", Duration.ZERO, Duration.ofMinutes(1), this::refreshCache);
    // doc:end
    try (jobs) {
      // doc:start
      jobs.repeat(
          Repeat.of("refresh", Duration.ZERO, Duration.ofMinutes(1))
              .withJitter(Duration.ofSeconds(5))
              .withRunTimeout(Duration.ofSeconds(20)),
          this::refreshCache);
      // doc:end
      refreshed.await();
      assertThat(timeout.cancel(false)).isTrue();
    }
  }

  @Test
  void injectedClock() throws Exception {
    // doc:start
    AtomicLong now = new AtomicLong();
    try (MillraceScheduler jobs = MillraceScheduler.builder("test").clock(now::get).build()) {
      ScheduledFuture<String> report = jobs.schedule(() -> "sent", 7, DAYS);
      now.addAndGet(DAYS.toNanos(7));
      assertEquals("sent", report.get());
    }
    // doc:end
  }

  @Test
  void sizing() {
    // doc:start
    MillraceExecutor pool =
        MillraceExecutor.builder("orders")
            .autoSize(1, 128) // The default is autoSize(1, 256).
            .onSizing(decision -> log.info(decision.explanation()))
            .build();

    SizingAdvice advice = pool.sizingAdvice(); // On any pool, fixed ones too.
    // doc:end
    pool.close();

    assertThat(advice.selfSizing()).isTrue();
  }

  @Test
  void monitoring() throws InterruptedException {
    List<String> stuck = new ArrayList<>();
    Semaphore release = new Semaphore(0);
    try (MillraceExecutor busy = Pools.fixed("busy", 1)) {
      busy.execute(release::acquireUninterruptibly);
      Duration limit = Duration.ZERO;
      while (stuck.isEmpty()) {
        Thread.sleep(10);
        // doc:start
        for (ManagedPool pool : PoolRegistry.pools()) {
          for (RunningTask task : pool.runningTasks(true)) {
            if (task.age().compareTo(limit) > 0) {
              stuck.add(pool.name() + " is at " + task.stack());
            }
          }
        }
        // doc:end
      }
      release.release();
    }

    assertThat(stuck).anyMatch(line -> line.startsWith("busy is at") && line.contains("Semaphore"));
  }
}
