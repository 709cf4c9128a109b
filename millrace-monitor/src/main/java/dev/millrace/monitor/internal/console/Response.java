package dev.millrace.monitor.internal.console;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import dev.millrace.monitor.internal.support.Json;
import java.io.IOException;
import java.net.HttpURLConnection;

/** An HTTP response of the console, which is sent with its security headers. */
final class Response {
  private static final String CONTENT_SECURITY_POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
          + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
          + " require-trusted-types-for 'script'";

  private final int status;
  private final String mediaType;
  private final byte[] body;

  Response(int status, String mediaType, byte[] body) {
    this.status = status;
    this.mediaType = mediaType;
    this.body = body;
  }

  static Response json(int status, JsonNode body) throws IOException {
    return new Response(status, Json.MEDIA_TYPE, Json.MAPPER.writeValueAsBytes(body));
  }

  /**
   * Says that the request had no effect. The page takes only this for a refusal: after any other
   * error, which may be a proxy's, a write may have been made.
   */
  static Response refusal(HttpException why) throws IOException {
    return json(why.status, Json.object().put("error", why.getMessage()).put("refused", true));
  }

  static Response failure(int status, String message) throws IOException {
    return json(status, Json.object().put("error", message).put("refused", false));
  }

  void sendTo(HttpExchange exchange) throws IOException {
    Headers headers = exchange.getResponseHeaders();
    headers.set("Content-Type", mediaType);
    headers.set("Content-Security-Policy", CONTENT_SECURITY_POLICY);
    headers.set("Cross-Origin-Resource-Policy", "same-origin");
    headers.set("X-Content-Type-Options", "nosniff");
    headers.set("Referrer-Policy", "same-origin");
    headers.set("Cache-Control", "no-store");
    if (status == HttpURLConnection.HTTP_UNAUTHORIZED) {
      headers.set("WWW-Authenticate", "Bearer");
    }
    if (exchange.getRequestMethod().equals("HEAD")) {
      exchange.sendResponseHeaders(status, -1);
    } else {
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body);
    }
  }
}
