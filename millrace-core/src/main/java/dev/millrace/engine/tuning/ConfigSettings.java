package dev.millrace.engine.tuning;

import static dev.millrace.settings.Setting.AUTO_SIZE;
import static dev.millrace.settings.Setting.BLOCK_TIMEOUT;
import static dev.millrace.settings.Setting.BY_PRIORITY;
import static dev.millrace.settings.Setting.CORE_THREADS;
import static dev.millrace.settings.Setting.CORE_TIMEOUT;
import static dev.millrace.settings.Setting.DAEMON;
import static dev.millrace.settings.Setting.GROWTH;
import static dev.millrace.settings.Setting.KEEP_ALIVE;
import static dev.millrace.settings.Setting.MAX_QUEUE_DELAY;
import static dev.millrace.settings.Setting.MAX_THREADS;
import static dev.millrace.settings.Setting.QUEUE_CAPACITY;
import static dev.millrace.settings.Setting.QUEUE_TIMEOUT;
import static dev.millrace.settings.Setting.RUN_TIMEOUT;
import static dev.millrace.settings.Setting.VIRTUAL_THREADS;
import static dev.millrace.settings.Setting.WHEN_FULL;

import dev.millrace.engine.config.ConfigRules;
import dev.millrace.engine.config.PoolConfig;
import dev.millrace.engine.config.PoolTraits;
import dev.millrace.engine.config.PoolTraits.QueueKind;
import dev.millrace.engine.state.RunState;
import dev.millrace.internal.support.Text;
import dev.millrace.policy.Overload;
import dev.millrace.settings.PoolSettings;
import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.TimeUnit;

/** Converts between {@link PoolConfig} and {@link PoolSettings}, for builders and live pools. */
public final class ConfigSettings {
  private ConfigSettings() {}

  /** Returns a builder's config with the given settings. */
  public static PoolConfig withSettings(PoolConfig config, PoolSettings given) {
    PoolConfig base = withThreadType(config, given);
    return toConfig(resolve(read(base), given, base), base, base.handler)
        .with(
            next -> {
              next.sizesByDefault &= given.get(AUTO_SIZE).isEmpty();
              next.maxByDefault &= given.get(MAX_THREADS).isEmpty();
              next.capacityByDefault &= given.get(QUEUE_CAPACITY).isEmpty();
              given.get(DAEMON).ifPresent(daemon -> next.daemon = daemon);
            });
  }

  /** Returns the keys that a builder has been given with these settings. */
  public static List<String> keysOf(PoolSettings given) {
    PoolSettings all = hasBothSizes(given) ? given.with(AUTO_SIZE, false) : given;
    return all.keys().stream().map(Setting::key).toList();
  }

  /** The type of the threads comes first, since the defaults of other settings depend on it. */
  private static PoolConfig withThreadType(PoolConfig config, PoolSettings given) {
    boolean virtual = given.get(VIRTUAL_THREADS).orElse(config.virtualThreads);
    if (virtual == config.virtualThreads || unsupported(config).contains(VIRTUAL_THREADS)) {
      return config;
    }
    PoolConfig.Builder next = config.toBuilder();
    next.setVirtualThreads(virtual);
    next.autoSize &= given.get(AUTO_SIZE).orElse(true);
    return build(next, read(config).with(given), config);
  }

  /**
   * Checks that a document's settings fit a builder's config. Returns the config with the settings
   * that cannot change once the pool is built; the others are applied later, to the live pool.
   */
  public static PoolConfig withFixedSettings(PoolConfig config, SettingsDocument document) {
    PoolSettings given = givenBy(document, config);
    PoolConfig tuned = withSettings(config, given);
    return withThreadType(config, given)
        .with(
            next -> {
              next.daemon = tuned.daemon;
              next.byPriority = tuned.byPriority;
              if (tuned.byPriority && !config.byPriority) {
                next.handler = tuned.handler; // The code's may not go with priorities.
              }
            });
  }

  /** Returns a document's settings for a pool, without the defaults that it does not support. */
  static PoolSettings givenBy(SettingsDocument document, PoolConfig config) {
    String name = config.traits.name();
    return document.pool(name).without(unsupported(config)).with(document.own(name));
  }

  /** Returns the value of every setting that the pool supports, and its lanes' limits. */
  public static PoolSettings read(PoolConfig config) {
    Overload policy = ConfigRules.policyOf(config.handler);
    // Each with() copies the values, so the many other settings are merged in last.
    PoolSettings settings =
        PoolSettings.empty()
            .with(CORE_THREADS, config.core)
            .with(MAX_THREADS, config.max)
            .with(AUTO_SIZE, config.autoSize)
            .with(CORE_TIMEOUT, config.coreTimesOut)
            .with(KEEP_ALIVE, Duration.ofNanos(config.keepAliveNanos))
            .with(QUEUE_CAPACITY, config.queueCapacity)
            .with(GROWTH, config.growth)
            .with(WHEN_FULL, policyName(config.handler))
            .with(QUEUE_TIMEOUT, Duration.ofNanos(config.queueTimeoutNanos))
            .with(RUN_TIMEOUT, Duration.ofNanos(config.runTimeoutNanos))
            .with(MAX_QUEUE_DELAY, Duration.ofNanos(config.maxQueueDelayNanos))
            .with(DAEMON, Boolean.TRUE.equals(config.daemon))
            .with(BY_PRIORITY, config.byPriority)
            .with(VIRTUAL_THREADS, config.virtualThreads);
    if (policy != null && policy.kind() == Overload.Kind.BLOCK) {
      settings = settings.with(BLOCK_TIMEOUT, timeoutOf(policy));
    }
    PoolSettings otherSettings =
        config.otherSettings == null ? PoolSettings.defaults() : config.otherSettings;
    return otherSettings
        .with(settings)
        .without(unsupported(config))
        .with(LaneSettings.read(config.lanes));
  }

  private static List<Setting<?>> unsupported(PoolConfig config) {
    List<Setting<?>> unsupported = new ArrayList<>();
    if (config.traits.queueKind() != QueueKind.WORK_QUEUE) {
      unsupported.addAll(List.of(AUTO_SIZE, GROWTH, QUEUE_TIMEOUT, BY_PRIORITY));
    }
    if (config.traits.queueKind() == QueueKind.FOREIGN) {
      unsupported.add(QUEUE_CAPACITY);
    }
    if (config.traits.isScheduler()) {
      unsupported.add(MAX_QUEUE_DELAY);
    }
    if (config.hasOwnFactory) {
      unsupported.add(DAEMON);
    }
    if (config.hasOwnFactory || config.traits.isScheduler()) {
      unsupported.add(VIRTUAL_THREADS);
    }
    return unsupported;
  }

  /** Returns the base overridden by the given settings. Throws if any of those is unsupported. */
  static PoolSettings resolve(PoolSettings base, PoolSettings given, PoolConfig config) {
    List<Setting<?>> unsupported = unsupported(config);
    if (config.traits.isScheduler()) {
      unsupported.addAll(LaneSettings.keysOf(given.lanes()));
    }
    for (Setting<?> setting : unsupported) {
      if (given.keys().contains(setting)) {
        throw refusal(config.traits, given, setting, whyUnsupported(setting, config));
      }
    }
    // As with the builder's threads(core, max), giving both sizes turns default self-sizing off.
    boolean fixed = config.sizesByDefault && hasBothSizes(given);
    return (fixed ? base.with(AUTO_SIZE, false) : base).with(given);
  }

  // The next two are here since the JVM loads an exception's class with the class that throws it,
  // and every pool loads Tuning.

  static void checkNotTerminated(PoolTraits pool, RunState state, PoolSettings wanted) {
    if (state.isTerminated()) {
      throw new SettingsException(pool.label() + " cannot take " + wanted + ": it has terminated.");
    }
  }

  /** Throws if the settings differ from a live pool's config in one that cannot change. */
  static void checkLive(PoolConfig config, PoolSettings all) {
    for (Setting<?> setting : Layers.differing(read(config), all)) {
      if (!setting.isLive()) {
        throw refusal(config.traits, all, setting, "that cannot change once a pool is built");
      }
    }
  }

  static boolean hasBothSizes(PoolSettings given) {
    return given.keys().containsAll(List.of(CORE_THREADS, MAX_THREADS));
  }

  private static String whyUnsupported(Setting<?> setting, PoolConfig config) {
    if (config.hasOwnFactory && (setting.equals(DAEMON) || setting.equals(VIRTUAL_THREADS))) {
      return "its threads come from a factory of its own";
    }
    return config.traits.isScheduler()
        ? "a scheduler has no such setting"
        : "its queue is not a WorkQueue";
  }

  /**
   * Builds a config from a complete set of settings, or throws if they conflict.
   *
   * @param handler the handler that the code set, which is kept if the settings name its policy
   */
  static PoolConfig toConfig(
      PoolSettings all, PoolConfig config, RejectedExecutionHandler handler) {
    PoolConfig.Builder next = config.toBuilder();
    next.core = all.get(CORE_THREADS).orElseThrow();
    next.max = all.get(MAX_THREADS).orElseThrow();
    next.autoSize = all.get(AUTO_SIZE).orElse(false);
    next.keepAliveNanos = all.get(KEEP_ALIVE).orElseThrow().toNanos();
    next.coreTimesOut = all.get(CORE_TIMEOUT).orElseThrow();
    next.queueCapacity = all.get(QUEUE_CAPACITY).orElse(config.queueCapacity);
    next.byPriority = all.get(BY_PRIORITY).orElse(false);
    next.growth = all.get(GROWTH).orElse(config.growth);
    next.queueTimeoutNanos = all.get(QUEUE_TIMEOUT).orElse(Duration.ZERO).toNanos();
    next.runTimeoutNanos = all.get(RUN_TIMEOUT).orElseThrow().toNanos();
    next.maxQueueDelayNanos = all.get(MAX_QUEUE_DELAY).orElse(Duration.ZERO).toNanos();
    next.lanes = LaneSettings.toConfig(all);
    next.otherSettings = all.only(Setting.all());
    next.handler = handlerOf(all, config, handler);
    return build(next, all, config);
  }

  /** Builds a config, or throws an exception that quotes the bad value from {@code all}. */
  private static PoolConfig build(PoolConfig.Builder next, PoolSettings all, PoolConfig config) {
    ConfigRules.Violation bad = ConfigRules.violationOf(next);
    if (bad != null && bad.setting().equals(ConfigRules.LANES)) {
      throw new SettingsException(
          "%s cannot take limits for %s lanes, since %s."
              .formatted(config.traits.label(), bad.value(), bad.reason()));
    }
    if (bad != null) {
      throw refusal(config.traits, all, Setting.named(bad.setting()), bad.reason());
    }
    return next.build();
  }

  private static RejectedExecutionHandler handlerOf(
      PoolSettings all, PoolConfig config, RejectedExecutionHandler given) {
    String name = all.get(WHEN_FULL).orElseThrow();
    if (name.equals("block")) {
      Duration timeout = all.get(BLOCK_TIMEOUT).orElseThrow();
      Overload block = timeout.isZero() ? Overload.block() : Overload.block(timeout);
      // A new object would restart the time-outs of the submitters that are blocked now.
      return block.equals(config.handler) ? config.handler : block;
    }
    if (name.equals(policyName(given))) {
      return given;
    }
    return switch (name) {
      case "reject" -> Overload.reject();
      case "caller-runs" -> Overload.callerRuns();
      case "discard" -> Overload.discard();
      case "discard-oldest" -> Overload.discardOldest();
      default ->
          throw refusal(config.traits, all, WHEN_FULL, "only code can give it such a handler");
    };
  }

  private static String policyName(RejectedExecutionHandler handler) {
    Overload policy = ConfigRules.policyOf(handler);
    return policy == null ? "custom" : Text.word(policy.kind());
  }

  private static Duration timeoutOf(Overload block) {
    return Duration.ofNanos(block.timeout().map(TimeUnit.NANOSECONDS::convert).orElse(0L));
  }

  static SettingsException refusal(
      PoolTraits pool, PoolSettings wanted, Setting<?> key, String why) {
    return new SettingsException(
        "Pool \"%s\" cannot take %s: %s, since %s."
            .formatted(pool.name(), key, wanted.asMap().get(key.key()), why));
  }
}
