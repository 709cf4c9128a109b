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

  /** Returns settings with no values. */
  public static PoolSettings empty() {
    return EMPTY;
  }

  /** Returns every setting of a pool itself with its default. */
  public static PoolSettings defaults() {
    return DEFAULTS;
  }

  /**
   * Reads settings from text, under keys such as {@code core-threads}, {@code coreThreads} or
   * {@code lanes.partner.max-rate}.
   *
   * @throws SettingsException for an unknown key, a bad value, or a setting that is given twice
   */
  public static PoolSettings of(Map<String, String> texts) {
    PoolSettingsReader reader = new PoolSettingsReader();
    texts.forEach(reader::add);
    return reader.settings();
  }

  /** Returns the values of all the given settings. Of two for one key, the later wins. */
  public static PoolSettings merge(Iterable<PoolSettings> parts) {
    Map<Setting<?>, Object> merged = new HashMap<>();
    parts.forEach(part -> merged.putAll(part.values));
    return new PoolSettings(merged);
  }

  /** Returns a setting's value, if it has one here. {@link Setting#THREADS} never has. */
  public <T> Optional<T> get(Setting<T> setting) {
    return Optional.ofNullable(values.get(setting)).map(setting.type()::cast);
  }

  /** Returns the settings that have a value here. */
  public Set<Setting<?>> keys() {
    return values.keySet();
  }

  /** Returns the lanes that have a value here, sorted by name. */
  public Set<String> lanes() {
    Set<String> lanes = new TreeSet<>();
    for (Setting<?> setting : values.keySet()) {
      if (setting.lane != null) {
        lanes.add(setting.lane);
      }
    }
    return Collections.unmodifiableSet(lanes);
  }

  /** Returns an alarm's rule, with defaults for what has no value here. */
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
   * Returns these settings with one value added or replaced.
   *
   * @throws SettingsException if the value is out of range
   */
  public <T> PoolSettings with(Setting<T> setting, T value) {
    Map<Setting<?>, Object> changed = new HashMap<>(values);
    setting.targets().forEach(target -> changed.put(target, setting.checked(value)));
    return new PoolSettings(changed);
  }

  /** Returns these settings merged with others, whose values win. */
  public PoolSettings with(PoolSettings over) {
    return merge(List.of(this, over));
  }

  /** Returns these settings with the given ones removed. */
  public PoolSettings without(Iterable<? extends Setting<?>> settings) {
    Map<Setting<?>, Object> changed = new HashMap<>(values);
    settings.forEach(setting -> setting.targets().forEach(changed::remove));
    return new PoolSettings(changed);
  }

  /** Returns these settings with only the given ones kept. */
  public PoolSettings only(Iterable<? extends Setting<?>> settings) {
    Map<Setting<?>, Object> kept = new HashMap<>();
    for (Setting<?> setting : settings) {
      setting.targets().forEach(target -> get(target).ifPresent(value -> kept.put(target, value)));
    }
    return new PoolSettings(kept);
  }

  /**
   * Returns the values as text that {@link #of} reads, in the order of {@link Setting#all} and then
   * of {@link #lanes}.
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
