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
 * millrace.defaults.KEY = VALUE          for every pool that is named under millrace.pools
 * millrace.pools.NAME.KEY = VALUE        for the pools of that name, which may hold dots
 * millrace.pools.NAME =                  names a pool that takes only the defaults
 * millrace.lanes.NAME.LANE.KEY = VALUE   for a lane of the pools of that name
 * millrace.version = 1                   the format; optional
 * </pre>
 *
 * <p>Letter case, hyphens and underscores count in the name of a pool or a lane, and nowhere else
 * in a key.
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public final class SettingsDocument {
  private final PoolSettings defaults;
  private final Map<String, PoolSettings> pools;
  private final Set<String> declared;

  private SettingsDocument(
      PoolSettings defaults, Map<String, PoolSettings> pools, Set<String> declared) {
    this.declared = declared;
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
    return new SettingsDocument(reader.defaults.settings(), pools, reader.declared);
  }

  /** Returns the names of its pools, in the order in which they first came. */
  public Set<String> poolNames() {
    return pools.keySet();
  }

  /** Returns whether a pool is named under {@code millrace.pools}, and so takes the defaults. */
  public boolean declares(String name) {
    return declared.contains(name);
  }

  /** Returns its defaults. */
  public PoolSettings defaults() {
    return defaults;
  }

  /** Returns a pool's own settings, over the defaults if it {@linkplain #declares takes them}. */
  public PoolSettings pool(String name) {
    return declares(name) ? defaults.with(own(name)) : own(name);
  }

  /** Returns a pool's own settings and those of its lanes, without the defaults. */
  public PoolSettings own(String name) {
    return pools.getOrDefault(name, PoolSettings.empty());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SettingsDocument that
        && defaults.equals(that.defaults)
        && pools.equals(that.pools)
        && declared.equals(that.declared);
  }

  @Override
  public int hashCode() {
    return Objects.hash(defaults, pools, declared);
  }

  @Override
  public String toString() {
    return "{defaults=" + defaults + ", pools=" + pools + "}";
  }
}
