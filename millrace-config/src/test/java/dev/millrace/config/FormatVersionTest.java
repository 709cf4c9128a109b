package dev.millrace.config;

import static dev.millrace.config.Documents.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.settings.SettingsDocument;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FormatVersionTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  @ParameterizedTest
  @ValueSource(strings = {"settings.yaml", "settings.properties"})
  void formatOneStillMeansTheSame(String name) {
    SettingsDocument document =
        FileSnapshot.of(Path.of("src/test/resources/format-1", name)).parse();

    assertThat(document.poolNames()).containsExactly("orders", "mail.outgoing", "plain");
    assertThat(settings(document, "plain")).containsExactly("keep-alive=30s");
    assertThat(settings(document, "mail.outgoing"))
        .containsExactlyInAnyOrder("core-threads=2", "max-threads=2", "keep-alive=30s");
    assertThat(settings(document, "orders"))
        .containsExactlyInAnyOrder(
            "core-threads=8",
            "max-threads=32",
            "auto-size=true",
            "core-timeout=true",
            "keep-alive=30s",
            "queue-capacity=500",
            "growth=queue-first",
            "when-full=block",
            "block-timeout=250ms",
            "queue-timeout=5s",
            "run-timeout=none",
            "daemon=true",
            "by-priority=true",
            "alarms.queue-full.enabled=true",
            "alarms.queue-full.threshold=90%",
            "alarms.queue-full.duration=30s",
            "alarms.queue-full.quiet-period=1h",
            "alarms.threads-busy.threshold=75%",
            "alarms.rejections.threshold=5",
            "alarms.failures.enabled=false",
            "alarms.stuck-task.threshold=2m",
            "alarms.stalled.threshold=20s",
            "alarms.settings-changed.quiet-period=0s");
  }

  @ParameterizedTest
  @ValueSource(strings = {"lanes", "max-queue-delay", "maxRate"})
  void applicationsKeyThatIsSpeltLikeALaterOneIsStillIgnored(String key) {
    String ours = "millrace: {pools: {orders: {threads: 2}}}\n";

    assertThat(yaml(ours + key + ": {orders: {db: {max-rate: 5}}}")).isEqualTo(yaml(ours));
    assertThat(fixture.warnings()).singleElement().asString().contains(key + " is outside");
  }

  @Test
  void laterFormatIsRefused() {
    assertThatThrownBy(() -> yaml("millrace: {version: 2}"))
        .hasMessageContainingAll("millrace.version", "\"2\"");
  }

  private static String[] settings(SettingsDocument document, String pool) {
    return document.pool(pool).asMap().entrySet().stream()
        .map(Object::toString)
        .toArray(String[]::new);
  }
}
