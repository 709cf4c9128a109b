package dev.millrace.settings;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Values for some of a pool's {@link Setting}s. Each is valid by itself; whether they fit together
 * shows when they are applied to a pool or a builder. It is immutable.
 *
 * <pre>{@code
 * PoolSettings settings =
 *     PoolSettings.of(Map.of("threads", "8", "keep-alive", "30s")).with(Setting.QUEUE_CAPACITY, 500);
 * MillraceExecutor pool = MillraceExecutor.builder("orders").settings(settings).build();
 * }</pre>
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public final class PoolSettings {
  private static final PoolSettings EMPTY = new PoolSettings(Map.of());
  private static final PoolSettings DEFAULTS = readDefaults();

  private final Map<Setting<?>, Object> values;

  PoolSettings(Map<Setting<?>, Object> values) {
    assert !values.containsKey(Setting.THREADS) : "a shorthand has no value of its own";
    this.values = Collections.unmodifiableMap(new HashMap<>(values));
  }

  private static PoolSettings readDefaults() {
    PoolSettingsReader reader = new PoolSettingsReader();
    for (Setting<?> setting : Setting.all()) {
      if (!setting.equals(Setting.THREADS)) {
        reader.add(setting, setting.key(), setting.defaultText());
      }
    }
    return reader.settings();
  }

  /** {@return settings with no values} */
  public static PoolSettings empty() {
    return EMPTY;
  }

  /** {@return every setting of a pool itself with its default} */
  public static PoolSettings defaults() {
    return DEFAULTS;
  }

  /**
   * Reads settings from text.
   *
   * @param texts values such as {@code 8} or {@code 30s}, under keys such as {@code core-threads},
   *     {@code coreThreads} or {@code lanes.partner.max-rate}
   * @return those values, and no defaults
   * @throws SettingsException for an unknown key, a bad value, or a setting that is given twice
   */
  public static PoolSettings of(Map<String, String> texts) {
    PoolSettingsReader reader = new PoolSettingsReader();
    texts.forEach(reader::add);
    return reader.settings();
  }

  /**
   * Merges several settings into one.
   *
   * @param parts in rising precedence: of two values for one key, the later wins
   * @return the values of all of them
   */
  public static PoolSettings merge(Iterable<PoolSettings> parts) {
    Map<Setting<?>, Object> merged = new HashMap<>();
    parts.forEach(part -> merged.putAll(part.values));
    return new PoolSettings(merged);
  }

  /**
   * Looks up one value.
   *
   * @param <T> its type
   * @param setting a constant of {@link Setting}, or one from {@link LaneKeys}
   * @return the value, or nothing if there is none here, as always for the shorthand {@link
   *     Setting#THREADS}
   */
  public <T> Optional<T> get(Setting<T> setting) {
    return Optional.ofNullable(values.get(setting)).map(setting.type()::cast);
  }

  /** {@return the settings that have a value here} */
  public Set<Setting<?>> keys() {
    return values.keySet();
  }

  /** {@return the lanes that have a value here, sorted by name} */
  public Set<String> lanes() {
    Set<String> lanes = new TreeSet<>();
    for (Setting<?> setting : values.keySet()) {
      if (setting.lane != null) {
        lanes.add(setting.lane);
      }
    }
    return Collections.unmodifiableSet(lanes);
  }

  /**
   * Gathers the four {@code alarms.*} settings of one alarm.
   *
   * @param kind which alarm
   * @return its rule, with defaults for what has no value here
   */
  public AlarmRule alarm(AlarmKind kind) {
    if (kind == AlarmKind.SETTINGS_REFUSED) {
      return new AlarmRule(true, 1, Duration.ZERO, Duration.ZERO);
    }
    AlarmKeys keys = AlarmKeys.ALL.computeIfAbsent(kind, AlarmKeys::new);
    Object threshold = valueOrDefault(keys.threshold);
    return new AlarmRule(
        (Boolean) valueOrDefault(keys.enabled),
        threshold instanceof Duration time
            ? time.toNanos() / 1e9
            : ((Number) threshold).doubleValue(),
        (Duration) valueOrDefault(keys.duration),
        (Duration) valueOrDefault(keys.quietPeriod));
  }

  /** An alarm's settings, found once, since a monitor asks for every rule at every reading. */
  private static final class AlarmKeys {
    static final Map<AlarmKind, AlarmKeys> ALL = new ConcurrentHashMap<>();

    final Setting<?> enabled;
    final Setting<?> threshold;
    final Setting<?> duration;
    final Setting<?> quietPeriod;

    AlarmKeys(AlarmKind kind) {
      String prefix = "alarms." + kind.key() + ".";
      enabled = Setting.named(prefix + "enabled");
      threshold = Setting.named(prefix + "threshold");
      duration = Setting.named(prefix + "duration");
      quietPeriod = Setting.named(prefix + "quiet-period");
    }
  }

  private Object valueOrDefault(Setting<?> setting) {
    Object value = values.get(setting);
    return value != null ? value : DEFAULTS.get(setting).orElseThrow();
  }

  /**
   * Adds or replaces one value.
   *
   * @param <T> its type
   * @param setting a constant of {@link Setting}, or one from {@link LaneKeys}
   * @param value within that setting's range
   * @return a copy with that value
   * @throws SettingsException if the value is out of range
   */
  public <T> PoolSettings with(Setting<T> setting, T value) {
    Map<Setting<?>, Object> changed = new HashMap<>(values);
    setting.targets().forEach(target -> changed.put(target, setting.checked(value)));
    return new PoolSettings(changed);
  }

  /**
   * Adds or replaces several values.
   *
   * @param over values that win over these
   * @return the merged settings
   */
  public PoolSettings with(PoolSettings over) {
    return merge(List.of(this, over));
  }

  /**
   * Removes values.
   *
   * @param settings those to leave out, whether or not they have a value here
   * @return a copy with the rest
   */
  public PoolSettings without(Iterable<? extends Setting<?>> settings) {
    Map<Setting<?>, Object> changed = new HashMap<>(values);
    settings.forEach(setting -> setting.targets().forEach(changed::remove));
    return new PoolSettings(changed);
  }

  /**
   * Selects values.
   *
   * @param settings those to keep, if they have a value here
   * @return a copy with no others
   */
  public PoolSettings only(Iterable<? extends Setting<?>> settings) {
    Map<Setting<?>, Object> kept = new HashMap<>();
    for (Setting<?> setting : settings) {
      setting.targets().forEach(target -> get(target).ifPresent(value -> kept.put(target, value)));
    }
    return new PoolSettings(kept);
  }

  /**
   * {@return the values as text that {@link #of} reads, in the order of {@link Setting#all} and
   * then of {@link #lanes}}
   */
  public Map<String, String> asMap() {
    Map<String, String> texts = new LinkedHashMap<>();
    List<Setting<?>> inOrder = new ArrayList<>(Setting.all());
    lanes().forEach(lane -> inOrder.addAll(LaneKeys.of(lane).all()));
    for (Setting<?> setting : inOrder) {
      get(setting).ifPresent(value -> texts.put(setting.key(), setting.print(value)));
    }
    return Collections.unmodifiableMap(texts);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PoolSettings that && values.equals(that.values);
  }

  @Override
  public int hashCode() {
    return values.hashCode();
  }

  @Override
  public String toString() {
    return asMap().toString();
  }
}
