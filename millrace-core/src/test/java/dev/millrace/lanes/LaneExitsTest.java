package dev.millrace.lanes;

import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.engine.helper.Maintenance;
import dev.millrace.stats.LaneStats;
import dev.millrace.stats.TaskFailure;
import dev.millrace.testing.Gate;
import dev.millrace.testing.Internals;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each way in which a task leaves a lane gives it one outcome, and leaves the lane working. */
class LaneExitsTest extends LaneFixture {
  private static void assertStillWorks(Lane lane, long earlierTasks) {
    assertThat(get(lane.supply(() -> "next"))).isEqualTo("next");
    eventually(() -> lane.stats().total() == earlierTasks + 1);
    assertThat(lane.stats()).returns(0, LaneStats::running).returns(0, LaneStats::queued);
  }

  @ParameterizedTest
  @EnumSource
  void cancelledAndRemovedTasksLeaveAtOnce(PoolKind kind) {
    MillraceExecutor pool = pools.manage(kind.make());
    Lane lane = laneOf(pool, 1);
    Gate gate = occupy(lane, 1);
    lane.submit(NOTHING).cancel(false);
    lane.supply(() -> 1).cancel(false);
    lane.execute(NOTHING);

    assertThat(pool.remove(NOTHING)).isTrue();
    assertThat(lane.stats())
        .returns(0, LaneStats::queued)
        .returns(2L, LaneStats::cancelled)
        .returns(1L, LaneStats::removed);
    gate.open();
    assertStillWorks(lane, 4);
  }

  @ParameterizedTest
  @EnumSource
  void taskThatThrowsReturnsItsPermit(PoolKind kind) {
    Lane lane = laneOf(pools.manage(kind.make()), 1);
    for (int i = 0; i < 5; i++) {
      lane.execute(
          () -> {
            throw new AssertionError("expected");
          });
    }

    assertStillWorks(lane, 5);
    assertThat(lane.stats().failed()).isEqualTo(5);
  }

  @Test
  void deadlinesFireInALaneAndAreReported() {
    List<TaskFailure> failures = new CopyOnWriteArrayList<>();
    MillraceExecutor pool = build(builder().threads(2).onFailure(failures::add));
    Lane lane = laneOf(pool, 1);
    Gate gate = occupy(lane, 1);
    Future<?> own = lane.supply(() -> 1, Duration.ofMillis(10));
    pool.retune("test", "queue-timeout=10ms");
    Future<?> pools = lane.submit(NOTHING);
    pool.retune("test", "queue-timeout=none");

    assertThatThrownBy(own::get).hasCauseInstanceOf(TimeoutException.class);
    assertThatThrownBy(pools::get).hasCauseInstanceOf(TimeoutException.class);
    eventually(() -> failures.size() == 2 && lane.stats().failed() == 2);
    gate.open();
    assertStillWorks(lane, 3);
  }

  @Test
  void poolsQueueShowsAndRemovesTheLanesTasks() {
    MillraceExecutor pool = fixed(2);
    Lane lane = laneOf(pool, 1);
    Gate gate = occupy(lane, 1);
    List<Runnable> tasks = IntStream.range(0, 5).<Runnable>mapToObj(i -> new Gate()).toList();
    tasks.forEach(lane::execute);
    Future<?> last = lane.submit(NOTHING);
    BlockingQueue<Runnable> queue = pool.getQueue();

    assertThat(queue).hasSize(6).startsWith(tasks.toArray(Runnable[]::new));
    assertThat(pool.getTaskCount()).isEqualTo(7);
    assertThat(queue.poll()).isSameAs(tasks.get(0));
    assertThat(queue.remove(tasks.get(2))).isTrue();
    assertThat(queue.removeIf(tasks.get(3)::equals)).isTrue();
    List<Runnable> drained = new ArrayList<>();
    queue.drainTo(drained, 2);
    assertThat(drained).containsExactly(tasks.get(1), tasks.get(4));
    queue.clear();
    assertThat(last).isCancelled();
    gate.open();
    assertStillWorks(lane, 7);
  }

  @ParameterizedTest
  @EnumSource
  void poolsShutdownNowReturnsWhatWaitsInLanes(PoolKind kind) throws InterruptedException {
    MillraceExecutor pool = pools.manage(kind.make());
    Lane lane = laneOf(pool, 1);
    occupy(lane, 1);
    lane.execute(NOTHING);
    CompletableFuture<Integer> supplied = lane.supply(() -> 1);

    assertThat(pool.shutdownNow()).hasSize(2).contains(NOTHING);
    assertThat(supplied).isCancelled();
    assertThat(lane.awaitTermination(20, SECONDS)).isTrue();
    assertThat(lane.stats().returned()).isEqualTo(2);
    assertThat(pool.lane("late").isTerminated()).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void laneThatIsShutDownDrainsAndLeavesThePoolRunning(PoolKind kind) throws InterruptedException {
    MillraceExecutor pool = pools.manage(kind.make());
    Lane lane = laneOf(pool, 1);
    Gate gate = occupy(lane, 1);
    Future<?> queued = lane.submit(NOTHING);
    lane.shutdown();

    assertThatThrownBy(() -> lane.execute(NOTHING))
        .hasMessageContaining("lane \"db\" is shut down");
    assertThat(lane.isTerminated()).isFalse();
    gate.open();
    assertThat(lane.awaitTermination(20, SECONDS)).isTrue();
    assertThat(queued).isDone().isNotCancelled();
    get(pool.submit(NOTHING));
  }

  @Test
  void lanesShutdownNowInterruptsOnlyItsOwnTasks() throws InterruptedException {
    MillraceExecutor pool = fixed(3);
    Lane lane = laneOf(pool, 1);
    Gate own = occupy(lane, 1);
    Gate plain = occupy(pool, 1);
    Gate other = occupy(pool.lane("other"), 1);
    Future<?> queued = lane.submit(NOTHING);

    assertThat(lane.shutdownNow()).hasSize(1);
    assertThat(queued).isCancelled();
    assertThat(lane.awaitTermination(20, SECONDS)).isTrue();
    assertThat(get(pool.submit(() -> Thread.currentThread().isInterrupted()))).isFalse();
    assertThat(List.of(own.interrupts(), plain.interrupts(), other.interrupts()))
        .containsExactly(1, 0, 0);
  }

  @Test
  void taskMayCloseItsOwnLaneOrWaitForOneThatItUses() {
    MillraceExecutor pool = fixed(1);
    get(pool.lane("own").submit(() -> pool.lane("own").close()));
    Future<Boolean> user =
        pool.submit(
            () -> {
              Future<?> child = pool.lane("used").submit(NOTHING);
              pool.lane("used").close();
              return child.isDone();
            });

    assertThat(get(user)).isTrue();
  }

  @Test
  void laneTasksPassThroughASubclassesExecuteAndHooks() {
    List<String> calls = new CopyOnWriteArrayList<>();
    MillraceExecutor pool =
        pools.manage(
            new MillraceExecutor(builder().threads(2)) {
              @Override
              public void execute(Runnable task) {
                super.execute(
                    () -> {
                      calls.add("decorator");
                      task.run();
                    });
              }

              @Override
              protected void afterExecute(Runnable task, Throwable thrown) {
                calls.add("after");
              }
            });
    get(pool.lane("db").submit(NOTHING));
    pool.close();

    assertThat(calls).containsExactly("decorator", "after");
    assertThat(pool.lane("db").stats().succeeded()).isOne();
  }

  @Test
  void bulkCallsAndCompletionServicesRunInTheLane() throws Exception {
    MillraceExecutor pool = fixed(4);
    Lane lane = pool.lane("db", limits -> limits.maxConcurrency(2).queueCapacity(3));
    Overlap overlap = new Overlap();
    Callable<Integer> task =
        () -> {
          overlap.during(Thread::yield);
          return 1;
        };

    assertThat(lane.invokeAll(Collections.nCopies(500, task))).allMatch(each -> get(each) == 1);
    var service = new ExecutorCompletionService<Integer>(lane);
    var unused = service.submit(task);
    assertThat(service.take().get()).isOne();
    assertThat(lane.invokeAny(Collections.nCopies(50, task))).isOne();
    assertThat(overlap.most()).isLessThanOrEqualTo(2);
  }

  /** A full heap or stack can leave the ticks off, and only a tick replaces a lane's lost timer. */
  @Test
  void waitingForALaneThatHoldsTasksRestartsTheTicks() throws Exception {
    MillraceExecutor pool = fixed(1);
    Lane lane = laneOf(pool, 1);
    Gate gate = occupy(lane, 1);
    lane.execute(NOTHING);
    Maintenance ticks = Internals.find(pool, Maintenance.class);
    eventually(ticks::isOn);
    Internals.write(ticks, "on", false);

    assertThat(lane.awaitTermination(0, SECONDS)).isFalse();

    assertThat(ticks.isOn()).isTrue();
    gate.open();
  }
}
