package dev.millrace.config;

import static dev.millrace.config.Documents.pool;
import static dev.millrace.config.Documents.properties;
import static dev.millrace.config.Documents.yaml;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.settings.SettingsException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RefusedDocumentTest {
  private static final String GOOD = pool("a", "threads: 1");

  @Test
  void refusalRepeatsNoValueThatCouldBeASecret() {
    String token = "millrace.console.token=sesame\n";
    assertThatThrownBy(() -> properties(token + token))
        .hasMessage("millrace.console.token is given twice. Keep one.");
    assertThatThrownBy(() -> yaml(pool("a", "threads:4", "token:sesame")))
        .hasMessageEndingWith("after it: threads:4");
    assertThatThrownBy(() -> yaml(GOOD + "password: \"sesame"))
        .hasMessageContaining("not valid YAML")
        .hasMessageNotContaining("sesame");
  }

  @Test
  void typoGetsTheNearestKey() {
    refused(
        () -> yaml(pool("a", "max-treads: 8")),
        "millrace.pools.a.max-treads",
        "\"8\"",
        "Did you mean millrace.pools.a.max-threads?");
  }

  @Test
  void keyOfAnotherLibraryGetsOurs() {
    refused(() -> yaml(pool("a", "corePoolSize: 8")), "a.core-threads?");
    refused(() -> yaml(pool("a", "maximumPoolSize: 8")), "a.max-threads?");
    refused(() -> yaml(pool("a", "rejectedHandlerType: AbortPolicy")), "a.when-full?");
  }

  @Test
  void badValueIsNamedWithItsKey() {
    refused(() -> yaml(pool("a", "keep-alive: 30")), "millrace.pools.a.keep-alive", "\"30\"");
    refused(() -> yaml(pool("a", "threads: 0x10")), "millrace.pools.a.threads", "\"0x10\"");
    refused(() -> properties("millrace.pools.a.threads=4 # four"), "\"4 # four\"");
    refused(() -> properties("millrace.pools.a.threads=\"4\""), "threads must be a whole number");
    refused(() -> yaml(pool("a", "when-full: block.")), "when-full must be", "\"block.\"");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "~", "null", "{}"})
  void settingWithNoValue(String nothing) {
    refused(() -> yaml(pool("a", "threads: " + nothing)), "millrace.pools.a.threads must be");
  }

  @Test
  void keyGivenTwice() {
    refused(
        () -> yaml(pool("a", "threads: 1", "threads: 2")),
        "Line 5",
        "millrace.pools.a.threads is given twice");
    refused(() -> yaml(GOOD + "    a: {daemon: true}"), "millrace.pools.a is given twice");
    refused(() -> yaml(GOOD + pool("b")), "millrace is given twice");
    refused(() -> yaml(GOOD + "millrace.pools.a.threads: 2"), "twice, as \"1\" and as \"2\"");
    refused(() -> yaml(pool("a", "max-threads: 1", "maxThreads: 2")), "both set max-threads");
    refused(
        () -> properties("millrace.pools.a.threads=1\nmillrace.pools.a.threads=2"),
        "millrace.pools.a.threads is given twice, as \"1\" and as \"2\"");
  }

  @ParameterizedTest
  @ValueSource(strings = {"queue-capacity: 5", "keepAlive: 5s", "defaults: {threads: 2}", "pools:"})
  void keyThatHasLostItsIndentation(String line) {
    refused(
        () -> yaml(GOOD + line), line.substring(0, line.indexOf(':')) + " is outside", "Indent it");
  }

  @ParameterizedTest
  @ValueSource(strings = {"threads:4", "threads=4", "threads\uFF1A4"})
  void settingThatYamlTakesForText(String line) {
    refused(() -> yaml(pool("a", line)), "Line 4", line, "a colon and a space");
  }

  @Test
  void secondYamlDocument() {
    refused(() -> yaml(GOOD + "---\n" + GOOD), "Line 6", "second YAML document");
  }

  @Test
  void list() {
    refused(() -> yaml("millrace:\n  pools:\n    - name: a"), "Line 3", "millrace.pools is a list");
    refused(() -> yaml("millrace: {[a]: 1}"), "a key must be plain text");
    refused(() -> yaml(pool("a", "<<: 3")), "millrace.pools.a.<< can merge only");
  }

  @Test
  void brokenSyntax() {
    refused(() -> yaml("millrace:\n\tpools:"), "Line 2", "not valid YAML", "TAB");
    refused(() -> yaml(pool("a", "threads: *nowhere")), "Line 4", "nowhere");
    refused(() -> yaml("```yaml\n" + GOOD + "```"), "Line 1", "'`'");
    refused(() -> yaml(GOOD + "path: \"C:\\UFFFFFFFF\""), "cannot be read as YAML", "FFFFFFFF");
    refused(() -> yaml(GOOD + "\0\0\0"), "cannot be read as YAML");
    refused(() -> properties("millrace.pools.a=\\u12"), "not in the properties format");
  }

  @Test
  void tagThatNamesAClass() {
    refused(() -> yaml("millrace: !!java.util.ArrayList {}"), "Line 1", "java.util.ArrayList");
  }

  @Test
  void propertiesUnderAnotherName() {
    refused(() -> yaml("millrace.pools.a.threads=1"), "ends in .properties");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", " \r\n", "\uFEFF"})
  void emptyDocument(String text) {
    refused(() -> yaml(text), "It is empty.");
    refused(() -> properties(text), "It is empty.");
  }

  @ParameterizedTest
  @ValueSource(strings = {"# comment", "server: 1", "millrace:\na:\n  threads: 1"})
  void documentWithNothingUnderMillrace(String text) {
    refused(() -> yaml(text), "no key under \"millrace\"");
    refused(() -> properties(text), "no key under \"millrace\"");
  }

  @ParameterizedTest
  @ValueSource(strings = {"milrace", "millarce", "mill-race", "millraces", "illrace", "Nillrace"})
  void misspeltRootEvenBesideGoodKeys(String root) {
    refused(() -> yaml(GOOD + root + ": {pools: {b: }}"), root, "Did you mean millrace?");
    refused(
        () -> properties("millrace.pools.a=\n" + root + ".pools.b.threads=2"),
        root + ".pools.b.threads",
        "Did you mean millrace?");
  }

  @Test
  void bytesThatAreNotUtf8() {
    byte[] latin1 = pool("büro").getBytes(ISO_8859_1);

    refused(() -> SettingsParser.parse("a.yaml", latin1), "not UTF-8");
    refused(() -> SettingsParser.parse("a.properties", latin1), "not UTF-8");
  }

  @Test
  void moreThanOneMegabyte() {
    refused(() -> yaml(GOOD + "#".repeat(1024 * 1024 + 1 - GOOD.length())), "larger than 1 MB");
  }

  @Test
  void runawayNesting() {
    refused(() -> yaml("millrace: " + "[".repeat(500_000)), "Nesting Depth");
    refused(() -> yaml("millrace: " + "{a: ".repeat(200_000)), "Nesting Depth");
  }

  @Test
  void aliasThatHoldsItself() {
    refused(() -> yaml("millrace: &self {pools: *self}"), "aliases nest more than 50 deep");
    refused(() -> yaml("millrace: &self {<<: *self}"), "aliases nest more than 50 deep");
  }

  @ParameterizedTest
  @ValueSource(strings = {"{a: *, b: *, c: *}", "{<<: [*, *, *]}"})
  void aliasesThatUnfoldWithoutEnd(String level) {
    StringBuilder text = new StringBuilder("l0: &l0 {}\n");
    for (int i = 1; i <= 40; i++) {
      text.append("l%d: &l%d %s\n".formatted(i, i, level.replace("*", "*l" + (i - 1))));
    }

    refused(() -> yaml(text + "millrace: *l40"), "over 8 MB");
  }

  @Test
  void hugeTextWithLineBreaksGivesAShortMessage() {
    String line = "millrace.pools.a.threads=" + "x\\n".repeat(10_000) + "\n";

    refused(() -> properties(line), "millrace.pools.a.threads must be");
    refused(() -> properties(line + line), "given twice");
  }

  private static void refused(ThrowingCallable parsing, String... phrases) {
    assertThatThrownBy(parsing)
        .isInstanceOf(SettingsException.class)
        .hasMessageContainingAll(phrases)
        .message()
        .hasLineCount(1)
        .hasSizeLessThan(1000);
  }
}
