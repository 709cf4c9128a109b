package dev.millrace.zookeeper;

import static dev.millrace.zookeeper.Fleet.eventually;
import static dev.millrace.zookeeper.Server.ordersWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.millrace.MillraceExecutor;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.SettingsChange;
import java.time.Duration;
import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.retry.RetryForever;
import org.apache.curator.test.TestingServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class OutageTest {
  @RegisterExtension static final Fleet fleet = new Fleet();

  @Test
  void applicationStartsWithoutZooKeeperAndCatchesUp() throws Exception {
    fleet.write(ordersWith(4));
    fleet.server.stop();

    ZooKeeperSettings settings = fleet.follow(fleet.connect(fleet.client()), "one");
    assertThat(settings.awaitSettings(Duration.ofMillis(1))).isFalse();
    MillraceExecutor pool = fleet.closeLater(settings.executor("orders").threads(2).build());
    assertThat(pool.submit(pool::getCorePoolSize).get()).isEqualTo(2);
    eventually(() -> assertThat(fleet.warnings).isNotEmpty());

    fleet.server.restart();
    fleet.awaitApplied(0, 1);
    assertThat(pool.getCorePoolSize()).isEqualTo(4);
    assertThat(fleet.warnings).singleElement().asString().contains(fleet.path, "out of reach");
  }

  @Test
  void statusOutlivesTheSessionThatFirstPublishedIt() throws Exception {
    fleet.write(ordersWith(4));
    CuratorFramework client = fleet.connect(fleet.client().sessionTimeoutMs(2_000));
    fleet.follow(client, "one");
    fleet.awaitApplied(0, 1);
    long firstSession = session(client);

    // The client gives the session up at once, and the server only after its time-out.
    client.getZookeeperClient().getZooKeeper().getTestable().injectSessionExpiration();
    fleet.write(ordersWith(8));

    fleet.awaitApplied(1, 1);
    assertThat(fleet.orders.getCorePoolSize()).isEqualTo(8);
    String folder = fleet.path + "-status";
    eventually(
        () ->
            assertThat(fleet.operator.getChildren().forPath(folder))
                .singleElement()
                .satisfies(
                    child ->
                        assertThat(fleet.operator.checkExists().forPath(folder + "/" + child))
                            .isNotNull()
                            .matches(stat -> stat.getEphemeralOwner() != firstSession)));
    fleet.write(ordersWith(9));
    fleet.awaitApplied(2, 1);
  }

  @Test
  void closeDoesNotWaitForZooKeeper() throws Exception {
    TestingServer server = fleet.closeLater(Server.start());
    CuratorFramework client =
        fleet.connect(Server.client(server.getConnectString()).retryPolicy(new RetryForever(50)));
    client.create().forPath(fleet.path, ordersWith(4));
    // The server goes between the read and the publishing, so the follower is left retrying.
    fleet.orders.observe(
        new PoolObserver() {
          @Override
          public void settingsChanged(List<SettingsChange> changes) {
            assertThatCode(server::stop).doesNotThrowAnyException();
          }
        });
    ZooKeeperSettings settings = fleet.follow(client, "one");
    assertThat(settings.awaitSettings(Fleet.TIMEOUT)).isTrue();

    settings.close();

    assertThat(Fleet.followingThreads()).isEmpty();
  }

  private static long session(CuratorFramework client) throws Exception {
    return client.getZookeeperClient().getZooKeeper().getSessionId();
  }
}
