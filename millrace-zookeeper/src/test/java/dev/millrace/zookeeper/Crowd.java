package dev.millrace.zookeeper;

import dev.millrace.MillraceExecutor;
import java.util.ArrayList;
import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.test.TestingServer;

/** Many instances in this JVM, each with a session and a pool "orders" of its own. */
final class Crowd implements AutoCloseable {
  private record Member(
      CuratorFramework client, ZooKeeperSettings settings, MillraceExecutor pool) {
    void leave() {
      settings.close();
      pool.close();
      client.close();
    }
  }

  private final List<Member> members = new ArrayList<>();

  void join(TestingServer server, String path, int count) {
    for (int i = 0; i < count; i++) {
      CuratorFramework client = Server.started(Server.client(server.getConnectString()));
      ZooKeeperSettings settings =
          ZooKeeperSettings.follow(
              client, path, "client" + i, other -> false, ZooKeeperSettings.TICK);
      members.add(new Member(client, settings, settings.executor("orders").build()));
    }
  }

  long poolsWithThreads(int threads) {
    return members.stream().filter(each -> each.pool().getMaximumPoolSize() == threads).count();
  }

  /** They leave side by side, since closing a client takes a tenth of a second. */
  @Override
  public void close() {
    try (MillraceExecutor closers = MillraceExecutor.builder("closers").threads(50).build()) {
      members.forEach(member -> closers.execute(member::leave));
    }
  }
}
