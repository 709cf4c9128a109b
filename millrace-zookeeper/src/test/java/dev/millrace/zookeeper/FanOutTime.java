package dev.millrace.zookeeper;

import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.test.TestingServer;

/**
 * Measures how long a change takes to reach every client. It is run by hand:
 * docs/benchmarks-integrations.md has the command.
 */
final class FanOutTime {
  private static final int CLIENTS = 100;
  private static final int CHANGES = 31;
  private static final String PATH = "/pools";
  private static final Logger LOG = Logger.getLogger("dev.millrace");

  private FanOutTime() {}

  public static void main(String[] arguments) throws Exception {
    LOG.setLevel(Level.WARNING);
    long[] applied = new long[CHANGES];
    long[] confirmed = new long[CHANGES];
    try (TestingServer server = Server.start();
        CuratorFramework operator = Server.started(Server.client(server.getConnectString()));
        Crowd crowd = new Crowd()) {
      operator.create().forPath(PATH, Server.ordersWith(1));
      crowd.join(server, PATH, CLIENTS);
      await(() -> confirmations(operator, 0));
      for (int i = 0; i < CHANGES; i++) {
        int threads = i + 2;
        long start = System.nanoTime();
        int version = operator.setData().forPath(PATH, Server.ordersWith(threads)).getVersion();
        await(() -> crowd.poolsWithThreads(threads));
        applied[i] = System.nanoTime() - start;
        await(() -> confirmations(operator, version));
        confirmed[i] = System.nanoTime() - start;
      }
    }
    print("Every pool has the new size", applied);
    print("Every status has been read back", confirmed);
  }

  private static long confirmations(CuratorFramework operator, Integer version) throws Exception {
    return InstanceStatus.readAll(operator, PATH).stream()
        .filter(status -> version.equals(status.appliedVersion()))
        .count();
  }

  private static void await(Callable<Long> clientsDone) throws Exception {
    long start = System.nanoTime();
    while (clientsDone.call() < CLIENTS) {
      if (System.nanoTime() - start > Fleet.TIMEOUT.toNanos()) {
        throw new IllegalStateException("A client did not get the change");
      }
      Thread.sleep(1);
    }
  }

  private static void print(String what, long[] nanos) {
    long first = nanos[0];
    Arrays.sort(nanos);
    System.out.printf(
        "%s: first %.0f ms, median %.0f ms, worst %.0f ms%n",
        what, first / 1e6, nanos[nanos.length / 2] / 1e6, nanos[nanos.length - 1] / 1e6);
  }
}
