package dev.millrace.monitor.internal.console;

import static java.net.HttpURLConnection.HTTP_BAD_METHOD;
import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;
import static java.net.HttpURLConnection.HTTP_ENTITY_TOO_LARGE;
import static java.net.HttpURLConnection.HTTP_UNSUPPORTED_TYPE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import dev.millrace.monitor.internal.support.Json;
import dev.millrace.monitor.internal.support.Text;
import java.io.IOException;
import java.net.URLDecoder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the parts of one HTTP request, and refuses those that are malformed. */
final class Request {
  private static final Pattern JSON_TYPE = Pattern.compile("(?i)application/json\\s*(;.*)?");

  private final HttpExchange exchange;

  Request(HttpExchange exchange) {
    this.exchange = exchange;
  }

  String path() {
    return exchange.getRequestURI().getRawPath();
  }

  /** Returns who sent it, for the log. */
  String source() {
    return "console at " + exchange.getRemoteAddress().getAddress().getHostAddress();
  }

  void requireRead() throws HttpException {
    allow(List.of("GET", "HEAD"));
  }

  /** Passes all the guards of a write, and returns the keys and values of its body. */
  Map<String, String> requireWrite(Access access) throws IOException, HttpException {
    allow(List.of("POST"));
    access.checkWrite(exchange.getRequestHeaders());
    JsonNode object = readJson();
    if (!object.isObject()) {
      throw new HttpException(HTTP_BAD_REQUEST, "The body must be an object of keys and values.");
    }
    Map<String, String> values = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> entry : object.properties()) {
      if (entry.getValue().isContainerNode() || entry.getValue().isNull()) {
        throw new HttpException(
            HTTP_BAD_REQUEST, Text.line(entry.getKey()) + " must be a string, number or boolean.");
      }
      values.put(entry.getKey(), entry.getValue().asText());
    }
    return values;
  }

  /** Returns a parameter of the query, or the empty string. */
  String parameter(String name) {
    String query = Objects.requireNonNullElse(exchange.getRequestURI().getRawQuery(), "");
    Matcher pair = Pattern.compile("(?:^|&)" + name + "=([^&]*)").matcher(query);
    return pair.find() ? URLDecoder.decode(pair.group(1), UTF_8) : "";
  }

  long number(String name, long absent) throws HttpException {
    String text = parameter(name);
    if (!text.matches("\\d{0,18}")) {
      throw new HttpException(HTTP_BAD_REQUEST, name + " must be a whole number, 0 or more.");
    }
    return text.isEmpty() ? absent : Long.parseLong(text);
  }

  private void allow(List<String> methods) throws HttpException {
    if (!methods.contains(exchange.getRequestMethod())) {
      exchange.getResponseHeaders().set("Allow", String.join(", ", methods));
      throw new HttpException(HTTP_BAD_METHOD, "Use " + methods.get(0) + " here.");
    }
  }

  private JsonNode readJson() throws IOException, HttpException {
    String type = exchange.getRequestHeaders().getFirst("Content-Type");
    if (type == null || !JSON_TYPE.matcher(type).matches()) {
      throw new HttpException(HTTP_UNSUPPORTED_TYPE, "Send the body as application/json.");
    }
    byte[] body = exchange.getRequestBody().readNBytes(Routes.MAX_BODY_BYTES + 1);
    if (body.length > Routes.MAX_BODY_BYTES) {
      throw new HttpException(
          HTTP_ENTITY_TOO_LARGE,
          "The body is over " + Text.count(Routes.MAX_BODY_BYTES, "byte") + ".");
    }
    try {
      return Json.MAPPER.readTree(new String(body, UTF_8));
    } catch (JsonProcessingException e) {
      throw new HttpException(
          HTTP_BAD_REQUEST, "The body is not valid JSON: " + Text.line(e.getOriginalMessage()));
    }
  }
}
