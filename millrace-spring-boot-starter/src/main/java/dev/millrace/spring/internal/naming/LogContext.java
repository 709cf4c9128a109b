package dev.millrace.spring.internal.naming;

import ch.qos.logback.classic.util.LogbackMDCAdapter;
import dev.millrace.policy.ContextPropagator.Snapshot;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;
import org.springframework.util.ClassUtils;

/**
 * The submitter's MDC, for a pool to log a failure in. By then a decorator has cleared its own
 * copy, and the thread may be another.
 */
public final class LogContext {
  private static final boolean HAS_SLF4J =
      ClassUtils.isPresent("org.slf4j.MDC", LogContext.class.getClassLoader());

  private static final boolean HAS_LOGBACK =
      ClassUtils.isPresent(
          "ch.qos.logback.classic.util.LogbackMDCAdapter", LogContext.class.getClassLoader());

  private LogContext() {}

  /** Returns the calling thread's MDC, or null if it is empty. */
  public static @Nullable Snapshot capture() {
    return HAS_SLF4J ? Slf4j.capture() : null;
  }

  /** A class of its own, so that it is loaded only if SLF4J is there. */
  private static final class Slf4j {
    static @Nullable Snapshot capture() {
      Map<String, String> captured = HAS_LOGBACK ? Logback.snapshot() : MDC.getCopyOfContextMap();
      if (captured == null || captured.isEmpty()) {
        return null;
      }
      return () -> {
        Map<String, String> before = MDC.getCopyOfContextMap();
        MDC.setContextMap(captured);
        return before == null ? MDC::clear : () -> MDC.setContextMap(before);
      };
    }
  }

  /**
   * Logback shares one immutable snapshot until the MDC changes, which saves a copy for each task.
   */
  private static final class Logback {
    static @Nullable Map<String, String> snapshot() {
      return MDC.getMDCAdapter() instanceof LogbackMDCAdapter adapter
          ? adapter.getPropertyMap()
          : MDC.getCopyOfContextMap();
    }
  }
}
