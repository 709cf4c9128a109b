package dev.millrace.monitor.internal.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.monitor.internal.support.Json;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.util.List;
import org.junit.jupiter.api.Test;

class NativeResourcesTest {
  private static final String METADATA =
      "/META-INF/native-image/dev.millrace/millrace-monitor/resource-config.json";

  @Test
  void nativeImageIncludesEveryAssetOfThePage() throws Exception {
    Field resources = Assets.class.getDeclaredField("RESOURCES");
    resources.setAccessible(true);
    try (InputStream file = Assets.class.getResourceAsStream(METADATA)) {
      String included = String.join("|", Json.MAPPER.readTree(file).findValuesAsText("pattern"));

      assertThat((List<?>) resources.get(null))
          .isNotEmpty()
          .allSatisfy(path -> assertThat(path.toString().substring(1)).matches(included));
    }
  }
}
