package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.testing.Await;
import dev.millrace.testing.Gate;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor.CallerRunsPolicy;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** {@code beforeExecute}, {@code afterExecute} and {@code terminated}. */
class HooksTest extends PoolContract {
  private final List<Object> seen = new CopyOnWriteArrayList<>();

  @Test
  void hooksGetTheVeryTaskOnItsWorkerBeforeAndAfterTheRun() throws Exception {
    ThreadPoolExecutor pool =
        withHooks(
            (thread, task) -> see("before", thread, Thread.currentThread(), task),
            (task, thrown) -> see("after", Thread.currentThread(), task, thrown));
    Runnable task = () -> see("run");

    pool.execute(task);

    finish(pool);
    Thread worker = factory.threads.get(0);
    assertThat(seen)
        .containsExactly("before", worker, worker, task, "run", "after", worker, task, null);
  }

  @Test
  void afterExecuteGetsWhatTheTaskThrewBeforeTheUncaughtHandlerDoes() {
    ThreadPoolExecutor pool = withAfter((task, thrown) -> see(thrown, factory.uncaught.size()));

    pool.execute(this::fail);

    Await.untilAsserted(() -> assertThat(factory.uncaught).containsExactly(failure));
    assertThat(seen).containsExactly(failure, 0);
  }

  @Test
  void afterExecuteGetsASubmittedTaskAsAFinishedFuture() throws Exception {
    ThreadPoolExecutor pool =
        withAfter((task, thrown) -> see(task, ((Future<?>) task).isDone(), thrown));

    Future<?> future = pool.submit(() -> fail());

    finish(pool);
    assertThat(seen).containsExactly(future, true, null);
  }

  @Test
  void taskThatTheCallerRunsGetsNoHooks() throws Exception {
    ThreadPoolExecutor pool = withHooks((thread, task) -> see(task), (task, thrown) -> see(task));
    pool.setRejectedExecutionHandler(new CallerRunsPolicy());
    occupy(pool, 1).execute(NOTHING);

    pool.execute(task("in the caller"));

    finish(pool);
    assertThat(ran).containsExactly("in the caller");
    assertThat(seen).containsExactly(gate, gate, NOTHING, NOTHING);
  }

  @Test
  void beforeExecuteThatThrowsSkipsTheTaskButNotTheNext() throws Exception {
    Runnable vetoed = task("vetoed");
    ThreadPoolExecutor pool =
        withHooks(
            (thread, task) -> {
              if (task == vetoed) {
                fail();
              }
            },
            (task, thrown) -> {});

    pool.execute(vetoed);
    Await.untilAsserted(() -> assertThat(factory.uncaught).containsExactly(failure));
    pool.submit(task("next")).get();

    assertThat(ran).containsExactly("next");
  }

  @Test
  void afterExecuteThatThrowsIsReportedAndSparesTheResultAndTheNextTask() throws Exception {
    ThreadPoolExecutor pool = withAfter((task, thrown) -> fail());

    assertThat(pool.submit(() -> "first").get()).isEqualTo("first");
    assertThat(pool.submit(() -> "second").get()).isEqualTo("second");

    Await.untilAsserted(() -> assertThat(factory.uncaught).containsExactly(failure, failure));
  }

  @Test
  void workerInsideEitherHookIsActiveAndNotInterruptedByShutdown() throws Exception {
    Gate after = pools.gate();
    ThreadPoolExecutor pool =
        withHooks((thread, task) -> gate.run(), (task, thrown) -> after.run());
    pool.submit(NOTHING);

    for (Gate hook : List.of(gate, after)) {
      hook.awaitArrivals(1);
      pool.shutdown();
      assertThat(pool.getActiveCount()).isEqualTo(1);
      assertThat(pool.getCompletedTaskCount()).isZero();
      hook.open();
    }

    assertTerminates(pool);
    assertThat(gate.interrupts() + after.interrupts()).isZero();
  }

  @Test
  void workerThatIsHeldInAfterExecuteHoldsUpNoTaskThatAnotherThreadCouldRun() throws Exception {
    ThreadPoolExecutor pool =
        subclass(
            0,
            new Overrides() {
              @Override
              public void afterExecute(Runnable task, Throwable thrown) {
                gate.run();
              }
            });
    pool.setMaximumPoolSize(2);
    pool.submit(NOTHING);
    gate.awaitArrivals(1);

    pool.execute(task("second"));

    Await.untilAsserted(() -> assertThat(ran).containsExactly("second"));
  }

  @Test
  void withNoWorkersShutdownCallsTerminatedOnceBeforeItReturns() {
    ThreadPoolExecutor pool = withTerminated(self -> see(Thread.currentThread()));

    pool.shutdown();
    assertThat(seen).containsExactly(Thread.currentThread());

    pool.shutdown();
    pool.shutdownNow();
    assertThat(seen).hasSize(1);
  }

  @Test
  void terminatedRunsAfterTheLastTaskWhileThePoolIsStillTerminating() throws Exception {
    ThreadPoolExecutor pool =
        withTerminated(
            self ->
                see(
                    self.getCompletedTaskCount(),
                    self.getPoolSize(),
                    self.isTerminating(),
                    self.isTerminated()));
    occupy(pool, 1).execute(NOTHING);

    pool.shutdown();
    assertThat(seen).isEmpty();

    finish(pool);
    assertThat(seen).containsExactly(2L, 0, true, false);
  }

  @Test
  void terminatedCanCallBackIntoThePool() throws Exception {
    ThreadPoolExecutor pool = withTerminated(self -> see(self.shutdownNow()));

    finish(occupy(pool, 1));

    assertThat(seen).containsExactly(List.of());
  }

  @Test
  void terminatedThatThrowsIsReportedAndStillEndsThePool() throws Exception {
    ThreadPoolExecutor pool = withTerminated(self -> fail());

    // The JDK does not say where the exception goes. Its pool throws it, and ours logs it.
    if (pool instanceof MillraceExecutor ours) {
      pool.shutdown();
      assertThat(pools.log().await(ours.name(), "terminated()").getThrown()).isSameAs(failure);
    } else {
      assertThatThrownBy(pool::shutdown).isSameAs(failure);
    }

    assertThat(pool.awaitTermination(0, SECONDS)).isTrue();
  }

  private void see(Object... values) {
    seen.addAll(Arrays.asList(values));
  }

  private ThreadPoolExecutor withAfter(BiConsumer<Runnable, Throwable> after) {
    return withHooks((thread, task) -> {}, after);
  }

  private ThreadPoolExecutor withHooks(
      BiConsumer<Thread, Runnable> before, BiConsumer<Runnable, Throwable> after) {
    return subclass(
        1,
        new Overrides() {
          @Override
          public void beforeExecute(Thread thread, Runnable task) {
            before.accept(thread, task);
          }

          @Override
          public void afterExecute(Runnable task, Throwable thrown) {
            after.accept(task, thrown);
          }
        });
  }

  private ThreadPoolExecutor withTerminated(Consumer<ThreadPoolExecutor> hook) {
    return subclass(
        1,
        new Overrides() {
          @Override
          public void terminated(ThreadPoolExecutor pool) {
            hook.accept(pool);
          }
        });
  }
}
