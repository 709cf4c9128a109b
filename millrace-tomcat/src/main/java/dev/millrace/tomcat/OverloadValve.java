package dev.millrace.tomcat;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.apache.catalina.Engine;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.Service;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ValveBase;
import org.apache.coyote.ActionCode;

/**
 * Answers 503 where a full {@link MillraceTomcatExecutor} would have dropped the connection. Put it
 * in the {@code <Engine>}, and give the executor a {@code maxQueueSize}.
 *
 * <p>A new request that finds every thread busy and the queue full is answered at once, and reaches
 * no application. An asynchronous request or an upgraded connection that is in progress carries on.
 *
 * <pre>{@code
 * void answer503WhenFull(Tomcat tomcat) {
 *   tomcat.getEngine().getPipeline().addValve(new OverloadValve());
 * }
 * }</pre>
 */
public final class OverloadValve extends ValveBase {
  private final LongAdder refused = new LongAdder();
  private volatile int retryAfter = 1;

  /** Creates a valve that asks clients to retry after a second. */
  public OverloadValve() {
    super(/* asyncSupported= */ true);
  }

  /** {@return the seconds that the {@code Retry-After} header gives} */
  public int getRetryAfter() {
    return retryAfter;
  }

  /**
   * Sets the {@code Retry-After} header of each 503.
   *
   * @param seconds 1 by default; below 0, there is no header
   */
  public void setRetryAfter(int seconds) {
    retryAfter = seconds;
  }

  /** {@return how many requests it has answered with 503} */
  public long getRefusedCount() {
    return refused.sum();
  }

  @Override
  protected void startInternal() throws LifecycleException {
    if (!(getContainer() instanceof Engine engine)) {
      throw new LifecycleException(
          "OverloadValve must be in the Engine, to see every request, but is in " + getContainer());
    }
    List<MillraceTomcatExecutor> executors = executorsOf(engine.getService());
    if (executors.isEmpty()) {
      throw new LifecycleException(
          "OverloadValve needs a MillraceTomcatExecutor, but " + engine.getService() + " has none");
    }
    super.startInternal();
    executors.forEach(executor -> executor.setValve(this));
  }

  private static List<MillraceTomcatExecutor> executorsOf(Service service) {
    return Stream.concat(
            Arrays.stream(service.findExecutors()),
            Arrays.stream(service.findConnectors())
                .map(connector -> connector.getProtocolHandler().getExecutor()))
        .filter(MillraceTomcatExecutor.class::isInstance)
        .map(MillraceTomcatExecutor.class::cast)
        .distinct()
        .toList();
  }

  @Override
  public void invoke(Request request, Response response) throws IOException, ServletException {
    OverflowPool overflow = OverflowPool.current();
    if (overflow == null || request.isAsync()) {
      getNext().invoke(request, response);
      return;
    }
    refused.increment();
    // Not sendError, which would make the host run the application's error page.
    response.setStatus(HttpServletResponse.SC_SERVICE_UNAVAILABLE);
    int seconds = retryAfter;
    if (seconds >= 0) {
      response.setIntHeader("Retry-After", seconds);
    }
    response.setContentLength(0);
    // Tomcat now reads the rest of an HTTP/1 upload, so that closing the connection does not reset
    // it before the client has seen the answer. That blocks, and slow uploads could occupy every
    // overflow thread.
    if (request.getProtocol().startsWith("HTTP/1") && !overflow.canSpareCurrentThread()) {
      request.getCoyoteRequest().action(ActionCode.DISABLE_SWALLOW_INPUT, null);
    }
  }
}
