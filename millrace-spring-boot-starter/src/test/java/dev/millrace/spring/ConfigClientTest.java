package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * Apollo's and Nacos's real clients, against mocks of their servers. Each runs in a JVM of its own,
 * since it keeps static state and threads, and configures every application that can see it.
 */
class ConfigClientTest {
  @TempDir Path folder;

  private Jvm without(String artifacts) throws IOException {
    return new Jvm(folder)
        .with(Files.readString(Path.of("target/clients.classpath")))
        .without(Pattern.compile(artifacts + "|actuator|boot-health|spring-web|boot-web"));
  }

  @Test
  @DisabledIfSystemProperty(
      named = "boot.version",
      matches = "4.*",
      disabledReason = "Apollo's client implements an interface that Boot 4.2 has removed.")
  void apollosChangesAreAppliedWithoutSpringCloud() throws Exception {
    assertThat(without("nacos|spring-cloud").run("dev.millrace.spring.ApolloScenario"))
        .contains("Followed bootstrap namespaces.", "Followed @EnableApolloConfig.");
  }

  @Test
  void nacosChangesAreAppliedThroughSpringCloudAlibaba() throws Exception {
    assertThat(without("apollo").run("dev.millrace.spring.NacosScenario"))
        .contains("Followed imported data ids.");
  }
}
