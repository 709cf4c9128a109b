package dev.millrace.engine.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;

class PoolConfigTest {
  private final PoolConfig config = PoolOptions.forExecutor("orders").config;

  @Test
  void builderSharesNothingWithTheConfigsOnEitherSide() {
    PoolConfig.Builder values = config.toBuilder();
    values.max = 7;
    PoolConfig built = values.build();
    values.max = 8;

    assertThat(config.toBuilder().max).isEqualTo(256);
    assertThat(built.toBuilder().max).isEqualTo(7);
  }

  @Test
  void invalidConfigCannotBeMade() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> config.with(next -> next.core = 300))
        .withMessage("coreThreads cannot be 300, since that is more than max-threads (256)");
  }

  @Test
  void selfSizingLimitStaysWithinTheBounds() {
    LiveConfig live = new LiveConfig(config.with(next -> next.core = 4));

    live.setAutoLimit(2);
    assertThat(live.get().limit).isEqualTo(4);
    live.setAutoLimit(1_000);
    assertThat(live.get().limit).isEqualTo(256);
  }

  @Test
  void changePlannedBeforeARenewalDoesNotUndoIt() {
    LiveConfig live = new LiveConfig(config);
    PoolConfig planned = config.with(next -> next.max = 9);

    live.nextGeneration();
    live.replace(planned, 0);

    assertThat(live.get().generation).isEqualTo(config.generation + 1);
    assertThat(live.get().max).isEqualTo(9);
  }
}
