package dev.millrace.tomcat;

import static dev.millrace.tomcat.TestServer.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.tomcat.Client.Reply;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.apache.catalina.Container;
import org.apache.catalina.Lifecycle;
import org.apache.catalina.Server;
import org.apache.catalina.Service;
import org.apache.catalina.core.StandardContext;
import org.apache.catalina.startup.Catalina;
import org.apache.catalina.startup.Tomcat;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("Catalina replaces the standard streams")
class ServerXmlTest {
  private final CompletableFuture<Thread> worker = new CompletableFuture<>();
  private final CountDownLatch released = new CountDownLatch(1);
  @TempDir private Path folder;
  private Server server;
  private Service service;

  private void load(String from, String to) throws Exception {
    String xml = Files.readString(Path.of(getClass().getResource("/server.xml").toURI()));
    Catalina catalina = new Catalina();
    catalina.setUseNaming(false);
    Path conf = Files.createDirectories(TestServer.HOME.resolve("conf"));
    Files.writeString(conf.resolve("server.xml"), xml.replace(from, to));
    PrintStream out = System.out;
    PrintStream err = System.err;
    catalina.load();
    System.setOut(out);
    System.setErr(err);
    server = catalina.getServer();
    server.setCatalinaBase(folder.toFile());
    service = server.findService("Catalina");
  }

  private MillraceTomcatExecutor start() throws Exception {
    load("", "");
    StandardContext root = new StandardContext();
    root.setPath("");
    root.addLifecycleListener(new Tomcat.FixContextListener());
    TestServer.Handler hold =
        (request, response) -> {
          worker.complete(Thread.currentThread());
          released.await();
        };
    // At each start, since a context forgets its servlets when it stops.
    root.addLifecycleListener(
        event -> {
          if (event.getType().equals(Lifecycle.BEFORE_START_EVENT)) {
            Tomcat.addServlet(root, "hold", TestServer.servlet(hold)).addMapping("/");
          }
        });
    host().addChild(root);
    server.start();
    return (MillraceTomcatExecutor) service.getExecutor("web");
  }

  private Container host() {
    return service.getContainer().findChild("localhost");
  }

  private Client connect() throws Exception {
    return new Client(service.findConnectors()[0].getLocalPort());
  }

  @AfterEach
  void stop() throws Exception {
    released.countDown();
    server.stop();
    server.destroy();
  }

  @Test
  void everyAttributeReachesThePoolAndTheValve() throws Exception {
    MillraceTomcatExecutor executor = start();

    try (Client first = connect().send("/");
        Client second = connect()) {
      Thread thread = worker.get();
      assertThat(thread.getName()).isEqualTo("web-1");
      assertThat(thread.isDaemon()).isFalse();
      assertThat(thread.getPriority()).isEqualTo(4);
      assertThat(executor.pool().settings().asMap())
          .containsEntry("core-threads", "0")
          .containsEntry("max-threads", "1")
          .containsEntry("keep-alive", "45s")
          .containsEntry("queue-capacity", "0")
          .containsEntry("auto-size", "true");

      Reply excess = second.get("/");
      assertThat(excess.status()).isEqualTo(503);
      assertThat(excess.headers()).containsEntry("Retry-After", "7");

      released.countDown();
      assertThat(first.read().status()).isEqualTo(200);
    }
  }

  @Test
  void tomcatsOwnListenerHasTheThreadsRenewed() throws Exception {
    start();
    released.countDown();
    try (Client client = connect()) {
      client.get("/");
    }

    host().removeChild(host().findChild(""));

    eventually().until(() -> !worker.get().isAlive());
  }

  @Test
  void wholeServerCanBeStoppedAndStartedAgain() throws Exception {
    MillraceTomcatExecutor executor = start();
    released.countDown();

    server.stop();
    server.start();

    try (Client client = connect()) {
      assertThat(client.get("/").status()).isEqualTo(200);
    }
    assertThat(worker.get().getName()).isEqualTo("web-1");
    assertThat(executor.pool().settings().asMap()).containsEntry("when-full", "fallback");
  }

  @Test
  void badAttributeStopsTheServerFromStarting() throws Exception {
    load("maxThreads=\"1\"", "maxThreads=\"-5\"");

    assertThatThrownBy(server::start)
        .hasMessage("Executor \"web\" cannot start: maxThreads must be 1 or more, but was -5");
  }
}
