package dev.millrace.contract;

import static java.util.Comparator.comparingInt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.task.Prioritized;
import dev.millrace.task.TaskFuture;
import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Pools that were built {@code byPriority()}. */
class PriorityOrderTest extends PoolFixture {
  private final class Job implements Runnable, Callable<String>, Prioritized {
    final String label;
    final IntSupplier priority;

    Job(String label, int priority) {
      this(label, () -> priority);
    }

    Job(String label, IntSupplier priority) {
      this.label = label;
      this.priority = priority;
    }

    @Override
    public int priority() {
      return priority.getAsInt();
    }

    @Override
    public void run() {
      ran.add(label);
    }

    @Override
    public String call() {
      run();
      return label;
    }
  }

  @Test
  void highestRunsFirstAndPlainTasksCountAsZero() throws Exception {
    MillraceExecutor pool = busyPool(10);

    pool.execute(new Job("lowest", Integer.MIN_VALUE));
    pool.execute(new Job("zero before", 0));
    pool.execute(task("plain"));
    pool.execute(new Job("zero after", 0));
    pool.execute(new Job("highest", Integer.MAX_VALUE));

    finish(pool);
    assertThat(ran).containsExactly("highest", "zero before", "plain", "zero after", "lowest");
  }

  @Test
  void queueShowsAndRunsTiesInOrderOfArrival() throws Exception {
    MillraceExecutor pool = busyPool(600);
    Random random = new Random(1);
    List<Job> jobs =
        IntStream.range(0, 600).mapToObj(i -> new Job("job " + i, random.nextInt(5))).toList();
    List<Job> sorted = jobs.stream().sorted(comparingInt(Job::priority).reversed()).toList();

    jobs.forEach(pool::execute);

    assertThat(List.copyOf(pool.getQueue())).isEqualTo(sorted);
    assertThat(pool.getQueue().peek()).isSameAs(sorted.get(0));
    finish(pool);
    assertThat(ran).isEqualTo(sorted.stream().map(job -> job.label).toList());
  }

  @Test
  void everyKindOfFutureCarriesItsTasksPriority() throws Exception {
    MillraceExecutor pool = busyPool(10);

    pool.execute(task("0"));
    pool.submit((Runnable) new Job("1", 1));
    pool.submit((Callable<String>) new Job("2", 2));
    pool.submit(new Job("3", 3), "given");
    pool.supply(new Job("4", 4));
    pool.execute(new TaskFuture<>(new Job("5", 5)));
    pool.execute(new TaskFuture<>(new Job("6", 6), "given"));
    Background<?> all = Background.call(() -> pool.invokeAll(List.of(new Job("7", 7))));
    Background<?> any = Background.call(() -> pool.invokeAny(List.of(new Job("8", 8))));
    new ExecutorCompletionService<String>(pool).submit(new Job("9", 9));
    Await.eventually(() -> pool.getQueue().size() == 10);

    finish(pool);
    all.join();
    any.join();
    assertThat(ran).containsExactly("9", "8", "7", "6", "5", "4", "3", "2", "1", "0");
  }

  @Test
  void priorityIsIgnoredWithoutTheOption() throws Exception {
    MillraceExecutor pool = occupy(build(builder().threads(1)), 1);

    pool.execute(new Job("low", 1));
    pool.execute(new Job("high", 2));

    finish(pool);
    assertThat(ran).containsExactly("low", "high");
  }

  @Test
  void boundHoldsForAnyPriorityAndCanBeChanged() {
    MillraceExecutor pool = busyPool(1);
    pool.execute(new Job("low", 1));

    assertThatThrownBy(() -> pool.execute(new Job("high", 9)))
        .isInstanceOf(RejectedExecutionException.class);

    pool.setQueueCapacity(2);
    pool.execute(NOTHING);
    assertRefuses(pool);
  }

  @Test
  void cancellingOrRemovingFreesRoomAtOnce() throws Exception {
    MillraceExecutor pool = busyPool(3);
    Job twice = new Job("twice", 1);
    pool.execute(twice);
    pool.execute(twice);
    Future<?> cancelled = pool.submit((Runnable) new Job("cancelled", 5));

    cancelled.cancel(false);
    pool.remove(twice);
    pool.execute(task("a"));
    pool.execute(task("b"));

    assertRefuses(pool);
    finish(pool);
    assertThat(ran).containsExactly("twice", "a", "b");
  }

  @Test
  void priorityIsTheOneThatTheTaskEnteredWith() throws Exception {
    MillraceExecutor pool = busyPool(3);
    int[] priority = {1};
    Job removed = new Job("removed", () -> priority[0]);
    pool.execute(new Job("changed", () -> priority[0]));
    pool.execute(removed);
    pool.execute(new Job("steady", 2));

    priority[0] = 3;

    assertThat(pool.remove(removed)).isTrue();
    finish(pool);
    assertThat(ran).containsExactly("steady", "changed");
  }

  @Test
  void priorityThatThrowsReachesTheSubmitterAndTakesNoRoom() throws Exception {
    MillraceExecutor pool = busyPool(1);

    assertThatThrownBy(() -> pool.execute(new Job("broken", () -> fail().length())))
        .isSameAs(failure);
    pool.execute(task("next"));

    finish(pool);
    assertThat(ran).containsExactly("next");
  }

  @Test
  void blockedSubmitterTakesItsPlaceByPriority() throws Exception {
    MillraceExecutor pool = busyPool(1);
    pool.setRejectedExecutionHandler(Overload.block());
    pool.execute(new Job("low", 1));
    Background<Void> submitter = Background.run(() -> pool.execute(new Job("high", 2))).parked();

    pool.setQueueCapacity(2);

    submitter.join();
    finish(pool);
    assertThat(ran).containsExactly("high", "low");
  }

  @Test
  void shutdownNowReturnsTasksInOrderOfPriority() {
    MillraceExecutor pool = busyPool(2);
    Job low = new Job("low", 1);
    Job high = new Job("high", 2);
    pool.execute(low);
    pool.execute(high);

    assertThat(pool.shutdownNow()).containsExactly(high, low);
  }

  @Test
  void severalWorkersAndSubmittersLoseNothing() throws Exception {
    MillraceExecutor pool =
        build(builder().threads(3).queueCapacity(4).byPriority().whenFull(Overload.block()));
    List<Background<Void>> submitters = new ArrayList<>();

    for (String submitter : List.of("a", "b", "c")) {
      submitters.add(
          Background.run(
              () ->
                  IntStream.range(0, 300)
                      .forEach(i -> pool.execute(new Job(submitter + i, i % 7)))));
    }

    submitters.forEach(Background::join);
    finish(pool);
    assertThat(ran).hasSize(900).doesNotHaveDuplicates();
  }

  private MillraceExecutor busyPool(int capacity) {
    return occupy(build(builder().threads(1).queueCapacity(capacity).byPriority()), 1);
  }
}
