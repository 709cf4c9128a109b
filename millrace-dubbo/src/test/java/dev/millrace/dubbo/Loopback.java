package dev.millrace.dubbo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Keeps Dubbo on loopback. Given 127.0.0.1 it would listen on every interface, but it accepts a
 * name that resolves there. So the JVM is started with a hosts file of its own, written here.
 */
final class Loopback implements BeforeAllCallback {
  static final String HOST = "dubbo-loopback";
  private static final int QOS_PORT = 22222;

  @Override
  public void beforeAll(ExtensionContext context) throws IOException {
    String hosts = System.getProperty("jdk.net.hosts.file");
    assertThat(hosts).as("the JVM options in pom.xml").isNotNull();
    assertThat(System.getProperty("dubbo.network.interface.ignored")).isEqualTo(".*");
    // Java cannot tell the machine's name before it can resolve it.
    String machine = new ProcessBuilder("hostname").start().inputReader(UTF_8).readLine();
    Files.writeString(Path.of(hosts), "127.0.0.1 localhost " + HOST + " " + machine + "\n");
    assertThat(InetAddress.getAllByName(HOST)).containsExactly(InetAddress.getLoopbackAddress());
    assertThat(InetAddress.getLocalHost()).isEqualTo(InetAddress.getLoopbackAddress());
  }

  static int freePort() throws IOException {
    return bindAndClose(0);
  }

  /** Must pass before a consumer exists, since a reference connects at once. */
  static void assertListensAt(int port) {
    assertThat(RecordingTransporter.BOUND)
        .contains(new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
        .allMatch(address -> address.getAddress().isLoopbackAddress());
    assertThatCode(() -> bindAndClose(QOS_PORT)).as("QoS is off").doesNotThrowAnyException();
  }

  private static int bindAndClose(int port) throws IOException {
    try (var socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }
}
