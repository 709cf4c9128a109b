package dev.millrace.spring.internal.properties;

import static dev.millrace.spring.internal.properties.Property.relaxed;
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
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The pool settings that the environment, and a settings file over it, give at one moment.
 *
 * <p>Boot's binder cannot do this job: it takes no dots in the key of a map, and would ignore a
 * mistyped variable. So this class picks the property with the highest precedence for each key, and
 * core parses the result.
 */
public final class EnvironmentSettings {
  private static final String POOLS = "millrace.pools.";

  private final SettingsDocument settings;

  /** By key, the property with the highest precedence. */
  private final Map<String, Property> winners = new LinkedHashMap<>();

  /** By relaxed name, the spelling that a pool's name is given. */
  private final Map<String, String> names = new HashMap<>();

  /** By {@link LaneProperty#relaxedName}, the property whose spelling a lane's name is given. */
  private final Map<String, LaneProperty> lanes = new HashMap<>();

  /**
   * Merges and checks the keys.
   *
   * @param fixedNames names of pools that keep their spelling, however a key spells them
   * @param beanNames the same, except that of two spellings among them a key picks its own
   * @param likelyNames spellings for a pool that only environment variables name
   * @throws SettingsException for an unknown key, a bad value or a placeholder without a value
   */
  public EnvironmentSettings(
      SettingsLayer keys,
      Collection<String> fixedNames,
      Collection<String> beanNames,
      Collection<String> likelyNames) {
    List<List<Property>> sources = keys.sources;

    // The last spelling wins, and sources come highest precedence first. So an override in a
    // profile cannot rename the bean.
    likelyNames.forEach(this::setSpelling);
    List<Property> typed =
        sources.stream().flatMap(List::stream).filter(it -> !it.isVariable()).toList();
    typed.forEach(this::setLaneSpelling);
    typed.stream()
        .filter(EnvironmentSettings::isOfPool)
        .forEach(property -> setSpelling(typedName(property)));
    for (String bean : beanNames) {
      if (!beanNames.contains(spellingOf(bean))) {
        setSpelling(bean);
      }
    }
    fixedNames.forEach(this::setSpelling);

    Set<String> taken = new HashSet<>();
    sources.forEach(source -> taken.addAll(addUnlessTaken(source, taken)));
    Map<String, String> texts = new LinkedHashMap<>();
    winners.forEach((key, property) -> texts.put(key, checkedText(key, property)));
    settings = SettingsDocument.of(texts);
  }

  private void setSpelling(String name) {
    names.put(relaxed(name), name);
  }

  private void setLaneSpelling(Property property) {
    LaneProperty lane = LaneProperty.of(property);
    if (lane != null) {
      setSpelling(lane.pool());
      lanes.put(lane.relaxedName(false), lane);
      lanes.put(lane.relaxedName(true), lane);
    }
  }

  private String spellingOf(String pool) {
    return names.computeIfAbsent(relaxed(pool), unused -> pool);
  }

  /** Returns the parts of a lane's property with its names respelt, or null for any other. */
  private @Nullable LaneProperty laneOf(Property property) {
    LaneProperty typed = LaneProperty.of(property);
    if (typed == null) {
      return null;
    }
    LaneProperty known = lanes.getOrDefault(typed.relaxedName(property.isVariable()), typed);
    return new LaneProperty(spellingOf(known.pool()), known.lane(), typed.key());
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
      String prefix = prefixOf(property);
      Setting<?> setting = settingOf(property);
      String key = setting == null ? prefix : prefix + "." + setting.key();
      // "threads" stands for two keys, of which a higher source may have set just one.
      List<String> parts =
          Setting.THREADS.equals(setting)
              ? List.of(prefix + "." + Setting.CORE_THREADS, prefix + "." + Setting.MAX_THREADS)
              : List.of(key);
      List<String> free = parts.stream().filter(part -> !taken.contains(part)).toList();
      (free.equals(parts) ? List.of(key) : free).forEach(it -> winners.putIfAbsent(it, property));
      covered.addAll(parts);
    }
    return covered;
  }

  /** Returns the setting of a pool itself that the key ends in, if any. */
  private static @Nullable Setting<?> settingOf(Property property) {
    if (property.section().equals("lanes")) {
      return null;
    }
    return isOfPool(property)
        ? property.settingFrom(property.startOfSetting(2))
        : property.settingFrom(1);
  }

  /**
   * Returns the key without its setting. A key that ends in no known setting is returned whole, for
   * core to accept or refuse, and so is a lane's.
   */
  private String prefixOf(Property property) {
    if (isOfPool(property)) {
      return POOLS + spellingOf(typedName(property));
    }
    LaneProperty lane = laneOf(property);
    if (lane != null) {
      return String.join(".", "millrace.lanes", lane.pool(), lane.lane(), lane.key());
    }
    return settingOf(property) == null ? property.key() : "millrace." + property.section();
  }

  /** Validates one property by itself, so that an error can name its origin. */
  private static String checkedText(String key, Property property) {
    String refusal = refusalOf(key, property.value());
    if (refusal == null) {
      return property.value();
    }
    // A refusal goes to chat rooms, so it quotes a placeholder and not what that stands for.
    String asTyped = Objects.requireNonNullElse(refusalOf(key, property.text()), refusal);
    String unresolved = property.value().contains("${") ? " Its placeholder has no value." : "";
    throw new SettingsException(asTyped + unresolved + " It is from " + property.origin() + ".");
  }

  private static @Nullable String refusalOf(String key, String text) {
    try {
      SettingsDocument.of(Map.of(key, text));
      return null;
    } catch (SettingsException invalid) {
      return invalid.getMessage();
    }
  }

  /** Returns the settings, with their placeholders resolved. */
  public SettingsDocument settings() {
    return settings;
  }

  /** Returns whether any key under {@code millrace.defaults} has a value. */
  public boolean hasDefaults() {
    return winners.values().stream()
        .anyMatch(property -> property.section().equals("defaults") && !property.text().isBlank());
  }

  /** If an error names a pool, returns one that also lists that pool's properties. */
  public SettingsException explain(SettingsException invalid) {
    String message = String.valueOf(invalid.getMessage());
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
    return invalid;
  }

  private boolean appliesTo(String pool, Property property) {
    LaneProperty lane = laneOf(property);
    if (lane != null) {
      return lane.pool().equals(pool);
    }
    String prefix = prefixOf(property);
    return prefix.equals(POOLS + pool)
        || (prefix.equals("millrace.defaults") && settings.declares(pool));
  }
}
