package dev.millrace.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

@Timeout(60)
class VirtualThreadSampleTest {
  private static String load(int order) {
    return order + " on " + Thread.currentThread();
  }

  @Test
  @EnabledForJreRange(min = JRE.JAVA_21)
  void laneCapsADatabase() {
    int order = 7;
    // doc:start
    MillraceExecutor calls =
        MillraceExecutor.builder("calls")
            .virtualThreads()
            .runTimeout(Duration.ofSeconds(30))
            .lane("database", lane -> lane.maxConcurrency(20))
            .build();

    CompletableFuture<String> row = calls.lane("database").supply(() -> load(order));
    // doc:end
    calls.close();

    assertThat(row.join()).startsWith("7 on VirtualThread");
  }
}
