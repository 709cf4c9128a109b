package dev.millrace.engine.task;

import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.ContextPropagator.Scope;
import dev.millrace.policy.ContextPropagator.Snapshot;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Combines propagators. Contexts are installed in order and always restored in reverse. */
public final class Contexts {
  private Contexts() {}

  public static @Nullable ContextPropagator combine(List<ContextPropagator> propagators) {
    ContextPropagator all = null;
    for (ContextPropagator next : propagators) {
      all = all == null ? next : both(all, next);
    }
    return all;
  }

  public static Snapshot capture(ContextPropagator propagator) {
    return Objects.requireNonNull(propagator.capture(), "A context propagator captured null");
  }

  private static ContextPropagator both(ContextPropagator first, ContextPropagator second) {
    return () -> {
      Snapshot outer = capture(first);
      Snapshot inner = capture(second);
      return () -> install(outer, inner);
    };
  }

  @SuppressWarnings("try") // The scopes are there to be closed.
  private static Scope install(Snapshot first, Snapshot second) {
    Scope outer = first.install();
    Scope inner;
    try {
      inner = second.install();
    } catch (Throwable failure) {
      try (outer) {
        throw failure;
      }
    }
    return () -> {
      try (outer) {
        inner.close();
      }
    };
  }
}
