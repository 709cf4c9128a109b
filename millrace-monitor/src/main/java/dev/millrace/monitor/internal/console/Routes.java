package dev.millrace.monitor.internal.console;

import static java.net.HttpURLConnection.HTTP_INTERNAL_ERROR;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import dev.millrace.monitor.internal.sampling.Sampler;
import dev.millrace.monitor.internal.support.ThrottledLog;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Checks each request to the console, and answers it with a file or from the {@link Api}. */
public final class Routes implements HttpHandler {
  public static final int MAX_BODY_BYTES = 16_384;

  private final Sampler sampler;
  private final Access access;
  private final Assets assets;
  private final ThrottledLog log = new ThrottledLog();

  /** Guarded by this. Made on first use, so that a console that nobody opens loads no Jackson. */
  private @Nullable Api api;

  public Routes(Sampler sampler, Access access, Assets assets) {
    this.sampler = sampler;
    this.access = access;
    this.assets = assets;
  }

  @Override
  public void handle(HttpExchange exchange) throws IOException {
    Response response;
    try {
      response = answer(exchange);
    } catch (HttpException e) {
      response = Response.refusal(e);
    } catch (RuntimeException | Error e) {
      log.warn("The console could not answer a request.", e);
      response = Response.failure(HTTP_INTERNAL_ERROR, "The console failed. See the log.");
    }
    // Not in a finally block: after an IOException the server must close the exchange itself, or
    // it leaks the connection.
    response.sendTo(exchange);
    exchange.getResponseBody().close();
  }

  private Response answer(HttpExchange exchange) throws IOException, HttpException {
    access.checkHost(exchange.getRequestHeaders(), exchange.getLocalAddress().getAddress());
    Request request = new Request(exchange);
    Response asset = assets.at(request.path());
    if (asset != null) {
      request.requireRead();
      return asset;
    }
    access.checkRead(exchange.getRequestHeaders());
    return api().answer(request);
  }

  private synchronized Api api() {
    if (api == null) {
      api = new Api(sampler, access);
    }
    return api;
  }
}
