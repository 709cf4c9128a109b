package dev.millrace.tomcat;

import static dev.millrace.tomcat.TestServer.eventually;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.tomcat.Client.Reply;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.catalina.LifecycleException;
import org.apache.coyote.http2.Http2Protocol;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The pool has one thread and one place in its queue. */
class OverloadTest extends ServerTest {
  private final OverloadValve valve = new OverloadValve();
  private final CompletableFuture<AsyncContext> suspended = new CompletableFuture<>();

  @BeforeEach
  void makeItSmall() {
    executor.setMaxThreads(1);
    executor.setMaxQueueSize(1);
    server.route("/async", (request, response) -> suspended.complete(request.startAsync()));
  }

  private void startWithValve() throws LifecycleException {
    server.tomcat.getEngine().getPipeline().addValve(valve);
    server.tomcat.start();
  }

  private Client suspendARequestAndFill() throws Exception {
    startWithValve();
    Client client = server.connect().send("/async");
    suspended.get();
    server.fill();
    return client;
  }

  @Test
  void withoutTheValveTheConnectionIsDropped() throws Exception {
    server.tomcat.start();
    server.fill();

    assertThatIOException()
        .isThrownBy(() -> server.connect().get("/thread"))
        .isNotInstanceOf(SocketTimeoutException.class);
    assertThat(executor.pool().stats().rejected()).isPositive();
  }

  @Test
  void everyExcessRequestGets503WhileAllThreadsAreStuck() throws Exception {
    AtomicInteger reached = new AtomicInteger();
    server.route("/count", (request, response) -> reached.incrementAndGet());
    startWithValve();
    server.fill();

    List<Client> excess = new ArrayList<>();
    for (int i = 0; i < 40; i++) {
      excess.add(server.connect().send("/count"));
    }

    for (Client client : excess) {
      Reply reply = client.read();
      assertThat(reply.status()).isEqualTo(503);
      assertThat(reply.headers()).containsEntry("Retry-After", "1");
    }
    assertThat(reached).hasValue(0);
    assertThat(Jmx.get(server, "type=Valve,name=OverloadValve", "refusedCount")).isEqualTo(40L);
    assertThat(Jmx.connectorThreads(server)).containsExactly(1, 1);
  }

  @Test
  void clientThatSendsAWholeUploadBeforeItReadsGets503() throws Exception {
    startWithValve();
    server.fill();
    Client upload = server.connect();
    upload.write("POST /thread HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000000\r\n\r\n");
    eventually().until(() -> valve.getRefusedCount() == 1);

    for (int i = 0; i < 1000; i++) {
      upload.write("x".repeat(1000));
    }

    assertThat(upload.read().status()).isEqualTo(503);
  }

  @ParameterizedTest
  @ValueSource(strings = {"keep-alive", "close"})
  void refusedUploadsThatStallDoNotHoldUpTheAnswers(String connection) throws Exception {
    startWithValve();
    server.fill();
    String head = "POST /thread HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\nConnection: ";

    for (int i = 0; i < 20; i++) {
      Client upload = server.connect().write(head + connection + "\r\n\r\n");
      assertThat(upload.read().status()).isEqualTo(503);
    }
  }

  @Test
  void acceptedRequestsFinishAndNewOnesAreServedAfterTheOverload() throws Exception {
    valve.setRetryAfter(-1);
    startWithValve();
    List<Client> accepted = server.fill();
    assertThat(server.connect().get("/thread").headers()).doesNotContainKey("Retry-After");

    server.release();

    assertThat(accepted.get(0).read().status()).isEqualTo(200);
    assertThat(accepted.get(1).read().status()).isEqualTo(200);
    server.awaitIdle();
    assertThat(server.connect().get("/thread").status()).isEqualTo(200);
  }

  @Test
  void keptAliveConnectionGets503OrIsLeftAlone() throws Exception {
    startWithValve();
    Client eager = server.connect();
    Client patient = server.connect();
    eager.get("/thread");
    server.awaitIdle();
    patient.get("/thread");
    Client queued = server.fill().get(1);

    assertThat(eager.get("/thread").status()).isEqualTo(503);

    server.release();
    queued.read();
    server.awaitIdle();
    assertThat(patient.get("/thread").status()).isEqualTo(200);
  }

  @Test
  void asyncRequestCompletesUnderOverload() throws Exception {
    Client client = suspendARequestAndFill();

    ((HttpServletResponse) suspended.get().getResponse()).setStatus(202);
    suspended.get().complete();

    assertThat(client.read().status()).isEqualTo(202);
    assertThat(client.get("/thread").status()).as("its next request").isEqualTo(503);
  }

  @Test
  void asyncRequestIsDispatchedUnderOverload() throws Exception {
    Client client = suspendARequestAndFill();

    suspended.get().dispatch("/thread");

    assertThat(client.read().body()).startsWith(server.name + "-exec-overflow-");
    assertThat(valve.getRefusedCount()).isZero();
  }

  @Test
  void asyncRequestRunsItsTaskUnderOverload() throws Exception {
    Client client = suspendARequestAndFill();

    suspended.get().start(suspended.get()::complete);

    assertThat(client.read().status()).isEqualTo(200);
  }

  @Test
  void asyncRequestTimesOutUnderOverload() throws Exception {
    Client client = suspendARequestAndFill();

    suspended.get().setTimeout(1);

    assertThat(client.read().status()).isEqualTo(500);
  }

  @Test
  void nonBlockingUploadIsReadToItsEndUnderOverload() throws Exception {
    var received = new ByteArrayOutputStream();
    server.route(
        "/upload",
        (request, response) -> {
          AsyncContext async = request.startAsync();
          request.getInputStream().setReadListener(new Upload(async, received));
        });
    startWithValve();
    Client client = server.connect();
    client.write("POST /upload HTTP/1.1\r\nHost: localhost\r\nContent-Length: 4\r\n\r\nab");
    eventually().until(() -> received.size() == 2);
    server.fill();

    assertThat(client.write("cd").read().status()).isEqualTo(200);
    assertThat(received.toString(US_ASCII)).isEqualTo("abcd");
  }

  private record Upload(AsyncContext async, ByteArrayOutputStream received)
      implements ReadListener {
    @Override
    public void onDataAvailable() throws IOException {
      ServletInputStream in = async.getRequest().getInputStream();
      while (!in.isFinished() && in.isReady()) {
        received.write(in.read());
      }
    }

    @Override
    public void onAllDataRead() {
      async.complete();
    }

    @Override
    public void onError(Throwable failure) {
      received.reset();
    }
  }

  @Test
  void http2StreamGets503() throws Exception {
    server.tomcat.getConnector().addUpgradeProtocol(new Http2Protocol());
    executor.setMaxQueueSize(100);
    startWithValve();
    String host = InetAddress.getLoopbackAddress().getHostAddress();
    int port = server.tomcat.getConnector().getLocalPort();
    var request =
        HttpRequest.newBuilder(new URI("http", null, host, port, "/thread", null, null)).build();
    var client = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
    assertThat(client.send(request, BodyHandlers.discarding()).statusCode()).isEqualTo(200);
    server.awaitIdle();
    server.hold(1);
    executor.setMaxQueueSize(0);

    var response = client.send(request, BodyHandlers.discarding());

    assertThat(response.version()).isEqualTo(HttpClient.Version.HTTP_2);
    assertThat(response.statusCode()).isEqualTo(503);
  }

  @Test
  void stillAnswers503AfterTheExecutorRestarts() throws Exception {
    startWithValve();
    executor.stop();
    executor.start();
    server.fill();

    assertThat(server.connect().get("/thread").status()).isEqualTo(503);
  }

  @Test
  void valveCanComeAndGoWhileTheServerRuns() throws Exception {
    server.tomcat.start();
    server.fill();

    server.tomcat.getEngine().getPipeline().addValve(valve);
    assertThat(server.connect().get("/thread").status()).isEqualTo(503);

    server.tomcat.getEngine().getPipeline().removeValve(valve);
    assertThatIOException().isThrownBy(() -> server.connect().get("/thread"));
  }

  @Test
  void valveOutsideTheEngineRefusesToStart() {
    server.tomcat.getHost().getPipeline().addValve(valve);

    assertThatThrownBy(valve::start).hasMessageContaining("must be in the Engine");
  }

  @Test
  void valveWithoutOurExecutorRefusesToStart() {
    server.tomcat.getService().removeExecutor(executor);
    server.protocol().setExecutor(null);
    server.tomcat.getEngine().getPipeline().addValve(valve);

    assertThatThrownBy(valve::start).hasMessageContaining("needs a MillraceTomcatExecutor");
  }
}
