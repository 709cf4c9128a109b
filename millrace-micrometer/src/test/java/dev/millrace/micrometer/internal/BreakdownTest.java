package dev.millrace.micrometer.internal;

import static dev.millrace.micrometer.internal.Breakdown.OTHER;
import static dev.millrace.micrometer.internal.Figure.HELD_BACK;
import static dev.millrace.micrometer.internal.Figure.QUEUED;
import static dev.millrace.micrometer.internal.Figure.RUNNING;
import static dev.millrace.micrometer.internal.Figure.RUN_SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class BreakdownTest {
  private final Breakdown breakdown = new Breakdown(2);

  /** The figures of pool 1. */
  private final Map<String, Map<Figure, Double>> pool = new HashMap<>();

  @BeforeEach
  void addPool() {
    breakdown.addPool(1);
  }

  private void add(String name, Figure figure, double amount) {
    pool.computeIfAbsent(name, unused -> new HashMap<>()).merge(figure, amount, Double::sum);
  }

  private Set<String> scrape() {
    breakdown.update(Map.of(1L, pool), 15);
    return breakdown.rowNames();
  }

  @Test
  void busiestNamesGetRowsAndTheRestAreAddedUp() {
    for (int i = 1; i <= 5; i++) {
      add("k" + i, RUN_SECONDS, i);
      add("k" + i, QUEUED, 10 * i);
    }
    scrape();

    assertThat(scrape()).containsExactlyInAnyOrder("k5", "k4", OTHER);
    assertThat(breakdown.get("k5", RUN_SECONDS)).isEqualTo(5);
    assertThat(breakdown.get(OTHER, RUN_SECONDS)).isEqualTo(6);
    assertThat(breakdown.get(OTHER, QUEUED)).isEqualTo(60);
    assertThat(breakdown.nameCount()).isEqualTo(5);
  }

  @Test
  void poolsOwnOtherTakesNoNamedRow() {
    add(OTHER, RUN_SECONDS, 100);
    add("a", RUN_SECONDS, 1);
    add("b", RUN_SECONDS, 1);

    assertThat(scrape()).containsExactlyInAnyOrder("a", "b", OTHER);
  }

  @Test
  void kindsOfStartUpGiveWayToSteadyWork() {
    add("migrate", RUN_SECONDS, 60);
    add("warm", RUN_SECONDS, 20);
    scrape();
    add("serve", RUN_SECONDS, 5);
    assertThat(scrape()).doesNotContain("serve");

    for (int i = 0; i < 10; i++) {
      add("serve", RUN_SECONDS, 5);
      scrape();
    }

    assertThat(scrape()).containsExactlyInAnyOrder("migrate", "serve", OTHER);
  }

  @Test
  void namesThatAreAboutAsBusyDoNotTakeTurns() {
    Random random = new Random(1);
    Set<String> first = null;
    for (int i = 0; i < 500; i++) {
      for (int kind = 0; kind < 6; kind++) {
        add("k" + kind, RUN_SECONDS, 1 + random.nextDouble());
      }
      Set<String> rows = scrape();
      first = first == null ? rows : first;
      assertThat(rows).isEqualTo(first);
    }
  }

  @Test
  void kindWhoseTasksHangGetsARowBeforeOneEnds() {
    add("a", RUN_SECONDS, 50);
    add("b", RUN_SECONDS, 40);
    scrape();
    add("hung", RUNNING, 20);
    assertThat(scrape()).doesNotContain("hung");

    assertThat(scrape()).containsExactlyInAnyOrder("a", "hung", OTHER);
    assertThat(breakdown.get("b", RUN_SECONDS)).as("read by a scrape under way").isEqualTo(40);
  }

  @Test
  void kindThatIsHeldBackGetsARowAtOnce() {
    add("a", RUN_SECONDS, 5_000);
    add("b", RUN_SECONDS, 4_000);
    scrape();
    add("sick", HELD_BACK, 1);

    assertThat(scrape()).containsExactlyInAnyOrder("a", "sick", OTHER);
  }

  @Test
  void everyCountGoesToOneRowAndNoneFallsWhileRowsChangeHands() {
    Random random = new Random(2);
    Map<String, Double> last = new HashMap<>();
    int exchanges = 0;
    for (int i = 0; i < 1_000; i++) {
      int seconds = 1 << random.nextInt(16);
      add("k" + random.nextInt(20), RUN_SECONDS, seconds);
      Set<String> rows = scrape();

      exchanges += last.keySet().retainAll(rows) ? 1 : 0;
      double grown = 0;
      for (String row : rows) {
        double growth = breakdown.get(row, RUN_SECONDS) - last.getOrDefault(row, 0.0);
        assertThat(growth).isNotNegative();
        last.merge(row, growth, Double::sum);
        grown += growth;
      }
      assertThat(grown).isEqualTo(seconds);
      assertThat(rows).hasSizeLessThanOrEqualTo(3);
    }
    assertThat(exchanges).isGreaterThan(10);
  }

  @Test
  void kindThatItsPoolForgetsAndFindsAgainGoesOnCounting() {
    add("a", RUN_SECONDS, 100);
    scrape();
    pool.clear();
    scrape();
    add("a", RUN_SECONDS, 30);
    scrape();
    assertThat(breakdown.get("a", RUN_SECONDS)).isEqualTo(130);

    pool.clear();
    add("a", RUN_SECONDS, 0);
    scrape();
    add("a", RUN_SECONDS, 5);
    scrape();
    assertThat(breakdown.get("a", RUN_SECONDS)).isEqualTo(135);
  }

  @Test
  void readingThatArrivesAfterItsPoolHasEndedIsNotCountedAgain() {
    add("a", RUN_SECONDS, 3);
    add("a", QUEUED, 7);
    scrape();
    add("a", RUN_SECONDS, 2);
    breakdown.addCounts(1, pool);
    breakdown.removePool(1);

    scrape();

    assertThat(breakdown.get("a", RUN_SECONDS)).isEqualTo(5);
    assertThat(breakdown.get("a", QUEUED)).isZero();
  }
}
