package dev.millrace.contract;

import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.policy.Overload;
import dev.millrace.task.TaskFuture;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A subclass that takes a permit in {@code execute} gets it back in {@code afterExecute}. */
class HookBalanceTest extends PoolFixture {
  private static final List<Callable<String>> TASKS = Collections.nCopies(5, () -> "result");

  private final AtomicInteger permitsOut = new AtomicInteger();

  private ThreadPoolExecutor counting(Rig rig) {
    Overrides body =
        new Overrides() {
          @Override
          public void execute(Runnable task, Executor inherited) {
            permitsOut.incrementAndGet();
            inherited.execute(task);
          }

          @Override
          public void afterExecute(Runnable task, Throwable thrown) {
            permitsOut.decrementAndGet();
          }
        };
    return occupy(pools.manage(Overrides.subclass(rig, 20, factory, body)), 1);
  }

  private class CountingExecutor extends MillraceExecutor {
    CountingExecutor(ExecutorBuilder builder) {
      super(builder);
    }

    @Override
    public void execute(Runnable task) {
      permitsOut.incrementAndGet();
      super.execute(task);
    }

    @Override
    protected void afterExecute(Runnable task, Throwable thrown) {
      permitsOut.decrementAndGet();
    }
  }

  private MillraceExecutor counting(ExecutorBuilder builder) {
    return occupy(pools.manage(new CountingExecutor(builder.threads(1)) {}), 1);
  }

  private MillraceScheduler countingScheduler() {
    MillraceScheduler scheduler =
        new MillraceScheduler(MillraceScheduler.builder(name).threads(1)) {
          @Override
          public void execute(Runnable task) {
            permitsOut.incrementAndGet();
            super.execute(task);
          }

          @Override
          public Future<?> submit(Runnable task) {
            permitsOut.incrementAndGet();
            return super.submit(task);
          }

          @Override
          protected void afterExecute(Runnable task, Throwable thrown) {
            permitsOut.decrementAndGet();
          }
        };
    return occupy(pools.manage(scheduler), 1);
  }

  private void assertAllPermitsReturn(ThreadPoolExecutor pool) throws InterruptedException {
    gate.open();
    eventually(() -> pool.getQueue().isEmpty());
    finish(pool);
    assertThat(permitsOut).hasValue(0);
  }

  @ParameterizedTest
  @EnumSource
  void whenInvokeAllTimesOut(Rig rig) throws Exception {
    ThreadPoolExecutor pool = counting(rig);

    assertThat(pool.invokeAll(TASKS, 50, MILLISECONDS)).allMatch(Future::isCancelled);

    assertAllPermitsReturn(pool);
  }

  @ParameterizedTest
  @EnumSource
  void whenFuturesAreCancelled(Rig rig) throws Exception {
    ThreadPoolExecutor pool = counting(rig);
    TaskFuture<String> own = new TaskFuture<>(task("own"), "result");
    pool.execute(own);

    own.cancel(false);
    pool.submit(task("submitted")).cancel(true);
    new ExecutorCompletionService<String>(pool).submit(task("wrapped"), "result").cancel(false);

    assertAllPermitsReturn(pool);
    assertThat(ran).isEmpty();
  }

  @Test
  void whenDeadlinesPassInTheQueue() throws Exception {
    MillraceExecutor pool = counting(builder().queueTimeout(Duration.ofMillis(200)));

    Future<?> submitted = pool.submit(task("submitted"));
    Future<?> supplied = pool.supply(() -> ran.add("supplied"), Duration.ofNanos(1));
    eventually(() -> submitted.isDone() && supplied.isDone());

    assertAllPermitsReturn(pool);
    assertThat(ran).isEmpty();
    assertThat(pool.stats().failed()).isEqualTo(2);
  }

  @Test
  void whenTimeRunsOutDuringAWaitForRoom() throws Exception {
    MillraceExecutor pool = counting(builder().queueCapacity(0).whenFull(Overload.block()));

    assertThat(pool.invokeAll(TASKS, 50, MILLISECONDS)).allMatch(Future::isCancelled);
    Future<?> supplied = pool.supply(() -> ran.add("supplied"), Duration.ofMillis(20));
    eventually(supplied::isDone);

    assertAllPermitsReturn(pool);
    assertThat(ran).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void inAScheduler(boolean shutDownFirst) throws Exception {
    MillraceScheduler pool = countingScheduler();
    Future<?> submitted = pool.submit(task("submitted"));
    if (shutDownFirst) {
      pool.shutdown();
    } else {
      assertThat(pool.invokeAll(TASKS, 50, MILLISECONDS)).allMatch(Future::isCancelled);
    }

    submitted.cancel(false);

    assertAllPermitsReturn(pool);
    assertThat(ran).isEmpty();
  }

  @Test
  void removalThatIsAskedForStillBypassesTheHooks() {
    MillraceScheduler scheduler = countingScheduler();
    scheduler.setRemoveOnCancelPolicy(true);

    scheduler.schedule(NOTHING, 1, HOURS).cancel(false);

    assertThat(scheduler.getQueue()).isEmpty();
  }
}
