package dev.millrace.engine.tuning;

import static dev.millrace.settings.Setting.CORE_THREADS;
import static dev.millrace.settings.Setting.CORE_TIMEOUT;
import static dev.millrace.settings.Setting.KEEP_ALIVE;
import static dev.millrace.settings.Setting.MAX_THREADS;

import dev.millrace.engine.config.ConfigRules;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.watch.Sizes;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingsDocument;
import dev.millrace.stats.WatchedStats;
import java.util.List;

/**
 * Which settings a watched pool has, and which of their values fit together.
 *
 * @param resizable false if its owner counts on one thread
 */
public record WatchedRules(PoolTraits traits, WatchedStats.Type type, boolean resizable) {
  static final List<Setting<?>> ALARMS =
      Setting.all().stream().filter(setting -> setting.key().startsWith("alarms.")).toList();

  /** Returns those of the settings that this pool has. */
  PoolSettings supported(PoolSettings settings) {
    List<Setting<?>> sizes =
        switch (type) {
          case THREAD_POOL -> Sizes.KEYS;
          case SCHEDULER -> List.of(CORE_THREADS);
          case FORK_JOIN -> List.of();
        };
    return settings.only(ALARMS).with(settings.only(resizable ? sizes : List.of()));
  }

  /** Returns a document's settings for the pool, without the defaults that it does not have. */
  PoolSettings givenBy(SettingsDocument document) {
    return supported(document.pool(traits.name())).with(expanded(document.own(traits.name())));
  }

  /** The key {@code threads} arrives as two equal sizes, of which a scheduler needs one. */
  PoolSettings expanded(PoolSettings given) {
    return type == WatchedStats.Type.SCHEDULER
            && given.get(MAX_THREADS).equals(given.get(CORE_THREADS))
        ? given.without(List.of(MAX_THREADS))
        : given;
  }

  /** Throws for the first key that this pool does not have. */
  void checkKeys(PoolSettings given) {
    for (String key : given.without(supported(given).keys()).asMap().keySet()) {
      String has =
          switch (type) {
            case THREAD_POOL ->
                "ThreadPoolExecutor has only threads, core-threads, max-threads, keep-alive,"
                    + " core-timeout and alarms";
            case SCHEDULER ->
                "ScheduledThreadPoolExecutor has only threads, core-threads and alarms";
            case FORK_JOIN -> "ForkJoinPool has only alarms";
          };
      String why =
          resizable
              ? "a watched " + has
              : "its owner counts on one thread, which runs the tasks in order; it has only alarms";
      throw ConfigSettings.refusal(traits, given, Setting.named(key), why);
    }
  }

  /** Throws if a complete set of sizes breaks a rule that holds for Millrace's pools too. */
  void checkSizes(PoolSettings sizes) {
    PoolConfig.Builder values = new PoolConfig.Builder(traits);
    values.core = sizes.get(CORE_THREADS).orElseThrow();
    values.max = sizes.get(MAX_THREADS).orElseThrow();
    values.keepAliveNanos = sizes.get(KEEP_ALIVE).orElseThrow().toNanos();
    values.coreTimesOut = sizes.get(CORE_TIMEOUT).orElseThrow();
    ConfigRules.Violation bad = ConfigRules.violationOf(values);
    if (bad != null) {
      throw ConfigSettings.refusal(traits, sizes, Setting.named(bad.setting()), bad.reason());
    }
  }
}
