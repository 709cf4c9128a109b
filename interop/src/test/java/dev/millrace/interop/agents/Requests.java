package dev.millrace.interop.agents;

import com.alibaba.ttl.TransmittableThreadLocal;
import io.opentelemetry.api.GlobalOpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.ContextKey;
import io.opentelemetry.context.Scope;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/** A request's context, kept in the way of each agent that this JVM was started with. */
final class Requests {
  static final String NONE = "none";

  private static final List<String> AGENTS =
      List.of(
          Objects.requireNonNull(System.getProperty("agents"), "Run these tests with Maven")
              .split(","));
  static final boolean OTEL = AGENTS.contains("otel");
  static final boolean TTL = AGENTS.contains("ttl");
  static final boolean DATADOG = AGENTS.contains("datadog");

  /** Datadog's and Elastic's agents give their own spans to OpenTelemetry's API. */
  private static final boolean SPANS = OTEL || DATADOG || AGENTS.contains("elastic");

  private static final TransmittableThreadLocal<Request> LOCAL = new TransmittableThreadLocal<>();
  private static final ContextKey<Request> KEY = ContextKey.named("request");
  private static final Map<String, String> SPAN_NAMES = new ConcurrentHashMap<>();

  private record Request(String name) {}

  /** What is done in a request. */
  interface Body {
    void run() throws Exception;
  }

  private Requests() {}

  /** Runs a body in a new request, and returns a reference to something only its context holds. */
  @SuppressWarnings("try") // The scope is there to be closed.
  static Reference<?> in(String name, Body body) {
    Request request = new Request(name);
    Request outer = LOCAL.get();
    Span span = GlobalOpenTelemetry.getTracer("test").spanBuilder(name).startSpan();
    if (DATADOG) {
      OpenTraces.began(name);
    }
    if (SPANS) {
      SPAN_NAMES.put(span.getSpanContext().getSpanId(), name);
    }
    try (Scope scope = Context.current().with(span).with(KEY, request).makeCurrent()) {
      LOCAL.set(TTL ? request : null);
      body.run();
    } catch (Exception e) {
      throw new AssertionError("Request " + name + " failed", e);
    } finally {
      LOCAL.set(outer);
      span.end();
    }
    return new WeakReference<>(request);
  }

  /** Returns the name of the calling thread's request. */
  static String current() {
    Request local = LOCAL.get();
    return describe(
        SPAN_NAMES.getOrDefault(Span.current().getSpanContext().getSpanId(), NONE),
        local == null ? NONE : local.name());
  }

  /** Returns what {@link #current} gives when each agent has carried such a request. */
  static String describe(String otel, String ttl) {
    if (OTEL && TTL && !otel.equals(ttl)) {
      return "otel: " + otel + ", ttl: " + ttl;
    }
    return SPANS ? otel : ttl;
  }
}
