package dev.millrace.engine.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.engine.config.LiveConfig;
import dev.millrace.engine.config.PoolOptions;
import dev.millrace.engine.state.RunState;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class TimerTaskQueueTest {
  private final AtomicLong clock = new AtomicLong();
  private final LiveConfig config = new LiveConfig(PoolOptions.forScheduler("timers").config);

  // A scheduler with no workers does not grow, so it needs nothing that starts them.
  private final TimerTaskQueue queue =
      new TimerTaskQueue(
          new TimerGrowth(config, new RunState(), null, null, null, null, clock::get), 4);

  private Runnable offer(ScheduledTask<?> timer) {
    assertThat(queue.offer(timer)).isTrue();
    return timer;
  }

  private Runnable dueAt(long time) {
    return offer(new ScheduledTask<>(null, () -> true, 0, time));
  }

  @Test
  void timerIsGivenOutOnlyOnceItIsDue() {
    Runnable timer = dueAt(10);

    clock.set(9);
    assertThat(queue.takeNow()).isNull();
    clock.set(10);
    assertThat(queue.takeNow()).isSameAs(timer);
  }

  @Test
  void drainGivesEveryTimerInDeadlineOrder() {
    List<Runnable> timers = List.of(dueAt(30), dueAt(10), dueAt(20));
    List<Runnable> drained = new ArrayList<>();

    queue.drainTo(drained);

    assertThat(drained).containsExactly(timers.get(1), timers.get(2), timers.get(0));
    assertThat(queue.isEmpty()).isTrue();
  }

  @Test
  void onlyADueOneShotTimerIsRemovedOutOfOrder() {
    offer(new PeriodicTask(null, () -> {}, 0, 1, 100, true));
    Runnable refused = dueAt(2);
    Runnable wanted = dueAt(3);
    dueAt(50);
    clock.set(10);

    assertThat(queue.removeOldest(entry -> entry != refused)).isSameAs(wanted);
    assertThat(queue.removeOldest(entry -> entry != refused)).isNull();
  }
}
