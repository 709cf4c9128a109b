package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.monitor.AlarmNotice;
import dev.millrace.monitor.Monitor;
import dev.millrace.settings.AlarmKind;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.ApplicationContext;

/** A refusal, from its source to the alarm, the meter and the endpoint. */
class RefusedSettingsTest extends BootTest {
  private static final String ORDERS = "millrace.pools.orders.threads=";

  private final BlockingQueue<AlarmNotice> notices = new LinkedBlockingQueue<>();

  private ApplicationContext start(App app) {
    Monitor.Builder monitor =
        Monitor.builder()
            .interval(Duration.ofMillis(100))
            .onAlarm(
                notice -> {
                  if (notice.kind() == AlarmKind.SETTINGS_REFUSED) {
                    notices.add(notice);
                  }
                });
    return app.web()
        .set("management.endpoints.web.exposure.include=millrace")
        .prepare(context -> context.registerBean(Monitor.class, monitor::start))
        .start();
  }

  private static double meter(ApplicationContext app) {
    return app.getBean(MeterRegistry.class).get("millrace.settings.refused").gauge().value();
  }

  private static JsonNode endpoint(ApplicationContext app) throws Exception {
    return Http.of(app).json("/actuator/millrace");
  }

  @Test
  void refusedEnvironmentShowsEverywhereWithoutItsSecretUntilItIsPutRight() throws Exception {
    LiveProperties live = new LiveProperties(ORDERS + 1);
    var app = start(live.addTo(app()));
    assertThat(meter(app)).isZero();
    assertThat(endpoint(app).get("alarms")).isEmpty();

    live.set(ORDERS + 2, "millrace.pools.console.token=sesame");

    AlarmNotice raised = notices.take();
    assertThat(raised.message()).contains("millrace.pools.console.token");
    assertThat(meter(app)).isOne();
    JsonNode shown = endpoint(app);
    assertThat(shown.at("/sources/0/refusal/reason").asText()).contains("console.token");
    assertThat(Instant.parse(shown.at("/sources/0/refusal/time").asText())).isNotNull();
    assertThat(shown.at("/alarms/0/alarm").asText()).isEqualTo("settings-refused");
    assertThat(raised + " " + shown + logged(Level.INFO)).doesNotContain("sesame");

    live.set(ORDERS + 1);

    assertThat(notices.take().state()).isEqualTo(AlarmNotice.State.CLEARED);
    assertThat(meter(app)).isZero();
    assertThat(endpoint(app).at("/sources/0").has("refusal")).isFalse();
  }

  @Test
  void refusedFileStaysRefusedWhileTheEnvironmentChanges(@TempDir Path folder) throws Exception {
    ConfigMap map = new ConfigMap(folder, "pools.properties");
    map.publish("millrace.pools.orders.queue-capacity=5");
    LiveProperties live = new LiveProperties(ORDERS + 1);
    var app = start(live.addTo(app(map.property())));

    map.publish("millrace.pools.console.token=sesame");
    assertThat(notices.take().message())
        .contains(map.file().toString(), "console.token")
        .doesNotContain("sesame");
    live.set(ORDERS + 2);
    await(() -> "2".equals(settings(app, "orders").get("max-threads")));
    live.awaitPolls();
    assertThat(meter(app)).isOne();
    assertThat(notices).isEmpty();

    Files.delete(map.file());
    await(() -> logged(Level.ERROR).size() == 2);
    assertThat(logged(Level.ERROR).get(1)).contains("It does not exist.");
    assertThat(settings(app, "orders")).containsEntry("queue-capacity", "5");

    map.publish("millrace.pools.orders.queue-capacity=6");
    await(() -> meter(app) == 0);
    assertThat(settings(app, "orders")).containsEntry("queue-capacity", "6");
  }
}
