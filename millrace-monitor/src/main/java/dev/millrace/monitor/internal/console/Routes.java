package dev.millrace.monitor.internal.console;

import static java.net.HttpURLConnection.HTTP_BAD_METHOD;
import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;
import static java.net.HttpURLConnection.HTTP_ENTITY_TOO_LARGE;
import static java.net.HttpURLConnection.HTTP_INTERNAL_ERROR;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_OK;
import static java.net.HttpURLConnection.HTTP_UNAVAILABLE;
import static java.net.HttpURLConnection.HTTP_UNSUPPORTED_TYPE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import dev.millrace.ManagedPool;
import dev.millrace.RegisteredPool;
import dev.millrace.monitor.internal.sampling.MonitoredPool;
import dev.millrace.monitor.internal.sampling.Sampler;
import dev.millrace.monitor.internal.support.Json;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.monitor.internal.support.ThrottledLog;
import dev.millrace.settings.SettingsException;
import java.io.IOException;
import java.net.URLDecoder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Checks each request to the console, and finds its answer. */
public final class Routes implements HttpHandler {
  public static final int MAX_BODY_BYTES = 16_384;

  private static final int DEFAULT_LIMIT = 100;
  private static final Pattern POOL = Pattern.compile("/api/pools/(\\d{1,18})(|/stacks|/settings)");
  private static final Pattern JSON_TYPE = Pattern.compile("(?i)application/json\\s*(;.*)?");
  private static final List<String> READ = List.of("GET", "HEAD");
  private static final List<String> WRITE = List.of("POST");

  private final Sampler sampler;
  private final Access access;
  private final Map<String, Response> assets;
  private final Views views;
  private final ThrottledLog log = new ThrottledLog();

  public Routes(Sampler sampler, Access access, Map<String, Response> assets) {
    this.sampler = sampler;
    this.access = access;
    this.assets = assets;
    this.views = new Views(sampler, access.isWritable());
  }

  @Override
  public void handle(HttpExchange exchange) throws IOException {
    Response response;
    try {
      response = answer(exchange);
    } catch (HttpException e) {
      response = Response.json(e.status, Json.object().put("error", e.getMessage()));
    } catch (RuntimeException | Error e) {
      log.warn("The console could not answer a request.", e);
      response =
          Response.json(
              HTTP_INTERNAL_ERROR, Json.object().put("error", "The console failed. See the log."));
    }
    // Not in a finally block: after an IOException the server must close the exchange itself, or
    // it leaks the connection.
    response.sendTo(exchange);
    exchange.getResponseBody().close();
  }

  private Response answer(HttpExchange exchange) throws IOException, HttpException {
    access.checkHost(exchange.getRequestHeaders(), exchange.getLocalAddress().getAddress());
    String path = exchange.getRequestURI().getRawPath();
    Response asset = assets.get(path);
    if (asset != null) {
      allow(READ, exchange);
      return asset;
    }
    access.checkRead(exchange.getRequestHeaders());
    if (sampler.isClosed()) {
      throw new HttpException(HTTP_UNAVAILABLE, "The console's monitor has been closed.");
    }
    return Response.json(HTTP_OK, data(path, exchange));
  }

  private JsonNode data(String path, HttpExchange exchange) throws IOException, HttpException {
    if (path.equals("/api/pools")) {
      allow(READ, exchange);
      return views.pools(parameter(exchange, "name"), number(exchange, "limit", DEFAULT_LIMIT));
    }
    Matcher route = POOL.matcher(path);
    if (!route.matches()) {
      throw new HttpException(HTTP_NOT_FOUND, "There is nothing at this address.");
    }
    MonitoredPool monitored = sampler.find(Long.parseLong(route.group(1)));
    RegisteredPool pool = monitored == null ? null : monitored.pool();
    if (monitored == null || pool == null) {
      throw new HttpException(HTTP_NOT_FOUND, "This pool has ended, or there never was one.");
    }
    if (route.group(2).equals("/settings")) {
      allow(WRITE, exchange);
      return retune(pool, exchange);
    }
    allow(READ, exchange);
    if (route.group(2).isEmpty()) {
      return views.pool(monitored, pool, number(exchange, "after", 0));
    }
    if (pool instanceof ManagedPool own) {
      return views.running(own, true);
    }
    throw new HttpException(HTTP_NOT_FOUND, "A watched pool does not show its running tasks.");
  }

  private JsonNode retune(RegisteredPool pool, HttpExchange exchange)
      throws IOException, HttpException {
    access.checkWrite(exchange.getRequestHeaders());
    Map<String, String> changes = readSettings(exchange);
    String source = "console at " + exchange.getRemoteAddress().getAddress().getHostAddress();
    try {
      return Json.object().putPOJO("changes", pool.retune(source, changes));
    } catch (SettingsException e) {
      throw new HttpException(HTTP_BAD_REQUEST, String.valueOf(e.getMessage()));
    }
  }

  private static Map<String, String> readSettings(HttpExchange exchange)
      throws IOException, HttpException {
    String type = exchange.getRequestHeaders().getFirst("Content-Type");
    if (type == null || !JSON_TYPE.matcher(type).matches()) {
      throw new HttpException(HTTP_UNSUPPORTED_TYPE, "Send the settings as application/json.");
    }
    byte[] body = exchange.getRequestBody().readNBytes(MAX_BODY_BYTES + 1);
    if (body.length > MAX_BODY_BYTES) {
      throw new HttpException(
          HTTP_ENTITY_TOO_LARGE, "The body is over " + Text.count(MAX_BODY_BYTES, "byte") + ".");
    }
    JsonNode object;
    try {
      object = Json.MAPPER.readTree(new String(body, UTF_8));
    } catch (JsonProcessingException e) {
      throw new HttpException(
          HTTP_BAD_REQUEST, "The body is not valid JSON: " + Text.line(e.getOriginalMessage()));
    }
    if (!object.isObject()) {
      throw new HttpException(
          HTTP_BAD_REQUEST, "The body must be an object of settings and values.");
    }
    Map<String, String> settings = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> entry : object.properties()) {
      if (entry.getValue().isContainerNode() || entry.getValue().isNull()) {
        throw new HttpException(
            HTTP_BAD_REQUEST, Text.line(entry.getKey()) + " must be a string, number or boolean.");
      }
      settings.put(entry.getKey(), entry.getValue().asText());
    }
    return settings;
  }

  private static void allow(List<String> methods, HttpExchange exchange) throws HttpException {
    if (!methods.contains(exchange.getRequestMethod())) {
      exchange.getResponseHeaders().set("Allow", String.join(", ", methods));
      throw new HttpException(HTTP_BAD_METHOD, "Use " + methods.get(0) + " here.");
    }
  }

  /** Returns a parameter of the query, or the empty string. */
  private static String parameter(HttpExchange exchange, String name) {
    String query = Objects.requireNonNullElse(exchange.getRequestURI().getRawQuery(), "");
    Matcher pair = Pattern.compile("(?:^|&)" + name + "=([^&]*)").matcher(query);
    return pair.find() ? URLDecoder.decode(pair.group(1), UTF_8) : "";
  }

  private static long number(HttpExchange exchange, String name, long absent) throws HttpException {
    String text = parameter(exchange, name);
    if (!text.matches("\\d{0,18}")) {
      throw new HttpException(HTTP_BAD_REQUEST, name + " must be a whole number, 0 or more.");
    }
    return text.isEmpty() ? absent : Long.parseLong(text);
  }
}
