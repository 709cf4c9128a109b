package dev.millrace.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class ConsoleDemoTest {
  @Test
  @Timeout(60)
  void printsAnAddressThatShowsItsPoolsAndEndsByItself() throws InterruptedException {
    StringBuilder pools = new StringBuilder();
    PrintStream visitor =
        new PrintStream(OutputStream.nullOutputStream()) {
          @Override
          public void println(String text) {
            if (text.startsWith("The console is at ")) {
              pools.append(get(URI.create(text.substring(text.indexOf("http")) + "api/pools")));
            }
          }
        };

    new ConsoleDemo().run(Duration.ofMillis(200), null, visitor);

    assertThat(pools).contains("checkout", "payments", "thumbnails", "reports", "chores");
  }

  private static String get(URI uri) {
    try (InputStream in = uri.toURL().openStream()) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
