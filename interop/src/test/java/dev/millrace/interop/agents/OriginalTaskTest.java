package dev.millrace.interop.agents;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.queue.WorkQueue;
import dev.millrace.task.Prioritized;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A user sees the original task, except for an agent's wrapper inside a queue of the user's. */
class OriginalTaskTest extends AgentFixture {
  private record Ranked(int priority, Runnable body)
      implements Runnable, Prioritized, Comparable<Ranked> {
    @Override
    public void run() {
      body.run();
    }

    @Override
    public int compareTo(Ranked other) {
      return Integer.compare(other.priority, priority);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"BUILDER", "WORK_QUEUE", "LINKED_QUEUE", "PRIORITY_QUEUE"})
  void queueRemoveAndShutdownNowSeeTheOriginal(Kind kind) throws Exception {
    ThreadPoolExecutor pool = start(kind);
    occupy(pool);
    Requests.in(
        "a",
        () -> {
          pool.execute(look);
          Runnable future = (Runnable) pool.submit(look);
          assertThat(pool.getQueue()).hasSize(2).contains(future);
          if (pool.getQueue() instanceof WorkQueue) {
            assertThat(pool.getQueue()).contains(look);
          }
          assertThat(pool.remove(future)).isTrue();
          assertThat(pool.shutdownNow()).containsExactly(look);
        });
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = ".*SCHEDULER")
  void schedulersShowTheirOwnFutures(Kind kind) {
    var pool = (ScheduledThreadPoolExecutor) start(kind);
    Requests.in(
        "a",
        () -> {
          Runnable once = (Runnable) pool.schedule(look, 1, HOURS);
          Runnable periodic = (Runnable) pool.scheduleAtFixedRate(look, 2, 1, HOURS);
          assertThat(pool.getQueue()).containsExactlyInAnyOrder(once, periodic);
          assertThat(pool.remove(periodic)).isTrue();
          assertThat(pool.shutdownNow()).containsExactly(once);
        });
  }

  @Test
  void hooksSeeTheOriginalOutsideItsContext() throws Exception {
    List<BlockingQueue<Runnable>> queues = List.of(new WorkQueue<>(1), new LinkedBlockingQueue<>());
    for (BlockingQueue<Runnable> queue : queues) {
      BlockingQueue<Runnable> hooked = new LinkedBlockingQueue<>();
      MillraceExecutor pool =
          started(
              new MillraceExecutor(1, 1, 0, SECONDS, queue) {
                @Override
                protected void beforeExecute(Thread thread, Runnable task) {
                  look.run();
                  hooked.add(task);
                }

                @Override
                protected void afterExecute(Runnable task, Throwable thrown) {
                  hooked.add(task);
                }
              });
      Requests.in("a", () -> pool.execute(look));
      assertThat(List.of(hooked.take(), hooked.take())).containsExactly(look, look);
      assertThat(seen(2)).containsExactly(Requests.NONE, "a");
    }
  }

  @Test
  void urgentTasksGoFirstEachInItsContext() throws Exception {
    for (MillraceExecutor pool :
        List.of(
            started(MillraceExecutor.builder("ranked").threads(1).byPriority().build()),
            started(Kind.on(new PriorityBlockingQueue<>())))) {
      CountDownLatch gate = occupy(task -> pool.execute(new Ranked(0, task)));
      Requests.in("low", () -> pool.execute(new Ranked(1, look)));
      Requests.in("high", () -> pool.execute(new Ranked(3, look)));
      Requests.in("middle", () -> pool.execute(new Ranked(2, look)));
      gate.countDown();
      assertThat(seen(3)).containsExactly("high", "middle", "low");
    }
  }
}
