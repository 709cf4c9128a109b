package dev.millrace.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.settings.AlarmKind;
import dev.millrace.settings.PoolSettings;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** The samples of the docs. Those that name a fixed port or a real service are only compiled. */
class DocSamplesTest extends Fixture {
  static Console oneLine() {
    // doc:start
    Console console = Console.start(8686); // http://127.0.0.1:8686/
    // doc:end
    return console;
  }

  static Console shared(Monitor monitor) {
    // doc:start
    Console console =
        Console.builder()
            .address("0.0.0.0")
            .port(8686)
            .token(System.getenv("MILLRACE_TOKEN"))
            .allowHost("orders.internal.example")
            .monitor(monitor)
            .start();
    // doc:end
    return console;
  }

  static Monitor receivers(Consumer<String> pager) {
    // doc:start
    Monitor monitor =
        Monitor.builder()
            .instance("orders-eu-1")
            .onAlarm(notice -> pager.accept(notice.toString()))
            .webhook(Webhook.slack(System.getenv("SLACK_URL")))
            .webhook(
                Webhook.dingTalk(System.getenv("DINGTALK_URL"))
                    .signedWith(System.getenv("DINGTALK_SECRET")))
            .start();
    // doc:end
    return monitor;
  }

  @Test
  void alarmRulesArePoolSettings() {
    // doc:start
    PoolSettings alarms =
        PoolSettings.of(
            Map.of(
                "alarms.queue-full.threshold", "50%",
                "alarms.stuck-task.threshold", "10m",
                "alarms.threads-busy.enabled", "false"));
    MillraceExecutor reports = MillraceExecutor.builder("reports").settings(alarms).build();
    // doc:end

    assertThat(manage(reports).settings().alarm(AlarmKind.STUCK_TASK).threshold())
        .isEqualTo((double) Duration.ofMinutes(10).toSeconds());
  }
}
