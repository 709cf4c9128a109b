package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.MapPropertySource;

/** Changes of the environment that no event announces, or that one announces too early. */
class EnvironmentChangeTest extends BootTest {
  private static final String ONE = "millrace.pools.orders.threads=1";
  private static final String TWO = "millrace.pools.orders.threads=2";

  private final LiveProperties live = new LiveProperties(ONE);

  private static void awaitMax(ApplicationContext app, String max) throws InterruptedException {
    await(() -> max.equals(settings(app, "orders").get("max-threads")));
  }

  private static List<String> pollers() {
    return Thread.getAllStackTraces().keySet().stream()
        .map(Thread::getName)
        .filter("millrace-environment"::equals)
        .toList();
  }

  @Test
  void changedAddedAndRemovedKeysAreApplied() throws Exception {
    var app = live.addTo(app()).start();

    live.set(TWO, "millrace.pools.orders.queue-capacity=7");
    awaitMax(app, "2");
    assertThat(settings(app, "orders")).containsEntry("queue-capacity", "7");

    live.set(ONE);
    awaitMax(app, "1");
    assertThat(settings(app, "orders")).containsEntry("queue-capacity", "10000");
    assertThat(logged(Level.WARN)).isEmpty();
  }

  @Test
  void changeBehindAPlaceholderIsApplied() throws Exception {
    live.set("shop.orderThreads=1");
    var app = live.addTo(app("millrace.pools.orders.threads=${shop.order-threads}")).start();

    live.set("shop.orderThreads=4");

    awaitMax(app, "4");
  }

  @Test
  void eventThatComesBeforeTheValueLosesNothing() throws Exception {
    var app = live.addTo(app()).start();

    app.publishEvent(new EnvironmentChangeEvent(Set.of("millrace.pools.orders.threads")));
    live.set(TWO);

    awaitMax(app, "2");
  }

  @Test
  void keysThatAreStillChangingAreNotApplied() throws Exception {
    AtomicBoolean changing = new AtomicBoolean();
    AtomicInteger value = new AtomicInteger(1);
    String key = "millrace.pools.orders.queue-capacity";
    var source =
        new MapPropertySource("being written", Map.of(key, "")) {
          @Override
          public Object getProperty(String name) {
            return name.equals(key) ? value.addAndGet(changing.get() ? 1 : 0) : null;
          }
        };
    var app =
        live.addTo(app())
            .prepare(it -> it.getEnvironment().getPropertySources().addFirst(source))
            .start();

    changing.set(true);
    live.awaitPolls();
    assertThat(settings(app, "orders")).containsEntry("queue-capacity", "1");

    changing.set(false);
    await(() -> settings(app, "orders").get("queue-capacity").equals(value.toString()));
  }

  @Test
  void refusalNamesTheOptionsThatChangedAndIsLoggedOnce() throws Exception {
    var app = live.addTo(app()).start();

    live.set(TWO, "millrace.tomcat.isolate-routes=true", "millrace.console.token=sesame");
    await(() -> !logged(Level.ERROR).isEmpty());
    live.awaitPolls();

    assertThat(logged(Level.WARN))
        .containsExactly(
            "The refresh has changed no pool. millrace.tomcat.isolate-routes and"
                + " millrace.console.token cannot change without a restart.");
    assertThat(settings(app, "orders")).containsEntry("max-threads", "1");

    live.set(TWO, "millrace.tomcat.isolate-routes=false");
    awaitMax(app, "2");
  }

  @Test
  void randomValuesAndTheServersPortAreNoChange() throws Exception {
    var app =
        live.addTo(
                app(
                    "millrace.console.token=${random.uuid}",
                    "millrace.monitor.instance=shop:${local.server.port:0}"))
            .start();

    live.set(TWO, "local.server.port=8080");

    awaitMax(app, "2");
    assertThat(logged(Level.WARN)).isEmpty();
  }

  @Test
  void placeholderThatStandsForASecretIsNotResolvedInARefusal() throws Exception {
    live.addTo(app("db.password=sesame")).start();

    live.set("millrace.pools.orders.threads=${db.password}");
    await(() -> !logged(Level.ERROR).isEmpty());

    assertThat(logged(Level.ERROR).get(0)).contains("${db.password}").doesNotContain("sesame");
  }

  @Test
  void sourceThatThrowsIsLoggedOnceAndFollowedAgainAfterwards() throws Exception {
    AtomicBoolean down = new AtomicBoolean();
    var flaky =
        new MapPropertySource("flaky", Map.of()) {
          @Override
          public String[] getPropertyNames() {
            if (down.get()) {
              throw new IllegalStateException("The database is down.");
            }
            return super.getPropertyNames();
          }
        };
    var app = live.addTo(app()).start();
    app.getEnvironment().getPropertySources().addLast(flaky);

    down.set(true);
    live.awaitPolls();
    down.set(false);
    live.set(TWO);

    awaitMax(app, "2");
    assertThat(logged(Level.WARN)).singleElement().asString().contains("keeps trying");
  }

  @Test
  void pollingEndsWithTheContextAndCanBeTurnedOff() throws Exception {
    var polling = app().start();
    assertThat(pollers()).isNotEmpty();
    polling.close();
    await(() -> pollers().isEmpty());

    var app = live.addTo(app()).set("millrace.settings.poll-interval=0").start();
    live.set(TWO);
    app.publishEvent(new EnvironmentChangeEvent(Set.of()));

    assertThat(settings(app, "orders")).containsEntry("max-threads", "2");
    assertThat(pollers()).isEmpty();
  }
}
