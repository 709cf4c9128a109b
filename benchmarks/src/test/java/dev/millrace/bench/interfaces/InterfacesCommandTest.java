package dev.millrace.bench.interfaces;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bench.measure.Build;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;

@Timeout(120)
class InterfacesCommandTest {
  @TempDir Path folder;

  @Test
  void comparesTheChosenRowWithTheJdkAndAnotherBuild() throws IOException {
    assertThat(runBeside(Build.current())).isEqualTo(ExitCode.OK);
    assertThat(report())
        .contains("| `submit` | 10 |", "- Ratio to the JDK: median", "- now/before: median")
        .doesNotContain("`builder`", "failed");
  }

  @Test
  void aBrokenBuildFailsTheRunAndOnlyItsOwnCells() throws IOException {
    Path broken = folder.resolve("broken");
    Path classes = Files.createDirectories(broken.resolve("dev/millrace"));
    Files.writeString(classes.resolve("MillraceExecutor.class"), "not a class");
    assertThat(runBeside(broken)).isEqualTo(ExitCode.SOFTWARE);
    assertThat(report()).contains("× | **failed** | **failed** |", "The run failed");
  }

  @Test
  void aLaneRowRunsBesideOtherLibraries() throws IOException {
    var command = new CommandLine(new InterfacesCommand(folder));
    assertThat(command.execute("keys-100", "--quick", "--time=0.05")).isEqualTo(ExitCode.OK);
    assertThat(report())
        .contains("| `keys-100` | 2,000 |", "Guava on", "Threadly on", "Ratio to the fastest peer")
        .doesNotContain("JDK's side", "failed");
  }

  @Test
  void refusesADirectoryThatIsNoBuild() {
    assertThat(runBeside(folder)).isEqualTo(ExitCode.USAGE);
  }

  private int runBeside(Path before) {
    return new CommandLine(new InterfacesCommand(folder))
        .execute("submit", "--quick", "--time=0.05", "--before=" + before);
  }

  private String report() throws IOException {
    return Files.readString(folder.resolve("interfaces.md"));
  }
}
