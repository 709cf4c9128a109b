package dev.millrace.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.monitor.internal.console.RequestThreads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ConsoleServerTest extends Fixture {
  private Socket startRequest(ConsoleClient client) throws IOException {
    Socket socket = closeLater(client.connect());
    socket.getOutputStream().write("GET /api/pools HTTP/1.1\r\nHo".getBytes(UTF_8));
    return socket;
  }

  private static void assertCutOff(Socket socket) throws IOException {
    try {
      assertThat(socket.getInputStream().read()).isEqualTo(-1);
    } catch (SocketException reset) {
      // Cut off before the server had read what was sent. A time-out is not of this type.
    }
  }

  @Test
  void oneLineServesOnLoopbackWithDaemonsOnly() throws IOException {
    pool("orders");
    Console console = closeLater(Console.start(0));

    assertThat(InetAddress.getByName(console.uri().getHost()).isLoopbackAddress()).isTrue();
    assertThat(ConsoleClient.of(console).get("/api/pools").body()).contains("orders");
    assertThat(ConsoleClient.of(console).send("HEAD", "/", "").body()).isEmpty();
    assertThat(ourThreads()).isNotEmpty().allMatch(Thread::isDaemon);
  }

  @Test
  void takenPortIsReportedAndFreedByClose() {
    Console first = closeLater(Console.start(0));
    int port = first.uri().getPort();
    List<Thread> before = ourThreads();

    assertThatThrownBy(() -> Console.start(port))
        .isInstanceOf(UncheckedIOException.class)
        .hasMessageContaining("port " + port);
    assertThat(before).containsAll(ourThreads());

    first.close();
    assertThat(closeLater(Console.start(port)).uri()).isEqualTo(first.uri());
  }

  @Test
  void borrowedMonitorOutlivesTheConsoleButNotTheOtherWayRound() throws IOException {
    Console.Builder builder = Console.builder().monitor(start(Monitor.builder()));
    builder.start().close();
    ConsoleClient client = ConsoleClient.of(closeLater(builder.start()));
    assertThat(client.get("/api/pools").status()).isEqualTo(200);

    monitor.close();

    assertThat(client.get("/api/pools").status()).isEqualTo(503);
    assertThatIllegalArgumentException().isThrownBy(builder::start).withMessageContaining("closed");
  }

  @Test
  void slowClientsDoNotStarveAnother() throws IOException {
    ConsoleClient client =
        ConsoleClient.of(
            closeLater(Console.builder().requestTimeLimit(Duration.ofHours(1)).start()));
    Socket oldest = startRequest(client);
    for (int i = 0; i < 3 * RequestThreads.MAX_REQUESTS; i++) {
      startRequest(client);
      if (i % 16 == 0) {
        assertThat(client.get("/api/pools").status()).isEqualTo(200);
      }
    }

    assertCutOff(oldest);
  }

  @Test
  void requestThatNeverEndsIsCutOff() throws IOException {
    Console console =
        closeLater(Console.builder().requestTimeLimit(Duration.ofMillis(200)).start());

    assertCutOff(startRequest(ConsoleClient.of(console)));
  }
}
