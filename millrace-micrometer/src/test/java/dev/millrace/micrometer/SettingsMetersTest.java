package dev.millrace.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.PoolRegistry;
import dev.millrace.RegisteredPool;
import dev.millrace.Tuner;
import dev.millrace.settings.SettingsDocument;
import dev.millrace.settings.SettingsException;
import java.util.Map;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The meters that show an instance to differ from its fleet. */
class SettingsMetersTest extends MeteredPools {
  private static SettingsDocument maxThreads(int threads) {
    return SettingsDocument.of(Map.of("millrace.pools.orders.max-threads", "" + threads));
  }

  private Double refused() {
    return scrape().get("millrace_settings_refused");
  }

  @Test
  void sourceCountsAsRefusedUntilItsSettingsFitOrItCloses() {
    bind(new MillraceMetrics());
    pool("orders", 4);
    assertThat(refused()).isZero();

    try (Tuner file = new Tuner("pools.yaml");
        Tuner server = new Tuner("https://user:secret@config.example/pools")) {
      assertThatThrownBy(() -> file.apply(maxThreads(2))).isInstanceOf(SettingsException.class);
      server.refuse("It says secret.");
      assertThat(refused()).isEqualTo(2);
      assertThat(registry.scrape()).doesNotContain("secret");

      file.apply(maxThreads(8));
      assertThat(refused()).isEqualTo(1);
    }
    assertThat(refused()).isZero();
  }

  @Test
  void refusalsStayUntilTheLastBinderCloses() {
    MillraceMetrics first = bind(new MillraceMetrics());
    MillraceMetrics second = bind(new MillraceMetrics(pool -> false));

    first.close();
    first.close();
    assertThat(refused()).isZero();

    second.close();
    assertThat(refused()).isNull();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void overrideCountsUntilItIsWithdrawnOrItsSourceChanges(boolean watched) {
    bind(new MillraceMetrics());
    RegisteredPool pool =
        watched
            ? PoolRegistry.watch("orders", own(Executors.newCachedThreadPool()))
            : pool("orders", 1);

    try (Tuner file = new Tuner("pools.yaml")) {
      file.apply(maxThreads(8));
      assertThat(orders("millrace_settings_overrides")).isZero();

      pool.retune("test", "core-threads=2, max-threads=9");
      assertThat(orders("millrace_settings_overrides")).isEqualTo(2);

      file.apply(maxThreads(10));
      assertThat(orders("millrace_settings_overrides")).isEqualTo(1);

      pool.retune("test", "core-threads=");
      assertThat(orders("millrace_settings_overrides")).isZero();
    }
  }
}
