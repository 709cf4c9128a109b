package dev.millrace.stats;

/**
 * A setting of a live pool has changed.
 *
 * @param pool the pool's name
 * @param key the setting, such as {@code max-threads}
 * @param from the value before, as text
 * @param to the value now
 * @param source who changed it, such as a file's name; {@code code} for the pool's setters
 */
public record SettingsChange(String pool, String key, String from, String to, String source) {
  /** {@return it as in {@code max-threads from 8 to 16 (console)}} */
  @Override
  public String toString() {
    return key + " from " + from + " to " + to + " (" + source + ")";
  }
}
