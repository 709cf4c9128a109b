package dev.millrace.examples;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.stats.TaskFailure;
import dev.millrace.task.AsyncExecutor;
import dev.millrace.time.ManualClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The samples of the page on testing, run as they are printed. */
@Timeout(60)
@SuppressWarnings("FutureReturnValueIgnored")
class TestingSamplesTest {
  private record Retrier(ScheduledExecutorService jobs) {
    /** Tries after 1, 2, 4 and 8 minutes, until the attempt succeeds. */
    void retry(BooleanSupplier attempt) {
      retry(attempt, 1);
    }

    private void retry(BooleanSupplier attempt, int minutes) {
      Runnable task =
          () -> {
            if (!attempt.getAsBoolean() && minutes < 8) {
              retry(attempt, 2 * minutes);
            }
          };
      jobs.schedule(task, minutes, MINUTES);
    }
  }

  private record Quotes(AsyncExecutor executor, Callable<String> partner) {
    CompletableFuture<String> quote() {
      return executor.supply(partner, Duration.ofSeconds(2)).exceptionally(failure -> "no quote");
    }
  }

  @Test
  void retries() {
    // doc:start
    ManualClock clock = new ManualClock();
    try (MillraceScheduler jobs = MillraceScheduler.builder("test").clock(clock).build()) {
      List<Long> minutes = new ArrayList<>();
      new Retrier(jobs) // Tries after 1, 2, 4 and 8 minutes.
          .retry(
              () -> {
                minutes.add(Duration.ofNanos(clock.nanoTime()).toMinutes());
                return false;
              });

      clock.advance(Duration.ofHours(1));

      assertEquals(List.of(1L, 3L, 7L, 15L), minutes);
    }
    // doc:end
  }

  @Test
  void rate() {
    // doc:start
    ManualClock clock = new ManualClock();
    try (MillraceExecutor pool =
        MillraceExecutor.builder("test").lane("api", api -> api.maxRate(10)).clock(clock).build()) {
      for (int i = 0; i < 100; i++) {
        pool.lane("api").execute(() -> {});
      }

      clock.advance(Duration.ofSeconds(1));

      assertEquals(11, pool.stats().succeeded()); // At 0 ms, 100 ms, and so on to 1,000 ms.
    }
    // doc:end
  }

  @Test
  void idle() throws Exception {
    // doc:start
    List<TaskFailure> failures = new CopyOnWriteArrayList<>();
    try (MillraceExecutor pool =
        MillraceExecutor.builder("test").onFailure(failures::add).build()) {
      pool.execute(() -> pool.execute(this::failingTask));

      pool.awaitIdle(Duration.ofSeconds(10));

      assertEquals(1, pool.stats().succeeded());
      assertEquals(1, failures.size());
    }
    // doc:end
  }

  private void failingTask() {
    throw new IllegalStateException("out of stock");
  }

  @Test
  void mocked() {
    // doc:start
    AsyncExecutor executor = mock(AsyncExecutor.class);
    when(executor.supply(any(), any()))
        .thenReturn(CompletableFuture.failedFuture(new TimeoutException()));

    assertEquals("no quote", new Quotes(executor, () -> "42.00").quote().join());
    // doc:end
  }
}
