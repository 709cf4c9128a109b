package dev.millrace.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Map;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryNTimes;
import org.apache.curator.test.InstanceSpec;
import org.apache.curator.test.TestingServer;

/** A real ZooKeeper server on loopback. */
final class Server {
  private static final String HOST = "127.0.0.1";

  private Server() {}

  static TestingServer start() throws Exception {
    System.setProperty("zookeeper.admin.enableServer", "false");
    Map<String, Object> options =
        Map.of(
            "clientPortAddress", HOST, "minSessionTimeout", "1000", "maxSessionTimeout", "60000");
    int port = freePort();
    // A server on its own opens neither the election port nor the quorum port.
    return new TestingServer(
        new InstanceSpec(null, port, port + 1, port + 2, true, -1, 100, 0, options, HOST), true);
  }

  static CuratorFrameworkFactory.Builder client(String connectString) {
    return CuratorFrameworkFactory.builder()
        .connectString(connectString)
        .ensembleTracker(false)
        .retryPolicy(new RetryNTimes(100, 50));
  }

  static CuratorFramework started(CuratorFrameworkFactory.Builder builder) {
    CuratorFramework client = builder.build();
    client.start();
    return client;
  }

  /** Returns a document that gives the pool "orders" a fixed size. */
  static byte[] ordersWith(Object threads) {
    return ("millrace:\n  pools:\n    orders:\n      threads: " + threads + "\n").getBytes(UTF_8);
  }

  private static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }
}
