package dev.millrace.spring.internal.routes;

import dev.millrace.policy.ContextPropagator.Scope;
import dev.millrace.spi.CurrentTask;
import org.jspecify.annotations.Nullable;

/** One thread's work on a request, which gets a route at most once. Only that thread uses it. */
public final class RoutedRequest {
  private static final ThreadLocal<@Nullable RoutedRequest> UNROUTED = new ThreadLocal<>();

  private final RouteGate gate;
  private RouteGate.@Nullable Place place;
  private @Nullable Scope kind;

  private RoutedRequest(RouteGate gate) {
    this.gate = gate;
  }

  /** Starts the calling thread's work on a request. */
  public static RoutedRequest begin(RouteGate gate) {
    RoutedRequest request = new RoutedRequest(gate);
    UNROUTED.set(request);
    return request;
  }

  /** Returns the calling thread's request, unless it has none or that has its route already. */
  public static @Nullable RoutedRequest unrouted() {
    return UNROUTED.get();
  }

  /**
   * Makes the route the running task's kind, and returns whether the request may go on.
   *
   * @param exempt whether it goes on whatever the route holds
   */
  public boolean enter(String route, boolean exempt) {
    UNROUTED.set(null);
    kind = CurrentTask.enter(route);
    place = exempt ? gate.enterExempt() : gate.enter(route);
    if (place == null) {
      CurrentTask.rejected();
    }
    return place != null;
  }

  /** Ends the thread's work on the request. */
  public void end() {
    UNROUTED.set(null);
    if (place != null) {
      place.leave();
    }
    if (kind != null) {
      kind.close();
    }
  }
}
