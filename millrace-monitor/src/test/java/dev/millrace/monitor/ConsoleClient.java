package dev.millrace.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.monitor.internal.support.Json;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;

/** Sends requests over a plain socket, since the JDK's clients will not set Host or Origin. */
record ConsoleClient(URI uri, Map<String, String> headers) {
  record Reply(int status, String head, String body) {
    JsonNode json() throws IOException {
      return Json.MAPPER.readTree(body);
    }
  }

  static ConsoleClient of(Console console) {
    return new ConsoleClient(
        console.uri(),
        Map.of("Host", console.uri().getAuthority(), "Content-Type", "application/json"));
  }

  ConsoleClient with(String header, String value) {
    Map<String, String> more = new HashMap<>(headers);
    more.put(header, value);
    return new ConsoleClient(uri, more);
  }

  Socket connect() throws IOException {
    Socket socket = new Socket(uri.getHost(), uri.getPort());
    socket.setSoTimeout(20_000);
    return socket;
  }

  Reply get(String target) throws IOException {
    return send("GET", target, "");
  }

  Reply send(String method, String target, String body) throws IOException {
    StringBuilder request = new StringBuilder(method + " " + target + " HTTP/1.1\r\n");
    with("Connection", "close")
        .with("Content-Length", Integer.toString(body.getBytes(UTF_8).length))
        .headers
        .forEach((name, value) -> request.append(name + ": " + value + "\r\n"));
    try (Socket socket = connect()) {
      socket.getOutputStream().write((request + "\r\n" + body).getBytes(UTF_8));
      String[] parts =
          new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
      return new Reply(Integer.parseInt(parts[0].substring(9, 12)), parts[0], parts[1]);
    }
  }
}
