package dev.millrace.spring.internal.properties;

import dev.millrace.settings.Setting;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * A property under {@code millrace}, as one source has it.
 *
 * @param words the parts of its key after {@code millrace}, as they were typed
 * @param isVariable whether it is an environment variable, in which {@code max-threads} may be two
 *     words
 */
record Property(ConfigurationProperty raw, List<String> words, boolean isVariable) {
  private static final ConfigurationPropertyName ROOT = ConfigurationPropertyName.of("millrace");

  static List<Property> allIn(ConfigurationPropertySource source) {
    List<Property> all = new ArrayList<>();
    if (source instanceof IterableConfigurationPropertySource names) {
      boolean variables = source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
      for (ConfigurationPropertyName name : names.filter(ROOT::isAncestorOf)) {
        ConfigurationProperty raw = source.getConfigurationProperty(name);
        if (raw != null) {
          List<String> words =
              IntStream.range(1, name.getNumberOfElements())
                  .mapToObj(i -> name.getElement(i, Form.ORIGINAL))
                  .toList();
          all.add(new Property(raw, words, variables));
        }
      }
    }
    return all;
  }

  /** Returns a name or a key in lower case and without separators, for relaxed matching. */
  static String relaxed(String text) {
    return text.toLowerCase(Locale.ROOT).replaceAll("[-_.]", "");
  }

  String key() {
    return "millrace." + String.join(".", words);
  }

  /** Returns its first word, such as {@code pools}. */
  String section() {
    return relaxed(words.get(0));
  }

  String text() {
    return raw.getValue().toString();
  }

  /** Returns the setting that the words from this one on spell, if any. */
  @Nullable Setting<?> settingFrom(int firstWord) {
    List<String> rest = words.subList(firstWord, words.size());
    String spelled = relaxed(String.join("", rest));
    return Setting.all().stream()
        .filter(setting -> relaxed(setting.key()).equals(spelled))
        .filter(setting -> isVariable || setting.key().split("\\.", -1).length == rest.size())
        .findFirst()
        .orElse(null);
  }

  /**
   * Returns the index of the first word of the setting at the end of the key, or the number of
   * words if there is none. The longest match wins, so that {@code ORDERS_MAX_THREADS} is not the
   * {@code threads} of a pool {@code orders.max}.
   */
  int startOfSetting(int earliest) {
    return IntStream.range(earliest, words.size())
        .filter(word -> settingFrom(word) != null)
        .findFirst()
        .orElse(words.size());
  }

  /** Returns where it comes from, such as a file and a line. */
  String origin() {
    return String.valueOf(raw.getOrigin());
  }
}
