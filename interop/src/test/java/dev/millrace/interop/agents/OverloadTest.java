package dev.millrace.interop.agents;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.policy.Overload;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor.CallerRunsPolicy;
import java.util.concurrent.ThreadPoolExecutor.DiscardOldestPolicy;
import java.util.concurrent.ThreadPoolExecutor.DiscardPolicy;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The context follows a task that the pool has no room for. */
class OverloadTest extends AgentFixture {
  private CountDownLatch gate;

  private ThreadPoolExecutor full(Kind kind, RejectedExecutionHandler handler)
      throws InterruptedException {
    ThreadPoolExecutor pool = started(kind.create(1));
    gate = occupy(pool);
    pool.execute(() -> {});
    pool.setRejectedExecutionHandler(handler);
    return pool;
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "BUILDER", "WORK_QUEUE", "LINKED_QUEUE", "SUBCLASS"})
  void callerRunsTaskHasTheContextAndPassesItOn(Kind kind) throws Exception {
    ThreadPoolExecutor pool = full(kind, new CallerRunsPolicy());
    ThreadPoolExecutor next = start(Kind.BUILDER);
    Requests.in(
        "a",
        () -> {
          pool.execute(
              () -> {
                look.run();
                Requests.in("inner", () -> next.submit(look).get());
              });
          look.run();
        });
    look.run();
    assertThat(seen(4)).containsExactly("a", "inner", "a", Requests.NONE);
  }

  @ParameterizedTest
  @EnumSource(names = {"BUILDER", "WORK_QUEUE", "LINKED_QUEUE"})
  void contextReachesAnyFallback(Kind kind) throws Exception {
    ThreadPoolExecutor behind = start(Kind.JDK);
    Executor unknownToAgents = behind.getQueue()::add;
    for (Executor fallback : List.of(start(Kind.JDK), start(Kind.BUILDER), unknownToAgents)) {
      ThreadPoolExecutor pool = full(kind, Overload.fallback(fallback));
      Requests.in("a", () -> pool.execute(look));
      Requests.in("b", () -> pool.submit(look).get());
      assertThat(seen(2)).containsExactly("a", "b");
    }
  }

  @Test
  void fallbackPoolGetsTheOriginalTask() throws Exception {
    ThreadPoolExecutor fallback = start(Kind.BUILDER);
    occupy(fallback);
    ThreadPoolExecutor pool = full(Kind.BUILDER, Overload.fallback(fallback));
    Requests.in("a", () -> pool.execute(look));
    assertThat(fallback.getQueue()).containsExactly(look);
  }

  @ParameterizedTest
  @EnumSource(names = {"BUILDER", "WORK_QUEUE", "LINKED_QUEUE"})
  void blockedSubmissionKeepsItsContext(Kind kind) throws Exception {
    ThreadPoolExecutor pool = full(kind, Overload.block());
    Thread submitter = new Thread(() -> Requests.in("a", () -> pool.execute(look)));
    submitter.start();
    await()
        .pollInterval(1, MILLISECONDS)
        .until(
            submitter::getState,
            Set.of(Thread.State.WAITING, Thread.State.TIMED_WAITING)::contains);
    gate.countDown();
    submitter.join();
    assertThat(seen(1)).containsExactly("a");
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "BUILDER", "WORK_QUEUE", "LINKED_QUEUE", "SUBCLASS"})
  void taskThatAHandlerQueuesKeepsItsContext(Kind kind) throws Exception {
    ThreadPoolExecutor pool =
        full(
            kind,
            (task, refuser) -> {
              refuser.getQueue().clear();
              refuser.getQueue().add(task);
            });
    Requests.in("a", () -> pool.execute(look));
    gate.countDown();
    assertThat(seen(1)).containsExactly("a");
  }

  @ParameterizedTest
  @EnumSource(names = {"BUILDER", "WORK_QUEUE", "LINKED_QUEUE"})
  void handlerSeesThePoolsFuture(Kind kind) throws Exception {
    List<Runnable> refused = new ArrayList<>();
    ThreadPoolExecutor pool = full(kind, (task, refuser) -> refused.add(task));
    Requests.in(
        "a",
        () -> {
          Runnable future = (Runnable) pool.submit(look);
          assertThat(refused).containsExactly(future);
        });
  }

  @ParameterizedTest
  @EnumSource(names = {"BUILDER", "WORK_QUEUE", "LINKED_QUEUE", "SUBCLASS"})
  void droppedFuturesAreCancelled(Kind kind) throws Exception {
    ThreadPoolExecutor pool = full(kind, new DiscardOldestPolicy());
    Requests.in(
        "a",
        () -> {
          Future<?> displaced = pool.submit(look);
          Future<?> kept = pool.submit(look);
          pool.setRejectedExecutionHandler(new DiscardPolicy());
          assertThat(pool.submit(look)).isCancelled();
          assertThat(displaced).isCancelled();
          assertThat(kept).isNotDone();
        });
  }
}
