package dev.millrace.engine;

import static dev.millrace.settings.Setting.AUTO_SIZE;
import static dev.millrace.settings.Setting.BLOCK_TIMEOUT;
import static dev.millrace.settings.Setting.BY_PRIORITY;
import static dev.millrace.settings.Setting.CORE_THREADS;
import static dev.millrace.settings.Setting.CORE_TIMEOUT;
import static dev.millrace.settings.Setting.DAEMON;
import static dev.millrace.settings.Setting.GROWTH;
import static dev.millrace.settings.Setting.KEEP_ALIVE;
import static dev.millrace.settings.Setting.MAX_THREADS;
import static dev.millrace.settings.Setting.QUEUE_CAPACITY;
import static dev.millrace.settings.Setting.QUEUE_TIMEOUT;
import static dev.millrace.settings.Setting.RUN_TIMEOUT;
import static dev.millrace.settings.Setting.WHEN_FULL;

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

/** Translates between a {@link Setup} and {@link PoolSettings}, for builders and live pools. */
public final class SetupSettings {
  private SetupSettings() {}

  /** Puts settings into a builder's setup, all or none. */
  public static void apply(PoolSettings given, Setup setup) {
    write(resolve(read(setup), given, setup), setup);
    setup.sizesByDefault &= given.get(AUTO_SIZE).isEmpty();
    given.get(DAEMON).ifPresent(setup::setDaemon);
  }

  /**
   * Returns a copy of a builder's setup for a document that will tune its pool: checks that those
   * settings fit, and puts in the ones that cannot wait until it is built.
   */
  public static Setup withSourceSettings(Setup builders, SettingsDocument document) {
    Setup setup = builders.copy();
    if (document.poolNames().contains(setup.name)) {
      PoolSettings given =
          document.defaults().without(lacking(setup)).with(document.own(setup.name));
      PoolSettings plain = read(setup);
      write(resolve(plain, given, setup), setup.tunablePart());
      setup.beforeSource = plain.only(given.only(List.of(DAEMON, BY_PRIORITY)).keys());
      given.get(DAEMON).ifPresent(setup::setDaemon);
      setup.byPriority = given.get(BY_PRIORITY).orElse(setup.byPriority);
    }
    return setup;
  }

  /** Returns every setting that such a pool has, with its value. */
  public static PoolSettings read(Setup setup) {
    Sizes sizes = setup.sizes;
    Overload policy = Overflow.policyOf(setup.handler);
    PoolSettings settings =
        (setup.passive == null ? PoolSettings.defaults() : setup.passive)
            .with(CORE_THREADS, sizes.core())
            .with(MAX_THREADS, sizes.max())
            .with(AUTO_SIZE, sizes.autoLimit() > 0)
            .with(CORE_TIMEOUT, sizes.coreTimesOut())
            .with(KEEP_ALIVE, Duration.ofNanos(sizes.keepAliveNanos()))
            .with(QUEUE_CAPACITY, setup.queueCapacity)
            .with(GROWTH, setup.growth)
            .with(WHEN_FULL, wordFor(setup.handler))
            .with(QUEUE_TIMEOUT, Duration.ofNanos(setup.queueTimeoutNanos))
            .with(RUN_TIMEOUT, Duration.ofNanos(setup.runTimeoutNanos))
            .with(DAEMON, Boolean.TRUE.equals(setup.daemon))
            .with(BY_PRIORITY, setup.byPriority);
    if (policy != null && policy.kind() == Overload.Kind.BLOCK) {
      settings = settings.with(BLOCK_TIMEOUT, timeoutOf(policy));
    }
    return settings.without(lacking(setup));
  }

  /** Returns the settings that such a pool does not have. */
  public static List<Setting<?>> lacking(Setup setup) {
    List<Setting<?>> lacking = new ArrayList<>();
    if (setup.queueKind != Setup.QueueKind.OURS) {
      lacking.addAll(List.of(AUTO_SIZE, GROWTH, QUEUE_TIMEOUT, BY_PRIORITY));
    }
    if (setup.queueKind == Setup.QueueKind.FOREIGN) {
      lacking.add(QUEUE_CAPACITY);
    }
    if (setup.hasOwnFactory) {
      lacking.add(DAEMON);
    }
    return lacking;
  }

  /** Returns all of a pool's settings: those that are given, over the base. */
  static PoolSettings resolve(PoolSettings base, PoolSettings given, Setup setup) {
    for (Setting<?> setting : lacking(setup)) {
      if (given.keys().contains(setting)) {
        throw refusal(setup, given, setting, whyLacking(setting, setup));
      }
    }
    // As with the builder's threads(core, max), whoever gives both sizes expects to get them.
    boolean sized =
        setup.sizesByDefault && given.keys().containsAll(List.of(CORE_THREADS, MAX_THREADS));
    return (sized ? base.with(AUTO_SIZE, false) : base).with(given);
  }

  private static String whyLacking(Setting<?> setting, Setup setup) {
    if (setting == DAEMON) {
      return "its threads come from a factory of its own";
    }
    return setup.queueKind == Setup.QueueKind.TIMERS
        ? "a scheduler has no such setting"
        : "its queue is not a WorkQueue";
  }

  /** Checks that a whole set of settings fits together, and only then writes it to the setup. */
  static void write(PoolSettings all, Setup setup) {
    Sizes sizes = sizesOf(all, setup);
    int capacity = all.get(QUEUE_CAPACITY).orElse(setup.queueCapacity);
    if (capacity == 0 && setup.queueKind == Setup.QueueKind.TIMERS) {
      throw refusal(setup, all, QUEUE_CAPACITY, "a scheduler must have room for a timer");
    }
    boolean byPriority = all.get(BY_PRIORITY).orElse(false);
    RejectedExecutionHandler handler = handlerOf(all, setup);
    String conflict = Overflow.conflictOf(handler, setup, byPriority, capacity);
    if (conflict != null) {
      throw refusal(setup, all, WHEN_FULL, "it cannot be combined with " + conflict);
    }
    setup.sizes = sizes;
    setup.queueCapacity = capacity;
    setup.byPriority = byPriority;
    setup.handler = handler;
    setup.growth = all.get(GROWTH).orElse(setup.growth);
    setup.queueTimeoutNanos = all.get(QUEUE_TIMEOUT).orElse(Duration.ZERO).toNanos();
    setup.runTimeoutNanos = all.get(RUN_TIMEOUT).orElseThrow().toNanos();
    setup.passive = all;
  }

  private static Sizes sizesOf(PoolSettings all, Setup setup) {
    int core = all.get(CORE_THREADS).orElseThrow();
    int max = all.get(MAX_THREADS).orElseThrow();
    long keepAlive = all.get(KEEP_ALIVE).orElseThrow().toNanos();
    boolean coreTimesOut = all.get(CORE_TIMEOUT).orElseThrow();
    if (core > max) {
      throw refusal(setup, all, CORE_THREADS, "that is more than max-threads (" + max + ")");
    }
    if (setup.single && max > 1) {
      throw refusal(setup, all, MAX_THREADS, "it is a single thread");
    }
    if (coreTimesOut && keepAlive == 0) {
      throw refusal(setup, all, KEEP_ALIVE, "with core-timeout it must be above zero");
    }
    int start = setup.sizes.autoLimit();
    start = start > 0 ? start : Runtime.getRuntime().availableProcessors();
    return new Sizes(core, max, keepAlive, coreTimesOut)
        .withAutoLimit(all.get(AUTO_SIZE).orElse(false) ? start : 0);
  }

  /** Keeps the setup's own handler if that is what the settings describe. */
  private static RejectedExecutionHandler handlerOf(PoolSettings all, Setup setup) {
    String word = all.get(WHEN_FULL).orElseThrow();
    if (word.equals("block")) {
      Duration timeout = all.get(BLOCK_TIMEOUT).orElseThrow();
      return timeout.isZero() ? Overload.block() : Overload.block(timeout);
    }
    if (word.equals(wordFor(setup.handler))) {
      return setup.handler;
    }
    return switch (word) {
      case "reject" -> Overload.reject();
      case "caller-runs" -> Overload.callerRuns();
      case "discard" -> Overload.discard();
      case "discard-oldest" -> Overload.discardOldest();
      default -> throw refusal(setup, all, WHEN_FULL, "only code can give it such a handler");
    };
  }

  private static String wordFor(RejectedExecutionHandler handler) {
    Overload policy = Overflow.policyOf(handler);
    return policy == null ? "custom" : Text.word(policy.kind());
  }

  private static Duration timeoutOf(Overload block) {
    return Duration.ofNanos(block.timeout().map(TimeUnit.NANOSECONDS::convert).orElse(0L));
  }

  static SettingsException refusal(Setup setup, PoolSettings wanted, Setting<?> key, String why) {
    return new SettingsException(
        "Pool \"%s\" cannot take %s: %s, since %s."
            .formatted(setup.name, key, wanted.asMap().get(key.key()), why));
  }
}
