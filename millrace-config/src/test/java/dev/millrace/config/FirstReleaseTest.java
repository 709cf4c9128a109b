package dev.millrace.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Reads files that have every key of release 0.1.0. The file {@code effective.txt} is what that
 * release's {@code CheckSettings} prints for either of them, so never write it with a later one.
 */
class FirstReleaseTest {
  private static final Path FOLDER = Path.of("src/test/resources/release-0.1.0");

  @ParameterizedTest
  @ValueSource(strings = {"pools.yaml", "pools.properties"})
  void everyPoolGetsTheSettingsThatItGotThen(String name) throws IOException {
    List<String> then = Files.readAllLines(FOLDER.resolve("effective.txt"));
    Set<String> keysThen = then.stream().map(FirstReleaseTest::key).collect(Collectors.toSet());
    ByteArrayOutputStream now = new ByteArrayOutputStream();

    int status =
        CheckSettings.run(
            new String[] {FOLDER.resolve(name).toString()},
            new PrintStream(now, true, UTF_8),
            System.err);

    assertThat(status).isZero();
    assertThat(now.toString(UTF_8).lines())
        .filteredOn(line -> line.startsWith("Pool ") || keysThen.contains(key(line)))
        .containsExactlyElementsOf(then);
  }

  private static String key(String line) {
    return line.split(":", 2)[0];
  }
}
