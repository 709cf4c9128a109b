package dev.millrace.settings;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The settings of several pools, as a file or any other source gives them. It is immutable.
 *
 * <pre>
 * millrace.defaults.KEY = VALUE       for every pool that the document names
 * millrace.pools.NAME.KEY = VALUE     for the pools of that name, which may hold dots
 * millrace.pools.NAME =               names a pool that takes only the defaults
 * millrace.version = 1                the format; optional
 * </pre>
 *
 * <p>Letter case, hyphens and underscores count in a pool's name, and nowhere else in a key.
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public final class SettingsDocument {
  private final PoolSettings defaults;
  private final Map<String, PoolSettings> pools;

  private SettingsDocument(PoolSettings defaults, Map<String, PoolSettings> pools) {
    this.defaults = defaults;
    this.pools = Collections.unmodifiableMap(pools);
  }

  /**
   * Reads a document from its keys and their values.
   *
   * @throws SettingsException for an unknown key, a bad value, or a setting that is given twice
   */
  public static SettingsDocument of(Map<String, String> texts) {
    DocumentReader reader = new DocumentReader();
    texts.forEach(reader::add);
    Map<String, PoolSettings> pools = new LinkedHashMap<>();
    reader.pools.forEach((name, section) -> pools.put(name, section.settings()));
    return new SettingsDocument(reader.defaults.settings(), pools);
  }

  /** Returns the names of its pools, in the order in which they first came. */
  public Set<String> poolNames() {
    return pools.keySet();
  }

  /** Returns its defaults. */
  public PoolSettings defaults() {
    return defaults;
  }

  /** Returns the defaults overridden by a pool's own settings; empty if the pool is not named. */
  public PoolSettings pool(String name) {
    return pools.containsKey(name) ? defaults.with(own(name)) : PoolSettings.empty();
  }

  /** Returns a pool's own settings, without the defaults. */
  public PoolSettings own(String name) {
    return pools.getOrDefault(name, PoolSettings.empty());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SettingsDocument that
        && defaults.equals(that.defaults)
        && pools.equals(that.pools);
  }

  @Override
  public int hashCode() {
    return Objects.hash(defaults, pools);
  }

  @Override
  public String toString() {
    return "{defaults=" + defaults + ", pools=" + pools + "}";
  }
}
