package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import dev.millrace.MillraceExecutor;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.MapPropertySource;

class SeveralContextsTest extends BootTest {
  static class OwnPool {
    @Bean(defaultCandidate = false)
    MillraceExecutor mail() {
      return MillraceExecutor.builder("mail").threads(9).build();
    }
  }

  private App sized(int threads) {
    return app(
            "millrace.pools.orders.threads=" + threads,
            "millrace.pools.mail.threads=" + threads,
            "millrace.pools.applicationTaskExecutor.threads=" + threads)
        .with(OwnPool.class);
  }

  @Test
  void contextsTuneRefreshAndCloseOnlyTheirOwnPools() throws Exception {
    var first = sized(1).start();
    var second = sized(2).set("millrace.pools.orders.daemon=true").start();
    var third = app().with(OwnPool.class).start();

    Map<String, Object> change = Map.of("millrace.pools.orders.threads", "3");
    first.getEnvironment().getPropertySources().addFirst(new MapPropertySource("new", change));
    first.publishEvent(new EnvironmentChangeEvent(Set.of()));

    assertThat(settings(first, "orders")).containsEntry("max-threads", "3");
    assertThat(settings(second, "orders")).containsEntry("max-threads", "2");
    for (String pool : Set.of("mail", "applicationTaskExecutor")) {
      assertThat(settings(first, pool)).containsEntry("core-threads", "1");
      assertThat(settings(second, pool)).containsEntry("core-threads", "2");
    }
    assertThat(settings(third, "mail")).containsEntry("core-threads", "9");
    assertThat(settings(third, "applicationTaskExecutor")).containsEntry("core-threads", "8");

    Gate gate = new Gate();
    var held = second.getBean(Jobs.class).callOnOrders(gate);
    first.close();
    gate.open();
    assertThat(held.get()).isEqualTo("passed");
    assertThat(logged(Level.WARN)).isEmpty();
  }

  @Test
  void restartIgnoresAPoolThatTheLastRunCouldNotEnd() throws Exception {
    var before = sized(1).set("spring.lifecycle.timeout-per-shutdown-phase=1ms").start();
    var stubborn = new Semaphore(0);
    pool(before, "orders").execute(stubborn::acquireUninterruptibly);
    await(stubborn::hasQueuedThreads);
    before.close();

    try {
      var after = sized(2).set("millrace.pools.orders.daemon=true").start();
      assertThat(settings(after, "orders")).containsEntry("daemon", "true");
    } finally {
      stubborn.release();
    }
  }

  @Test
  void failedStartLeavesNothingThatTunesLaterPools() {
    refusalOf(sized(1).set("millrace.pools.taskScheduler.growth=queue-first"));

    try (MillraceExecutor later = MillraceExecutor.builder("orders").threads(9).build()) {
      assertThat(later.getMaximumPoolSize()).isEqualTo(9);
    }
  }

  @Test
  void childUsesItsParentsPoolAndLeavesItRunning() throws Exception {
    var parent = app("millrace.pools.orders.threads=1").start();
    var child = app().prepare(context -> context.setParent(parent)).start();

    assertThat(pool(child, "orders")).isSameAs(parent.getBean("orders"));
    child.close();

    assertThat(parent.getBean(Jobs.class).callOnOrders(() -> "ran").get()).isEqualTo("ran");
    assertThat(logged(Level.WARN)).isEmpty();
  }
}
