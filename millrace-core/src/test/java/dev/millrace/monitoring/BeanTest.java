package dev.millrace.monitoring;

import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import dev.millrace.stats.PoolMXBean;
import dev.millrace.testing.ForkedJvm;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Set;
import javax.management.JMException;
import javax.management.JMX;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BeanTest {
  @RegisterExtension final PoolExtension pools = new PoolExtension();

  private final MBeanServer server = ManagementFactory.getPlatformMBeanServer();

  /**
   * A pool that is made while another thread starts the registration gets its bean from that one.
   */
  @BeforeAll
  static void awaitFirstBean() throws JMException {
    MBeanServer platform = ManagementFactory.getPlatformMBeanServer();
    try (MillraceExecutor first = Pools.fixed(uniqueName(), 1)) {
      ObjectName name = nameOf(first);
      eventually(() -> platform.isRegistered(name));
    }
  }

  private static ObjectName nameOf(ManagedPool pool) throws JMException {
    return new ObjectName(
        "dev.millrace:type=Pool,name=" + ObjectName.quote(pool.name()) + ",id=" + pool.id());
  }

  private PoolMXBean beanOf(ManagedPool pool) throws JMException {
    return JMX.newMXBeanProxy(server, nameOf(pool), PoolMXBean.class);
  }

  @Test
  void showsAPoolInTroubleUntilItTerminates() throws JMException {
    MillraceExecutor pool = pools.manage(Pools.fixed(uniqueName() + " a=b,\"c\"*?:", 1));
    Gate gate = pools.gate();
    pool.execute(gate);
    gate.awaitArrivals(1);
    pool.execute(() -> {});
    PoolMXBean bean = beanOf(pool);

    eventually(() -> bean.getOldestRunningMillis() >= 50 && bean.getOldestQueuedMillis() >= 50);
    assertThat(bean.getStats()).isEqualTo(pool.stats());
    assertThat(
            List.of(
                bean.getThreads(),
                bean.getActiveThreads(),
                bean.getQueued(),
                bean.getThreadLimit()))
        .containsOnly(1);
    assertThat(bean.getSettings()).containsEntry("when-full", "block");
    assertThat(bean.getSizingAdvice()).isNotBlank();
    assertThat(bean.dumpRunningTasks())
        .singleElement()
        .asString()
        .contains(pool.name() + "-1", "Gate.run");

    gate.open();
    eventually(() -> bean.getCompleted() == 2);
    assertThat(bean.getMeanRunMillis()).isGreaterThanOrEqualTo(25);
    assertThat(bean.getMeanWaitMillis()).isGreaterThanOrEqualTo(25);
    pool.close();
    assertThat(server.isRegistered(nameOf(pool))).isFalse();
  }

  @Test
  void limitsALaneAndShowsItsFigures() throws JMException {
    MillraceExecutor pool = pools.manage(Pools.fixed(uniqueName(), 2));
    PoolMXBean bean = beanOf(pool);

    assertThat(bean.retune("lanes.db.max-concurrency=1"))
        .containsExactly("lanes.db.max-concurrency from none to 1 (JMX)");
    Gate gate = pools.gate();
    pool.lane("db").execute(gate);
    pool.lane("db").execute(gate);
    gate.awaitArrivals(1);

    assertThat(bean.getSettings()).containsEntry("lanes.db.max-concurrency", "1");
    assertThat(bean.getLanes()).containsExactly(pool.lane("db").stats());
    assertThat(bean.dumpKinds())
        .singleElement()
        .asString()
        .startsWith("Lane \"db\": 1 queued, 1 running, 0 completed, 0 failed");
  }

  @Test
  void retunesBothSizesInOneStep() throws JMException {
    MillraceExecutor pool = pools.manage(Pools.fixed(uniqueName(), 2));

    List<String> changes = beanOf(pool).retune("coreThreads = 8, max-threads=16");

    assertThat(changes)
        .containsExactly("core-threads from 2 to 8 (JMX)", "max-threads from 2 to 16 (JMX)");
    assertThat(pool.getMaximumPoolSize()).isEqualTo(16);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "max-threads=9, core-threads=10|core-threads: 10",
        "max-threads=9, max-threads=7|max-threads=7",
        "max-threads=9, 7|\"7\"",
        "max-threads=9, max-treads=7|Did you mean max-threads?"
      })
  void refusesWithAnExceptionThatAnyClientCanRead(String changes, String message)
      throws JMException {
    MillraceExecutor pool = pools.manage(Pools.fixed(uniqueName(), 2));
    PoolMXBean bean = beanOf(pool);

    assertThatThrownBy(() -> bean.retune(changes))
        .isExactlyInstanceOf(IllegalArgumentException.class)
        .hasNoCause()
        .hasMessageContaining(message);
    assertThat(pool.getMaximumPoolSize()).isEqualTo(2);
  }

  @Test
  void beansAndTimingCanBeTurnedOffAndTheRecorderLeftOut() throws Exception {
    List<String> flags =
        List.of(
            "-Dmillrace.jmx=false",
            "-Dmillrace.timing=false",
            "--limit-modules",
            "java.management,java.logging");

    assertThat(ForkedJvm.run(Bare.class, flags).outputOfSuccess())
        .contains("beans [], timed 0, failed 1");
  }

  static final class Bare {
    public static void main(String[] arguments) throws JMException {
      MillraceExecutor pool = Pools.fixed("bare", 1);
      Set<ObjectName> beans =
          ManagementFactory.getPlatformMBeanServer()
              .queryNames(new ObjectName("dev.millrace:*"), null);
      pool.resize(2, 2);
      pool.submit(() -> Integer.parseInt("none"));
      pool.close();
      System.out.println(
          "beans "
              + beans
              + ", timed "
              + pool.times().runCount()
              + ", failed "
              + pool.stats().failed());
    }
  }
}
