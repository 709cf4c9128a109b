package dev.millrace.engine.queue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.engine.config.PoolOptions;
import dev.millrace.engine.queue.WaitTimer.Mark;
import dev.millrace.engine.report.Timings;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.junit.jupiter.api.Test;

class WaitTimerTest {
  private final BlockingQueue<String> queue = new ArrayBlockingQueue<>(2);
  private final WaitTimer waits =
      new WaitTimer(
          new WaitTimer.Source() {
            @Override
            public int size() {
              return queue.size();
            }

            @Override
            public boolean isEmpty() {
              return queue.isEmpty();
            }

            @Override
            public int workers() {
              return 0;
            }
          },
          new Timings(PoolOptions.forExecutor("a").config.traits, null));

  private Mark offer() {
    Mark mark = waits.beforeOffer();
    waits.afterOffer(mark, queue.offer("task"));
    return mark;
  }

  private Mark take() {
    queue.remove();
    return waits.removed();
  }

  @Test
  void markComesOutWhenTheTasksAheadOfItHaveLeft() {
    queue.add("added by the user");
    Mark mark = offer();

    assertThat(take()).isNull();
    assertThat(take()).isNotNull().isSameAs(mark);
  }

  @Test
  void refusedTaskLeavesNoMark() {
    Mark first = offer();
    Mark second = offer();
    offer();

    assertThat(take()).isNotNull().isSameAs(first);
    assertThat(take()).isSameAs(second);
    queue.add("added by the user");
    assertThat(take()).isNull();
  }
}
