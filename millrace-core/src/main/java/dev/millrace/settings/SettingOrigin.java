package dev.millrace.settings;

/**
 * Where a setting's value in force came from. A value that follows from another key has the origin
 * of that key: both sizes that of {@code threads}, and {@code auto-size} that of the sizes which
 * turn it off.
 *
 * @param kind what gave it
 * @param name the source, such as a file, or who gave it by hand, as the log has them. It is empty
 *     for a default and for the code.
 */
public record SettingOrigin(Kind kind, String name) {
  /** The origin of a value that nobody has given. */
  public static final SettingOrigin DEFAULT = new SettingOrigin(Kind.DEFAULT, "");

  /** The origin of a value from a builder, a constructor or a setter. */
  public static final SettingOrigin CODE = new SettingOrigin(Kind.CODE, "");

  /** What can give a setting its value. */
  public enum Kind {
    /** Nobody has given one. */
    DEFAULT,
    /** A builder, a constructor or a setter, even if the value equals the default. */
    CODE,
    /** The pool's own entry in a source's document. The source may have been closed since. */
    SOURCE,
    /** The {@code defaults} in a source's document. The source may have been closed since. */
    SOURCE_DEFAULTS,
    /** A call of {@code retune}. Only such a value can be withdrawn by hand. */
    BY_HAND
  }

  /**
   * {@return it as in {@code default}, {@code code}, {@code pools.yaml}, {@code pools.yaml
   * (defaults)} or {@code by hand (console)}}
   */
  @Override
  public String toString() {
    return switch (kind) {
      case DEFAULT -> "default";
      case CODE -> "code";
      case SOURCE -> name;
      case SOURCE_DEFAULTS -> name + " (defaults)";
      case BY_HAND -> "by hand (" + name + ")";
    };
  }
}
