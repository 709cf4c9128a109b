package dev.millrace.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Tuner;
import dev.millrace.settings.LaneKeys;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingsDocument;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ManualTest {
  private static final Path MANUAL = Path.of("../docs/configuration.md");

  @Test
  void keyTableListsEverySettingAsTheCodeHasIt() throws IOException {
    assertThat(table("| Key | Default | Live | Meaning |"))
        .isEqualTo(Setting.all().stream().map(ManualTest::row).toList());
    assertThat(table("| A lane's key | Default | Live | Meaning |"))
        .isEqualTo(
            LaneKeys.of("a").all().stream().map(key -> row(key).replace("lanes.a.", "")).toList());
  }

  private static List<String> table(String header) throws IOException {
    return Files.readAllLines(MANUAL).stream()
        .dropWhile(line -> !line.equals(header))
        .skip(2)
        .takeWhile(line -> line.startsWith("|"))
        .toList();
  }

  @Test
  void everySampleDocumentIsValid() throws IOException {
    List<SettingsDocument> samples =
        Pattern.compile("```(yaml|properties)\\R(.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(MANUAL))
            .results()
            .map(
                block ->
                    block.group(1).equals("yaml")
                        ? Documents.yaml(block.group(2))
                        : Documents.properties(block.group(2)))
            .toList();

    assertThat(samples)
        .isNotEmpty()
        .allSatisfy(sample -> assertThat(Tuner.effective(sample)).containsKey("orders"));
  }

  private static String row(Setting<?> setting) {
    String defaultText = setting.defaultText().isEmpty() ? "" : "`" + setting.defaultText() + "` ";
    return "| `%s` | %s| %s | %s |"
        .formatted(
            setting.key(), defaultText, setting.isLive() ? "yes" : "no", setting.description());
  }
}
