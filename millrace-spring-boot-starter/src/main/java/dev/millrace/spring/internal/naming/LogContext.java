package dev.millrace.spring.internal.naming;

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

  private LogContext() {}

  /** Returns the calling thread's MDC, or null if it is empty. */
  public static @Nullable Snapshot capture() {
    return HAS_SLF4J ? Slf4j.capture() : null;
  }

  /** A class of its own, so that it is loaded only if SLF4J is there. */
  private static final class Slf4j {
    static @Nullable Snapshot capture() {
      Map<String, String> captured = MDC.getCopyOfContextMap();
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
}
