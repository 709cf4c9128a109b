package dev.millrace.settings;

import static dev.millrace.settings.Texts.document;
import static dev.millrace.settings.Texts.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LaneReadingTest {
  @ParameterizedTest
  @CsvSource({
    "Lanes.Partner_API.maxConcurrency= 8, lanes.Partner_API.max-concurrency, 8",
    "lanes.db.max-concurrency=None, lanes.db.max-concurrency, none",
    "lanes.db.MAX_RATE=500.0, lanes.db.max-rate, 500",
    "lanes.db.max-rate=0.001, lanes.db.max-rate, 0.001",
    "lanes.db.max-rate=1e9, lanes.db.max-rate, 1000000000",
    "lanes.db.max-rate=off, lanes.db.max-rate, none",
    "lanes.db.queue-capacity=0, lanes.db.queue-capacity, 0",
    "lanes.db.queue-capacity=none, lanes.db.queue-capacity, none",
    "lanes.GET /a.max-queue-delay=0.1s, lanes.GET /a.max-queue-delay, 100ms",
    "lanes.lanes.max-queue-delay=none, lanes.lanes.max-queue-delay, none",
    "maxQueueDelay=PT1S, max-queue-delay, 1s"
  })
  void valueReadsTheSameHoweverItIsWritten(String line, String key, String canonical) {
    assertThat(settings(line).asMap()).containsExactly(entry(key, canonical));
    assertThat(settings(key + "=" + canonical)).isEqualTo(settings(line));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "max-concurrency=0",
        "max-concurrency=1.5",
        "max-concurrency=",
        "max-rate=0",
        "max-rate=1e-999",
        "max-rate=0.0009",
        "max-rate=-1",
        "max-rate=1000000001",
        "max-rate=NaN",
        "max-rate=1,5",
        "max-rate=5d",
        "queue-capacity=-1",
        "max-queue-delay=100"
      })
  void badValueIsRefusedWithItsKey(String line) {
    String[] parts = line.split("=", -1);

    assertThatThrownBy(() -> document("lanes.orders.db." + line))
        .isInstanceOf(SettingsException.class)
        .hasMessageStartingWith("millrace.lanes.orders.db." + parts[0] + " must be none or ")
        .hasMessageEndingWith("but was \"" + parts[1] + "\".");
  }

  @Test
  void typedKeysReadAndWriteTheSameValuesAsText() {
    LaneKeys db = LaneKeys.of("db");

    assertThat(PoolSettings.empty().with(db.maxRate(), 2.5))
        .isEqualTo(settings("lanes.db.max-rate=2.5"));
    assertThat(settings("lanes.db.max-queue-delay=1s").get(db.maxQueueDelay()))
        .contains(Duration.ofSeconds(1));
    assertThat(Setting.named("lanes.db.queueCapacity")).isEqualTo(db.queueCapacity());
    assertThatThrownBy(() -> PoolSettings.empty().with(db.maxRate(), Double.NaN))
        .hasMessageStartingWith("lanes.db.max-rate must be");
  }

  @Test
  void spellingCountsInALanesNameOnly() {
    assertThat(
            settings("lanes.ab.max-rate=1", "lanes.a-b.max-rate=2", "lanes.AB.max-rate=3").lanes())
        .containsExactly("AB", "a-b", "ab");
    assertThatThrownBy(() -> settings("lanes.db.max-rate=1", "LANES.db.maxRate=2"))
        .hasMessageContaining("both set lanes.db.max-rate");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "a.b", "a,b", " a", "a\nb"})
  void badNameIsRefused(String lane) {
    assertThatThrownBy(() -> settings("lanes." + lane + ".max-rate=1"))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("max-rate does not name a lane: a name is one short line");
  }

  @ParameterizedTest
  @CsvSource({
    "lanes.db.max-concurency, lanes.db.max-concurrency",
    "lane.db.queue-capacity, lanes.db.queue-capacity",
    "db.maxRate, lanes.db.max-rate",
    "lanes.max-rate, lanes.LANE.max-rate",
    "max-concurrency, lanes.LANE.max-concurrency",
    "max-queue-dely, max-queue-delay"
  })
  void typoInAPoolsKeysGetsTheNearestKey(String typo, String meant) {
    assertThatThrownBy(() -> settings(typo + "=4")).hasMessageEndingWith("mean " + meant + "?");
    assertThatThrownBy(() -> Setting.named(typo)).hasMessageEndingWith("mean " + meant + "?");
  }

  @ParameterizedTest
  @CsvSource({
    "pools.eu.orders.lanes.db.max-concurrency, lanes.eu.orders.db.max-concurrency",
    "pools.orders.lanes.db.maxQueueDelay, lanes.orders.db.max-queue-delay",
    "pools.orders.lanes.db.queue-capasity, lanes.orders.db.queue-capacity",
    "pools.orders.db.max-rate, lanes.orders.db.max-rate",
    "pools.orders.max-rate, lanes.orders.LANE.max-rate",
    "defaults.lanes.db.queue-capacity, lanes.POOL.db.queue-capacity",
    "lanes.db.max-rate, lanes.POOL.db.max-rate",
    "lanes.orders.db.rate, lanes.orders.db.max-rate",
    "lane.orders.db.max-rate, lanes.orders.db.max-rate"
  })
  void misplacedKeyInADocumentGetsTheRightOne(String typo, String meant) {
    assertThatThrownBy(() -> document(typo + "=4"))
        .isInstanceOf(SettingsException.class)
        .hasMessage("millrace.%s (\"4\") is not a setting. Did you mean millrace.%s?", typo, meant);
  }

  @Test
  void onlyAPoolThatIsNamedUnderPoolsTakesTheDefaults() {
    SettingsDocument document =
        document(
            "defaults.threads=4",
            "lanes.eu.orders.db.max-rate=5",
            "lanes.mail.smtp.max-rate=6",
            "pools.mail=");

    assertThat(document.poolNames()).containsExactly("eu.orders", "mail");
    assertThat(document.pool("eu.orders")).isEqualTo(settings("lanes.db.max-rate=5"));
    assertThat(document.pool("mail")).isEqualTo(settings("threads=4", "lanes.smtp.max-rate=6"));
  }

  @Test
  void emptyHeadingSetsNothingButALineThatWasCutOffIsRefused() {
    assertThat(document("lanes=", "lanes.orders=", "lanes.orders.queue=", "lanes.eu.orders.db="))
        .isEqualTo(document());
    assertThatThrownBy(() -> document("lanes.orders.db.max-c="))
        .hasMessageEndingWith("orders.db.max-concurrency?");
  }

  @ParameterizedTest
  @CsvSource({
    "orders.lanes.db.queue-capacity=5, orders.lanes.db",
    "orders.lanes.db.threads=5, orders.lanes.db",
    "orders.lanes.db.alarms.stalled.enabled=no, orders.lanes.db",
    "a.max-queue-delay.threads=5, a.max-queue-delay",
    "orders.lanes=, orders.lanes",
    "orders.lanes.db.max-rate=, orders.lanes.db.max-rate",
    "a.max-queue-delay=, a.max-queue-delay",
    "a.max-q=, a.max-q",
    "a.alarms.slow-run=, a.alarms.slow-run",
    "a.alarms.held-back=, a.alarms.held-back",
    "a.alarms.stalled=, a"
  })
  void lineThatNamedAPoolBeforeThereWereLanesStillNamesIt(String line, String pool) {
    SettingsDocument document = document("pools." + line);

    assertThat(document.poolNames()).containsExactly(pool);
    assertThat(document.own(pool).lanes()).isEmpty();
  }

  @Test
  void readingStopsAtTheFirstLaneTooMany() {
    String[] lines =
        IntStream.rangeClosed(1, 1_000)
            .mapToObj(i -> "lanes.orders.l" + i + ".max-rate=1")
            .toArray(String[]::new);

    assertThatThrownBy(() -> document(lines))
        .hasMessage(
            "millrace.lanes.orders.l257.max-rate names one lane too many: a pool has at most 256.");
  }
}
