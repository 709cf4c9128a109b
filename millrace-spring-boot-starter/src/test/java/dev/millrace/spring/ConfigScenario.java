package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import java.util.Map;
import java.util.function.BiConsumer;
import org.springframework.context.ApplicationContext;

/** The changes that every config server must get to the pools, in a JVM of their own. */
final class ConfigScenario extends BootTest {
  private final BiConsumer<String, String> server;
  private final String properties;
  private final String yaml;

  /**
   * Publishes the first settings.
   *
   * @param server publishes a document, given its name and its content
   * @param properties the name of a document in the properties format
   * @param yaml the name of one in YAML
   */
  ConfigScenario(BiConsumer<String, String> server, String properties, String yaml) {
    this.server = server;
    this.properties = properties;
    this.yaml = yaml;
    server.accept(properties, "millrace.pools.orders.threads=2");
    server.accept(yaml, "millrace:\n  pools:\n    mail: {threads: 1, keep-alive: 5s}\n");
  }

  /** Starts an application, changes both documents, and ends the JVM if a pool does not follow. */
  @SuppressWarnings({
    "SystemExitOutsideMain",
    "CatchAndPrintStackTrace"
  }) // A client's threads would keep the JVM alive.
  void run(String what, App app) {
    keepTheLog();
    try (var started = app.whole().set("millrace.settings.poll-interval=20ms").start()) {
      changeBoth(started);
      System.out.println("Followed " + what + ".");
    } catch (Exception | AssertionError failure) {
      logged(Level.INFO).forEach(System.out::println);
      failure.printStackTrace();
      System.exit(1);
    }
  }

  private void changeBoth(ApplicationContext app) throws Exception {
    assertThat(app.getBean(Jobs.class).callOnOrders(Where.AM_I).get()).startsWith("orders-1");
    assertThat(settings(app, "mail")).containsEntry("keep-alive", "5s");

    // Added keys, of which the first would be refused without the second.
    server.accept(
        properties,
        "millrace.pools.orders.core-threads=300\nmillrace.pools.orders.max-threads=400");
    assertThat(awaitMax(app, "orders", "400")).containsEntry("core-threads", "300");

    server.accept(yaml, "millrace:\n  pools:\n    mail: {threads: 3, queue-capacity: 7}\n");
    assertThat(awaitMax(app, "mail", "3"))
        .containsEntry("queue-capacity", "7")
        .containsEntry("keep-alive", "1m");
    assertThat(logged(Level.ERROR)).isEmpty();

    server.accept(properties, "millrace.pools.orders.threads=5\nmillrace.pools.orders.growth=up");
    await(() -> logged(Level.ERROR).stream().anyMatch(line -> line.contains("orders.growth")));
    assertThat(settings(app, "orders")).containsEntry("max-threads", "400");

    server.accept(properties, "millrace.pools.orders.max-threads=6");
    assertThat(awaitMax(app, "orders", "6")).containsEntry("core-threads", "1");
  }

  private static Map<String, String> awaitMax(ApplicationContext app, String pool, String max)
      throws InterruptedException {
    System.out.println("Waiting for " + pool + " to have max-threads " + max);
    await(() -> max.equals(settings(app, pool).get("max-threads")));
    return settings(app, pool);
  }
}
