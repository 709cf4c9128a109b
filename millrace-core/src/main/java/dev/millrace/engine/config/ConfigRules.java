package dev.millrace.engine.config;

import dev.millrace.internal.queue.Channel;
import dev.millrace.internal.support.Text;
import dev.millrace.policy.Overload;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Which values a {@link PoolConfig} may have, and which go together. */
public final class ConfigRules {
  /** By exact class: a subclass may do anything, and is a custom handler. */
  private static final Map<Class<?>, Overload> JDK_POLICIES =
      Map.of(
          ThreadPoolExecutor.AbortPolicy.class, Overload.reject(),
          ThreadPoolExecutor.CallerRunsPolicy.class, Overload.callerRuns(),
          ThreadPoolExecutor.DiscardPolicy.class, Overload.discard(),
          ThreadPoolExecutor.DiscardOldestPolicy.class, Overload.discardOldest());

  private ConfigRules() {}

  static void check(PoolConfig config) {
    String problem = problemOf(config);
    if (problem != null) {
      throw new IllegalArgumentException(problem);
    }
  }

  private static @Nullable String problemOf(PoolConfig config) {
    if (config.core < 0) {
      return "core threads must be 0 or more, but was " + config.core;
    }
    if (config.max < 1) {
      return "max threads must be 1 or more, but was " + config.max;
    }
    if (config.core > config.max) {
      return "core threads ("
          + config.core
          + ") must not be more than max threads ("
          + config.max
          + ")";
    }
    if (config.traits.single() && config.max > 1) {
      return config.traits.label()
          + " is a single thread: max threads must be 1, but was "
          + config.max;
    }
    if (config.keepAliveNanos < 0) {
      return "keepAlive must be zero or more, but was " + Duration.ofNanos(config.keepAliveNanos);
    }
    if (config.coreTimesOut && config.keepAliveNanos == 0) {
      return "keepAlive must be positive while core threads may time out, but was 0";
    }
    if (config.traits.isScheduler() && config.queueCapacity < 1) {
      return "queueCapacity of a scheduler must be 1 or more, but was " + config.queueCapacity;
    }
    Channel.checkCapacity(config.queueCapacity);
    if (config.hasOwnFactory && config.daemon != null) {
      return "daemon("
          + config.daemon
          + ") cannot be combined with threadFactory: set it in the factory";
    }
    String conflict =
        conflictOf(config.handler, config.traits, config.byPriority, config.queueCapacity);
    return conflict == null
        ? null
        : "whenFull("
            + Text.oneLine(policyOf(config.handler))
            + ") cannot be combined with "
            + conflict;
  }

  /** Returns what about such a pool rules a handler out, and why; or null. */
  public static @Nullable String conflictOf(
      RejectedExecutionHandler handler, PoolTraits traits, boolean byPriority, int capacity) {
    Overload policy = policyOf(handler);
    Overload.Kind kind = policy == null ? null : policy.kind();
    boolean boundedTimers =
        traits.isScheduler() && (traits.fromBuilder() || capacity < Integer.MAX_VALUE);
    boolean runsElsewhere = kind == Overload.Kind.CALLER_RUNS || kind == Overload.Kind.FALLBACK;
    if (kind == Overload.Kind.DISCARD_OLDEST && (byPriority || boundedTimers)) {
      return (byPriority ? "byPriority" : "a scheduler") + ": it would drop the most urgent task";
    }
    if (runsElsewhere && boundedTimers) {
      return "a scheduler: it would run a task before it is due";
    }
    return runsElsewhere && traits.single()
        ? "a single-thread pool: it would run a task on a second thread"
        : null;
  }

  /** Returns the policy that a handler is or stands for, or null for a custom handler. */
  public static @Nullable Overload policyOf(RejectedExecutionHandler handler) {
    return handler instanceof Overload ours ? ours : JDK_POLICIES.get(handler.getClass());
  }

  /** Converts a duration that must be positive, and saturates a huge one. */
  public static long positiveNanos(String setting, Duration value) {
    if (Objects.requireNonNull(value, setting).isNegative() || value.isZero()) {
      throw new IllegalArgumentException(setting + " must be positive, but was " + value);
    }
    return TimeUnit.NANOSECONDS.convert(value);
  }
}
