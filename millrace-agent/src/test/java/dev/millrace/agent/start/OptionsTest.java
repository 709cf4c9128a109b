package dev.millrace.agent.start;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.agent.ConsoleApi;
import dev.millrace.monitor.Console;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OptionsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "console|console|no value",
        "console=|console|no value",
        "console=http|console|must be a port",
        "console=65536|console|from 0 to 65535",
        "console=0,console=1|console|twice",
        "8686|8686|no such option",
        "token=secret|token|Add console=PORT",
        "console=0,token=two secret words|token|without spaces",
        "console=0,token=a,secret|token|has a comma",
        "console=0;token=secret|console|comma",
        "console=0,token:secret|token|no value",
        "console=0,allow-host=a;token=secret|allow-host|comma",
        "console=0,allow-host=http://a|allow-host|no scheme",
        "console=0,token-file=no-such-file|token-file|cannot be read",
        "console=0,token-file=.|token-file|cannot be read"
      })
  void badOptionIsNamedAndNoTokenIsShown(String text, String named, String reason) {
    assertThatThrownBy(() -> ConsoleStart.builder(new Options(text)))
        .isInstanceOf(Options.BadOption.class)
        .hasMessageStartingWith("Bad option \"" + named + "\": ")
        .hasMessageContaining(reason)
        .hasMessageNotContaining("secret");
  }

  @Test
  void noOptionsMeansNoConsole() throws Exception {
    assertThat(new Options("").has("console")).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "secret, UTF-8",
    "'secret\n', UTF-8",
    "'\uFEFFsecret\r\n', UTF-8",
    "'\uFEFFsecret\r\n', UTF-16LE"
  })
  void tokenFileIsReadAsItIsSaved(String content, Charset charset, @TempDir Path folder)
      throws Exception {
    Path file = Files.writeString(folder.resolve("token"), content, charset);

    try (Console console =
        ConsoleStart.builder(
                new Options(" console = 0, allow-host=a,allow-host=b,token-file=" + file + ","))
            .start()) {
      assertThat(
              new ConsoleApi(console.uri(), "secret").get("api/pools").get("writable").asBoolean())
          .isTrue();
    }
  }

  @Test
  void hugeTokenFileIsRefused(@TempDir Path folder) throws Exception {
    Path file = Files.writeString(folder.resolve("token"), "x".repeat(5_000));

    assertThatThrownBy(() -> ConsoleStart.builder(new Options("console=0,token-file=" + file)))
        .hasMessageContaining("over 4096 bytes");
  }
}
