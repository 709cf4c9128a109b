package dev.millrace.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.task.TaskFuture;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.Test;

/** {@code getQueue}, {@code remove} and {@code purge}. */
class QueueMaintenanceTest extends PoolContract {
  @Test
  void queueHoldsTheVeryObjectsThatWereGivenOrReturned() {
    ThreadPoolExecutor pool = busyPool(2);

    pool.execute(NOTHING);
    Future<?> future = pool.submit(NOTHING);

    assertThat(pool.getQueue().toArray()).containsExactly(NOTHING, future);
  }

  @Test
  void callersOwnTaskFutureIsSeenAsItselfEverywhere() {
    ThreadPoolExecutor pool = busyPool(2);
    TaskFuture<String> removed = new TaskFuture<>(() -> "removed");
    TaskFuture<String> returned = new TaskFuture<>(() -> "returned");
    pool.execute(removed);
    pool.execute(returned);

    assertThat(pool.getQueue()).containsExactly(removed, returned);
    assertThat(pool.remove(removed)).isTrue();
    assertThat(pool.shutdownNow()).containsExactly(returned);

    assertThat(List.of(removed, returned)).noneMatch(Future::isDone);
  }

  @Test
  void removedTaskFreesItsRoomAndNeverRuns() throws Exception {
    ThreadPoolExecutor pool = busyPool(2);
    Runnable removed = task("removed");
    pool.execute(task("a"));
    pool.execute(removed);

    assertThat(pool.remove(removed)).isTrue();
    assertThat(pool.remove(removed)).isFalse();
    pool.execute(task("b"));

    finish(pool);
    assertThat(ran).containsExactly("a", "b");
  }

  @Test
  void onlyQueuedTasksCanBeRemoved() {
    ThreadPoolExecutor pool = busyPool(2);
    pool.submit(NOTHING);

    assertThat(pool.remove(gate)).as("running").isFalse();
    assertThat(pool.remove(NOTHING)).as("inside a future").isFalse();
    assertThat(pool.remove(null)).isFalse();
    assertThat(pool.getQueue()).hasSize(1);
  }

  @Test
  void removeTakesOneOccurrenceOfAnEqualTask() {
    record Job(int id) implements Runnable {
      @Override
      public void run() {}
    }
    ThreadPoolExecutor pool = busyPool(3);
    List.of(1, 2, 1).forEach(id -> pool.execute(new Job(id)));

    assertThat(pool.remove(new Job(1))).isTrue();

    assertThat(pool.getQueue()).containsExactly(new Job(2), new Job(1));
  }

  @Test
  void removedFutureCanBeSubmittedAgain() throws Exception {
    ThreadPoolExecutor pool = busyPool(1);
    Future<String> future = pool.submit(() -> "result");

    assertThat(pool.remove((Runnable) future)).isTrue();
    assertThat(future).isNotDone();
    pool.execute((Runnable) future);

    gate.open();
    assertThat(future.get()).isEqualTo("result");
  }

  @Test
  void cancellingAFutureThatHasLeftTheQueueFreesNoMoreRoom() {
    ThreadPoolExecutor pool = busyPool(1);
    Future<?> future = pool.submit(NOTHING);
    pool.getQueue().poll();
    pool.execute(NOTHING);

    future.cancel(false);

    assertThat(pool.getQueue()).containsExactly(NOTHING);
    assertRefuses(pool);
  }

  @Test
  void purgeRemovesCancelledFuturesOfAnyMakeAndNothingElse() {
    ThreadPoolExecutor pool = busyPool(4);
    FutureTask<String> foreign = new FutureTask<>(() -> "foreign");
    Future<?> cancelled = pool.submit(NOTHING);
    Future<?> live = pool.submit(NOTHING);
    pool.execute(foreign);
    pool.execute(NOTHING);
    cancelled.cancel(false);
    foreign.cancel(false);

    pool.purge();

    assertThat(pool.getQueue().toArray()).containsExactly(live, NOTHING);
    assertThat(pool.getTaskCount()).isEqualTo(3);
  }

  @Test
  void poolCarriesOnAfterItsQueueIsDrainedFromOutside() throws Exception {
    ThreadPoolExecutor pool = busyPool(2);
    pool.execute(task("drained"));
    pool.execute(task("drained"));

    assertThat(pool.getQueue().drainTo(new ArrayList<>())).isEqualTo(2);
    pool.execute(task("a"));
    pool.execute(task("b"));

    finish(pool);
    assertThat(ran).containsExactly("a", "b");
  }

  @Test
  void removingTheLastTaskLetsAPoolWithoutThreadsTerminate() throws Exception {
    ThreadPoolExecutor pool = threadlessPool();
    pool.execute(NOTHING);
    pool.shutdown();
    assertThat(pool.isTerminating()).isTrue();

    pool.remove(NOTHING);

    assertTerminates(pool);
  }

  @Test
  void purgingTheLastTaskLetsAPoolWithoutThreadsTerminate() throws Exception {
    ThreadPoolExecutor pool = threadlessPool();
    Future<?> future = pool.submit(NOTHING);
    pool.shutdown();
    future.cancel(false);

    pool.purge();

    assertTerminates(pool);
  }

  private ThreadPoolExecutor threadlessPool() {
    ThreadPoolExecutor pool = pool(1, 1, 1);
    pool.setThreadFactory(worker -> null);
    return pool;
  }
}
