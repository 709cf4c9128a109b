package dev.millrace.config;

import static dev.millrace.config.Documents.pool;
import static dev.millrace.config.Documents.properties;
import static dev.millrace.config.Documents.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingsDocument;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class AcceptedDocumentTest {
  private static final String YAML =
      pool("büro", "core-threads: 10", "keep-alive: 30s", "when-full: caller-runs");
  private static final String PROPERTIES =
      """
      millrace.pools.büro.core-threads=10
      millrace.pools.büro.keep-alive=30s
      millrace.pools.büro.when-full=caller-runs
      """;
  private static final SettingsDocument CLEAN =
      SettingsDocument.of(
          Map.of(
              "millrace.pools.büro.core-threads", "10",
              "millrace.pools.büro.keep-alive", "30s",
              "millrace.pools.büro.when-full", "caller-runs"));

  static List<Named<UnaryOperator<String>>> waysToSave() {
    return List.of(
        named("clean", text -> text),
        named("CRLF", text -> text.replace("\n", "\r\n")),
        named("CR", text -> text.replace("\n", "\r")),
        named("byte-order mark", text -> "\uFEFF" + text),
        named("no last line end", String::strip),
        named("trailing spaces", text -> text.replace("\n", "  \n")),
        named("blank lines and comments", text -> text.replace("\n", "\n\n# Größe\n")),
        named(
            "pasted no-break spaces", text -> text.replace(' ', '\u00A0').replace("=", "\u00A0=")),
        named("full-width spaces", text -> text.replace("  ", "\u3000").replace("=", "\u3000=")),
        named("trailing tabs", text -> text.replace("\n", "\t\n\t\n")),
        named("tabs before values", text -> text.replace(": ", ":\t").replace("=", "\t=\t")),
        named("tabs before comments", text -> text.replace(":\n", ":\t# a\n") + "\t# b\n"),
        named("camel case", text -> text.replace("core-threads", "coreThreads")),
        named("snake case", text -> text.replace("core-threads", "core_threads")),
        named("capital root", text -> text.replace("millrace", "Millrace")),
        named("ISO duration", text -> text.replace("30s", "PT30S")),
        named("upper-case policy", text -> text.replace("caller-runs", "CALLER_RUNS")),
        named("leading zero, which is not octal", text -> text.replace("10", "010")));
  }

  @ParameterizedTest
  @MethodSource("waysToSave")
  void readsTheSameHoweverItIsSaved(UnaryOperator<String> save) {
    assertThat(yaml(save.apply(YAML))).isEqualTo(CLEAN);
    assertThat(properties(save.apply(PROPERTIES))).isEqualTo(CLEAN);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-16LE", "UTF-16BE"})
  void readsUtf16WithAByteOrderMark(Charset charset) {
    assertThat(SettingsParser.parse("a.yml", ("\uFEFF" + YAML).getBytes(charset))).isEqualTo(CLEAN);
    assertThat(SettingsParser.parse("A.PROPERTIES", ("\uFEFF" + PROPERTIES).getBytes(charset)))
        .isEqualTo(CLEAN);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "millrace.pools.büro: {core-threads: '10', keep-alive: \"30s\", when-full: caller-runs}",
        "{\"millrace\": {\"pools.büro\": {\"coreThreads\": 10, \"keepAlive\": \"30s\","
            + " \"whenFull\": \"callerRuns\"}}}",
        "---\nmillrace.pools.büro: {core-threads: 10, keep-alive: 30s, when-full: caller-runs}\n---"
      })
  void readsYamlInAnyStyle(String text) {
    assertThat(yaml(text)).isEqualTo(CLEAN);
  }

  @Test
  void ignoresTheApplicationsOwnKeys() {
    assertThat(yaml("server: {ports: [1, 2], a: 1, a: 2}\nserver: ~\nmill: 1\n" + YAML))
        .isEqualTo(CLEAN);
    assertThat(yaml("threads: 1\n" + YAML + "server: 1\ndaemon: true")).isEqualTo(CLEAN);
    assertThat(properties("server.port=1\nserver.port=2\nmillrace-demo.x=1\n" + PROPERTIES))
        .isEqualTo(CLEAN);
  }

  @Test
  void namesThatYamlTakesForBooleansOrNumbersStayAsWritten() {
    SettingsDocument document =
        yaml("millrace.pools: {off: {daemon: on}, no: {daemon: off}, 010: , 1.10: {threads: 1}}");

    assertThat(document.poolNames()).containsExactly("off", "no", "010", "1.10");
    assertThat(document.pool("off").get(Setting.DAEMON)).contains(true);
    assertThat(document.pool("no").get(Setting.DAEMON)).contains(false);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "~", "null", "{}"})
  void poolWithNothingUnderItTakesTheDefaults(String nothing) {
    SettingsDocument document =
        yaml("millrace:\n  defaults: {threads: 3}\n  pools:\n    a: " + nothing);

    assertThat(document.pool("a").get(Setting.MAX_THREADS)).contains(3);
  }

  @Test
  void emptyPoolsHeadingIsADocumentWithNoSettings() {
    assertThat(yaml("millrace:\n  defaults:\n  pools:\n").poolNames()).isEmpty();
    assertThat(properties("millrace.pools=").poolNames()).isEmpty();
  }

  @Test
  void headingsLeftByARemovedAlarmKeyAreHarmless() {
    assertThat(yaml(pool("a", "alarms:", "  queue-full:", "    # threshold: 90%")))
        .isEqualTo(yaml(pool("a")));
    assertThat(yaml(pool("a", "alarms:") + "  defaults:\n    alarms:\n"))
        .isEqualTo(yaml(pool("a")));
  }

  @Test
  void aliasesAndMergeKeysMeanWhatYamlSays() {
    SettingsDocument document =
        yaml(
            """
            small: &small {max-threads: &two 2, queue-capacity: 20}
            large: &large {max-threads: 9, keep-alive: 9s}
            millrace:
              pools:
                whole: *small
                value: {threads: *two}
                before: {max-threads: 5, <<: *small}
                after: {<<: *small, max-threads: 5}
                both: {<<: [*small, *large]}
            """);

    assertThat(document)
        .isEqualTo(
            yaml(
                """
                millrace.pools:
                  whole: {max-threads: 2, queue-capacity: 20}
                  value: {threads: 2}
                  before: {max-threads: 5, queue-capacity: 20}
                  after: {max-threads: 5, queue-capacity: 20}
                  both: {max-threads: 2, queue-capacity: 20, keep-alive: 9s}
                """));
  }

  @Test
  void manyPoolsCanShareOneAnchor() {
    StringBuilder text = new StringBuilder("shared: &shared {threads: 2}\nmillrace.pools:\n");
    for (int i = 0; i < 500; i++) {
      text.append("  pool").append(i).append(": *shared\n");
    }

    assertThat(yaml(text.toString()).poolNames()).hasSize(500);
  }

  @Test
  void readsExactlyOneMegabyte() {
    String start = "millrace.pools.a.threads=1\n#";

    assertThat(properties(start + "x".repeat(1024 * 1024 - start.length())).poolNames())
        .containsExactly("a");
  }
}
