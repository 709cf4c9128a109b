package dev.millrace.spring;

import dev.millrace.spring.internal.routes.RouteGate;
import dev.millrace.spring.internal.routes.RoutedRequest;
import dev.millrace.tomcat.MillraceTomcatExecutor;
import jakarta.servlet.ServletException;
import java.io.IOException;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ValveBase;

/**
 * Marks the requests that run on the pool, for {@link RouteInterceptor}, and frees a request's
 * place when its thread is done with it: after any forward or error page, or once it has gone
 * async.
 */
final class RouteValve extends ValveBase {
  private final MillraceTomcatExecutor executor;
  private final RouteGate gate;

  RouteValve(MillraceTomcatExecutor executor) {
    super(/* asyncSupported= */ true);
    this.executor = executor;
    gate = new RouteGate(executor::getMaxThreads, executor::getQueueSize, System::nanoTime);
  }

  @Override
  public void invoke(Request request, Response response) throws IOException, ServletException {
    if (!executor.equals(request.getConnector().getProtocolHandler().getExecutor())) {
      getNext().invoke(request, response);
      return;
    }
    RoutedRequest routed = RoutedRequest.begin(gate);
    try {
      getNext().invoke(request, response);
    } finally {
      routed.end();
    }
  }
}
