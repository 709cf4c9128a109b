package dev.millrace.engine.task;

import dev.millrace.policy.ContextPropagator;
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
    return ContextPropagator.wrapping(
        () -> {
          Snapshot outer = capture(first);
          Snapshot inner = capture(second);
          return task -> ContextRun.of(() -> ContextRun.of(task).runIn(inner)).runIn(outer);
        });
  }
}
