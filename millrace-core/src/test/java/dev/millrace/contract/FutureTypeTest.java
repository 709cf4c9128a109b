package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceScheduler;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.Test;

/** Code written for the JDK's pools tests for {@code FutureTask}, and casts to it. */
class FutureTypeTest extends PoolContract {
  @Test
  void handlerCanCancelWhatIsAFutureTask() {
    ThreadPoolExecutor pool = busyPool(0);
    pool.setRejectedExecutionHandler(
        (task, unused) -> {
          if (task instanceof FutureTask<?> future) {
            future.cancel(false);
          }
        });

    assertThat(pool.submit(NOTHING)).isCancelled();
    assertThat(pool.submit(() -> "result")).isCancelled();
  }

  @Test
  void hooksSeeFutureTasks() throws Exception {
    List<Runnable> seen = new CopyOnWriteArrayList<>();
    ThreadPoolExecutor pool =
        subclass(
            5,
            new Overrides() {
              @Override
              public void beforeExecute(Thread thread, Runnable task) {
                seen.add(task);
              }
            });

    pool.submit(NOTHING).get();
    pool.invokeAll(List.of(() -> "all"));
    pool.invokeAny(List.of(() -> "any"));

    assertThat(seen).hasSize(3).hasOnlyElementsOfType(FutureTask.class);
  }

  @Test
  void timersAreFutureTasks() {
    ScheduledThreadPoolExecutor scheduler =
        pools.manage(rig.ourPool ? new MillraceScheduler(1) : new ScheduledThreadPoolExecutor(1));

    List<Future<?>> timers =
        List.of(
            scheduler.submit(NOTHING),
            scheduler.schedule(() -> "result", 1, HOURS),
            scheduler.scheduleAtFixedRate(NOTHING, 1, 1, HOURS));

    assertThat(timers).hasOnlyElementsOfType(FutureTask.class);
  }

  @Test
  void interruptedTaskFindsItsFutureCancelled() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 1);
    List<Future<?>> own = new CopyOnWriteArrayList<>();
    own.add(
        pool.submit(
            () -> {
              gate.run();
              ran.add("cancelled " + own.get(0).isCancelled());
            }));
    gate.awaitArrivals(1);

    own.get(0).cancel(true);

    finish(pool);
    assertThat(ran).containsExactly("cancelled true");
  }
}
