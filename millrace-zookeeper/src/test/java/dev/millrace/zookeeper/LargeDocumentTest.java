package dev.millrace.zookeeper;

import static dev.millrace.zookeeper.Fleet.eventually;
import static dev.millrace.zookeeper.Server.ordersWith;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.curator.drivers.AdvancedTracerDriver;
import org.apache.curator.drivers.EventTrace;
import org.apache.curator.drivers.OperationTrace;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.retry.RetryForever;
import org.apache.zookeeper.client.ZKClientConfig;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Documents near ZooKeeper's limit, which is lower for reading than for writing. */
class LargeDocumentTest {
  private static final int LARGEST_READABLE = 1_048_487;

  @RegisterExtension static final Fleet fleet = new Fleet();

  private static int nodes;

  private final List<ConnectionState> states = new CopyOnWriteArrayList<>();
  private CuratorFramework client;
  private ZooKeeperSettings settings;

  @BeforeEach
  void chooseAPathThatLeavesRoomInTheRequest() {
    fleet.path = "/" + nodes++;
  }

  private void follow(CuratorFrameworkFactory.Builder builder) throws Exception {
    fleet.write(ordersWith(4));
    client = fleet.connect(builder.retryPolicy(new RetryForever(10)));
    client.getConnectionStateListenable().addListener((unused, state) -> states.add(state));
    settings = fleet.follow(client, "one");
    fleet.awaitApplied(0, 1);
  }

  private static void writeEightThreadsIn(int bytes) throws Exception {
    byte[] start = ordersWith(8);
    byte[] document = Arrays.copyOf(start, bytes);
    Arrays.fill(document, start.length, bytes, (byte) '\n');
    fleet.operator.setData().forPath(fleet.path, document);
  }

  private void awaitRefusal(String... phrases) {
    eventually(() -> assertThat(settings.status().error()).contains(phrases));
    eventually(() -> assertThat(fleet.statuses()).containsExactly(settings.status()));
    assertThat(fleet.refusal()).contains(settings.status().error());
    assertThat(settings.status().seenVersion()).isPositive();
    assertThat(fleet.orders.getCorePoolSize()).isEqualTo(4);
  }

  @Test
  void oneByteTooManyIsRefusedAndOneFewerIsApplied() throws Exception {
    follow(fleet.client());

    writeEightThreadsIn(LARGEST_READABLE + 1);
    awaitRefusal("1048488 bytes", "at most 1048487");

    writeEightThreadsIn(LARGEST_READABLE);
    fleet.awaitApplied(2, 1);
    assertThat(fleet.warnings).hasSize(1);
    assertThat(states).doesNotContain(ConnectionState.SUSPENDED);
  }

  @Test
  void limitIsTheClientsOwn() throws Exception {
    ZKClientConfig config = new ZKClientConfig();
    config.setProperty("jute.maxbuffer", "4096");
    follow(fleet.client().zkClientConfig(config));

    writeEightThreadsIn(5_000);

    awaitRefusal("at most 4008");
    assertThat(states).doesNotContain(ConnectionState.SUSPENDED);
  }

  /** The server would drop a client that wrote all of the bad text into its status. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "millrace.pools.orders.threads: %s",
        "? millrace.pools.%s.threads\n: 1",
        "? millrace.pools.orders.%s\n: 1",
        "millrace: *%s",
        "millrace: !%s 1"
      })
  void errorThatQuotesAHugeDocumentIsPublished(String template) throws Exception {
    follow(fleet.client());
    String document = template.formatted("x".repeat(LARGEST_READABLE - template.length()));

    fleet.operator.setData().forPath(fleet.path, document.getBytes(UTF_8));

    eventually(() -> assertThat(settings.status().error()).isNotNull());
    assertThat(settings.status().error().length()).isLessThan(5_000);
    eventually(() -> assertThat(fleet.statuses()).containsExactly(settings.status()));
    assertThat(states).doesNotContain(ConnectionState.SUSPENDED);
  }

  @Test
  void nodeThatGrowsAfterItsSizeWasCheckedIsNotReadAgain() throws Exception {
    follow(fleet.client());
    AtomicBoolean grown = new AtomicBoolean();
    client
        .getZookeeperClient()
        .setTracerDriver(
            new AdvancedTracerDriver() {
              @Override
              public void addTrace(OperationTrace trace) {
                if (trace.getName().startsWith("Exists") && grown.compareAndSet(false, true)) {
                  eventually(() -> writeEightThreadsIn(LARGEST_READABLE + 1));
                }
              }

              @Override
              public void addEvent(EventTrace event) {}
            });

    fleet.write(ordersWith(4));

    awaitRefusal("1048488 bytes");
    eventually(() -> assertThat(states).containsOnlyOnce(ConnectionState.SUSPENDED));
  }
}
