package dev.millrace.bench.interfaces;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.bench.interfaces.Contender.Meter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Timeout(60)
class RowsTest {
  static List<String> names() {
    return Rows.names();
  }

  @ParameterizedTest
  @MethodSource("names")
  void everyContenderCompletesABatchOfEachSize(String name) throws Exception {
    Row row = Rows.named(name);
    assertThat(names()).containsOnlyOnce(name);
    assertThat(row.contenders()).hasSizeGreaterThan(1);
    for (Contender contender : row.contenders()) {
      for (int size : row.batchSizes()) {
        Meter meter = contender.setup().open(size);
        try {
          assertThat(meter.measure(0)).isPositive().isFinite();
        } finally {
          meter.close();
        }
      }
    }
  }

  @Test
  void aWrongResultFailsTheBatch() {
    assertThatThrownBy(
            () -> Futures.getEach("no pool", 3, (pool, i) -> CompletableFuture.completedFuture(1)))
        .hasMessage("The sum of the results should be 6, but was 3");
  }

  @Test
  void aLostContextFailsTheBatch() {
    assertThatThrownBy(() -> Tasks.readContext(task -> new Thread(task).start(), 3))
        .hasMessage("The tasks without their context should be 0, but was 3");
  }

  @Test
  void tasksOutOfTheirKeysOrderFailTheBatch() {
    Deque<Runnable> lastFirst = new ArrayDeque<>();
    Keys keys =
        new Keys(
            2,
            (key, task) -> {
              lastFirst.push(task);
              if (lastFirst.size() == 3) {
                lastFirst.forEach(Runnable::run);
              }
            });
    assertThatThrownBy(() -> keys.execute(3))
        .hasMessage("The tasks out of their key's order should be 0, but was 2");
  }

  @Test
  void smallBatchesReachEveryKey() throws InterruptedException {
    List<Integer> used = new ArrayList<>();
    Keys keys =
        new Keys(
            3,
            (key, task) -> {
              used.add(key);
              task.run();
            });
    keys.execute(2);
    keys.execute(2);
    assertThat(used).containsExactly(0, 1, 2, 0);
  }

  @Test
  void anAcceptedTaskFailsABatchOfRejections() {
    assertThatThrownBy(() -> Tasks.rejected(Runnable::run, 3))
        .hasMessage("The rejections should be 3, but was 0");
  }
}
