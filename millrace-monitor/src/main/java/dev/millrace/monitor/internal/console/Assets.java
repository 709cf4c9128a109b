package dev.millrace.monitor.internal.console;

import static java.net.HttpURLConnection.HTTP_OK;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The files of the console's page. Only those listed here are served. */
public final class Assets {
  private static final String OURS = "/dev/millrace/monitor/console/";
  private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";

  private static final List<String> RESOURCES =
      List.of(
          OURS + "console.css",
          OURS + "icon.svg",
          OURS + "api.js",
          OURS + "app.js",
          OURS + "charts.js",
          OURS + "dom.js",
          OURS + "events.js",
          OURS + "format.js",
          OURS + "list.js",
          OURS + "pool.js",
          OURS + "running.js",
          OURS + "settings.js",
          UPLOT + "uPlot.iife.min.js",
          UPLOT + "uPlot.min.css");

  private static final Map<String, String> MEDIA_TYPES =
      Map.of(
          "html", "text/html; charset=utf-8",
          "css", "text/css; charset=utf-8",
          "js", "text/javascript; charset=utf-8",
          "svg", "image/svg+xml");

  private Assets() {}

  /** Reads them all, and returns them by the path of their URL. */
  public static Map<String, Response> load() {
    Map<String, Response> byPath = new HashMap<>();
    byPath.put("/", read(OURS + "index.html"));
    for (String resource : RESOURCES) {
      byPath.put(resource.substring(resource.lastIndexOf('/')), read(resource));
    }
    return Map.copyOf(byPath);
  }

  private static Response read(String resource) {
    // Our module's resources are hidden from the loader, and the WebJar may be another module.
    try (InputStream in =
        resource.startsWith(OURS)
            ? Assets.class.getResourceAsStream(resource)
            : Assets.class.getClassLoader().getResourceAsStream(resource.substring(1))) {
      if (in == null) {
        throw new IllegalStateException("The console needs " + resource + " on the class path");
      }
      String extension = resource.substring(resource.lastIndexOf('.') + 1);
      return new Response(HTTP_OK, MEDIA_TYPES.getOrDefault(extension, ""), in.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException("The console could not read " + resource, e);
    }
  }
}
