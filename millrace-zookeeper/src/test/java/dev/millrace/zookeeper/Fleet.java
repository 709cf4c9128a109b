package dev.millrace.zookeeper;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.PoolRegistry;
import dev.millrace.stats.SourceStatus;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.test.TestingServer;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A server for a test class, and for each test a node, an operator's client and a pool "orders" of
 * one thread. It closes what a test opened, and fails the test if a follower's thread is left.
 */
final class Fleet
    implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback {
  static final Duration TIMEOUT = Duration.ofSeconds(40);
  static final Duration TICK = Duration.ofMillis(20);

  private final Logger logger = Logger.getLogger("dev.millrace");
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();

  final List<String> warnings = new CopyOnWriteArrayList<>();
  TestingServer server;
  CuratorFramework operator;
  MillraceExecutor orders;
  String path;

  @Override
  public void beforeAll(ExtensionContext context) throws Exception {
    server = Server.start();
    operator = Server.started(client());
    logger.setFilter(
        record -> {
          if (record.getLevel().intValue() >= Level.WARNING.intValue()) {
            warnings.add(record.getMessage());
          }
          return false;
        });
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    warnings.clear();
    path = "/" + context.getRequiredTestMethod().getName();
    orders = closeLater(MillraceExecutor.builder("orders").threads(1).build());
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
    assertThat(followingThreads()).isEmpty();
  }

  @Override
  public void afterAll(ExtensionContext context) throws Exception {
    logger.setFilter(null);
    operator.close();
    server.close();
  }

  <T extends AutoCloseable> T closeLater(T resource) {
    opened.push(resource);
    return resource;
  }

  CuratorFrameworkFactory.Builder client() {
    return Server.client(server.getConnectString());
  }

  CuratorFramework connect(CuratorFrameworkFactory.Builder builder) {
    return closeLater(Server.started(builder));
  }

  ZooKeeperSettings follow(CuratorFramework client, String instance) {
    return closeLater(ZooKeeperSettings.follow(client, path, instance, any -> true, TICK));
  }

  void write(byte[] document) throws Exception {
    operator.create().orSetData().forPath(path, document);
  }

  List<InstanceStatus> statuses() throws Exception {
    return InstanceStatus.readAll(operator, path);
  }

  /** Waits until so many instances, and no others, say that the version is in force. */
  void awaitApplied(int version, int instances) {
    eventually(
        () ->
            assertThat(statuses())
                .hasSize(instances)
                .allMatch(status -> status.error() == null && status.appliedVersion() == version));
  }

  /** Returns why this test's node is refused, as meters and alarms find it. */
  Optional<String> refusal() {
    return PoolRegistry.sources().stream()
        .filter(source -> source.source().endsWith(path))
        .findFirst()
        .orElseThrow()
        .refusal()
        .map(SourceStatus.Refusal::reason);
  }

  static List<Thread> followingThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("millrace-zookeeper-"))
        .toList();
  }

  static void eventually(ThrowingRunnable assertions) {
    Awaitility.await()
        .dontCatchUncaughtExceptions()
        .pollInterval(TICK)
        .atMost(TIMEOUT.toSeconds(), SECONDS)
        .untilAsserted(assertions);
  }
}
