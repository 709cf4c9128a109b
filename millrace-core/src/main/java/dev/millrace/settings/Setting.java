package dev.millrace.settings;

import dev.millrace.internal.support.Text;
import dev.millrace.internal.text.Spelling;
import dev.millrace.policy.Growth;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One key of a pool's settings. The defaults are those of an executor's builder. {@link LaneKeys}
 * has the settings of a lane.
 *
 * <pre>{@code
 * int maxThreadsOf(ManagedPool pool) {
 *   return pool.settings().get(Setting.MAX_THREADS).orElseThrow();
 * }
 * }</pre>
 *
 * @param <T> the type of its value
 */
@SuppressWarnings("exports") // JSpecify: see module-info.
public final class Setting<T> {
  /**
   * By normalized key, in the order of declaration. Filled only while this class is initialised.
   */
  private static final Map<String, Setting<?>> ALL = new LinkedHashMap<>();

  /**
   * {@code threads}: a fixed size, 1 or more. It is short for {@link #CORE_THREADS} and {@link
   * #MAX_THREADS} with one value.
   */
  public static final Setting<Integer> THREADS =
      live("threads", Format.wholeNumberFrom(1), "", "A fixed size: sets both of the next two.");

  /** {@code core-threads}: the threads that stay when idle; 0 or more, and 1 by default. */
  public static final Setting<Integer> CORE_THREADS =
      live("core-threads", Format.wholeNumberFrom(0), "1", "The threads that stay when idle.");

  /** {@code max-threads}: the most threads; 1 or more, and 256 by default. */
  public static final Setting<Integer> MAX_THREADS =
      live("max-threads", Format.wholeNumberFrom(1), "256", "The most threads there may be.");

  /**
   * {@code auto-size}: whether the pool sizes itself between the core and maximum size. It is true
   * by default, but giving {@code threads} or both sizes makes the default false. Giving only one
   * size does not.
   */
  public static final Setting<Boolean> AUTO_SIZE =
      live(
          "auto-size",
          Format.BOOLEAN,
          "true",
          "Whether the pool finds its own size between the two. Giving both makes the default"
              + " false.");

  /** {@code core-timeout}: whether idle core threads end too; false by default. */
  public static final Setting<Boolean> CORE_TIMEOUT =
      live("core-timeout", Format.BOOLEAN, "false", "Whether idle core threads end too.");

  /** {@code keep-alive}: how long a thread may be idle before it ends; one minute by default. */
  public static final Setting<Duration> KEEP_ALIVE =
      live("keep-alive", Format.DURATION, "1m", "How long a thread idles before it ends.");

  /** {@code queue-capacity}: how many tasks may wait; 0 or more, and 10,000 by default. */
  public static final Setting<Integer> QUEUE_CAPACITY =
      live(
          "queue-capacity",
          Format.wholeNumberFrom(0),
          "10000",
          "How many tasks may wait; 0 is a direct hand-off.");

  /** {@code growth}: {@code threads-first}, which is the default, or {@code queue-first}. */
  public static final Setting<Growth> GROWTH =
      live(
          "growth",
          Format.GROWTH,
          "threads-first",
          "Whether a new thread or the queue comes first: threads-first or queue-first.");

  /**
   * {@code when-full}: the overload policy. It is {@code reject} by default, or {@code
   * caller-runs}, {@code discard}, {@code discard-oldest} or {@code block}. A handler that only
   * code can give shows as {@code fallback} or {@code custom}.
   */
  public static final Setting<String> WHEN_FULL =
      live(
          "when-full",
          Format.POLICY,
          "reject",
          "What a full pool does with a task: " + Format.POLICY.expected() + ".");

  /**
   * {@code block-timeout}: how long a submitter waits for room under {@code block}. The default,
   * zero or {@code none}, is no limit.
   */
  public static final Setting<Duration> BLOCK_TIMEOUT =
      live(
          "block-timeout",
          Format.TIME_LIMIT,
          "none",
          "How long a submitter waits for room, if when-full is block.");

  /**
   * {@code queue-timeout}: how long a task may wait. The default, zero or {@code none}, is no
   * limit.
   */
  public static final Setting<Duration> QUEUE_TIMEOUT =
      live(
          "queue-timeout",
          Format.TIME_LIMIT,
          "none",
          "How long a task may wait. A change counts for tasks submitted after it.");

  /**
   * {@code run-timeout}: how long a task may run. The default, zero or {@code none}, is no limit.
   */
  public static final Setting<Duration> RUN_TIMEOUT =
      live(
          "run-timeout",
          Format.TIME_LIMIT,
          "none",
          "How long a task may run. A change counts for tasks started after it.");

  /**
   * {@code max-queue-delay}: the longest wait that a new task may expect. The default, zero or
   * {@code none}, is no limit.
   */
  public static final Setting<Duration> MAX_QUEUE_DELAY =
      live(
          "max-queue-delay",
          Format.TIME_LIMIT,
          "none",
          "The longest wait that a new task may expect. While waits stay longer, the pool is full.");

  /**
   * {@code daemon}: whether the threads are daemons; false by default, and fixed once the pool is
   * built.
   */
  public static final Setting<Boolean> DAEMON =
      add("daemon", Format.BOOLEAN, "false", false, "Whether the threads are daemons.");

  /**
   * {@code by-priority}: whether queued tasks run by priority; false by default, and fixed once the
   * pool is built.
   */
  public static final Setting<Boolean> BY_PRIORITY =
      add("by-priority", Format.BOOLEAN, "false", false, "Whether queued tasks run by priority.");

  /**
   * {@code virtual-threads}: whether each task runs on a new virtual thread, which needs Java 21;
   * false by default, and fixed once the pool is built.
   */
  public static final Setting<Boolean> VIRTUAL_THREADS =
      add(
          "virtual-threads",
          Format.BOOLEAN,
          "false",
          false,
          "Whether each task runs on a new virtual thread (Java 21). Then auto-size is off, and max-threads and queue-capacity default to 100000, or less in a small heap.");

  static {
    Format<Integer> count = Format.wholeNumberFrom(1);
    Format<Duration> time = Format.POSITIVE_DURATION;
    alarm(AlarmKind.QUEUE_FULL, Format.SHARE, "80%", "10s", "share of the queue in use");
    alarm(AlarmKind.THREADS_BUSY, Format.SHARE, "100%", "1m", "share of busy threads");
    alarm(AlarmKind.REJECTIONS, count, "1", "0s", "number of refused or dropped tasks a minute");
    alarm(AlarmKind.FAILURES, count, "10", "0s", "number of failures a minute");
    alarm(AlarmKind.STUCK_TASK, time, "1m", "0s", "age of a running task");
    alarm(AlarmKind.STALLED, time, "10s", "0s", "time in which tasks wait and none ends");
    alarm(AlarmKind.SETTINGS_CHANGED, count, "1", "0s", "number of changes a minute");
    alarm(AlarmKind.HELD_BACK, count, "1", "30s", "number of tasks held back");
    alarm(AlarmKind.SLOW_RUN, Format.TIME_LIMIT, "none", "0s", "run time of any one task");
    alarm(AlarmKind.SLOW_WAIT, Format.TIME_LIMIT, "none", "0s", "wait of any one task");
  }

  private static final List<Setting<?>> IN_ORDER = List.copyOf(ALL.values());
  private static final List<String> KEYS = IN_ORDER.stream().map(Setting::key).toList();

  private final String key;
  private final Format<T> format;
  private final String defaultText;
  private final boolean live;
  private final String description;

  /** Null for a setting of the pool itself. */
  final @Nullable String lane;

  private Setting(
      String key,
      Format<T> format,
      String defaultText,
      boolean live,
      String description,
      @Nullable String lane) {
    this.lane = lane;
    this.key = key;
    this.format = format;
    this.defaultText = defaultText;
    this.live = live;
    this.description = description;
  }

  private static <T> Setting<T> add(
      String key, Format<T> format, String defaultText, boolean live, String description) {
    Setting<T> setting = new Setting<>(key, format, defaultText, live, description, null);
    Setting<?> clash = ALL.put(Spelling.normalize(key), setting);
    assert clash == null : key;
    return setting;
  }

  private static <T> Setting<T> live(
      String key, Format<T> format, String defaultText, String description) {
    return add(key, format, defaultText, true, description);
  }

  private static void alarm(
      AlarmKind kind, Format<?> format, String threshold, String duration, String measure) {
    String prefix = "alarms." + kind.key() + ".";
    live(prefix + "enabled", Format.BOOLEAN, "true", "Whether this alarm is raised at all.");
    live(prefix + "threshold", format, threshold, "The " + measure + " that is alarming.");
    live(prefix + "duration", Format.DURATION, duration, "For how long that must last.");
    live(prefix + "quiet-period", Format.DURATION, "5m", "The least time between two notices.");
  }

  static <T> Setting<T> ofLane(String lane, String word, Format<T> format, String description) {
    return new Setting<>("lanes." + lane + "." + word, format, "none", true, description, lane);
  }

  /** {@return every setting of a pool itself, and none of a lane} */
  public static List<Setting<?>> all() {
    return IN_ORDER;
  }

  /**
   * Finds a setting of a pool, an alarm or a lane by its key.
   *
   * @param key such as {@code max-threads}. Letter case, hyphens and underscores count only in a
   *     lane's name.
   * @return the setting
   * @throws SettingsException if there is none; the message names the key that was meant, if that
   *     is clear
   */
  public static Setting<?> named(String key) {
    Setting<?> setting = findWithLanes(key);
    if (setting == null) {
      throw new SettingsException(
          Text.oneLine(key) + " is not a setting. " + Hints.forKeyWithLanes(key));
    }
    return setting;
  }

  static @Nullable Setting<?> findWithLanes(String key) {
    Setting<?> setting = find(key);
    if (setting != null) {
      return setting;
    }
    int first = key.indexOf('.');
    int last = key.lastIndexOf('.');
    if (first == last || !Spelling.normalize(key.substring(0, first)).equals("lanes")) {
      return null;
    }
    // A name with a dot stays whole, so that it is refused as a name.
    return new LanePath("lanes", key.substring(first + 1, last), key.substring(last + 1))
        .setting(key);
  }

  static List<String> keys() {
    return KEYS;
  }

  static @Nullable Setting<?> find(String key) {
    return ALL.get(Spelling.normalize(key));
  }

  /** {@return its key, such as {@code core-threads}} */
  public String key() {
    return key;
  }

  /** {@return the class of its value} */
  public Class<T> type() {
    return format.type();
  }

  /** {@return its default as text; empty for {@link #THREADS}, which has none} */
  public String defaultText() {
    return defaultText;
  }

  /** {@return whether it can change while the pool runs} */
  public boolean isLive() {
    return live;
  }

  /** {@return a sentence or two on what it does} */
  public String description() {
    return description;
  }

  /** Returns the settings that store its value: two for {@link #THREADS}, and otherwise itself. */
  List<Setting<?>> targets() {
    return equals(THREADS) ? List.of(CORE_THREADS, MAX_THREADS) : List.of(this);
  }

  /** Parses a value. An error quotes {@code rawKey}, the key as the user wrote it. */
  T read(String rawKey, String text) {
    T value = format.read(text);
    if (value == null) {
      throw refusal(rawKey, text);
    }
    return value;
  }

  T checked(T value) {
    if (!format.range().test(Objects.requireNonNull(value, key))) {
      throw refusal(key, value.toString());
    }
    return value;
  }

  private SettingsException refusal(String rawKey, String text) {
    return new SettingsException(
        Text.oneLine(rawKey)
            + " must be "
            + format.expected()
            + ", but was \""
            + Text.oneLine(text)
            + "\"."
            + Hints.forValue(this, text));
  }

  String print(Object value) {
    return format.printer().apply(type().cast(value));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Setting<?> that && key.equals(that.key);
  }

  @Override
  public int hashCode() {
    return key.hashCode();
  }

  @Override
  public String toString() {
    return key;
  }
}
