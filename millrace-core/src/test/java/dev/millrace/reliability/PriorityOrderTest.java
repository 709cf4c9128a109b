package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NEVER;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.task.Prioritized;
import dev.millrace.testing.Gate;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A future keeps its task's place in a priority queue. */
class PriorityOrderTest extends PoolFixture {
  private final List<Integer> order = new CopyOnWriteArrayList<>();

  @Test
  void futuresInAJdkPriorityQueueCompareAsTheirTasksDo() {
    MillraceExecutor pool =
        pools.manage(new MillraceExecutor(1, 1, 0, SECONDS, new PriorityBlockingQueue<>()));
    Gate gate = occupy(pool);

    pool.submit((Runnable) new Job(3, 0, order));
    pool.submit((Callable<Integer>) new Job(1, 0, order));
    pool.submit(new Job(4, 0, order), "result");
    pool.supply(new Job(0, 0, order));
    pool.submit((Runnable) new Job(5, 0, order)).cancel(false);
    pool.submit((Runnable) new Job(2, 0, order));
    gate.open();

    finish(pool);
    assertThat(order).containsExactly(0, 1, 2, 3, 4);
  }

  @Test
  void futureThatTheQueuedTasksCannotCompareWithIsRefusedAndNothingIsLost() {
    MillraceExecutor pool =
        pools.manage(new MillraceExecutor(1, 1, 0, SECONDS, new PriorityBlockingQueue<>()));
    Gate gate = occupy(pool);
    pool.execute(new Job(1, 0, order));
    pool.execute(new Job(2, 0, order));

    assertThatThrownBy(() -> pool.submit((Runnable) new Job(3, 0, order)))
        .isInstanceOf(ClassCastException.class)
        .hasMessageContaining("Use either submit or execute");
    assertThatThrownBy(() -> pool.supply(new Job(4, 0, order)))
        .isInstanceOf(ClassCastException.class);

    gate.open();
    finish(pool);
    assertThat(order).containsExactly(1, 2);
  }

  @Test
  void higherPrioritiesRunFirstAndTiesKeepTheirOrder() {
    assertOrderedByPriority(open(builder().threads(1).byPriority()));
  }

  @Test
  void prioritiesSurviveContextAndDeadlines() {
    assertOrderedByPriority(
        open(
            builder()
                .threads(1)
                .byPriority()
                .queueTimeout(NEVER)
                .runTimeout(NEVER)
                .context(ContextPropagator.of(new ThreadLocal<String>()))));
  }

  private void assertOrderedByPriority(MillraceExecutor pool) {
    int[] priorities = {0, Integer.MAX_VALUE, -1, Integer.MIN_VALUE, 7};
    List<Job> jobs =
        IntStream.range(0, 300).mapToObj(id -> new Job(id, priorities[id % 5], order)).toList();
    Gate gate = occupy(pool);

    for (Job job : jobs) {
      switch (job.id() % 3) {
        case 0 -> pool.execute(job);
        case 1 -> pool.submit((Runnable) job);
        default -> pool.supply(job);
      }
    }
    gate.open();

    finish(pool);
    assertThat(order)
        .isEqualTo(
            jobs.stream()
                .sorted(Comparator.comparingInt(Job::priority).reversed())
                .map(Job::id)
                .toList());
  }

  private record Job(int id, int priority, List<Integer> order)
      implements Runnable, Callable<Integer>, Comparable<Job>, Prioritized {
    @Override
    public void run() {
      order.add(id);
    }

    @Override
    public Integer call() {
      run();
      return id;
    }

    @Override
    public int compareTo(Job other) {
      return Integer.compare(id, other.id);
    }
  }
}
