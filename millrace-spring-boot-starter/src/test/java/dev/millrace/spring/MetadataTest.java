package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.settings.LaneKeys;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.spring.internal.properties.PoolProperties;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.configurationmetadata.ConfigurationMetadataProperty;
import org.springframework.boot.configurationmetadata.ConfigurationMetadataRepositoryJsonBuilder;

/** What an IDE reads to complete the keys. */
class MetadataTest {
  private static final Path FILE =
      Path.of("target/classes/META-INF/spring-configuration-metadata.json");

  private static Map<String, ConfigurationMetadataProperty> keys() throws IOException {
    try (InputStream json = Files.newInputStream(FILE)) {
      return ConfigurationMetadataRepositoryJsonBuilder.create(json).build().getAllProperties();
    }
  }

  @Test
  void defaultsHaveExactlyTheSettingsOfCore() throws IOException {
    assertThat(keys().keySet())
        .filteredOn(key -> key.startsWith("millrace.defaults."))
        .containsExactlyInAnyOrderElementsOf(
            Setting.all().stream().map(setting -> "millrace.defaults." + setting.key()).toList());
  }

  @Test
  void eachPoolIsCompletedFromTheSameTypeAsTheDefaults() throws IOException {
    assertThat(keys().get("millrace.pools").getType())
        .isEqualTo("java.util.Map<java.lang.String," + PoolProperties.Pool.class.getName() + ">");
  }

  @Test
  void eachLaneIsCompletedFromATypeWithExactlyItsSettings() throws IOException {
    assertThat(keys().get("millrace.lanes").getType())
        .endsWith("," + PoolProperties.Lane.class.getName() + ">>");
    assertThat(PoolProperties.Lane.class.getRecordComponents())
        .<Setting<?>>extracting(key -> Setting.named("lanes.a." + key.getName()))
        .containsExactlyElementsOf(LaneKeys.of("a").all());
  }

  @Test
  void everyKeyIsDescribed() throws IOException {
    assertThat(keys())
        .containsKeys(
            "millrace.async.enabled",
            "millrace.console.port",
            "millrace.tomcat.isolate-routes",
            "millrace.adopt",
            "millrace.settings.file",
            "millrace.settings.poll-interval")
        .allSatisfy((key, metadata) -> assertThat(metadata.getDescription()).as(key).isNotBlank());
  }

  @Test
  void typeOfEachKeyIsThatOfItsSettingOrText() throws IOException {
    var keys = keys();

    assertThat(Setting.all())
        .filteredOn(setting -> !setting.equals(Setting.WHEN_FULL))
        .allSatisfy(
            setting ->
                assertThat(keys.get("millrace.defaults." + setting.key()).getType())
                    .as(setting.key())
                    .isIn(setting.type().getName(), String.class.getName()));
  }

  @ParameterizedTest
  @EnumSource
  void everySuggestedPolicyIsAccepted(PoolProperties.WhenFull policy) {
    assertThat(PoolSettings.of(Map.of("when-full", policy.name())).get(Setting.WHEN_FULL))
        .isPresent();
  }
}
