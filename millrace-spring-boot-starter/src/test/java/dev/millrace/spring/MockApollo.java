package dev.millrace.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.StringReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Executors;

/** Apollo's config service, as far as its client needs it: releases, and a long poll for news. */
final class MockApollo {
  private record Release(int id, String content) {}

  private record Notification(String namespaceName, int notificationId) {}

  private final Gson json = new Gson();
  private final HttpServer server;

  // Guarded by this.
  private final Map<String, Release> releases = new HashMap<>();
  private int lastId;

  MockApollo() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setExecutor(Executors.newCachedThreadPool());
    server.createContext("/configs/", this::sendRelease);
    server.createContext("/notifications/v2", this::sendNews);
    server.start();
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  synchronized void publish(String namespace, String content) {
    releases.put(namespace, new Release(++lastId, content));
    notifyAll();
  }

  private synchronized void sendRelease(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath();
    String namespace = path.substring(path.lastIndexOf('/') + 1);
    Release release = releases.get(namespace);
    Properties keys = new Properties();
    if (namespace.matches(".*\\.ya?ml")) {
      keys.setProperty("content", release.content());
    } else {
      keys.load(new StringReader(release.content()));
    }
    send(
        exchange,
        Map.of(
            "namespaceName", namespace, "releaseKey", "r" + release.id(), "configurations", keys));
  }

  /** Answers once a namespace is newer than the client's, or else with "not modified". */
  private synchronized void sendNews(HttpExchange exchange) throws IOException {
    String asked =
        exchange.getRequestURI().getRawQuery().replaceAll(".*notifications=([^&]*).*", "$1");
    Notification[] known = json.fromJson(URLDecoder.decode(asked, UTF_8), Notification[].class);
    int before = lastId;
    try {
      while (newerThan(known).isEmpty() && lastId == before) {
        wait();
      }
    } catch (InterruptedException e) {
      throw new IOException(e);
    }
    List<Notification> news = newerThan(known);
    if (news.isEmpty()) {
      // The client may have subscribed to another namespace since it asked.
      exchange.sendResponseHeaders(304, -1);
      exchange.close();
    } else {
      send(exchange, news);
    }
  }

  private List<Notification> newerThan(Notification[] known) {
    List<Notification> news = new ArrayList<>();
    for (Notification old : known) {
      int id = releases.get(old.namespaceName()).id();
      if (id > old.notificationId()) {
        news.add(new Notification(old.namespaceName(), id));
      }
    }
    return news;
  }

  private void send(HttpExchange exchange, Object body) throws IOException {
    byte[] bytes = json.toJson(body).getBytes(UTF_8);
    exchange.sendResponseHeaders(200, bytes.length);
    exchange.getResponseBody().write(bytes);
    exchange.close();
  }
}
