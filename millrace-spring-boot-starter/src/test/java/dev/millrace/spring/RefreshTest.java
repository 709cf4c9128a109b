package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cloud.context.refresh.ContextRefresher;
import org.springframework.context.ApplicationContext;

/** A real Spring Cloud refresh, from a file that changes. */
class RefreshTest extends BootTest {
  private static final String ORDERS = "millrace.pools.orders.threads=1";
  private static final String MAIL = "millrace.pools.mail.threads=2";

  @TempDir Path folder;

  private Path write(String... lines) throws IOException {
    return Files.write(folder.resolve("application.properties"), List.of(lines));
  }

  private App appWith(String... lines) throws IOException {
    return app("spring.config.location=" + write(lines).toUri()).whole();
  }

  private void refresh(ApplicationContext app, String... lines) throws IOException {
    write(lines);
    app.getBean(ContextRefresher.class).refresh();
  }

  @ParameterizedTest(name = "with a bootstrap context: {0}")
  @ValueSource(booleans = {false, true})
  void refreshRetunesLivePoolsAndARemovedKeyGoesBack(boolean bootstrap) throws Exception {
    var app = appWith(ORDERS).set("spring.cloud.bootstrap.enabled=" + bootstrap).start();
    assertThat(app.getParent() != null).isEqualTo(bootstrap);
    Gate gate = new Gate();
    Jobs jobs = app.getBean(Jobs.class);
    List<Future<String>> tasks = List.of(jobs.callOnOrders(gate), jobs.callOnOrders(gate));
    gate.awaitArrivals(1);

    refresh(
        app, "millrace.pools.orders.threads=2", "millrace.pools.applicationTaskExecutor.threads=3");

    gate.awaitArrivals(1);
    gate.open();
    assertThat(tasks).allSatisfy(task -> assertThat(task.get()).isEqualTo("passed"));
    assertThat(settings(app, "applicationTaskExecutor")).containsEntry("core-threads", "3");
    assertThat(logged(Level.INFO))
        .anyMatch(
            line -> line.matches("Pool \"orders\".*max-threads.*1.*2.*Spring's environment.*"));

    refresh(app, ORDERS);

    assertThat(settings(app, "orders")).containsEntry("max-threads", "1");
    assertThat(settings(app, "applicationTaskExecutor")).containsEntry("core-threads", "8");
    assertThat(logged(Level.WARN)).isEmpty();
  }

  @Test
  void refreshLiftsALanesLimitAndItsBeanGoesOnWorking() throws Exception {
    String pool = "millrace.pools.orders.threads=2";
    var app =
        appWith(pool, "millrace.lanes.orders.partner.max-concurrency=1")
            .with(LaneTest.Partner.class)
            .start();
    Gate gate = new Gate();
    app.getBean(LaneTest.Partner.class).call(gate);
    app.getBean(LaneTest.Partner.class).call(gate);
    gate.awaitArrivals(1);
    assertThat(pool(app, "orders").lanes().get(0).queued()).isOne();

    refresh(app, pool, "millrace.lanes.orders.novel.max-rate=5");

    gate.awaitArrivals(1);
    gate.open();
    assertThat(pool(app, "orders").settings().lanes()).containsExactly("novel");
    assertThat(app.getBean(LaneTest.Partner.class).call(gate).get()).isEqualTo("passed");
  }

  @Test
  void badRefreshChangesNothingAndIsLoggedAndTheNextOneWorks() throws IOException {
    var app = appWith(ORDERS, MAIL).start();
    String good = "millrace.pools.orders.threads=5";
    List<String> bad =
        List.of(
            "millrace.pools.mail.queue-capacity=-1",
            "millrace.pools.mail.keep-alife=1s",
            "millrace.pools.mail.daemon=true",
            "millrace.pools.applicationTaskExecutor.max-threads=1",
            "millrace.async.enabled=false",
            "millrace.asinc.enabled=false");

    for (String line : bad) {
      refresh(app, good, MAIL, line);

      assertThat(settings(app, "orders")).as(line).containsEntry("max-threads", "1");
      assertThat(logged(Level.ERROR))
          .hasSize(bad.indexOf(line) + 1)
          .last()
          .asString()
          .contains("changed no pool", line.substring(0, line.indexOf('=')));
    }

    refresh(app, good, MAIL, "millrace.pools.novel.threads=1");
    refresh(app, good, MAIL, "millrace.pools.novel.threads=2");

    assertThat(settings(app, "orders")).containsEntry("max-threads", "5");
    assertThat(logged(Level.WARN))
        .filteredOn(line -> line.startsWith("millrace.pools.novel has no effect"))
        .hasSize(1);
  }
}
