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
 *
 * <pre>{@code
 * SettingsDocument document =
 *     SettingsDocument.of(
 *         Map.of("millrace.defaults.keep-alive", "30s", "millrace.pools.orders.threads", "8"));
 * PoolSettings orders = document.pool("orders");
 * }</pre>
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
   * Reads a document from text.
   *
   * @param texts the values, under whole keys such as {@code millrace.pools.orders.threads}
   * @return the document
   * @throws SettingsException for an unknown key, a bad value, or a setting that is given twice
   */
  public static SettingsDocument of(Map<String, String> texts) {
    DocumentReader reader = new DocumentReader();
    texts.forEach(reader::add);
    Map<String, PoolSettings> pools = new LinkedHashMap<>();
    reader.pools.forEach((name, section) -> pools.put(name, section.settings()));
    return new SettingsDocument(reader.defaults.settings(), pools, reader.declared);
  }

  /** {@return the names of its pools, in the order in which they first came} */
  public Set<String> poolNames() {
    return pools.keySet();
  }

  /**
   * Tells whether a pool takes the defaults.
   *
   * @param name a pool's exact name
   * @return whether it is under {@code millrace.pools}; false if it is only under {@code
   *     millrace.lanes}
   */
  public boolean declares(String name) {
    return declared.contains(name);
  }

  /** {@return the values under {@code millrace.defaults}} */
  public PoolSettings defaults() {
    return defaults;
  }

  /**
   * Gets all that this document gives a pool.
   *
   * @param name a pool's exact name
   * @return its own settings, over the defaults if it {@linkplain #declares takes them}; empty for
   *     an unknown name
   */
  public PoolSettings pool(String name) {
    return declares(name) ? defaults.with(own(name)) : own(name);
  }

  /**
   * Gets a pool's settings without the defaults.
   *
   * @param name a pool's exact name
   * @return its own settings and those of its lanes; empty for an unknown name
   */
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
