package dev.millrace.monitor.internal.console;

import static java.net.HttpURLConnection.HTTP_OK;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The files of the console's page. Only those listed here are served. */
public final class Assets {
  private static final String OURS = "/dev/millrace/monitor/console/";
  private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";

  private static final List<String> RESOURCES =
      List.of(
          OURS + "console.css",
          OURS + "kinds.css",
          OURS + "list.css",
          OURS + "pool.css",
          OURS + "settings.css",
          OURS + "top.css",
          OURS + "index.html",
          OURS + "api.js",
          OURS + "app.js",
          OURS + "apply.js",
          OURS + "charts.js",
          OURS + "dom.js",
          OURS + "events.js",
          OURS + "format.js",
          OURS + "interrupt.js",
          OURS + "kinds.js",
          OURS + "list.js",
          OURS + "pool.js",
          OURS + "restart.js",
          OURS + "running.js",
          OURS + "settings.js",
          OURS + "icon.svg",
          UPLOT + "uPlot.iife.min.js",
          UPLOT + "uPlot.min.css");

  private static final Map<String, String> MEDIA_TYPES =
      Map.of(
          "html", "text/html; charset=utf-8",
          "css", "text/css; charset=utf-8",
          "js", "text/javascript; charset=utf-8",
          "svg", "image/svg+xml");

  private final Map<String, Response> read = new ConcurrentHashMap<>();

  /** Reads nothing yet, but fails now if the class path lacks the charts' library. */
  public Assets() {
    String library = UPLOT + "uPlot.min.css";
    try {
      open(library).close();
    } catch (IOException e) {
      throw unreadable(library, e);
    }
  }

  /** Returns the file with that path in its URL, if there is one. */
  @Nullable Response at(String path) {
    String name = path.equals("/") ? "/index.html" : path;
    for (String resource : RESOURCES) {
      if (resource.substring(resource.lastIndexOf('/')).equals(name)) {
        return read.computeIfAbsent(resource, Assets::load);
      }
    }
    return null;
  }

  private static Response load(String resource) {
    try (InputStream in = open(resource)) {
      String extension = resource.substring(resource.lastIndexOf('.') + 1);
      return new Response(HTTP_OK, MEDIA_TYPES.getOrDefault(extension, ""), in.readAllBytes());
    } catch (IOException e) {
      throw unreadable(resource, e);
    }
  }

  private static InputStream open(String resource) {
    // Our module's resources are hidden from the loader, and the WebJar may be another module.
    InputStream in =
        resource.startsWith(OURS)
            ? Assets.class.getResourceAsStream(resource)
            : Assets.class.getClassLoader().getResourceAsStream(resource.substring(1));
    if (in == null) {
      throw new IllegalStateException("The console needs " + resource + " on the class path");
    }
    return in;
  }

  private static UncheckedIOException unreadable(String resource, IOException cause) {
    return new UncheckedIOException("The console could not read " + resource, cause);
  }
}
