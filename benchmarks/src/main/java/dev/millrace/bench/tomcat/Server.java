package dev.millrace.bench.tomcat;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.tomcat.MillraceTomcatExecutor;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.catalina.Context;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;
import org.apache.coyote.AbstractProtocol;

/** A Tomcat in a JVM of its own, so that neither executor shapes the other's compiled code. */
final class Server implements AutoCloseable {
  private static final String HOST = "127.0.0.1";

  /** Whose executor serves the requests. */
  enum Contender {
    MILLRACE,
    TOMCAT
  }

  /** What a request does. */
  enum Handler {
    TRIVIAL("Trivial", 0),
    WAITING("Waits 5 ms", 5);

    final String title;
    final int waitMillis;

    Handler(String title, int waitMillis) {
      this.title = title;
      this.waitMillis = waitMillis;
    }
  }

  private final Process process;
  private final String port;

  /** Starts the JVM, and waits until it listens. */
  Server(Contender contender, Path folder) throws IOException {
    Path base = Files.createDirectories(folder.resolve(contender.name()));
    Path log = base.resolve("server.log");
    process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xms512m",
                "-Xmx512m",
                "-cp",
                System.getProperty("java.class.path"),
                Server.class.getName(),
                contender.name(),
                base.toString())
            .redirectError(log.toFile())
            .start();
    String line = process.inputReader(UTF_8).readLine();
    if (line == null) {
      throw new IOException("Tomcat did not start. See " + log);
    }
    port = line;
  }

  String url(Handler handler) {
    return "http://" + HOST + ":" + port + "/" + handler;
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  /** Prints its port, and serves until its input ends, so that it cannot outlive the benchmark. */
  public static void main(String[] args) throws IOException, LifecycleException {
    Tomcat tomcat = new Tomcat();
    tomcat.setBaseDir(args[1]);
    tomcat.setPort(0);
    Connector connector = tomcat.getConnector();
    connector.setProperty("address", HOST);
    connector.setProperty("maxKeepAliveRequests", "-1");
    if (Contender.valueOf(args[0]) == Contender.MILLRACE) {
      var own = (AbstractProtocol<?>) connector.getProtocolHandler();
      var executor = new MillraceTomcatExecutor();
      executor.setMinSpareThreads(own.getMinSpareThreads());
      executor.setMaxThreads(own.getMaxThreads());
      executor.attachTo(connector);
    }
    Context root = tomcat.addContext("", null);
    for (Handler handler : Handler.values()) {
      Tomcat.addServlet(root, handler.name(), new Greeting(handler)).addMapping("/" + handler);
    }
    tomcat.start();
    System.out.println(connector.getLocalPort());
    System.in.readAllBytes();
    System.exit(0);
  }

  private static final class Greeting extends HttpServlet {
    private static final long serialVersionUID = 1;
    private static final byte[] BODY = "Hello".getBytes(UTF_8);

    private final Handler handler;

    Greeting(Handler handler) {
      this.handler = handler;
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
        throws IOException {
      try {
        if (handler.waitMillis > 0) {
          Thread.sleep(handler.waitMillis);
        }
      } catch (InterruptedException e) {
        throw new InterruptedIOException();
      }
      response.setContentLength(BODY.length);
      response.getOutputStream().write(BODY);
    }
  }
}
