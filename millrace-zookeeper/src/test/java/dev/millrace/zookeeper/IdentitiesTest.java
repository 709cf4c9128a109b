package dev.millrace.zookeeper;

import static dev.millrace.zookeeper.Fleet.eventually;
import static dev.millrace.zookeeper.Server.ordersWith;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.api.ACLProvider;
import org.apache.zookeeper.KeeperException.NoAuthException;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Instances that log in under different names, and keep what they create to themselves. */
class IdentitiesTest {
  private static final List<ACL> ANYONE_READS =
      Collections.singletonList(new ACL(Perms.READ, new Id("world", "anyone")));

  @RegisterExtension static final Fleet fleet = new Fleet();

  private record Always(List<ACL> acl) implements ACLProvider {
    @Override
    public List<ACL> getDefaultAcl() {
      return acl;
    }

    @Override
    public List<ACL> getAclForPath(String path) {
      return acl;
    }
  }

  private static CuratorFramework logIn(String user, List<ACL> ofOthers) {
    List<ACL> acl = new ArrayList<>(ofOthers);
    acl.add(new ACL(Perms.ALL, new Id("auth", "")));
    return fleet.connect(
        fleet
            .client()
            .authorization("digest", (user + ":test").getBytes(UTF_8))
            .aclProvider(new Always(acl)));
  }

  @Test
  void eachPublishesAndRemovesItsStatus() throws Exception {
    fleet.write(ordersWith(4));
    fleet.follow(logIn("one", ANYONE_READS), "one");
    fleet.awaitApplied(0, 1);

    ZooKeeperSettings second = fleet.follow(logIn("two", ANYONE_READS), "two");
    fleet.awaitApplied(0, 2);
    second.close();

    fleet.awaitApplied(0, 1);
    assertThat(fleet.warnings).isEmpty();
  }

  @Test
  void statusKeepsItsClientsAclAndHidesNoOther() throws Exception {
    fleet.write(ordersWith(4));
    fleet.follow(logIn("one", List.of()), "one");
    eventually(() -> assertThat(fleet.statuses()).hasSize(1));
    CuratorFramework second = logIn("two", List.of());
    fleet.follow(second, "two");
    eventually(() -> assertThat(fleet.statuses()).hasSize(2));

    List<InstanceStatus> seen = InstanceStatus.readAll(second, fleet.path);

    assertThat(seen.get(0).instance()).startsWith("one-");
    assertThat(seen.get(0).error()).contains("not allowed");
    assertThat(seen.get(1)).isEqualTo(new InstanceStatus("two", 0, 0, null, List.of()));
  }

  @Test
  void othersCanNeitherCreateTheSettingsNorLockTheFolder() throws Exception {
    fleet.path += "/pools";
    fleet.follow(logIn("one", ANYONE_READS), "one");
    eventually(() -> assertThat(fleet.statuses()).hasSize(1));

    assertThatThrownBy(() -> fleet.write(ordersWith(4))).isInstanceOf(NoAuthException.class);
    assertThatThrownBy(
            () -> fleet.operator.setACL().withACL(ANYONE_READS).forPath(fleet.path + "-status"))
        .isInstanceOf(NoAuthException.class);
  }

  @Test
  void nodesThatHoldNoStatusHideNoOther() throws Exception {
    fleet.path = "/junk"; // Short, to leave room in the request for the largest node.
    fleet.write(ordersWith(4));
    fleet.follow(fleet.operator, "one");
    fleet.awaitApplied(0, 1);
    List<String> contents = List.of("", "notes", "null", "{}", "{\"missingPools\":[]}");
    for (int i = 0; i < contents.size(); i++) {
      fleet
          .operator
          .create()
          .forPath(fleet.path + "-status/x" + i, contents.get(i).getBytes(UTF_8));
    }
    fleet.operator.create().forPath(fleet.path + "-status/y");
    fleet.operator.setData().forPath(fleet.path + "-status/y", new byte[1_048_500]);

    List<InstanceStatus> seen = fleet.statuses();

    assertThat(seen.get(0).appliedVersion()).isZero();
    assertThat(seen.subList(1, seen.size()))
        .hasSize(6)
        .allMatch(status -> "This node does not hold a status.".equals(status.error()));
  }
}
