package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.FAILURE;
import static dev.millrace.scheduling.Tasks.NOTHING;
import static dev.millrace.scheduling.Tasks.THROWING;
import static dev.millrace.testing.Await.untilAsserted;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Gate;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DecorationContractTest extends Contract {
  private final List<Decorated<?>> made = new CopyOnWriteArrayList<>();
  private final List<Object> hookCalls = new CopyOnWriteArrayList<>();

  @Test
  void everyWayInIsDecoratedAndGivesTheDecoration() {
    var scheduler = decorating();
    Callable<Integer> callable = () -> 1;

    List<Future<?>> futures =
        List.of(
            scheduler.schedule(NOTHING, 1, HOURS),
            scheduler.schedule(callable, 1, HOURS),
            scheduler.scheduleAtFixedRate(NOTHING, 1, 1, HOURS),
            scheduler.scheduleWithFixedDelay(NOTHING, 1, 1, HOURS),
            scheduler.submit(NOTHING),
            scheduler.submit(callable));

    assertThat(futures).isEqualTo(made);
    assertThat(made.stream().map(decorated -> decorated.task))
        .containsExactly(NOTHING, callable, NOTHING, NOTHING, NOTHING, callable);
  }

  @Test
  void executeIsDecoratedAndTheHooksSeeTheDecorationButNoFailure() {
    decorating().execute(THROWING);

    assertThat(made).singleElement().satisfies(only -> assertThat(only.task).isSameAs(THROWING));
    untilAsserted(() -> assertThat(hookCalls).containsExactly(made.get(0), made.get(0), null));
    assertThat(made.get(0).runs).hasValue(1);
  }

  @Test
  void queueRemoveAndShutdownNowSeeTheDecorationDueOrNot() {
    var scheduler = decorating();
    occupy(scheduler);
    made.clear();
    for (int hours : new int[] {0, 1, 0, 1}) {
      scheduler.schedule(NOTHING, hours, HOURS);
    }

    assertThat(scheduler.getQueue()).containsExactlyInAnyOrderElementsOf(made);
    assertThat(scheduler.getQueue().peek()).isSameAs(made.get(0));
    assertThat(made).allMatch(scheduler.getQueue()::contains);
    assertThat(scheduler.remove(made.get(0))).isTrue();
    assertThat(scheduler.remove(made.get(1))).isTrue();
    assertThat(scheduler.shutdownNow()).containsExactlyInAnyOrder(made.get(2), made.get(3));
  }

  @ParameterizedTest
  @EnumSource
  void everyPeriodicRunGoesThroughTheOneDecoration(Cadence cadence) {
    Runnable task = Tasks.throwingOnRun(4, new AtomicInteger());

    Future<?> timer = cadence.start(decorating(), task, 0, 1, MICROSECONDS);

    assertThatThrownBy(timer::get).cause().isSameAs(FAILURE);
    assertThat(made).hasSize(1);
    assertThat(made.get(0).runs).hasValue(4);
    untilAsserted(() -> assertThat(hookCalls).filteredOn(timer::equals).hasSize(8));
  }

  @ParameterizedTest
  @EnumSource
  void periodicDecorationThatIsPutBackIntoTheQueueGoesOnRepeating(Cadence cadence) {
    var scheduler = decorating();
    Gate gate = occupy(scheduler);
    Runnable task = Tasks.throwingOnRun(3, new AtomicInteger());
    Future<?> timer = cadence.start(scheduler, task, 0, 1, MICROSECONDS);
    assertThat(scheduler.remove((Runnable) timer)).isTrue();

    scheduler.getQueue().add((Runnable) timer);
    gate.open();

    assertThatThrownBy(timer::get).cause().isSameAs(FAILURE);
  }

  @Test
  void decoratedTimerWaitsForItsDeadline() throws Exception {
    long start = System.nanoTime();

    long firedAt = decorating().schedule(System::nanoTime, 20, MILLISECONDS).get();

    assertThat(firedAt - start).isGreaterThanOrEqualTo(MILLISECONDS.toNanos(20));
  }

  @Test
  void purgeAndShutdownApplyToDecorations() throws Exception {
    var scheduler = decorating();
    scheduler.schedule(NOTHING, 1, HOURS).cancel(false);
    Future<?> periodic = scheduler.scheduleAtFixedRate(NOTHING, 1, 1, HOURS);

    scheduler.purge();
    assertThat(scheduler.getQueue()).containsExactly((Runnable) periodic);

    scheduler.shutdown();
    assertThat(periodic.isCancelled()).isTrue();
    assertTerminates(scheduler);
  }

  @Test
  void handlerSeesTheDecoration() {
    var scheduler = decorating();
    scheduler.setRejectedExecutionHandler((task, from) -> hookCalls.add(task));
    scheduler.shutdown();

    scheduler.schedule(NOTHING, 1, HOURS);

    assertThat(hookCalls).hasSize(1).isEqualTo(made);
  }

  @Test
  void timerWhoseDecorationThrowsIsNotAccepted() {
    Hooks hooks =
        new Hooks() {
          @Override
          public <V> RunnableScheduledFuture<V> decorate(
              Object task, RunnableScheduledFuture<V> timer) {
            throw FAILURE;
          }
        };
    var scheduler = pools.manage(implementation.subclass(hooks));

    assertThatThrownBy(() -> scheduler.schedule(NOTHING, 1, HOURS)).isSameAs(FAILURE);
    assertThat(scheduler.getQueue()).isEmpty();
  }

  private ScheduledThreadPoolExecutor decorating() {
    return pools.manage(
        implementation.subclass(
            new Hooks() {
              @Override
              public <V> RunnableScheduledFuture<V> decorate(
                  Object task, RunnableScheduledFuture<V> timer) {
                Decorated<V> decorated = new Decorated<>(task, timer);
                made.add(decorated);
                return decorated;
              }

              @Override
              public void before(Runnable task) {
                hookCalls.add(task);
              }

              @Override
              public void after(Runnable task, Throwable failure) {
                hookCalls.add(task);
                hookCalls.add(failure);
              }
            }));
  }
}
