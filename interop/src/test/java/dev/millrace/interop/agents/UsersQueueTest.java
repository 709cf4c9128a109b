package dev.millrace.interop.agents;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.queue.WorkQueue;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor.DiscardOldestPolicy;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever a user's queue or handler does with a task, it keeps its own submission's context. */
class UsersQueueTest extends AgentFixture {
  /** Not a lambda, so OpenTelemetry stores its context on it and does not wrap it. */
  private record Job(int rank, Runnable body) implements Runnable, Comparable<Job> {
    @Override
    public void run() {
      body.run();
    }

    @Override
    public int compareTo(Job other) {
      return Integer.compare(rank, other.rank);
    }
  }

  private ThreadPoolExecutor on(boolean jdk, BlockingQueue<Runnable> queue) {
    return started(jdk ? new ThreadPoolExecutor(1, 1, 0, SECONDS, queue) : Kind.on(queue));
  }

  private void submitFrom(ThreadPoolExecutor pool, Runnable task, String... requests) {
    for (String request : requests) {
      Requests.in(request, () -> pool.execute(task));
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "WORK_QUEUE", "LINKED_QUEUE"})
  void submissionTakenFromTheQueueTakesItsContextWithIt(Kind kind) throws Exception {
    ThreadPoolExecutor pool = start(kind);
    CountDownLatch gate = occupy(pool);
    submitFrom(pool, look, "taken", "a", "b");
    pool.getQueue().remove();
    gate.countDown();
    assertThat(seen(2)).containsExactly("a", "b");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void queueThatReordersOneTaskReordersItsContexts(boolean jdk) throws Exception {
    @SuppressWarnings("serial")
    var stack =
        new LinkedBlockingDeque<Runnable>() {
          @Override
          public boolean offer(Runnable task) {
            return offerFirst(task);
          }
        };
    ThreadPoolExecutor pool = on(jdk, stack);
    CountDownLatch gate = occupy(pool);
    submitFrom(pool, look, "a", "b", "c");
    gate.countDown();
    assertThat(seen(3)).containsExactly("c", "b", "a");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void priorityQueueComparesTheTasksThemselves(boolean jdk) throws Exception {
    Comparator<Runnable> byRank = Comparator.comparingInt(task -> ((Job) task).rank());
    for (ThreadPoolExecutor pool :
        List.of(
            on(jdk, new PriorityBlockingQueue<>()),
            on(jdk, new PriorityBlockingQueue<>(1, byRank)))) {
      CountDownLatch gate = occupy(task -> pool.execute(new Job(0, task)));
      Job removed = new Job(2, look);
      submitFrom(pool, new Job(3, look), "last");
      submitFrom(pool, removed, "removed");
      submitFrom(pool, new Job(1, look), "first");
      assertThat(pool.remove(removed)).isTrue();
      gate.countDown();
      assertThat(seen(2)).containsExactly("first", "last");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "WORK_QUEUE", "LINKED_QUEUE"})
  void refusedSubmissionLeavesNoContextOnItsTask(Kind kind) throws Exception {
    refuseThenAccept(started(kind.create(1)));
    ThreadPoolExecutor withHandler = started(kind.create(1));
    withHandler.setRejectedExecutionHandler(
        (task, full) -> {
          throw new RejectedExecutionException();
        });
    refuseThenAccept(withHandler);
  }

  private void refuseThenAccept(ThreadPoolExecutor pool) throws InterruptedException {
    CountDownLatch gate = occupy(pool);
    pool.execute(look);
    Job job = new Job(0, look);
    Runnable refused =
        () ->
            assertThatThrownBy(() -> pool.execute(job))
                .isInstanceOf(RejectedExecutionException.class);
    Requests.in("refused", refused::run);
    gate.countDown();
    assertThat(seen(1)).containsExactly(Requests.NONE);
    submitFrom(pool, job, "a");
    assertThat(seen(1)).containsExactly("a");
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "WORK_QUEUE", "LINKED_QUEUE"})
  void objectThatIsQueuedTwiceNeverRunsInTheOtherSubmissionsContext(Kind kind) throws Exception {
    ThreadPoolExecutor pool = start(kind);
    CountDownLatch gate = occupy(pool);
    submitFrom(pool, new Job(0, look), "a", "b");
    gate.countDown();
    assertThat(seen(1)).containsExactly("a");
    // OpenTelemetry has room for one context on an object.
    assertThat(seen(1)).containsAnyOf("b", Requests.describe(Requests.NONE, "b"));
  }

  /** As in Tomcat: the queue claims to be full so that the pool grows, and the handler insists. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void handlerThatForcesTasksIntoTheQueueKeepsEveryContext(boolean jdk) throws Exception {
    @SuppressWarnings("serial")
    var queue =
        new LinkedBlockingDeque<Runnable>() {
          @Override
          public boolean offer(Runnable task) {
            return false;
          }
        };
    ThreadPoolExecutor pool = on(jdk, queue);
    pool.setRejectedExecutionHandler((task, full) -> queue.addLast(task));
    CountDownLatch gate = occupy(pool);
    submitInEveryWay(pool);
    gate.countDown();
    assertEveryWayHadItsContext();
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "BUILDER", "WORK_QUEUE", "LINKED_QUEUE"})
  void tasksThatAHandlerKeepsHaveTheirContextsWhenTheyComeBack(Kind kind) throws Exception {
    for (boolean throughTheQueue : List.of(true, false)) {
      ThreadPoolExecutor pool = started(kind.create(10));
      CountDownLatch gate = occupy(pool);
      List<Runnable> kept = new ArrayList<>();
      pool.setRejectedExecutionHandler((task, full) -> kept.add(task));
      while (pool.getQueue().offer(() -> {})) {
        // Fills the queue.
      }
      submitInEveryWay(pool);
      pool.getQueue().clear();
      Requests.in(
          "retry", () -> kept.forEach(throughTheQueue ? pool.getQueue()::add : pool::execute));
      gate.countDown();
      assertEveryWayHadItsContext();
    }
  }

  private void submitInEveryWay(ThreadPoolExecutor pool) {
    submitFrom(pool, look, "lambda", "again");
    submitFrom(pool, new Job(0, look), "object");
    Requests.in("submit", () -> pool.submit(look));
    Requests.in("service", () -> new ExecutorCompletionService<>(pool).submit(look, 1));
    Requests.in("async", () -> CompletableFuture.runAsync(look, pool));
  }

  private void assertEveryWayHadItsContext() throws InterruptedException {
    assertThat(seen(6)).containsExactly("lambda", "again", "object", "submit", "service", "async");
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "BUILDER", "LINKED_QUEUE"})
  void taskThatAHandlerRunsElsewhereKeepsItsContext(Kind kind) throws Exception {
    ThreadPoolExecutor pool = start(kind);
    List<Runnable> kept = new ArrayList<>();
    pool.setRejectedExecutionHandler((task, closed) -> kept.add(task));
    pool.shutdown();
    submitFrom(pool, look, "a", "b");
    submitFrom(pool, new Job(0, look), "c");
    Requests.in("d", () -> pool.submit(look));
    Requests.in("e", () -> CompletableFuture.runAsync(look, pool));
    kept.forEach(Runnable::run);
    assertThat(seen(5)).containsExactly("a", "b", "c", "d", "e");
  }

  @ParameterizedTest
  @EnumSource(names = {"BUILDER", "WORK_QUEUE", "LINKED_QUEUE"})
  void taskThatAHandlerQueuedCanBeRemoved(Kind kind) throws Exception {
    ThreadPoolExecutor pool = started(kind.create(1));
    occupy(pool);
    pool.execute(() -> {});
    pool.setRejectedExecutionHandler(
        (task, full) -> {
          full.getQueue().clear();
          full.getQueue().add(task);
        });
    submitFrom(pool, look, "a");
    assertThat(pool.remove(look)).isTrue();
    pool.execute(() -> {});
    Requests.in("b", () -> pool.submit(look).cancel(false));
    assertThat(pool.getQueue()).hasSize(kind == Kind.LINKED_QUEUE ? 1 : 0);
  }

  @Test
  void usersOwnFuturesArePurgedAndCancelledOnDrop() throws Exception {
    ThreadPoolExecutor pool = started(Kind.LINKED_QUEUE.create(1));
    occupy(pool);
    pool.setRejectedExecutionHandler(new DiscardOldestPolicy());
    FutureTask<?> displaced = new FutureTask<>(look, 1);
    FutureTask<?> cancelled = new FutureTask<>(look, 1);
    submitFrom(pool, displaced, "a");
    submitFrom(pool, cancelled, "b");
    assertThat((Future<?>) displaced).isCancelled();
    cancelled.cancel(false);
    pool.purge();
    assertThat(pool.getQueue()).isEmpty();
  }

  @Test
  void hooksSeeTheOriginalOfATaskThatAHandlerSubmitsAgain() throws Exception {
    BlockingQueue<Runnable> hooked = new LinkedBlockingQueue<>();
    List<BlockingQueue<Runnable>> queues =
        List.of(new WorkQueue<>(1), new LinkedBlockingQueue<>(1));
    for (BlockingQueue<Runnable> queue : queues) {
      ThreadPoolExecutor pool =
          started(
              new MillraceExecutor(1, 1, 0, SECONDS, queue) {
                @Override
                protected void beforeExecute(Thread thread, Runnable task) {
                  hooked.add(task);
                }
              });
      CountDownLatch gate = occupy(pool);
      hooked.clear();
      pool.execute(() -> {});
      pool.setRejectedExecutionHandler(
          (task, full) -> {
            queue.clear();
            full.execute(task);
          });
      submitFrom(pool, look, "a");
      gate.countDown();
      assertThat(seen(1)).containsExactly("a");
      assertThat(hooked).containsExactly(look);
    }
  }
}
