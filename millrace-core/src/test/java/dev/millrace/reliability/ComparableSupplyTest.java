package dev.millrace.reliability;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.testing.Gate;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.PriorityBlockingQueue;
import org.junit.jupiter.api.Test;

/** A supplied task that is not comparable leaves the order of a JDK priority queue intact. */
class ComparableSupplyTest extends PoolFixture {
  private record Ranked(int rank, List<Integer> order)
      implements Callable<Boolean>, Comparable<Ranked> {
    @Override
    public Boolean call() {
      return order.add(rank);
    }

    @Override
    public int compareTo(Ranked other) {
      return Integer.compare(rank, other.rank);
    }
  }

  @Test
  void lambdasRunAfterTheComparableTasks() {
    MillraceExecutor pool =
        pools.manage(new MillraceExecutor(1, 1, 0, SECONDS, new PriorityBlockingQueue<>()));
    Gate gate = occupy(pool);
    List<Integer> order = new CopyOnWriteArrayList<>();

    for (int rank = 30; rank > 0; rank--) {
      pool.supply(new Ranked(rank, order));
      pool.supply(() -> order.add(Integer.MAX_VALUE));
    }

    gate.open();
    finish(pool);
    assertThat(order).hasSize(60).isSorted();
  }
}
