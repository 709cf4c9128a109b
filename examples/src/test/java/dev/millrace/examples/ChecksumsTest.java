package dev.millrace.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "uses links and names that Windows forbids")
class ChecksumsTest {
  private static final String OF_ABC =
      "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  private static final String OF_NOTHING =
      "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

  @TempDir Path dir;

  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();

  private int run(OutputStream target, boolean progress, String... args) {
    return Checksums.run(
        args, new PrintStream(target, true, UTF_8), new PrintStream(err, true, UTF_8), progress);
  }

  @Test
  void hashesEveryRegularFileAndFollowsNoLink() throws Exception {
    Files.writeString(dir.resolve("a b"), "abc");
    Files.createFile(Files.createDirectory(dir.resolve("sub")).resolve("empty"));
    Files.createSymbolicLink(dir.resolve("sub/loop"), dir);

    assertThat(run(out, false, dir.toString())).isZero();

    assertThat(out.toString(UTF_8).lines())
        .containsExactly(OF_ABC + "  " + dir + "/a b", OF_NOTHING + "  " + dir + "/sub/empty");
    assertThat(err.toString(UTF_8))
        .startsWith("2 files")
        .containsPattern(" [12] tasks succeeded, 0 failed, 0 cancelled")
        .doesNotContain("\r");
  }

  @Test
  void linesComeInTheOrderOfTheNamesThoughEarlierFilesTakeLonger() throws Exception {
    List<String> names = new ArrayList<>();
    for (int i = 100; i < 300; i++) {
      Path file = dir.resolve("file" + i);
      Files.write(file, new byte[i % 50 == 0 ? 4_000_000 : 1]);
      names.add(file.toString());
    }

    assertThat(run(out, false, dir.toString())).isZero();

    assertThat(out.toString(UTF_8).lines().map(line -> line.substring(line.indexOf("  ") + 2)))
        .containsExactlyElementsOf(names);
  }

  @Test
  void nameWithALineBreakStaysOnOneLine() throws Exception {
    Files.writeString(dir.resolve("a\nb\\c"), "abc");

    assertThat(run(out, false, dir.toString())).isZero();

    assertThat(out.toString(UTF_8)).isEqualTo("\\" + OF_ABC + "  " + dir + "/a\\nb\\\\c\n");
  }

  @Test
  void missingDirectoryIsNamed() throws Exception {
    assertThat(run(out, false, dir + "/absent")).isEqualTo(1);
    assertThat(err.toString(UTF_8)).contains(dir + "/absent: No such file or directory");
  }

  @Test
  void unreadableFileIsNamed() throws Exception {
    // Not even root can read this from its start.
    Path unreadable = Path.of("/proc/self/mem");
    assumeTrue(Files.exists(unreadable));

    assertThat(run(out, false, unreadable.toString())).isEqualTo(1);

    assertThat(err.toString(UTF_8)).contains("demo: /proc/self/mem: ");
    assertThat(out.size()).isZero();
  }

  @Test
  void closedOutputStopsTheRun() throws Exception {
    Files.writeString(dir.resolve("a"), "abc");
    OutputStream closed =
        new OutputStream() {
          @Override
          public void write(int b) throws IOException {
            throw new IOException("Broken pipe");
          }
        };

    assertThat(run(closed, false, dir.toString())).isEqualTo(1);
    assertThat(err.toString(UTF_8)).contains("cannot write the output");
  }

  @Test
  void progressIsShownOnATerminalAndErasedAtTheEnd() throws Exception {
    Files.writeString(dir.resolve("a"), "abc");

    assertThat(run(out, true, dir.toString())).isZero();
    assertThat(err.toString(UTF_8)).contains("1 files, 0.0 MB ...\r\033[K1 files");
  }
}
