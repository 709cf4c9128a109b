package dev.millrace.agent;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Reads and writes the console of an {@link AgentJvm}, as its page does. */
public record ConsoleApi(URI uri, String token) {
  private static final HttpClient HTTP = HttpClient.newHttpClient();
  private static final ObjectMapper JSON = new ObjectMapper();

  public JsonNode get(String path) throws IOException, InterruptedException {
    HttpResponse<String> response = send(HttpRequest.newBuilder(uri.resolve(path)));
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return JSON.readTree(response.body());
  }

  public HttpResponse<String> post(String path, Map<String, ?> body)
      throws IOException, InterruptedException {
    return send(
        HttpRequest.newBuilder(uri.resolve(path))
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(JSON.writeValueAsString(body))));
  }

  /** Returns whether the run was still under way. */
  public boolean interrupt(String pool, String run) throws IOException, InterruptedException {
    HttpResponse<String> response = post(pool + "/interrupt", Map.of("run", run));
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return JSON.readTree(response.body()).get("interrupted").asBoolean();
  }

  private HttpResponse<String> send(HttpRequest.Builder request)
      throws IOException, InterruptedException {
    return HTTP.send(
        request.header("Authorization", "Bearer " + token).build(),
        HttpResponse.BodyHandlers.ofString());
  }

  /** Returns the rows of the list. */
  public List<JsonNode> pools() throws IOException, InterruptedException {
    return get("api/pools?limit=100000").get("pools").valueStream().toList();
  }

  public List<String> names() throws IOException, InterruptedException {
    return pools().stream().map(pool -> pool.get("name").asText()).toList();
  }

  /** Waits until exactly one pool has the name, and returns its path. */
  public String pathOf(String name) throws IOException, InterruptedException {
    AgentJvm.await().untilAsserted(() -> assertThat(names()).containsOnlyOnce(name));
    JsonNode row =
        pools().stream()
            .filter(pool -> pool.get("name").asText().equals(name))
            .findAny()
            .orElseThrow();
    return "api/pools/" + row.get("ref").asText();
  }

  /** Waits until the page of the one pool of this name passes the assertions, and returns it. */
  public JsonNode awaitPage(String name, Consumer<JsonNode> assertions)
      throws IOException, InterruptedException {
    String path = pathOf(name);
    JsonNode[] page = new JsonNode[1];
    AgentJvm.await()
        .untilAsserted(
            () -> {
              page[0] = get(path);
              assertions.accept(page[0]);
            });
    return page[0];
  }
}
