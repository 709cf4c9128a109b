package dev.millrace.monitoring;

import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.PoolRegistry;
import dev.millrace.Pools;
import dev.millrace.stats.Subscription;
import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.ForkedJvm;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RegistryTest {
  @RegisterExtension final PoolExtension pools = new PoolExtension();

  private final String name = uniqueName();

  @ParameterizedTest
  @EnumSource
  void listsAPoolUntilItHasTerminated(Kind kind) throws Exception {
    ManagedPool pool = kind.open(pools);
    Gate gate = pools.gate();
    pool.execute(gate);
    gate.awaitArrivals(1);

    pool.shutdown();
    assertThat(PoolRegistry.pools()).contains(pool);
    gate.open();
    assertThat(pool.awaitTermination(20, SECONDS)).isTrue();

    assertThat(PoolRegistry.pools()).doesNotContain(pool);
  }

  @Test
  void poolsOfOneNameAreToldApartAndComeOldestFirst() {
    ManagedPool older = pools.manage(Pools.fixed(name, 1));
    ManagedPool newer = pools.manage(Pools.scheduled(name, 1));

    assertThat(PoolRegistry.pools()).containsSubsequence(older, newer);
    assertThat(older.id()).isLessThan(newer.id());
  }

  @Test
  void abandonedPoolIsCollectedWithItsBeanAndObservers() throws JMException {
    Heard heard = new Heard();
    WeakReference<ManagedPool> abandoned = abandon(heard);
    ObjectName bean = new ObjectName("dev.millrace:name=\"" + name + "\",*");

    Await.collected(abandoned);

    eventually(
        () ->
            PoolRegistry.pools().stream().noneMatch(pool -> pool.name().equals(name))
                && heard.detachments.get() == 1);
    assertThat(ManagementFactory.getPlatformMBeanServer().queryNames(bean, null)).isEmpty();
  }

  private WeakReference<ManagedPool> abandon(Heard heard) {
    MillraceExecutor pool =
        MillraceExecutor.builder(name).threads(0, 1).keepAlive(Duration.ofMillis(1)).build();
    pool.observe(heard);
    pool.execute(() -> {});
    return new WeakReference<>(pool);
  }

  @Test
  void subscriberMeetsEachPoolOnceHoweverTheyRace() {
    Map<Long, Heard> met = new ConcurrentHashMap<>();
    AtomicInteger meetings = new AtomicInteger();
    AtomicInteger built = new AtomicInteger();
    Background<?> builder =
        Background.run(
            () -> {
              while (built.incrementAndGet() <= 200) {
                pools.manage(Pools.fixed(name, 1));
              }
            });
    eventually(() -> built.get() > 20);

    Subscription all =
        PoolRegistry.observeAll(
            pool -> {
              if (!pool.name().equals(name)) {
                return null;
              }
              meetings.incrementAndGet();
              return met.computeIfAbsent(pool.id(), id -> new Heard());
            });
    builder.join();
    all.close();
    pools.manage(Pools.fixed(name, 1));

    assertThat(meetings).hasValue(200);
    assertThat(met.values()).hasSize(200).allMatch(heard -> heard.detachments.get() == 1);
  }

  @Test
  void subscriberThatThrowsDoesNotStopAPoolFromBeingBuilt() throws Exception {
    Subscription all =
        PoolRegistry.observeAll(
            pool -> {
              if (pool.name().equals(name)) {
                throw new IllegalStateException("boom");
              }
              return null;
            });
    try (all) {
      assertThat(pools.manage(Pools.fixed(name, 1)).submit(() -> 1).get()).isEqualTo(1);
    }
    assertThat(pools.log().await(name, "Attaching an observer").getThrown()).hasMessage("boom");
  }

  @Test
  void poolsThatComeAndGoLeaveNothingBehind() throws Exception {
    assertThat(
            ForkedJvm.run(
                    Churn.class, List.of("-Xmx24m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"))
                .outputOfSuccess())
        .contains("0 pools, 0 beans");
  }

  /** Half are closed and half abandoned. Either half would fill the heap if it stayed. */
  static final class Churn {
    public static void main(String[] arguments) throws JMException {
      for (int i = 0; i < 5_000; i++) {
        Pools.fixed("closed", 1).close();
        Pools.fixed("abandoned", 1);
      }
      eventually(
          () -> {
            System.gc();
            return PoolRegistry.pools().isEmpty();
          });
      ObjectName ours = new ObjectName("dev.millrace:*");
      MBeanServer server = ManagementFactory.getPlatformMBeanServer();
      eventually(() -> PoolRegistry.pools().isEmpty() && server.queryNames(ours, null).isEmpty());
      System.out.println(
          PoolRegistry.pools().size()
              + " pools, "
              + server.queryNames(ours, null).size()
              + " beans");
    }
  }
}
