package dev.millrace.interop.agents;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import datadog.trace.api.GlobalTracer;
import datadog.trace.api.interceptor.MutableSpan;
import datadog.trace.api.interceptor.TraceInterceptor;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * The requests whose traces Datadog's agent has yet to complete. With its strict writes on, that is
 * each one for which some task still holds a continuation.
 */
final class OpenTraces implements TraceInterceptor {
  private static final List<String> OPEN = new CopyOnWriteArrayList<>();

  static {
    assertThat(GlobalTracer.get().addTraceInterceptor(new OpenTraces())).isTrue();
  }

  private OpenTraces() {}

  static void began(String request) {
    OPEN.add(request);
  }

  static List<String> now() {
    return List.copyOf(OPEN);
  }

  static void awaitNone() {
    try {
      await()
          .pollInSameThread()
          .pollInterval(Duration.ofMillis(1))
          .untilAsserted(() -> assertThat(now()).as("traces that are never completed").isEmpty());
    } finally {
      OPEN.clear();
    }
  }

  @Override
  public Collection<? extends MutableSpan> onTraceComplete(
      Collection<? extends MutableSpan> trace) {
    trace.forEach(span -> OPEN.remove(span.getResourceName().toString()));
    return List.of();
  }

  @Override
  public int priority() {
    return 1_000;
  }
}
