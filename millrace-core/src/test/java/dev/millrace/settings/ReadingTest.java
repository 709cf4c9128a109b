package dev.millrace.settings;

import static dev.millrace.settings.Texts.document;
import static dev.millrace.settings.Texts.map;
import static dev.millrace.settings.Texts.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReadingTest {
  @ParameterizedTest
  @CsvSource({
    "coreThreads=8, core-threads, 8",
    "CORE_THREADS= 8 , core-threads, 8",
    "core-threads=010, core-threads, 10",
    "keep-alive=PT30S, keep-alive, 30s",
    "keep-alive=pt1m30s, keep-alive, 90s",
    "keep-alive=30 S, keep-alive, 30s",
    "keep-alive=1.5h, keep-alive, 90m",
    "keep-alive=2 minutes, keep-alive, 2m",
    "keep-alive=1500ms, keep-alive, 1500ms",
    "keep-alive=0, keep-alive, 0s",
    "run-timeout=Off, run-timeout, none",
    "run-timeout=0s, run-timeout, none",
    "whenFull=CALLER_RUNS, when-full, caller-runs",
    "when-full=discardOldest, when-full, discard-oldest",
    "growth=Queue_First, growth, queue-first",
    "auto-size=Yes, auto-size, true",
    "alarms.queueFull.threshold=0.57, alarms.queue-full.threshold, 57%",
    "alarms.queue-full.threshold=99.5 %, alarms.queue-full.threshold, 99.5%",
    "alarms.stuck_task.quietPeriod=1h, alarms.stuck-task.quiet-period, 1h"
  })
  void valueReadsTheSameHoweverItIsWritten(String line, String key, String canonical) {
    assertThat(settings(line).asMap()).containsExactly(entry(key, canonical));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "core-threads=-1",
        "max-threads=0",
        "max-threads=",
        "max-threads=8.5",
        "max-threads=2147483648",
        "threads=many",
        "keep-alive=60",
        "keep-alive=-1s",
        "keep-alive=-PT1S",
        "keep-alive=1y",
        "keep-alive=0.5ns",
        "keep-alive=999999d",
        "keep-alive=P999999D",
        "when-full=abort",
        "growth=fast",
        "daemon=1",
        "alarms.queue-full.threshold=80",
        "alarms.queue-full.threshold=1",
        "alarms.queue-full.threshold=101%",
        "alarms.queue-full.threshold=1e999999999%",
        "alarms.stalled.threshold=0s"
      })
  void badValueIsRefusedWithItsKey(String line) {
    String[] parts = line.split("=", -1);

    assertThatThrownBy(() -> document("pools.orders." + line))
        .isInstanceOf(SettingsException.class)
        .hasMessageStartingWith("millrace.pools.orders." + parts[0] + " must be ")
        .hasMessageEndingWith("but was \"" + parts[1] + "\".");
  }

  @ParameterizedTest
  @CsvSource({
    "millrace.pools.orders.core-treads, millrace.pools.orders.core-threads",
    "millrace.pools.orders.corePoolSize, millrace.pools.orders.core-threads",
    "millrace.pools.orders.maximumPoolSize, millrace.pools.orders.max-threads",
    "millrace.pools.orders.keepAliveTime, millrace.pools.orders.keep-alive",
    "millrace.pools.orders.rejectedHandlerType, millrace.pools.orders.when-full",
    "millrace.pools.eu.orders.queue-capasity, millrace.pools.eu.orders.queue-capacity",
    "millrace.pools.orders.alarm.stalled.threshold, millrace.pools.orders.alarms.stalled.threshold",
    "millrace.pools.max-threads, millrace.pools.NAME.max-threads",
    "millrace.defaults.keepalve, millrace.defaults.keep-alive",
    "millrace.pool.orders.threads, millrace.pools.orders.threads",
    "millrace.default.threads, millrace.defaults.threads",
    "milrace.pools.orders.threads, millrace.pools.orders.threads"
  })
  void typoGetsTheNearestKey(String typo, String meant) {
    assertThatThrownBy(() -> SettingsDocument.of(Map.of(typo, "4")))
        .isInstanceOf(SettingsException.class)
        .hasMessage(typo + " (\"4\") is not a setting. Did you mean " + meant + "?");
  }

  @Test
  void settingGivenTwiceIsRefusedWithBothKeys() {
    assertThatThrownBy(() -> settings("maxThreads=4", "max-threads=8"))
        .hasMessage("maxThreads (\"4\") and max-threads (\"8\") both set max-threads. Keep one.");
    assertThatThrownBy(() -> settings("threads=4", "max-threads=8"))
        .hasMessageContaining("both set max-threads");
  }

  @Test
  void hostileTextStaysOneShortLine() {
    String huge = "9\n".repeat(500_000);

    for (Map<String, String> texts :
        List.of(
            map("millrace.pools.a.threads=" + huge),
            map("millrace.pools.a." + huge + "=1"),
            map("millrace.pools." + huge + ".threads=1"))) {
      assertThatThrownBy(() -> SettingsDocument.of(texts))
          .isInstanceOf(SettingsException.class)
          .message()
          .doesNotContain("\n")
          .hasSizeLessThan(1_000);
    }
  }

  @Test
  void poolsOwnSettingsStandOverTheDefaults() {
    SettingsDocument document =
        document(
            "version=1",
            "defaults.threads=4",
            "defaults.keep-alive=5s",
            "pools.eu.Orders.max-threads=9",
            "pools.plain=");

    assertThat(document.poolNames()).containsExactly("eu.Orders", "plain");
    assertThat(document.pool("eu.Orders"))
        .isEqualTo(settings("core-threads=4", "max-threads=9", "keep-alive=5s"));
    assertThat(document.pool("plain")).isEqualTo(document.defaults());
    assertThat(document.pool("other").keys()).isEmpty();
  }

  @Test
  void bareNameMayHoldDotsUnlessItEndsLikeAKey() {
    assertThat(document("pools.billing.eu=").poolNames()).containsExactly("billing.eu");
    assertThatThrownBy(() -> document("pools.billing.max-t="))
        .isInstanceOf(SettingsException.class);
    assertThatThrownBy(() -> document("pools.billing.max-treads="))
        .hasMessageContaining("max-threads?");
  }

  @Test
  void laterFormatIsRefused() {
    assertThatThrownBy(() -> document("version=2"))
        .hasMessageContaining("reads only millrace.version 1");
  }

  @Test
  void statedDefaultsAreTheBuildersAndReadBack() {
    try (MillraceExecutor pool = MillraceExecutor.builder("defaults").build()) {
      assertThat(pool.settings())
          .isEqualTo(PoolSettings.defaults())
          .isEqualTo(PoolSettings.of(pool.settings().asMap()));
      assertThat(Setting.all())
          .allSatisfy(
              setting ->
                  assertThat(pool.settings().asMap().getOrDefault(setting.key(), ""))
                      .isEqualTo(setting.defaultText()));
    }
  }

  @Test
  void alarmRuleFillsInItsDefaults() {
    PoolSettings settings =
        settings("alarms.stuck-task.threshold=1500ms", "alarms.queue-full.enabled=false");

    assertThat(settings.alarm(AlarmKind.STUCK_TASK))
        .isEqualTo(new AlarmRule(true, 1.5, Duration.ZERO, Duration.ofMinutes(5)));
    assertThat(settings.alarm(AlarmKind.QUEUE_FULL))
        .isEqualTo(new AlarmRule(false, 0.8, Duration.ofSeconds(10), Duration.ofMinutes(5)));
  }

  @Test
  void builderTakesTheSameModelWholeOrNotAtAll() {
    ExecutorBuilder builder =
        MillraceExecutor.builder("built")
            .settings(settings("threads=3", "daemon=true", "by-priority=true"));

    assertThatThrownBy(
            () -> builder.settings(settings("queue-capacity=5", "when-full=discard-oldest")))
        .hasMessageContaining("when-full: discard-oldest");

    try (MillraceExecutor pool = builder.build()) {
      assertThat(pool.settings())
          .isEqualTo(
              PoolSettings.defaults()
                  .with(
                      settings("threads=3", "daemon=true", "by-priority=true", "auto-size=false")));
    }
  }
}
