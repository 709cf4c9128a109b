package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.spring.internal.context.ContextPools;
import dev.millrace.spring.internal.properties.MillraceProperties;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The starter's own options. */
class OptionsTest extends BootTest {
  private static MillraceProperties optionsOf(App app) {
    return app.start().getBean(ContextPools.class).options();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "_"})
  void keyOfTwoWordsHasBothOfBootsSpellingsAsAVariable(String gap) {
    App app =
        app()
            .variable("MILLRACE_TOMCAT_ISOLATE" + gap + "ROUTES", "true")
            .variable("MILLRACE_SETTINGS_POLL" + gap + "INTERVAL", "7")
            .variable("MILLRACE_MONITOR_WEBHOOKS_0_FORMAT", "slack")
            .variable("MILLRACE_MONITOR_WEBHOOKS_0_SHARED" + gap + "BY", "12");

    MillraceProperties options = optionsOf(app);

    assertThat(options.tomcat().isolateRoutes()).isTrue();
    assertThat(options.settings().pollInterval()).isEqualTo(Duration.ofSeconds(7));
    assertThat(options.monitor().webhooks().get(0).sharedBy()).isEqualTo(12);
    assertThat(optionsOf(app.set("millrace.tomcat.isolate-routes=false")).tomcat().isolateRoutes())
        .isFalse();
  }

  @Test
  void nearMissOfSuchAKeyIsRefused() {
    assertThat(refusalOf(app().variable("MILLRACE_TOMCAT_ISOLATE_ROUTE", "true")))
        .contains("MILLRACE_TOMCAT_ISOLATE_ROUTE", "not a key");
    assertThat(refusalOf(app("millrace.tomcat.isolate.routes=true"))).contains("not a key");
  }

  @Test
  void badValueSaysWhatWouldDo() {
    assertThat(refusalOf(app("millrace.adopt=some"))).contains("\"some\"", "[named, all]");
    assertThat(refusalOf(app("millrace.settings.poll-interval=-1s")))
        .contains("millrace.settings.poll-interval must be 0 or more");
    App sharedByNobody =
        app(
            "millrace.monitor.enabled=true",
            "millrace.monitor.webhooks[0].format=slack",
            "millrace.monitor.webhooks[0].url=http://127.0.0.1:1/unused",
            "millrace.monitor.webhooks[0].shared-by=0");
    assertThat(refusalOf(sharedByNobody)).contains("millrace.monitor.webhooks[0].shared-by");
  }
}
