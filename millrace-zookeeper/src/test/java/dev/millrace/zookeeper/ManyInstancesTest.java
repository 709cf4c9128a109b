package dev.millrace.zookeeper;

import static dev.millrace.zookeeper.Server.ordersWith;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;

class ManyInstancesTest {
  @RegisterExtension static final Fleet fleet = new Fleet();

  @Test
  @Timeout(120)
  @DisabledOnOs(OS.WINDOWS)
  void threeJvmsFollowThroughARestartAndAPauseThatExpiresASession() throws Exception {
    fleet.write(ordersWith(4));
    List<Instance> jvms = new ArrayList<>();
    for (String name : List.of("a", "b", "c")) {
      jvms.add(fleet.closeLater(new Instance(fleet.server.getConnectString(), fleet.path, name)));
    }
    fleet.awaitApplied(0, 3);
    assertThreads(jvms, 4);

    fleet.server.stop();
    assertThreads(jvms, 4);
    fleet.server.restart();
    fleet.write(ordersWith(8));
    fleet.awaitApplied(1, 3);
    assertThreads(jvms, 8);

    jvms.get(2).signal("STOP");
    Fleet.eventually(
        () ->
            assertThat(fleet.statuses())
                .extracting(InstanceStatus::instance)
                .containsExactly("a", "b"));
    fleet.write(ordersWith(2));
    fleet.awaitApplied(2, 2);
    jvms.get(2).signal("CONT");
    fleet.awaitApplied(2, 3);
    assertThreads(jvms, 2);
  }

  @Test
  void changeReachesAHundredClients() throws Exception {
    fleet.write(ordersWith(4));
    Crowd crowd = fleet.closeLater(new Crowd());
    crowd.join(fleet.server, fleet.path, 100);
    fleet.awaitApplied(0, 100);

    fleet.write(ordersWith(8));

    fleet.awaitApplied(1, 100);
    assertThat(crowd.poolsWithThreads(8)).isEqualTo(100);
  }

  private static void assertThreads(List<Instance> jvms, int threads) throws IOException {
    for (Instance jvm : jvms) {
      assertThat(jvm.threads()).isEqualTo(threads);
    }
  }
}
