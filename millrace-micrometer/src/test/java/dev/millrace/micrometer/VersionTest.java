package dev.millrace.micrometer;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.context.ContextRegistry;
import io.micrometer.core.instrument.MeterRegistry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** The build runs these tests on two sets of versions. This checks that each run gets its own. */
@EnabledIfSystemProperty(named = "micrometer.expected", matches = ".+")
class VersionTest {
  @Test
  void librariesAreTheOnesThatTheBuildAskedFor() {
    assertThat(jarOf(MeterRegistry.class))
        .endsWith("-" + System.getProperty("micrometer.expected") + ".jar");
    assertThat(jarOf(ContextRegistry.class))
        .endsWith("-" + System.getProperty("context-propagation.expected") + ".jar");
  }

  private static String jarOf(Class<?> type) {
    return type.getProtectionDomain().getCodeSource().getLocation().getPath();
  }
}
