package dev.millrace.engine.config;

import dev.millrace.internal.support.Text;
import dev.millrace.policy.Overload;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Validates the values of a {@link PoolConfig}, singly and in combination. */
public final class ConfigRules {
  /** The {@link Violation#setting} of a rule about all lanes together, which is no key. */
  public static final String LANES = "lanes";

  /** Keyed by exact class: a subclass may do anything, so it counts as a custom handler. */
  private static final Map<Class<?>, Overload> JDK_POLICIES =
      Map.of(
          ThreadPoolExecutor.AbortPolicy.class, Overload.reject(),
          ThreadPoolExecutor.CallerRunsPolicy.class, Overload.callerRuns(),
          ThreadPoolExecutor.DiscardPolicy.class, Overload.discard(),
          ThreadPoolExecutor.DiscardOldestPolicy.class, Overload.discardOldest());

  private ConfigRules() {}

  /**
   * A value that a pool cannot have.
   *
   * @param setting its name in camel case, which is also a spelling of its key in a settings file
   * @param reason a clause that can follow "since"
   */
  public record Violation(String setting, Object value, String reason) {}

  /** Returns the first rule that the values break, or null. */
  public static @Nullable Violation violationOf(PoolConfig.Builder values) {
    if (values.core < 0) {
      return new Violation("coreThreads", values.core, "it must be 0 or more");
    }
    if (values.max < 1) {
      return new Violation("maxThreads", values.max, "it must be 1 or more");
    }
    if (values.core > values.max) {
      return new Violation(
          "coreThreads", values.core, "that is more than max-threads (" + values.max + ")");
    }
    if (values.traits.single() && values.max > 1) {
      return new Violation("maxThreads", values.max, "the pool is a single thread");
    }
    if (values.keepAliveNanos < 0) {
      return new Violation(
          "keepAlive", Duration.ofNanos(values.keepAliveNanos), "it must be zero or more");
    }
    if (values.coreTimesOut && values.keepAliveNanos == 0) {
      return new Violation("keepAlive", 0, "it must be positive while core threads may time out");
    }
    if (values.traits.isScheduler() && values.queueCapacity < 1) {
      return new Violation(
          "queueCapacity", values.queueCapacity, "a scheduler must have room for a timer");
    }
    if (values.hasOwnFactory && values.daemon != null) {
      return new Violation("daemon", values.daemon, "the pool's threadFactory decides that");
    }
    String notVirtual = values.virtualThreads ? whyNotVirtual(values) : null;
    if (notVirtual != null) {
      return new Violation("virtualThreads", true, notVirtual);
    }
    if (values.virtualThreads && values.autoSize) {
      return new Violation(
          "autoSize", true, "a pool of virtual threads has a fixed limit, its max-threads");
    }
    if (values.lanes.size() > LaneConfig.MAX_LANES) {
      return new Violation(
          LANES, values.lanes.size(), "a pool has at most " + LaneConfig.MAX_LANES + " lanes");
    }
    Overload policy = policyOf(values.handler);
    String conflict = policy == null ? null : conflictOf(policy.kind(), values);
    return conflict == null ? null : new Violation("whenFull", Text.oneLine(policy), conflict);
  }

  private static @Nullable String whyNotVirtual(PoolConfig.Builder values) {
    int java = Runtime.version().feature();
    if (java < 21) {
      return "virtual threads need Java 21 or later, and this is Java " + java;
    }
    return values.hasOwnFactory ? "the pool has a threadFactory of its own" : null;
  }

  /** Returns why a pool with these values cannot have the given overload policy, or null. */
  private static @Nullable String conflictOf(Overload.Kind kind, PoolConfig.Builder values) {
    PoolTraits traits = values.traits;
    boolean boundedTimers =
        traits.isScheduler() && (traits.fromBuilder() || values.queueCapacity < Integer.MAX_VALUE);
    boolean runsElsewhere = kind == Overload.Kind.CALLER_RUNS || kind == Overload.Kind.FALLBACK;
    if (kind == Overload.Kind.DISCARD_OLDEST && (values.byPriority || boundedTimers)) {
      return (values.byPriority ? "with byPriority" : "in a scheduler")
          + " it would drop the most urgent task";
    }
    if (runsElsewhere && boundedTimers) {
      return "in a scheduler it would run a task before it is due";
    }
    return runsElsewhere && traits.single()
        ? "in a single-thread pool it would run a task on a second thread"
        : null;
  }

  /** Returns the policy that a handler is or stands for, or null for a custom handler. */
  public static @Nullable Overload policyOf(RejectedExecutionHandler handler) {
    return handler instanceof Overload ours ? ours : JDK_POLICIES.get(handler.getClass());
  }

  /** Throws an {@link IllegalArgumentException} if the text will not do as a pool's name. */
  public static void checkName(String name) {
    if (!Text.isName(Objects.requireNonNull(name, "name"))) {
      throw new IllegalArgumentException(
          "name must be one short line that is not blank, but was \"" + Text.oneLine(name) + "\"");
    }
  }

  /** Converts a duration, which must be positive, to nanoseconds, saturating on overflow. */
  public static long positiveNanos(String setting, Duration value) {
    if (Objects.requireNonNull(value, setting).isNegative() || value.isZero()) {
      throw new IllegalArgumentException(setting + " must be positive, but was " + value);
    }
    return TimeUnit.NANOSECONDS.convert(value);
  }
}
