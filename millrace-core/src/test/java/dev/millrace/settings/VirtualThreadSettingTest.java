package dev.millrace.settings;

import static dev.millrace.settings.Texts.document;
import static dev.millrace.settings.Texts.settings;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.Tuner;
import dev.millrace.testing.PoolExtension;
import dev.millrace.testing.VirtualThreads;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.extension.RegisterExtension;

class VirtualThreadSettingTest {
  private static final int DEFAULT_LIMIT =
      (int) Math.min(100_000, Runtime.getRuntime().maxMemory() / 8_192);

  @RegisterExtension final PoolExtension pools = new PoolExtension();

  private final String name = uniqueName();
  private final String entry = "pools." + name + ".";
  private final ExecutorBuilder builder = MillraceExecutor.builder(name);

  private int limitOf(ExecutorBuilder builder) {
    return pools.manage(builder.build()).getMaximumPoolSize();
  }

  @Test
  @EnabledForJreRange(max = JRE.JAVA_20)
  void isRefusedBeforeJava21AndLeavesTheBuilderAsItWas() {
    String why = "need Java 21 or later, and this is Java " + Runtime.version().feature();

    assertThatThrownBy(builder::virtualThreads)
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(why);
    assertThatThrownBy(() -> builder.settings(settings("virtual-threads=true")))
        .isInstanceOf(SettingsException.class)
        .hasMessageContainingAll(name, "virtual-threads: true", why);
    assertThat(limitOf(builder)).isEqualTo(256);
  }

  @Test
  void schedulerHasNoSuchSetting() {
    assertThatThrownBy(
            () -> MillraceScheduler.builder(name).settings(settings("virtual-threads=true")))
        .hasMessageContaining("a scheduler has no such setting");
  }

  @Test
  @EnabledForJreRange(min = JRE.JAVA_21)
  void defaultLimitGivesWayToOneThatIsGivenInAnyOrder() {
    assertThat(limitOf(MillraceExecutor.builder(name).virtualThreads())).isEqualTo(DEFAULT_LIMIT);
    assertThat(limitOf(MillraceExecutor.builder(name).threads(256).virtualThreads()))
        .isEqualTo(256);
    assertThat(
            pools
                .manage(
                    MillraceExecutor.builder(name).queueCapacity(10_000).virtualThreads().build())
                .stats()
                .queueCapacity())
        .isEqualTo(10_000);
    assertThat(limitOf(MillraceExecutor.builder(name).virtualThreads().threads(7))).isEqualTo(7);
    assertThat(
            limitOf(
                MillraceExecutor.builder(name)
                    .settings(settings("max-threads=256"))
                    .virtualThreads()))
        .isEqualTo(256);
    assertThat(limitOf(builder.settings(settings("virtual-threads=true", "core-threads=300"))))
        .isEqualTo(DEFAULT_LIMIT);
  }

  @Test
  @EnabledForJreRange(min = JRE.JAVA_21)
  void doesNotGoWithSelfSizingOrAFactory() {
    assertThatThrownBy(() -> MillraceExecutor.builder(name).autoSize(1, 8).virtualThreads())
        .hasMessageContainingAll("autoSize", "fixed limit");
    assertThatThrownBy(
            () -> MillraceExecutor.builder(name).virtualThreads().threadFactory(Thread::new))
        .hasMessageContaining("threadFactory");
    MillraceExecutor pool = pools.manage(builder.virtualThreads().build());
    assertThatThrownBy(() -> pool.retune("test", "auto-size=true"))
        .hasMessageContaining("fixed limit");
    assertThatThrownBy(() -> pool.retune("test", "virtual-threads=false"))
        .hasMessageContaining("cannot change once a pool is built");
  }

  @Test
  @EnabledForJreRange(min = JRE.JAVA_21)
  void documentMakesAPoolVirtualAndItsLimitFallsBackToThatDefault() throws Exception {
    try (Tuner file = new Tuner("file")) {
      file.apply(document(entry + "virtual-threads=true", entry + "max-threads=50"));
      MillraceExecutor pool = pools.manage(file.executor(name).build());
      assertThat(VirtualThreads.isVirtual(pool.submit(Thread::currentThread).get())).isTrue();
      assertThat(pool.getMaximumPoolSize()).isEqualTo(50);

      file.apply(document(entry + "virtual-threads=true"));

      assertThat(pool.getMaximumPoolSize()).isEqualTo(DEFAULT_LIMIT);
      assertThat(pool.stats().queueCapacity()).isEqualTo(Math.max(DEFAULT_LIMIT, 10_000));
      assertThat(pool.settings().asMap())
          .containsEntry("virtual-threads", "true")
          .containsEntry("auto-size", "false");
    }
  }

  @Test
  @EnabledForJreRange(min = JRE.JAVA_21)
  void documentCanTurnThemOffAgainstTheCode() throws Exception {
    try (Tuner file = new Tuner("file")) {
      file.apply(document(entry + "virtual-threads=false"));

      MillraceExecutor pool = pools.manage(file.executor(name).virtualThreads().build());

      assertThat(VirtualThreads.isVirtual(pool.submit(Thread::currentThread).get())).isFalse();
      assertThat(pool.settings().asMap())
          .containsEntry("max-threads", "256")
          .containsEntry("queue-capacity", "10000")
          .containsEntry("auto-size", "true");
    }
  }
}
