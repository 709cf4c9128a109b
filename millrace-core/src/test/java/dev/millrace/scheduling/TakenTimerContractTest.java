package dev.millrace.scheduling;

import static dev.millrace.scheduling.Tasks.NOTHING;
import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceScheduler;
import dev.millrace.testing.Gate;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Timers that the user takes from the queue, or fails to. */
class TakenTimerContractTest extends Contract {
  @Test
  void timerThatDrainToCannotAddStaysFirstAndRuns() throws Exception {
    var scheduler = scheduler(1);
    Gate gate = occupy(scheduler);
    Future<?> moved = scheduler.submit(NOTHING);
    Future<?> refused = scheduler.submit(NOTHING);
    Future<?> last = scheduler.submit(NOTHING);
    Queue<Object> target = new ArrayBlockingQueue<>(1);

    assertThatThrownBy(() -> scheduler.getQueue().drainTo(target))
        .isInstanceOf(IllegalStateException.class);

    assertThat(target).containsExactly(moved);
    assertThat(scheduler.getQueue()).hasSize(2);
    assertThat(scheduler.getQueue().peek()).isSameAs(refused);
    if (scheduler instanceof MillraceScheduler ours) {
      assertThat(ours.stats().removed()).isOne();
    }
    gate.open();
    last.get();
    assertThat(refused).isDone().isNotCancelled();
  }

  @ParameterizedTest
  @ValueSource(strings = {"poll", "remove", "drainTo"})
  void periodicTaskThatTheUserRunsIsQueuedAgain(String way) {
    var scheduler = scheduler(1);
    occupy(scheduler);
    AtomicInteger runs = new AtomicInteger();
    Runnable timer = (Runnable) scheduler.scheduleAtFixedRate(runs::incrementAndGet, 0, 1, HOURS);
    switch (way) {
      case "poll" -> scheduler.getQueue().poll();
      case "remove" -> scheduler.remove(timer);
      default -> scheduler.getQueue().drainTo(new ArrayList<>());
    }
    assertThat(scheduler.getQueue()).isEmpty();

    timer.run();

    assertThat(runs).hasValue(1);
    assertThat(scheduler.getQueue()).containsExactly(timer);
  }

  @Test
  void periodicTaskThatIsPutBackUnrunGoesOn() {
    var scheduler = scheduler(1);
    Gate gate = occupy(scheduler);
    Runnable timer = (Runnable) scheduler.scheduleAtFixedRate(NOTHING, 0, 1, HOURS);

    scheduler.getQueue().add(scheduler.getQueue().remove());
    gate.open();

    eventually(() -> scheduler.getCompletedTaskCount() == 2);
    assertThat(List.copyOf(scheduler.getQueue())).containsExactly(timer);
  }
}
