package dev.millrace.interop.agents;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor.CallerRunsPolicy;
import java.util.concurrent.ThreadPoolExecutor.DiscardOldestPolicy;
import java.util.concurrent.ThreadPoolExecutor.DiscardPolicy;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** One task object that is submitted by many requests runs once in each. */
class RepeatedTaskTest extends AgentFixture {
  private static List<String> names(int count) {
    return IntStream.range(0, count).mapToObj(i -> "request " + i).toList();
  }

  private void submitFrom(List<String> requests, Executor pool) {
    requests.forEach(name -> Requests.in(name, () -> pool.execute(look)));
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "BUILDER", "WORK_QUEUE", "LINKED_QUEUE"})
  void longBacklogKeepsItsContextsInOrder(Kind kind) throws Exception {
    ThreadPoolExecutor pool = start(kind);
    CountDownLatch gate = occupy(pool);
    List<String> requests = names(1_500);
    submitFrom(requests, pool);
    gate.countDown();
    assertThat(seen(requests.size())).isEqualTo(requests);
  }

  @Test
  void racingSubmittersAndWorkersUseEachContextOnce() throws Exception {
    List<BlockingQueue<Runnable>> queues =
        List.of(new SynchronousQueue<>(), new ArrayBlockingQueue<>(2));
    for (BlockingQueue<Runnable> queue : queues) {
      var pool = started(new MillraceExecutor(2, 3, 1, HOURS, queue, new CallerRunsPolicy()));
      var submitters =
          started(new ThreadPoolExecutor(3, 3, 0, SECONDS, new LinkedBlockingQueue<>()));
      List<String> requests = names(1_000);
      requests.forEach(name -> submitters.execute(() -> submitFrom(List.of(name), pool)));
      assertThat(Set.copyOf(seen(requests.size()))).isEqualTo(Set.copyOf(requests));
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "BUILDER", "WORK_QUEUE", "LINKED_QUEUE", "PRIORITY_QUEUE"})
  void contextOfATaskTakenFromTheQueueDoesNotPassToTheNextSubmission(Kind kind) throws Exception {
    ThreadPoolExecutor pool = start(kind);
    CountDownLatch gate = occupy(pool);
    submitFrom(List.of("cleared", "cleared too"), pool);
    pool.getQueue().clear();
    pool.execute(() -> {});
    submitFrom(List.of("a"), pool);
    pool.execute(look);
    gate.countDown();
    assertThat(seen(2)).containsExactlyInAnyOrder("a", Requests.NONE);
  }

  @ParameterizedTest
  @EnumSource(names = {"BUILDER", "WORK_QUEUE", "LINKED_QUEUE"})
  void removeTakesTheOldestContextWithIt(Kind kind) throws Exception {
    ThreadPoolExecutor pool = start(kind);
    CountDownLatch gate = occupy(pool);
    submitFrom(List.of("removed", "a", "b"), pool);
    assertThat(pool.remove(look)).isTrue();
    gate.countDown();
    assertThat(seen(2)).containsExactly("a", "b");
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "BUILDER", "WORK_QUEUE", "LINKED_QUEUE", "SUBCLASS"})
  void contextsOfDroppedSubmissionsAreNeverUsed(Kind kind) throws Exception {
    ThreadPoolExecutor pool = started(kind.create(2));
    CountDownLatch gate = occupy(pool);
    pool.setRejectedExecutionHandler(new DiscardOldestPolicy());
    submitFrom(List.of("displaced", "a", "b"), pool);
    pool.setRejectedExecutionHandler(new DiscardPolicy());
    submitFrom(List.of("discarded"), pool);
    pool.setRejectedExecutionHandler((task, full) -> {});
    submitFrom(List.of("ignored"), pool);
    gate.countDown();
    assertThat(seen(2)).containsExactly("a", "b");
    submitFrom(List.of("c"), pool);
    assertThat(seen(1)).containsExactly("c");
  }
}
