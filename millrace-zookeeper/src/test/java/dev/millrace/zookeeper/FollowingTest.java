package dev.millrace.zookeeper;

import static dev.millrace.zookeeper.Fleet.TIMEOUT;
import static dev.millrace.zookeeper.Fleet.eventually;
import static dev.millrace.zookeeper.Server.ordersWith;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.RegisteredPool;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.ExponentialBackoffRetry;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One connected instance, and what can happen to its nodes. */
class FollowingTest {
  @RegisterExtension static final Fleet fleet = new Fleet();

  @Test
  void applicationBuildsItsPoolFromTheNode() throws Exception {
    fleet.operator.create().creatingParentsIfNeeded().forPath("/shop/pools", ordersWith(4));
    String servers = fleet.server.getConnectString();
    String hostName = "shop-1";
    // doc:start
    CuratorFramework client =
        CuratorFrameworkFactory.newClient(servers, new ExponentialBackoffRetry(1_000, 3));
    client.start();

    ZooKeeperSettings settings = ZooKeeperSettings.follow(client, "/shop/pools", hostName);
    settings.awaitSettings(Duration.ofSeconds(5)); // Optional. If it returns false, go on.
    MillraceExecutor orders = settings.executor("orders").threads(8, 32).build();
    // doc:end
    try (client;
        settings;
        orders) {
      eventually(() -> assertThat(orders.getMaximumPoolSize()).isEqualTo(4));
    }
  }

  @Test
  void eachVersionIsAppliedAndPublishedInAnEphemeralNode() throws Exception {
    followVersionZero();

    fleet.write(ordersWith(8));
    fleet.awaitApplied(1, 1);

    assertThat(fleet.orders.getCorePoolSize()).isEqualTo(8);
    assertThat(fleet.operator.checkExists().forPath(statusNode()).getEphemeralOwner()).isNotZero();
    assertThat(new String(fleet.operator.getData().forPath(statusNode()), UTF_8))
        .isEqualTo(
            "{\"instance\":\"one\",\"seenVersion\":1,\"appliedVersion\":1,\"error\":null,"
                + "\"missingPools\":[]}");
  }

  @Test
  void lanesLimitsComeAndGoWithTheNode() throws Exception {
    followVersionZero();

    fleet.write("millrace.lanes.orders.partner.max-rate: 50".getBytes(UTF_8));
    fleet.awaitApplied(1, 1);
    assertThat(fleet.orders.settings().asMap()).containsEntry("lanes.partner.max-rate", "50");

    fleet.write(ordersWith(8));
    fleet.awaitApplied(2, 1);
    assertThat(fleet.orders.settings().lanes()).isEmpty();
  }

  @Test
  void burstOfWritesEndsAtTheLast() throws Exception {
    followVersionZero();

    for (int version = 1; version <= 50; version++) {
      fleet.write(ordersWith(version));
    }

    fleet.awaitApplied(50, 1);
    assertThat(fleet.orders.getCorePoolSize()).isEqualTo(50);
  }

  @Test
  void poolsBuiltFromAPropertiesNodeGetTheSettingsThatCannotChangeLater() throws Exception {
    fleet.path += ".properties";
    fleet.write(
        "millrace.defaults.daemon=true\nmillrace.pools.work=\nmillrace.pools.jobs="
            .getBytes(UTF_8));
    ZooKeeperSettings settings = fleet.follow(fleet.operator, "one");

    assertThat(settings.awaitSettings(TIMEOUT)).isTrue();
    try (MillraceExecutor work = settings.executor("work").build();
        MillraceScheduler jobs = settings.scheduler("jobs").build()) {
      assertThat(work.submit(() -> Thread.currentThread().isDaemon()).get()).isTrue();
      assertThat(jobs.submit(() -> Thread.currentThread().isDaemon()).get()).isTrue();
    }
  }

  @Test
  void badDocumentChangesNothingAndItsErrorIsPublished() throws Exception {
    followVersionZero();

    fleet.write(ordersWith("many"));

    awaitError(1, "millrace.pools.orders.threads", "\"many\"");
    assertThat(fleet.warnings).singleElement().asString().contains(fleet.path, "version 1", "many");
    fleet.write(ordersWith(8));
    fleet.awaitApplied(2, 1);
    assertThat(fleet.refusal()).isEmpty();
  }

  @Test
  void nodeWithNoDataChangesNothing() throws Exception {
    followVersionZero();

    fleet.operator.setData().forPath(fleet.path, null);

    awaitError(1, "It is empty.");
  }

  @Test
  void deletedNodeChangesNothingAndItsSuccessorIsApplied() throws Exception {
    followVersionZero();

    fleet.operator.delete().forPath(fleet.path);
    awaitError(null, "It does not exist.");

    fleet.write(ordersWith(8));
    eventually(() -> assertThat(fleet.orders.getCorePoolSize()).isEqualTo(8));
  }

  @Test
  void nodeThatIsReplacedByOneOfTheSameVersionIsApplied() throws Exception {
    followVersionZero();

    fleet
        .operator
        .transaction()
        .forOperations(
            fleet.operator.transactionOp().delete().forPath(fleet.path),
            fleet.operator.transactionOp().create().forPath(fleet.path, ordersWith(8)));

    eventually(() -> assertThat(fleet.orders.getCorePoolSize()).isEqualTo(8));
  }

  @Test
  void nodeMayBeCreatedAfterTheStart() throws Exception {
    assertThat(fleet.statuses()).isEmpty();
    assertThat(fleet.follow(fleet.operator, "one").awaitSettings(TIMEOUT)).isFalse();

    fleet.operator.create().forPath(fleet.path, ordersWith(8));

    fleet.awaitApplied(0, 1);
    assertThat(fleet.orders.getCorePoolSize()).isEqualTo(8);
  }

  @Test
  void nodeThatMayNotBeReadIsReportedAndTriedAgain() throws Exception {
    fleet.operator.create().withACL(allowing(Perms.ADMIN)).forPath(fleet.path, ordersWith(8));
    fleet.follow(fleet.operator, "one");
    eventually(
        () ->
            assertThat(fleet.statuses())
                .extracting(InstanceStatus::error)
                .containsExactly("This client is not allowed to read it."));

    fleet.operator.setACL().withACL(allowing(Perms.ALL)).forPath(fleet.path);

    fleet.awaitApplied(0, 1);
    assertThat(fleet.warnings).hasSize(1);
  }

  @Test
  void instanceThatMayNotPublishStillFollows() throws Exception {
    fleet.operator.create().withACL(allowing(Perms.READ)).forPath(fleet.path + "-status");
    fleet.write(ordersWith(4));
    ZooKeeperSettings settings = fleet.follow(fleet.operator, "one");
    eventually(() -> assertThat(fleet.warnings).isNotEmpty());

    fleet.write(ordersWith(8));

    eventually(() -> assertThat(settings.status().appliedVersion()).isEqualTo(1));
    assertThat(fleet.warnings).singleElement().asString().contains("NoAuth");
  }

  @Test
  void poolThatDoesNotExistIsReportedUntilItIsBuilt() throws Exception {
    fleet.write("millrace.pools.mail.threads: 3".getBytes(UTF_8));
    fleet.follow(fleet.operator, "one");
    eventually(() -> assertThat(fleet.warnings).singleElement().asString().contains("[mail]"));
    assertThat(fleet.statuses().get(0).missingPools()).containsExactly("mail");

    try (MillraceExecutor mail = MillraceExecutor.builder("mail").build()) {
      assertThat(mail.getCorePoolSize()).isEqualTo(3);
      eventually(() -> assertThat(fleet.statuses().get(0).missingPools()).isEmpty());
    }
  }

  @Test
  void laterPoolThatRefusesItsSettingsIsPublishedAsAnErrorWhileItLives() throws Exception {
    fleet.write("millrace.pools.mail.max-threads: 4".getBytes(UTF_8));
    fleet.follow(fleet.operator, "one");
    fleet.awaitApplied(0, 1);

    try (MillraceExecutor mail = MillraceExecutor.builder("mail").threads(8, 32).build()) {
      eventually(() -> assertThat(fleet.statuses().get(0).error()).contains("mail", "(4)"));
      assertThat(mail.getMaximumPoolSize()).isEqualTo(32);
    }

    fleet.awaitApplied(0, 1);
  }

  @Test
  void settingsThatDoNotFitASchedulerThrowWithTheNodesName() throws Exception {
    fleet.write("millrace.pools.jobs.when-full: caller-runs".getBytes(UTF_8));
    ZooKeeperSettings settings = fleet.follow(fleet.operator, "one");
    assertThat(settings.awaitSettings(TIMEOUT)).isTrue();

    assertThatIllegalArgumentException()
        .isThrownBy(settings.scheduler("jobs")::build)
        .withMessageContainingAll(fleet.path, "caller-runs");
  }

  @Test
  void defaultsThatReachNoPoolAreReported() throws Exception {
    fleet.write("millrace.defaults.threads: 3".getBytes(UTF_8));
    fleet.follow(fleet.operator, "one");

    fleet.awaitApplied(0, 1);
    assertThat(fleet.warnings).singleElement().asString().contains(fleet.path, "names no pool");
  }

  @Test
  void errorOnItsThreadDoesNotEndTheFollowing() throws Exception {
    fleet.write(ordersWith(4));
    AtomicBoolean failed = new AtomicBoolean();
    Predicate<RegisteredPool> failsOnce =
        pool -> {
          if (Fleet.followingThreads().contains(Thread.currentThread())
              && failed.compareAndSet(false, true)) {
            throw new LinkageError("for a moment");
          }
          return true;
        };

    fleet.closeLater(
        ZooKeeperSettings.follow(fleet.operator, fleet.path, "one", failsOnce, Fleet.TICK));

    fleet.awaitApplied(0, 1);
    assertThat(fleet.warnings).singleElement().asString().contains("LinkageError");
  }

  @Test
  void deletedStatusIsPublishedAgain() throws Exception {
    followVersionZero();

    fleet.operator.delete().forPath(statusNode());

    fleet.awaitApplied(0, 1);
  }

  @Test
  void instancesOfOneNameEachPublish() throws Exception {
    followVersionZero();

    fleet.follow(fleet.operator, "one");

    fleet.awaitApplied(0, 2);
  }

  @Test
  void clientsNamespaceApplies() throws Exception {
    CuratorFramework client = fleet.connect(fleet.client().namespace("team"));
    client.create().forPath(fleet.path, ordersWith(4));
    ZooKeeperSettings settings = fleet.follow(client, "one");
    fleet.path = "/team" + fleet.path;
    fleet.awaitApplied(0, 1);

    fleet.write(ordersWith(8));
    fleet.awaitApplied(1, 1);

    settings.close();
    fleet.awaitApplied(1, 0);
  }

  @Test
  void closeRemovesTheStatusAndTheThreadAndLeavesPoolsAsTheyAre() throws Exception {
    ZooKeeperSettings settings = followVersionZero();
    assertThat(Fleet.followingThreads()).singleElement().matches(Thread::isDaemon);

    settings.close();

    assertThat(Fleet.followingThreads()).isEmpty();
    eventually(() -> assertThat(fleet.statuses()).isEmpty());
    assertThat(fleet.orders.getCorePoolSize()).isEqualTo(4);
    assertThat(fleet.orders.submit(() -> 42).get()).isEqualTo(42);
    assertThat(fleet.warnings).isEmpty();
  }

  @Test
  void closingTheClientEndsTheThread() throws Exception {
    CuratorFramework client = fleet.connect(fleet.client());
    fleet.follow(client, "one").awaitSettings(TIMEOUT);

    client.close();

    eventually(() -> assertThat(Fleet.followingThreads()).isEmpty());
  }

  @Test
  void badArgumentsAreRefusedAtOnce() {
    CuratorFramework client = fleet.operator;

    assertThatIllegalArgumentException().isThrownBy(() -> follow(client, "pools", "one"));
    assertThatIllegalArgumentException().isThrownBy(() -> follow(client, "/", "one"));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> follow(client, "/pools", "a/b"))
        .withMessageContaining("\"a/b\"");
    assertThatIllegalStateException()
        .isThrownBy(() -> follow(fleet.client().build(), "/pools", "one"))
        .withMessageContaining("must be started");
  }

  private static void follow(CuratorFramework client, String path, String instance) {
    ZooKeeperSettings.follow(client, path, instance).close();
  }

  private static ZooKeeperSettings followVersionZero() throws Exception {
    fleet.write(ordersWith(4));
    ZooKeeperSettings settings = fleet.follow(fleet.operator, "one");
    fleet.awaitApplied(0, 1);
    return settings;
  }

  /** Also checks that version 0 is still in force. */
  private static void awaitError(Integer seenVersion, String... phrases) throws Exception {
    eventually(() -> assertThat(fleet.statuses().get(0).error()).contains(phrases));
    assertThat(fleet.statuses().get(0).seenVersion()).isEqualTo(seenVersion);
    assertThat(fleet.statuses().get(0).appliedVersion()).isZero();
    assertThat(fleet.refusal()).contains(fleet.statuses().get(0).error());
    assertThat(fleet.orders.getCorePoolSize()).isEqualTo(4);
  }

  // ZooKeeper calls contains(null) on the list, which List.of refuses.
  private static List<ACL> allowing(int permissions) {
    return Collections.singletonList(new ACL(permissions, new Id("world", "anyone")));
  }

  private static String statusNode() throws Exception {
    String folder = fleet.path + "-status";
    return folder + "/" + fleet.operator.getChildren().forPath(folder).get(0);
  }
}
