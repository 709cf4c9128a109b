package dev.millrace.spring;

import com.ctrip.framework.apollo.spring.annotation.EnableApolloConfig;
import java.io.IOException;
import java.nio.file.Path;

/** Both ways in which an application puts Apollo's namespaces into its environment. */
final class ApolloScenario {
  @EnableApolloConfig({"late", "late.yml"})
  static class Annotated {}

  private ApolloScenario() {}

  public static void main(String[] args) throws IOException {
    MockApollo server = new MockApollo();
    Path home = Path.of(System.getProperty("user.home"));
    System.setProperty("apollo.meta", server.url());
    System.setProperty("apollo.config-service", server.url());
    System.setProperty("apollo.cache-dir", home.resolve("cache").toString());
    System.setProperty("apollo.path.server.properties", home.resolve("absent").toString());
    System.setProperty("app.id", "shop");
    // Another listener clears this cache, so a new key is listed only some time after the event.
    System.setProperty("apollo.property.names.cache.enable", "true");
    System.setProperty("apollo.longPollingInitialDelayInMills", "0");
    System.setProperty("apollo.longPollQPS", "100");
    System.setProperty("apollo.loadConfigQPS", "100");

    var early = new ConfigScenario(server::publish, "application", "pools.yaml");
    early.run(
        "bootstrap namespaces",
        early.app(
            "apollo.bootstrap.enabled=true", "apollo.bootstrap.namespaces=application,pools.yaml"));
    var late = new ConfigScenario(server::publish, "late", "late.yml");
    late.run("@EnableApolloConfig", late.app().with(Annotated.class));
    System.exit(0);
  }
}
