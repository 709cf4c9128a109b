package dev.millrace.engine.tuning;

import static dev.millrace.settings.Setting.AUTO_SIZE;
import static dev.millrace.settings.Setting.MAX_THREADS;
import static dev.millrace.settings.Setting.THREADS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.settings.PoolSettings;
import java.util.List;
import org.junit.jupiter.api.Test;

class LayersTest {
  private static final PoolSettings NONE = PoolSettings.empty();

  private final SettingsSource file = new SettingsSource("file");
  private final Layers fromFile = Layers.of(max(2)).withSource(file, max(9));

  private static PoolSettings max(int threads) {
    return NONE.with(MAX_THREADS, threads);
  }

  private static PoolSettings inForce(Layers layers) {
    return layers.code().with(layers.given());
  }

  @Test
  void overrideInForceIsNotMistakenForTheCodes() {
    assertThat(inForce(fromFile.reconciledWith(max(9)).withSource(file, NONE))).isEqualTo(max(2));
  }

  @Test
  void valueThatASetterChangedOutlastsTheSourceThatItOverruled() {
    Layers afterSetter = fromFile.reconciledWith(max(5));

    assertThat(inForce(afterSetter.withSource(file, max(9)))).isEqualTo(max(5));
    assertThat(inForce(afterSetter.withSource(file, NONE))).isEqualTo(max(5));
  }

  @Test
  void closedSourceCountsAgainWhenALaterOverrideIsWithdrawn() {
    Layers closed = fromFile.withOperator("console", max(50), List.of()).withSourceClosed(file);

    assertThat(
            inForce(closed.reconciledWith(max(50)).withOperator("console", NONE, List.of(THREADS))))
        .isEqualTo(max(9));
    assertThat(closed.lastGiven()).isEmpty();
  }

  @Test
  void selfSizingThatTwoSizesTurnedOffBecomesTheCodesOnlyWhenASetterChangesOne() {
    PoolSettings sizes = NONE.with(THREADS, 4);
    Layers fixed = Layers.of(PoolSettings.defaults()).withSource(file, sizes);
    PoolSettings actual = inForce(fixed).with(AUTO_SIZE, false);

    assertThat(fixed.reconciledWith(actual).code().get(AUTO_SIZE)).contains(true);
    assertThat(fixed.reconciledWith(actual.with(max(8))).code().get(AUTO_SIZE)).contains(false);
  }
}
