package dev.millrace.settings;

import static java.util.Map.entry;

import dev.millrace.internal.support.Text;
import dev.millrace.internal.text.Spelling;
import dev.millrace.internal.text.Typos;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What to tell someone who gave an unknown key: the key that they meant if that is certain, and
 * otherwise the keys that there are. A wrong hint is worse than none, since people follow it.
 */
final class Hints {
  /** Our key for what the JDK, Spring, DynamicTp and Hippo4j call otherwise. */
  private static final Map<String, String> OTHER_NAMES =
      Map.ofEntries(
          entry("corepoolsize", "core-threads"),
          entry("coresize", "core-threads"),
          entry("minthreads", "core-threads"),
          entry("maximumpoolsize", "max-threads"),
          entry("maxpoolsize", "max-threads"),
          entry("maxsize", "max-threads"),
          entry("poolsize", "threads"),
          entry("queuesize", "queue-capacity"),
          entry("keepalivetime", "keep-alive"),
          entry("keepaliveseconds", "keep-alive"),
          entry("allowcorethreadtimeout", "core-timeout"),
          entry("rejectedexecutionhandler", "when-full"),
          entry("rejectedhandler", "when-full"),
          entry("rejectedhandlertype", "when-full"),
          entry("virtual", "virtual-threads"),
          entry("tryinterrupt", "run-timeout"),
          entry("executetimeout", "alarms.slow-run.threshold"),
          entry("activealarm", "alarms.threads-busy.threshold"),
          entry("capacityalarm", "alarms.queue-full.threshold"));

  /** A short number, with or without a unit, or a boolean. Anything else may be a secret. */
  private static final Pattern PLAIN_VALUE =
      Pattern.compile("(?i)\\d{1,5}(\\.\\d{1,3})? ?(%|ms|[smhd])?|true|false|yes|no|on|off|none|");

  private Hints() {}

  /** Returns the key of a pool itself that was meant, or null. */
  static @Nullable String poolKey(String typed) {
    return keyAmong(typed, Setting.keys());
  }

  /** Returns the one of the keys that was meant, or null. */
  static @Nullable String keyAmong(String typed, List<String> keys) {
    String known = OTHER_NAMES.get(Spelling.normalize(typed));
    if (known != null) {
      return keys.contains(known) ? known : null;
    }
    String meant = Typos.meant(typed, keys);
    if (meant != null) {
      return meant;
    }
    String asLimit = "max" + Spelling.normalize(typed);
    return keys.stream()
        .filter(key -> Spelling.normalize(key).equals(asLimit))
        .findFirst()
        .orElse(null);
  }

  /** Returns the advice for a key that is relative to a pool, and may be a lane's. */
  static String forKeyWithLanes(String typed) {
    LanePath path = LanePath.of(typed);
    String first = typed.split("\\.", 2)[0];
    return Typos.meant(first, List.of("lanes")) != null || path.isLaneOnlyKey()
        ? forLaneKey("lanes.", path)
        : forPoolKey("", typed);
  }

  /** Returns the advice for a key of a pool, which would follow the prefix. */
  static String forPoolKey(String prefix, String typed) {
    String key = poolKey(typed);
    if (key != null) {
      return didYouMean(prefix + key);
    }
    List<String> plain = Setting.keys().stream().filter(each -> !each.contains(".")).toList();
    return Spelling.normalize(typed).matches("(.*\\.)?alarms(\\..*)?")
        ? "An alarm's key is alarms.KIND.enabled, threshold, duration or quiet-period, for "
            + String.join(", ", alarmKinds())
            + "."
        : "A pool has " + String.join(", ", plain) + " and alarms.";
  }

  private static List<String> alarmKinds() {
    return Setting.keys().stream()
        .filter(key -> key.startsWith("alarms."))
        .map(key -> key.split("\\.", -1)[1])
        .distinct()
        .toList();
  }

  /** Returns the advice for a key of a lane, whose name would follow the prefix. */
  static String forLaneKey(String prefix, LanePath path) {
    String word = keyAmong(path.word(), LanePath.WORDS);
    boolean unnamed = path.lane().isEmpty() || Spelling.normalize(path.lane()).equals("lanes");
    return word == null
        ? "A lane has " + String.join(", ", LanePath.WORDS) + "."
        : didYouMean(prefix + (unnamed ? "LANE" : path.lane()) + "." + word);
  }

  static String didYouMean(String key) {
    return "Did you mean " + Text.oneLine(key) + "?";
  }

  /**
   * Returns advice to add to the refusal of a value. DynamicTp's {@code runTimeout} and {@code
   * queueTimeout} are bare numbers that only raise alarms, so adding a unit is not all it takes.
   */
  static String forValue(Setting<?> setting, String text) {
    if (!text.strip().matches("\\d+")) {
      return "";
    }
    String advice = " This limit fails tasks. For an alarm alone, use alarms.%s.threshold.";
    if (setting.equals(Setting.RUN_TIMEOUT)) {
      return advice.formatted(AlarmKind.SLOW_RUN.key());
    }
    return setting.equals(Setting.QUEUE_TIMEOUT) ? advice.formatted(AlarmKind.SLOW_WAIT.key()) : "";
  }

  /** Refusals reach chat rooms, and a stray key may be a password's, so few values are quoted. */
  static SettingsException unknownKey(String rawKey, String text, String advice) {
    String value = PLAIN_VALUE.matcher(text.strip()).matches() ? " (\"" + text.strip() + "\")" : "";
    return new SettingsException(Text.oneLine(rawKey) + value + " is not a setting. " + advice);
  }
}
