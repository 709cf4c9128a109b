package dev.millrace.spring.internal.properties;

import dev.millrace.settings.Setting;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * A property under {@code millrace}, as one source has it.
 *
 * @param name Boot's name for it; empty if it is from a settings file
 * @param words the parts of its key after {@code millrace}, as they were typed
 * @param isVariable whether it is an environment variable, in which {@code max-threads} may be two
 *     words
 * @param text its value as it was typed
 * @param value that text, with those placeholders resolved that can be
 * @param origin where it comes from, such as a file and a line
 */
record Property(
    ConfigurationPropertyName name,
    List<String> words,
    boolean isVariable,
    String text,
    String value,
    String origin) {
  private static final ConfigurationPropertyName ROOT = ConfigurationPropertyName.of("millrace");
  private static final Set<String> POOL_SECTIONS = Set.of("pools", "defaults", "lanes", "version");

  /** Returns a property of a settings file. */
  static Property of(List<String> words, String text, String origin) {
    return new Property(ConfigurationPropertyName.EMPTY, words, false, text, text, origin);
  }

  /** Returns the properties of each source, highest precedence first. */
  static List<List<Property>> bySource(Environment environment, UnaryOperator<String> resolver) {
    List<List<Property>> sources = new ArrayList<>();
    ConfigurationPropertySources.get(environment).forEach(it -> sources.add(allIn(it, resolver)));
    return sources;
  }

  static List<Property> allIn(ConfigurationPropertySource source, UnaryOperator<String> resolver) {
    List<Property> all = new ArrayList<>();
    if (source instanceof IterableConfigurationPropertySource names) {
      boolean variables = source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
      for (ConfigurationPropertyName name : names.stream().filter(ROOT::isAncestorOf).toList()) {
        ConfigurationProperty raw = source.getConfigurationProperty(name);
        if (raw != null) {
          List<String> words =
              IntStream.range(1, name.getNumberOfElements())
                  .mapToObj(i -> name.getElement(i, Form.ORIGINAL))
                  .toList();
          String text = raw.getValue().toString();
          String origin = String.valueOf(raw.getOrigin());
          all.add(new Property(name, words, variables, text, resolved(text, resolver), origin));
        }
      }
    }
    return all;
  }

  private static String resolved(String text, UnaryOperator<String> resolver) {
    try {
      return resolver.apply(text);
    } catch (IllegalArgumentException unresolvable) {
      return text;
    }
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

  /** Returns whether it is in a section that core reads, and not among the starter's options. */
  boolean isPoolSetting() {
    return POOL_SECTIONS.contains(section());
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

  /** Returns its key, and not its value, which may be a secret. */
  @Override
  public String toString() {
    return key();
  }
}
