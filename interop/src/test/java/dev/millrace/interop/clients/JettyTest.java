package dev.millrace.interop.clients;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadPoolExecutor;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.thread.ExecutorThreadPool;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Jetty replaces the thread factory, starts threads ahead, reads the counters, and keeps some
 * threads for good: its acceptor and its selector are tasks that never end.
 */
class JettyTest extends ClientContract {
  private ThreadPoolExecutor pool;
  private ExecutorThreadPool threads;
  private Server server;
  private ServerConnector connector;

  @AfterEach
  void stop() throws Exception {
    server.stop();
  }

  @Test
  void requestsAreServedOnThreadsThatJettyNamed() throws Exception {
    serve(door.ample(), () -> Thread.currentThread().getName());

    for (int i = 0; i < 20; i++) {
      assertThat(replyTo(request())).startsWith("HTTP/1.1 200").contains("\r\n\r\nweb-");
    }
  }

  @Test
  void blockedRequestsDoNotKeepOthersOut() throws Exception {
    CountDownLatch allInside = new CountDownLatch(4);
    serve(
        door.ample(),
        () -> {
          allInside.countDown();
          allInside.await();
          return "together";
        });

    List<Socket> requests = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      requests.add(request());
    }

    for (Socket request : requests) {
      assertThat(replyTo(request)).endsWith("together");
    }
  }

  @Test
  void jettySeesHowBusyThePoolIsAndCanResizeIt() throws Exception {
    serve(door.fixed(8, 10), () -> "");

    assertThat(threads.getThreads()).isGreaterThanOrEqualTo(threads.getMinThreads());
    eventually(() -> threads.getThreads() - threads.getIdleThreads() == 2);

    for (int i = 0; i < 7; i++) {
      threads.execute(new Sleeper());
    }
    eventually(() -> threads.getThreads() == 8 && threads.getIdleThreads() == 0);
    assertThat(threads.isLowOnThreads()).isTrue();
    assertThat(threads.dump()).contains("web-");

    threads.setMaxThreads(7);
    assertThat(List.of(pool.getCorePoolSize(), pool.getMaximumPoolSize())).containsOnly(7);
  }

  @Test
  void stoppingTheServerEndsThePool() throws Exception {
    serve(door.ample(), () -> "");
    replyTo(request());

    server.stop();
    threads.join();

    assertThat(pool.isTerminated()).isTrue();
  }

  private void serve(ThreadPoolExecutor executor, Callable<String> body) throws Exception {
    pool = own(executor);
    threads = new ExecutorThreadPool(pool);
    threads.setName("web");
    server = new Server(threads);
    connector = new ServerConnector(server, 1, 1);
    connector.setHost(InetAddress.getLoopbackAddress().getHostAddress());
    server.addConnector(connector);
    server.setHandler(
        new Handler.Abstract() {
          @Override
          public boolean handle(Request request, Response response, Callback done)
              throws Exception {
            Content.Sink.write(response, true, body.call(), done);
            return true;
          }
        });
    server.start();
  }

  private Socket request() throws IOException {
    Socket socket = new Socket(InetAddress.getLoopbackAddress(), connector.getLocalPort());
    socket.setSoTimeout(20_000);
    socket.getOutputStream().write("GET / HTTP/1.0\r\n\r\n".getBytes(UTF_8));
    return socket;
  }

  private static String replyTo(Socket request) throws IOException {
    try (request) {
      return new String(request.getInputStream().readAllBytes(), UTF_8);
    }
  }
}
