package dev.millrace.spring;

import static dev.millrace.spring.Property.relaxed;
import static java.util.stream.Collectors.joining;

import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.Environment;

/**
 * What an {@link Environment} says about pools at one moment.
 *
 * <p>Boot's binder cannot do this job: it takes no dots in the key of a map, and would ignore a
 * mistyped variable. So this class decides which source has each key, and core reads the result.
 */
final class PoolDocument {
  static final Set<String> SECTIONS = Set.of("pools", "defaults", "version");

  private static final String POOLS = "millrace.pools.";

  final SettingsDocument settings;

  /** By key, the property that has the last word on it. */
  private final Map<String, Property> winners = new LinkedHashMap<>();

  /** By relaxed name, the one spelling of a pool's name. */
  private final Map<String, String> names = new HashMap<>();

  /**
   * Reads the environment.
   *
   * @param fixedNames names of pools that keep their spelling, however a key spells them
   * @param likelyNames spellings for a pool that only environment variables name
   * @throws SettingsException for an unknown key, a bad value or a placeholder without a value
   */
  PoolDocument(
      Environment environment, Collection<String> fixedNames, Collection<String> likelyNames) {
    List<List<Property>> sources = new ArrayList<>();
    for (var source : ConfigurationPropertySources.get(environment)) {
      sources.add(
          Property.allIn(source).stream().filter(it -> SECTIONS.contains(it.section())).toList());
    }

    // Later words count: an override in a profile must not rename the bean.
    likelyNames.forEach(this::spell);
    sources.stream()
        .flatMap(List::stream)
        .filter(property -> isOfPool(property) && !property.isVariable())
        .forEach(property -> spell(typedName(property)));
    fixedNames.forEach(this::spell);

    Set<String> taken = new HashSet<>();
    sources.forEach(source -> taken.addAll(addUnlessTaken(source, taken)));
    Map<String, String> texts = new LinkedHashMap<>();
    winners.forEach((key, property) -> texts.put(key, checkedText(key, property, environment)));
    settings = SettingsDocument.of(texts);
  }

  private void spell(String name) {
    names.put(relaxed(name), name);
  }

  private static boolean isOfPool(Property property) {
    return property.section().equals("pools") && property.words().size() > 1;
  }

  private static String typedName(Property property) {
    return String.join(".", property.words().subList(1, property.startOfSetting(2)));
  }

  /** Adds what no source of higher precedence has given, and returns all keys that it covers. */
  private List<String> addUnlessTaken(List<Property> source, Set<String> taken) {
    List<String> covered = new ArrayList<>();
    for (Property property : source) {
      String owner = ownerOf(property);
      Setting<?> setting = settingOf(property);
      String key = setting == null ? owner : owner + "." + setting.key();
      List<String> parts =
          setting == Setting.THREADS
              ? List.of(owner + "." + Setting.CORE_THREADS, owner + "." + Setting.MAX_THREADS)
              : List.of(key);
      List<String> free = parts.stream().filter(part -> !taken.contains(part)).toList();
      (free.equals(parts) ? List.of(key) : free).forEach(it -> winners.putIfAbsent(it, property));
      covered.addAll(parts);
    }
    return covered;
  }

  private static @Nullable Setting<?> settingOf(Property property) {
    return isOfPool(property)
        ? property.settingFrom(property.startOfSetting(2))
        : property.settingFrom(1);
  }

  /** Returns its key up to the setting. If it has none, that is all of it, for core to judge. */
  private String ownerOf(Property property) {
    if (isOfPool(property)) {
      String typed = typedName(property);
      return POOLS + names.computeIfAbsent(relaxed(typed), unused -> typed);
    }
    return settingOf(property) == null ? property.key() : "millrace." + property.section();
  }

  /** Has core read the property alone, so that a refusal can say where it comes from. */
  private static String checkedText(String key, Property property, Environment environment) {
    try {
      String text = environment.resolveRequiredPlaceholders(property.text());
      SettingsDocument.of(Map.of(key, text));
      return text;
    } catch (SettingsException refusal) {
      throw new SettingsException(refusal.getMessage() + " It is from " + property.origin() + ".");
    } catch (IllegalArgumentException unresolved) {
      throw new SettingsException(
          "%s has no value: %s. It is from %s."
              .formatted(key, unresolved.getMessage(), property.origin()));
    }
  }

  boolean hasDefaults() {
    return winners.values().stream()
        .anyMatch(property -> property.section().equals("defaults") && !property.text().isBlank());
  }

  /** Adds to a pool's refusal of its settings the full keys that gave them. */
  SettingsException explain(SettingsException refusal) {
    String message = String.valueOf(refusal.getMessage());
    for (String name : settings.poolNames()) {
      if (message.contains("Pool \"" + name + "\"")) {
        String given =
            winners.entrySet().stream()
                .filter(it -> appliesTo(name, it.getValue()))
                .map(it -> it.getKey() + "=" + it.getValue().text())
                .collect(joining(", "));
        return new SettingsException(message + " It was given " + given + ".");
      }
    }
    return refusal;
  }

  private boolean appliesTo(String pool, Property property) {
    String owner = ownerOf(property);
    return owner.equals(POOLS + pool) || owner.equals("millrace.defaults");
  }
}
