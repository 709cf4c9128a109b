package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import dev.millrace.MillraceExecutor;
import dev.millrace.queue.WorkQueue;
import dev.millrace.task.TaskFuture;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Cancelling a {@code TaskFuture} that sits in a {@code WorkQueue} frees its room at once. */
class CancelledRoomTest extends PoolFixture {
  interface Submission extends BiFunction<ThreadPoolExecutor, Runnable, Future<?>> {}

  static Stream<Named<Submission>> submissions() {
    return Stream.of(
        named("submit", ThreadPoolExecutor::submit),
        named(
            "completion service",
            (pool, task) -> new ExecutorCompletionService<>(pool).submit(task, "result")),
        named(
            "the caller's own TaskFuture",
            (pool, task) -> {
              TaskFuture<String> future = new TaskFuture<>(task, "result");
              pool.execute(future);
              return future;
            }));
  }

  @ParameterizedTest
  @MethodSource("submissions")
  void inABuilderPool(Submission submission) throws Exception {
    assertFreesRoom(build(builder().threads(1).queueCapacity(3)), submission);
  }

  @ParameterizedTest
  @MethodSource("submissions")
  void inASubclassThatWasGivenTheQueue(Submission submission) throws Exception {
    ThreadPoolExecutor withoutHooks =
        new MillraceExecutor(1, 1, 1, HOURS, new WorkQueue<>(3), factory) {
          @Override
          protected void terminated() {}
        };
    assertFreesRoom(pools.manage(withoutHooks), submission);
  }

  private void assertFreesRoom(ThreadPoolExecutor pool, Submission submission) throws Exception {
    occupy(pool, 1).execute(task("a"));
    Future<?> cancelled = submission.apply(pool, task("cancelled"));
    pool.execute(task("b"));

    cancelled.cancel(false);

    assertThat(pool.getQueue()).hasSize(2);
    pool.execute(task("c"));
    assertRefuses(pool);
    finish(pool);
    assertThat(ran).containsExactly("a", "b", "c");
  }
}
