package dev.millrace.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class ChangingLoadTest {
  @Test
  @Timeout(60)
  void printsEachPhaseWithItsAdvice() {
    var output = new ByteArrayOutputStream();

    new ChangingLoad(new PrintStream(output, true, UTF_8)).run(Duration.ofMillis(300));

    assertThat(output.toString(UTF_8))
        .containsSubsequence("compute", "Advice: ", "wait", "Advice: ", "database", "Advice: ");
  }
}
