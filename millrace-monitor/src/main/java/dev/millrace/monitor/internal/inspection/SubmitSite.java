package dev.millrace.monitor.internal.inspection;

import java.util.List;
import java.util.regex.Pattern;

/** Picks, from a submitter's stack, the frames that tell an operator who sent the task. */
final class SubmitSite {
  /**
   * Classes that only pass a task on: the JDK's, Millrace's, those of common executor decorators
   * and tracing agents, and generated proxies.
   */
  private static final Pattern PLUMBING =
      Pattern.compile(
          "^(java|jdk|sun\\.reflect|kotlin|kotlinx|scala|org\\.springframework"
              + "|com\\.google\\.common|io\\.micrometer|io\\.opentelemetry|com\\.alibaba\\.ttl"
              + "|datadog|co\\.elastic\\.apm)\\."
              + "|^dev\\.millrace\\.([A-Z]|(agent|dubbo|engine|internal|micrometer|policy|queue"
              + "|spi|spring|task|tomcat)\\.)"
              + "|\\$\\$");

  /** Common libraries that submit tasks both for their callers and for themselves. */
  private static final Pattern LIBRARY =
      Pattern.compile(
          "^(javax|jakarta|sun|com\\.sun|org\\.apache|org\\.eclipse\\.jetty|io\\.netty|io\\.grpc"
              + "|okhttp3|retrofit2|com\\.zaxxer\\.hikari|reactor|io\\.reactivex|dev\\.failsafe"
              + "|io\\.github\\.resilience4j|com\\.github\\.benmanes\\.caffeine"
              + "|software\\.amazon\\.awssdk)\\.");

  private SubmitSite() {}

  /**
   * Returns the application's frames, innermost first. If a library submitted the task for itself,
   * returns that library's, and if there is only plumbing, none.
   */
  static List<StackTraceElement> frames(List<StackTraceElement> submitter) {
    List<StackTraceElement> callers = without(PLUMBING, submitter);
    List<StackTraceElement> application = without(LIBRARY, callers);
    return application.isEmpty() ? callers : application;
  }

  private static List<StackTraceElement> without(Pattern classes, List<StackTraceElement> stack) {
    return stack.stream().filter(frame -> !classes.matcher(frame.getClassName()).find()).toList();
  }
}
