package shop;

import io.opentelemetry.api.GlobalOpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.context.Scope;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/** Submits within a trace. */
public final class Traced {
  private Traced() {}

  /** Returns whether a lambda, a future and a stage each ran in the submitter's trace. */
  @SuppressWarnings("try")
  static List<Boolean> keepsTheTrace() throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(1);
    Span span = GlobalOpenTelemetry.getTracer("shop").spanBuilder("request").startSpan();
    Supplier<Boolean> inTrace =
        () ->
            span.getSpanContext().isValid()
                && Span.current().getSpanContext().equals(span.getSpanContext());
    try (Scope scope = span.makeCurrent()) {
      CompletableFuture<Boolean> bare = new CompletableFuture<>();
      pool.execute(() -> bare.complete(inTrace.get()));
      Orders.fill();
      return List.of(
          bare.get(),
          pool.submit(inTrace::get).get(),
          CompletableFuture.supplyAsync(inTrace, pool).get());
    } finally {
      pool.shutdown();
    }
  }
}
