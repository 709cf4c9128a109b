package dev.millrace.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyIterable;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import dev.millrace.MillraceExecutor;
import dev.millrace.task.AsyncExecutor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The manual's sample of {@code map}, and code that takes a pool, a lane or a mock. */
@Timeout(60)
class AsyncExecutorSamplesTest {
  /** Code under test, which does not know whether it has a pool, a lane or a mock. */
  private record Billing(AsyncExecutor executor) {
    String invoice(String order) {
      return executor
          .supply(() -> bill(order), Duration.ofSeconds(20))
          .exceptionally(failure -> "try again later")
          .join();
    }

    List<String> invoices(List<String> orders) {
      return executor.map(orders, AsyncExecutorSamplesTest::bill).toList();
    }
  }

  private static String bill(String order) {
    return "invoice " + order;
  }

  @Test
  @SuppressWarnings("StreamResourceLeak") // The stream that map returns closes the lines.
  void map(@TempDir Path dir) throws IOException {
    Path orders = Files.write(dir.resolve("orders"), List.of("7", "8", "9"));
    List<String> ledger = new ArrayList<>();
    try (MillraceExecutor pool = MillraceExecutor.builder("billing").build()) {
      // doc:start
      try (Stream<String> invoices = pool.map(Files.lines(orders), order -> bill(order))) {
        invoices.forEach(ledger::add); // On this thread, in the order of the file.
      }
      // doc:end
    }

    assertThat(ledger).containsExactly("invoice 7", "invoice 8", "invoice 9");
  }

  @Test
  void mockedSupply() {
    AsyncExecutor executor = mock(AsyncExecutor.class);
    when(executor.supply(any(), any()))
        .thenReturn(CompletableFuture.failedFuture(new TimeoutException()));

    assertThat(new Billing(executor).invoice("7")).isEqualTo("try again later");
  }

  @Test
  void mockedMap() {
    AsyncExecutor executor = mock(AsyncExecutor.class);
    when(executor.map(anyIterable(), any())).thenReturn(Stream.of("canned"));

    assertThat(new Billing(executor).invoices(List.of("7"))).containsExactly("canned");
  }

  @Test
  void sameCodeTakesAPoolOrALane() {
    try (MillraceExecutor pool = MillraceExecutor.builder("billing").build()) {
      assertThat(new Billing(pool).invoice("7")).isEqualTo("invoice 7");
      assertThat(new Billing(pool.lane("partner")).invoices(List.of("7", "8")))
          .containsExactly("invoice 7", "invoice 8");
    }
  }
}
