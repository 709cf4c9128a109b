package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Await;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Subclasses that override {@code execute} or {@code newTaskFor}. */
class SubclassTest extends PoolContract {
  private final List<Object> seen = new ArrayList<>();
  private final List<Object> made = new ArrayList<>();
  private final AtomicInteger cancelCalls = new AtomicInteger();
  private final Callable<String> callable = () -> "result";

  @Test
  void submitPassesItsFutureToExecute() {
    ThreadPoolExecutor pool = withExecute(this::recordAndPassOn);

    List<Future<?>> futures =
        List.of(pool.submit(callable), pool.submit(NOTHING), pool.submit(NOTHING, "given"));

    assertThat(seen).isEqualTo(futures);
  }

  @Test
  void bulkMethodsGoThroughExecute() throws Exception {
    ThreadPoolExecutor pool = withExecute(this::recordAndPassOn);

    List<Future<String>> futures = new ArrayList<>(pool.invokeAll(List.of(callable, callable)));
    futures.addAll(pool.invokeAll(List.of(callable), 1, DAYS));
    assertThat(seen).isEqualTo(futures);

    pool.invokeAny(List.of(callable));
    pool.invokeAny(List.of(callable), 1, DAYS);
    assertThat(seen).hasSize(5);
  }

  @Test
  void executeCanWrapEveryTask() throws Exception {
    ThreadPoolExecutor pool =
        withExecute(
            (task, inherited) ->
                inherited.execute(
                    () -> {
                      ran.add("enter");
                      task.run();
                      ran.add("leave");
                    }));

    pool.submit(task("submitted")).get();
    assertThat(pool.invokeAny(List.of(this::fail, callable))).isEqualTo("result");
    occupy(pool, 1).submit(task("cancelled")).cancel(true);

    finish(pool);
    assertThat(ran).startsWith("enter", "submitted", "leave").doesNotContain("cancelled");
    assertThat(pool.getCompletedTaskCount()).isEqualTo(5);
  }

  @Test
  void executeCanRunATaskItself() throws Exception {
    ThreadPoolExecutor pool = withExecute((task, inherited) -> task.run());

    assertThat(pool.submit(Thread::currentThread).get()).isSameAs(Thread.currentThread());
    assertThat(pool.invokeAny(List.of(callable))).isEqualTo("result");
    assertThat(pool.getTaskCount()).isZero();
  }

  @Test
  void executeCanSendATaskToAnotherPool() throws Exception {
    ThreadPoolExecutor other = busyPool(2);
    ThreadPoolExecutor pool = withExecute((task, inherited) -> other.execute(task));

    pool.submit(task("cancelled")).cancel(false);
    Future<String> future = pool.submit(callable);

    finish(other);
    assertThat(future.get()).isEqualTo("result");
    assertThat(ran).isEmpty();
    assertThat(pool.getTaskCount()).isZero();
  }

  @Test
  void taskThatExecuteAddsOfItsOwnHasNoBearingOnTheSubmittedOne() throws Exception {
    ThreadPoolExecutor pool =
        withExecute(
            (task, inherited) -> {
              inherited.execute(this::fail);
              inherited.execute(task);
            });

    assertThat(pool.submit(callable).get()).isEqualTo("result");

    Await.untilAsserted(() -> assertThat(factory.uncaught).containsExactly(failure));
  }

  @Test
  void whatExecuteThrowsReachesTheCaller() {
    ThreadPoolExecutor pool = withExecute((task, inherited) -> fail());

    assertThatThrownBy(() -> pool.submit(callable)).isSameAs(failure);
    assertThatThrownBy(() -> pool.invokeAll(List.of(callable))).isSameAs(failure);
    assertThatThrownBy(() -> pool.invokeAny(List.of(callable))).isSameAs(failure);
  }

  @Test
  void submitQueuesAndReturnsTheObjectFromNewTaskFor() throws Exception {
    ThreadPoolExecutor pool = occupy(withOwnFutures(), 1);

    List<Future<?>> futures =
        List.of(pool.submit(callable), pool.submit(NOTHING), pool.submit(NOTHING, "given"));

    assertThat(seen).containsExactly(callable, NOTHING, NOTHING);
    assertThat(made).isEqualTo(futures).containsExactlyElementsOf(pool.getQueue());
    gate.open();
    assertThat(futures.get(2).get()).isEqualTo("given");
  }

  @Test
  void bulkMethodsAndCompletionServicesUseNewTaskFor() throws Exception {
    ThreadPoolExecutor pool = withOwnFutures();

    List<Future<String>> futures = new ArrayList<>(pool.invokeAll(List.of(callable)));
    futures.addAll(pool.invokeAll(List.of(callable), 1, DAYS));
    futures.add(new ExecutorCompletionService<String>(pool).submit(callable));
    assertThat(made).isEqualTo(futures);

    assertThat(pool.invokeAny(List.of(this::fail, callable))).isEqualTo("result");
    assertThat(made).hasSize(5);
    assertThat(seen).filteredOn(callable::equals).hasSize(4);
  }

  /** A future's {@code cancel} is often overridden to close a socket or abort a query. */
  @Test
  void invokeAllDoesNotCancelFuturesThatFinished() throws Exception {
    ThreadPoolExecutor pool = withOwnFutures();

    pool.invokeAll(List.of(callable));
    pool.invokeAll(List.of(callable), 1, DAYS);

    assertThat(cancelCalls).hasValue(0);
  }

  private void recordAndPassOn(Runnable task, Executor inherited) {
    seen.add(task);
    inherited.execute(task);
  }

  private ThreadPoolExecutor withExecute(BiConsumer<Runnable, Executor> execute) {
    return subclass(
        10,
        new Overrides() {
          @Override
          public void execute(Runnable task, Executor inherited) {
            execute.accept(task, inherited);
          }
        });
  }

  /** Returns a pool whose futures are the JDK's, each round the inherited one. */
  private ThreadPoolExecutor withOwnFutures() {
    return subclass(
        10,
        new Overrides() {
          @Override
          public <T> RunnableFuture<T> newTaskFor(
              Object task, Supplier<RunnableFuture<T>> inherited) {
            RunnableFuture<T> inner = inherited.get();
            RunnableFuture<T> outer =
                new FutureTask<>(
                    () -> {
                      inner.run();
                      return inner.get();
                    }) {
                  @Override
                  public boolean cancel(boolean interrupt) {
                    cancelCalls.incrementAndGet();
                    return super.cancel(interrupt);
                  }
                };
            seen.add(task);
            made.add(outer);
            return outer;
          }
        });
  }
}
