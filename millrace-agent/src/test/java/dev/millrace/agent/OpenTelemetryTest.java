package dev.millrace.agent;

import static dev.millrace.agent.AgentJvm.agent;
import static dev.millrace.agent.AgentJvm.classPath;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Pools;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.common.ComponentLoader;
import io.opentelemetry.context.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import shop.PlainFutures;
import shop.Traced;

class OpenTelemetryTest {
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void bothAgentsWorkInEitherOrder(boolean oursFirst) throws Exception {
    List<String> arguments =
        new ArrayList<>(List.of("-javaagent:target/agents/opentelemetry-javaagent.jar"));
    arguments.add(oursFirst ? 0 : 1, agent("console=0"));
    // It exports nothing, and asks no cloud where it is.
    Stream.of("traces", "metrics", "logs")
        .forEach(signal -> arguments.add("-Dotel." + signal + ".exporter=none"));
    Stream.of("aws", "azure", "gcp")
        .forEach(cloud -> arguments.add("-Dotel.resource.providers." + cloud + ".enabled=false"));
    arguments.addAll(
        List.of(
            "-cp",
            classPath(
                Span.class, Scope.class, ComponentLoader.class, Pools.class, Assertions.class)));

    try (AgentJvm jvm = new AgentJvm(arguments)) {
      assertThat(jvm.call(Traced.class, "keepsTheTrace")).isEqualTo("[true, true, true]");

      jvm.console()
          .awaitPage(
              "shop.Orders",
              page -> {
                assertThat(page.at("/kinds/rows").findValuesAsText("name"))
                    .contains("Orders.bill", "Orders.mail", "Orders.Audit");
                assertThat(page.at("/running/total").asInt()).isEqualTo(2);
                assertThat(page.at("/pool/oldestQueuedMillis").asLong()).isPositive();
              });
      assertThat(jvm.output())
          .doesNotContain("A measurement failed", "could not start", "Exception");

      assertThat(jvm.call(PlainFutures.class, "runAll"))
          .as(jvm::output)
          .isEqualTo(String.valueOf(PlainFutures.cases().size()));
    }
  }
}
