package dev.millrace.tomcat;

import static dev.millrace.tomcat.TestServer.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.servlet.AsyncContext;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.apache.catalina.Context;
import org.apache.catalina.Server;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UndeployTest extends ServerTest {
  @BeforeEach
  void keepEveryThread() {
    executor.setMinSpareThreads(1);
    executor.setMaxIdleTime(Integer.MAX_VALUE);
  }

  @ParameterizedTest
  @ValueSource(strings = {"thread-local", "inherited", "context-loader", "unread-failure"})
  void loaderIsCollectedWhateverTheApplicationLeft(String leak) throws Exception {
    var loader = deployAndAsk(leak);
    long pool = executor.pool().id();

    undeploy();

    awaitCollection(loader);
    assertThat(server.connect().get("/thread").status()).isEqualTo(200);
    assertThat(executor.pool().id()).isEqualTo(pool);
  }

  @Test
  void threadThatTheApplicationStartedInheritsNothingEvenWithoutRenewal() throws Exception {
    executor.setThreadRenewalDelay(-1);
    var loader = deployAndAsk("new-thread");
    List<Thread> workers = server.workers();

    undeploy();

    awaitCollection(loader);
    assertThat(workers).hasSizeGreaterThan(1).allMatch(Thread::isAlive);
  }

  @Test
  void withoutRenewalAThreadLocalKeepsTheLoaderUntilTheExecutorStops() throws Exception {
    executor.setThreadRenewalDelay(-1);
    var loader = deployAndAsk("thread-local");

    undeploy();
    System.gc();
    assertThat(loader.get()).isNotNull();

    executor.stop();
    awaitCollection(loader);
  }

  @Test
  void busyThreadFinishesItsRequestAndIsRenewedAfterwards() throws Exception {
    executor.setMaxThreads(1);
    var loader = deployAndAsk("inherited");
    List<Client> clients = server.fill();

    undeploy();
    server.release();

    assertThat(clients.get(0).read().body()).endsWith("-exec-1");
    assertThat(clients.get(1).read().body()).endsWith("-exec-2");
    awaitCollection(loader);
  }

  @Test
  void overflowThreadsAreRenewedToo() throws Exception {
    executor.setMaxThreads(1);
    executor.setMaxQueueSize(1);
    server.tomcat.getEngine().getPipeline().addValve(new OverloadValve());
    var loader = deploy();
    Client client = server.connect().send("/app/?suspend");
    eventually().until(() -> suspended() != null);
    server.fill();
    suspended().dispatch("/?thread-local");
    assertThat(client.read().status()).isEqualTo(200);

    undeploy();
    server.release();

    awaitCollection(loader);
  }

  @Test
  void executorThatJoinsARunningServerIsRenewedToo() throws Exception {
    Server running = server.tomcat.getServer();
    Arrays.stream(running.findLifecycleListeners()).forEach(running::removeLifecycleListener);
    deploy();
    Connector connector = server.tomcat.getConnector();
    connector.stop();
    executor.attachTo(connector);
    connector.start();
    Thread worker = executor.submit(Thread::currentThread).get();

    undeploy();

    eventually().until(() -> !worker.isAlive());
  }

  private AsyncContext suspended() {
    return (AsyncContext) application().getServletContext().getAttribute("async");
  }

  private WeakReference<ClassLoader> deployAndAsk(String leak) throws Exception {
    var loader = deploy();
    assertThat(server.connect().get("/app/?" + leak).status()).isEqualTo(200);
    server.awaitIdle();
    return loader;
  }

  private WeakReference<ClassLoader> deploy() throws Exception {
    Context context = server.tomcat.addContext("/app", writeApplication().toString());
    var wrapper = Tomcat.addServlet(context, "leaky", LeakyServlet.class.getName());
    wrapper.setAsyncSupported(true);
    wrapper.addMapping("/");
    server.tomcat.start();
    context.getServletContext().setAttribute("executor", executor);
    ClassLoader loader = context.getLoader().getClassLoader();
    assertThat(loader.loadClass(LeakyServlet.class.getName()).getClassLoader()).isSameAs(loader);
    return new WeakReference<>(loader);
  }

  private Path writeApplication() throws IOException {
    Path application = folder.resolve("app");
    Path classes = application.resolve("WEB-INF/classes/dev/millrace/tomcat");
    try (InputStream bytes = getClass().getResourceAsStream("LeakyServlet.class")) {
      Files.copy(bytes, Files.createDirectories(classes).resolve("LeakyServlet.class"));
    }
    return application;
  }

  private Context application() {
    return (Context) server.tomcat.getHost().findChild("/app");
  }

  private void undeploy() {
    server.tomcat.getHost().removeChild(application());
  }

  private static void awaitCollection(WeakReference<ClassLoader> loader) {
    eventually()
        .pollDelay(Duration.ofMillis(10))
        .pollInterval(Duration.ofMillis(250))
        .until(
            () -> {
              System.gc();
              return loader.refersTo(null);
            });
  }
}
