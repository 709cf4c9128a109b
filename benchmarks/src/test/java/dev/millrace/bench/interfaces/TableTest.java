package dev.millrace.bench.interfaces;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bench.interfaces.Table.Line;
import dev.millrace.bench.interfaces.Table.Rate;
import java.util.List;
import org.junit.jupiter.api.Test;

class TableTest {
  private final Table table = Table.besideTheJdk();

  @Test
  void aLineShowsMediansSpreadsAndRatios() {
    assertThat(
            table.add(
                new Line(
                    "submit", 10, rate(220.0, 180.0, 200.0), List.of(rate(100.0)), rate(400.0))))
        .isEqualTo("| `submit` | 10 | 200 ±10% | 100 ±0% | pool | 2.00× | 400 ±0% | 0.50× |\n");
  }

  @Test
  void theFirstPoolIsSummedUpByItself() {
    table.add(new Line("a", 10, rate(300.0), List.of(rate(100.0)), null));
    table.add(new Line("b", 10, rate(50.0), List.of(rate(100.0)), null));
    table.add(new Line("c", 10, rate(200.0), List.of(rate(100.0)), null));
    table.add(new Line(FirstPool.NAME, 1, rate(10.0), List.of(rate(100.0)), null));
    assertThat(table.summary())
        .contains("median 2.00×; worst 0.50× (`b`, batch of 10)", "10.0 times as long")
        .doesNotContain("now/before", "failed");
  }

  @Test
  void everyPeerIsShownAndTheRatioIsToTheFastest() {
    Table peers = Table.besidePeers();
    assertThat(
            peers.add(new Line("lane", 10, rate(600.0), List.of(rate(300.0), rate(100.0)), null)))
        .isEqualTo(
            """
            | `lane` | 10 | 600 ±0% | 300 ±0% | pool | 2.00× |
            |  |  |  | 100 ±0% | pool |  |
            """);
    assertThat(peers.summary()).contains("Ratio to the fastest peer: median 2.00×");
  }

  private static Rate rate(Double... turns) {
    return Rate.of("pool", List.of(turns));
  }
}
