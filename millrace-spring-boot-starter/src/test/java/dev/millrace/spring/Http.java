package dev.millrace.spring;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.concurrent.CompletableFuture;
import org.springframework.context.ApplicationContext;

/** A client of one server that a test has started on loopback. */
record Http(int port) {
  private static final HttpClient CLIENT =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(HttpClient.Builder.NO_PROXY)
          .build();

  static Http of(ApplicationContext app) {
    return new Http(app.getEnvironment().getRequiredProperty("local.server.port", int.class));
  }

  HttpRequest.Builder to(String path) {
    return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path));
  }

  CompletableFuture<HttpResponse<String>> send(HttpRequest.Builder request) {
    return CLIENT.sendAsync(request.build(), BodyHandlers.ofString());
  }

  HttpResponse<String> get(String path) {
    return send(to(path)).join();
  }

  HttpResponse<String> post(String path, String json) {
    return send(to(path)
            .header("Content-Type", "application/json")
            .POST(BodyPublishers.ofString(json)))
        .join();
  }

  JsonNode json(String path) throws IOException {
    return new ObjectMapper().readTree(get(path).body());
  }
}
