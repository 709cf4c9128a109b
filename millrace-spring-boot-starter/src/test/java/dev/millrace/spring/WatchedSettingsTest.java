package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import dev.millrace.PoolRegistry;
import dev.millrace.WatchedPool;
import dev.millrace.spring.internal.context.ContextPools;
import dev.millrace.spring.internal.context.ContextSettings;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.junit.jupiter.api.Test;

/** What keys do to a JDK pool that is only watched. */
class WatchedSettingsTest extends BootTest {
  private static final String CORE = "millrace.pools.legacy.core-threads=";
  private static final String LACKING = "millrace.pools.legacy.run-timeout=1s";

  @Test
  void itIsLeftOutUntilItsKeysFitAndFromThenOnAMisfitIsRefusedWhole() {
    LiveProperties live = new LiveProperties(CORE + 2, LACKING);
    var jdk = new ScheduledThreadPoolExecutor(1);
    // A bean of that name keeps the starter from making a pool.
    App app = live.addTo(app()).bean("legacy", Executor.class, Runnable::run);
    ContextSettings settings =
        app.set("millrace.settings.poll-interval=0").start().getBean(ContextPools.class).source();
    try (WatchedPool watched = PoolRegistry.watch("legacy", jdk)) {
      settings.refresh();
      assertThat(settings.whyNotTuned(watched)).contains("run-timeout");
      assertThat(jdk.getCorePoolSize()).isOne();
      assertThat(PoolRegistry.sources()).allMatch(source -> source.refusal().isEmpty());

      live.set(CORE + 2);
      settings.refresh();
      assertThat(settings.whyNotTuned(watched)).isNull();
      assertThat(jdk.getCorePoolSize()).isEqualTo(2);
      assertThat(logged(Level.ERROR)).isEmpty();

      live.set(CORE + 3, LACKING);
      settings.refresh();
      assertThat(jdk.getCorePoolSize()).isEqualTo(2);
      assertThat(logged(Level.ERROR)).singleElement().asString().contains("run-timeout");
      assertThat(PoolRegistry.sources()).singleElement().matches(it -> it.refusal().isPresent());
    } finally {
      jdk.shutdown();
    }
  }
}
