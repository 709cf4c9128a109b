package dev.millrace.monitor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Tuner;
import dev.millrace.settings.AlarmKind;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class RefusedSettingsTest extends Fixture {
  private final List<AlarmNotice> heard = new CopyOnWriteArrayList<>();
  private final Tuner tuner = closeLater(new Tuner("pools.yaml"));

  private List<String> heardInAll() {
    monitor.close();
    return heard.stream().map(AlarmNotice::toString).toList();
  }

  @Test
  void ruleOfEveryKindCanBeRead() {
    assertThat(AlarmKind.values()).allMatch(kind -> PoolSettings.empty().alarm(kind).enabled());
  }

  @Test
  void refusalIsRaisedOnceForItsSourceAndClearedByGoodSettings() throws Exception {
    start(Monitor.builder().onAlarm(heard::add));
    pool("orders");
    pool("orders");
    SettingsDocument bad =
        SettingsDocument.of(
            Map.of(
                "millrace.pools.orders.core-threads", "9",
                "millrace.pools.orders.max-threads", "2"));
    assertThatThrownBy(() -> tuner.apply(bad)).isInstanceOf(SettingsException.class);
    advance(1);
    advance(600);
    tuner.apply(SettingsDocument.of(Map.of()));
    advance(1);
    tuner.refuse("It is back after one good reading.");
    advance(1);
    tuner.apply(SettingsDocument.of(Map.of()));
    advance(1);
    advance(1);

    assertThat(monitor.activeAlarms()).isEmpty();
    assertThat(heardInAll())
        .satisfiesExactly(
            raised ->
                assertThat(raised)
                    .startsWith("Source \"pools.yaml\" raised the alarm settings-refused: ")
                    .contains("orders", "threads"),
            cleared ->
                assertThat(cleared)
                    .isEqualTo(
                        "Source \"pools.yaml\" cleared the alarm settings-refused:"
                            + " Its latest settings are in force."));
    assertThat(heard).allMatch(notice -> notice.poolId() == 0);
    assertThat(log).anyMatch(line -> line.startsWith("WARNING") && line.contains("raised the"));
  }

  @Test
  void refusalFromBeforeTheMonitorIsRaisedAndTheConsoleHasTheLatestReason() throws Exception {
    tuner.refuse("It is not YAML.");
    start(Monitor.builder().onAlarm(heard::add));
    ConsoleClient client = ConsoleClient.of(closeLater(Console.builder().monitor(monitor).start()));
    advance(1);
    tuner.refuse("It is empty.");
    advance(1);

    assertThat(client.get("/api/pools").json().at("/refusals/0/message").asText())
        .isEqualTo("Its latest settings were refused. It is empty.");
    assertThat(monitor.activeAlarms()).extracting("pool").containsExactly("pools.yaml");
    assertThat(heardInAll()).singleElement().asString().endsWith("It is not YAML.");
    assertThat(monitor.activeAlarms()).isEmpty();
  }

  @Test
  void eachSourceHasItsOwnAlarmWhichEndsWithIt() throws Exception {
    start(Monitor.builder().onAlarm(heard::add));
    closeLater(new Tuner("nacos\nforged")).refuse("Bad.");
    tuner.refuse("Bad.");
    advance(1);
    tuner.close();
    advance(1);
    advance(1);

    assertThat(monitor.activeAlarms()).extracting("pool").containsExactly("nacos forged");
    assertThat(heardInAll()).hasSize(3).last().asString().endsWith("It is no longer followed.");
  }
}
