package dev.millrace.tomcat;

import static org.awaitility.Awaitility.await;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.catalina.Context;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.startup.CatalinaBaseConfigurationSource;
import org.apache.catalina.startup.Tomcat;
import org.apache.coyote.AbstractProtocol;
import org.apache.tomcat.util.file.ConfigFileLoader;
import org.awaitility.core.ConditionFactory;

/** An embedded Tomcat on loopback. {@code /thread} names its worker, and {@code /hold} keeps it. */
final class TestServer implements AutoCloseable {
  interface Handler {
    void handle(HttpServletRequest request, HttpServletResponse response) throws Exception;
  }

  static final Path HOME = Path.of("target", "catalina").toAbsolutePath();
  private static final AtomicInteger SERVERS = new AtomicInteger();

  static {
    // Servers that start side by side would race to make the folder, and Tomcat fails the loser.
    try {
      Files.createDirectories(HOME);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    // Tomcat fixes these once in a JVM, and would take the first test's temporary folder.
    System.setProperty("catalina.home", HOME.toString());
    ConfigFileLoader.setSource(new CatalinaBaseConfigurationSource(HOME.toFile(), null));
  }

  /** The engine's name, its JMX domain, and the start of its workers' names. */
  final String name = "server" + SERVERS.incrementAndGet();

  final Tomcat tomcat = new Tomcat();
  final MillraceTomcatExecutor executor = new MillraceTomcatExecutor();
  final Context root;

  private final List<Client> clients = new ArrayList<>();
  private final Semaphore held = new Semaphore(0);
  private final CountDownLatch released = new CountDownLatch(1);

  TestServer(Path folder) {
    tomcat.setBaseDir(folder.toString());
    tomcat.getEngine().setName(name);
    tomcat.setPort(0);
    tomcat.getConnector().setProperty("address", InetAddress.getLoopbackAddress().getHostAddress());
    executor.setName(name);
    executor.setNamePrefix(name + "-exec-");
    executor.attachTo(tomcat.getConnector());
    root = tomcat.addContext("", null);
    route("/thread", (request, response) -> nameThread(response));
    route(
        "/hold",
        (request, response) -> {
          held.release();
          released.await();
          nameThread(response);
        });
  }

  static ConditionFactory eventually() {
    return await()
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofSeconds(30));
  }

  static void nameThread(HttpServletResponse response) throws IOException {
    String thread = Thread.currentThread().getName();
    response.setContentLength(thread.length());
    response.getOutputStream().print(thread);
  }

  static HttpServlet servlet(Handler handler) {
    return new HttpServlet() {
      @Override
      protected void service(HttpServletRequest request, HttpServletResponse response)
          throws ServletException {
        try {
          handler.handle(request, response);
        } catch (Exception e) {
          throw new ServletException(e);
        }
      }
    };
  }

  void route(String path, Handler handler) {
    var wrapper = Tomcat.addServlet(root, path, servlet(handler));
    wrapper.setAsyncSupported(true);
    wrapper.addMapping(path);
  }

  AbstractProtocol<?> protocol() {
    return (AbstractProtocol<?>) tomcat.getConnector().getProtocolHandler();
  }

  Client connect() throws IOException {
    Client client = new Client(tomcat.getConnector().getLocalPort());
    clients.add(client);
    return client;
  }

  /** Sends requests that each keep a worker, and waits until they do. */
  List<Client> hold(int requests) throws IOException, InterruptedException {
    List<Client> holding = new ArrayList<>();
    for (int i = 0; i < requests; i++) {
      holding.add(connect().send("/hold"));
      held.acquire();
    }
    return holding;
  }

  /** Keeps the only worker and queues a request behind it. Returns those two clients. */
  List<Client> fill() throws IOException, InterruptedException {
    awaitIdle();
    Client running = hold(1).get(0);
    Client queued = connect().send("/thread");
    eventually().until(() -> executor.getQueueSize() == 1);
    return List.of(running, queued);
  }

  void release() {
    released.countDown();
  }

  void awaitIdle() {
    eventually().until(() -> executor.getActiveCount() == 0);
  }

  List<Thread> workers() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith(name + "-exec-"))
        .toList();
  }

  @Override
  public void close() throws IOException, LifecycleException {
    release();
    tomcat.stop();
    tomcat.destroy();
    for (Client client : clients) {
      client.close();
    }
    eventually().until(() -> workers().isEmpty());
  }
}
