package dev.millrace.bench.routes;

import dev.millrace.bench.measure.ChildJvm;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** A {@link Shop} in a JVM of its own. */
final class ShopJvm implements AutoCloseable {
  /** What the application runs on. */
  enum Setup {
    PLAIN(
        "Plain Boot", "spring.autoconfigure.exclude=dev.millrace.spring.MillraceAutoConfiguration"),
    STARTER("The starter", "millrace.tomcat.isolate-routes=false"),
    ISOLATED("The starter, `isolate-routes`", "millrace.tomcat.isolate-routes=true");

    final String title;
    private final String property;

    Setup(String title, String property) {
      this.title = title;
      this.property = property;
    }
  }

  final Setup setup;
  private final ChildJvm jvm;
  private final int port;

  /** Starts the JVM, and waits until it listens. Tomcat keeps its files in the given folder. */
  ShopJvm(Setup setup, Path folder) throws IOException {
    this.setup = setup;
    jvm =
        new ChildJvm(
            List.of(
                "-Xms512m",
                "-Xmx512m",
                "-Djava.io.tmpdir=" + folder,
                "-cp",
                System.getProperty("java.class.path")),
            Shop.class,
            "--server.address=" + Shop.HOST,
            "--server.port=0",
            "--spring.main.banner-mode=off",
            "--logging.level.root=warn",
            "--" + setup.property);
    port = (int) jvm.readNumber();
  }

  String url(String route) {
    return "http://" + Shop.HOST + ":" + port + route;
  }

  void makeDatabaseSick() throws IOException {
    jvm.send("sick");
  }

  @Override
  public void close() {
    jvm.close();
  }
}
