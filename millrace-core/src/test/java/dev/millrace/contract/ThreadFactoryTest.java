package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Await;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;

class ThreadFactoryTest extends PoolContract {
  @Test
  void factoryCanWrapTheWorker() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 1);
    pool.setThreadFactory(
        worker ->
            factory.newThread(
                () -> {
                  ran.add("set up");
                  worker.run();
                  ran.add("torn down");
                }));

    pool.execute(task("task"));

    finish(pool);
    factory.threads.get(0).join();
    assertThat(ran).containsExactly("set up", "task", "torn down");
  }

  @Test
  void poolLeavesAThreadsPropertiesAlone() throws Exception {
    ClassLoader loader = new ClassLoader() {};
    ThreadPoolExecutor pool = pool(1, 1, 1);
    pool.setThreadFactory(
        worker -> {
          Thread thread = new Thread(worker, "custom");
          thread.setDaemon(true);
          thread.setContextClassLoader(loader);
          return thread;
        });

    Thread worker = pool.submit(Thread::currentThread).get();

    assertThat(worker.getName()).isEqualTo("custom");
    assertThat(worker.isDaemon()).isTrue();
    assertThat(worker.getContextClassLoader()).isSameAs(loader);
  }

  @Test
  void threadThatIsAlreadyStartedMakesExecuteThrow() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 1);
    pool.setThreadFactory(worker -> started(gate));

    assertThatThrownBy(() -> pool.execute(task("refused")))
        .isInstanceOf(IllegalThreadStateException.class);

    assertThat(pool.getPoolSize()).isZero();
    assertThat(pool.getLargestPoolSize()).isZero();
    pool.setThreadFactory(factory);
    pool.execute(task("later"));
    finish(pool);
    assertThat(ran).containsExactly("later");
  }

  @Test
  void factoryThatDeclinesLeavesTheTaskQueuedForALaterThread() throws Exception {
    ThreadPoolExecutor pool = pool(1, 1, 1);
    pool.setThreadFactory(worker -> null);

    Future<String> future = pool.submit(() -> "late");

    assertThat(pool.prestartCoreThread()).isFalse();
    assertThat(pool.getQueue()).hasSize(1);
    assertRefuses(pool);
    pool.setThreadFactory(factory);
    pool.prestartCoreThread();
    assertThat(future.get()).isEqualTo("late");
  }

  @Test
  @EnabledForJreRange(minVersion = 21)
  void virtualThreadsRunTasksAndTimeOut() throws Exception {
    ThreadPoolExecutor pool = virtualPool(100);
    pool.setKeepAliveTime(1, MILLISECONDS);
    pool.allowCoreThreadTimeOut(true);
    Callable<Object> isVirtual =
        () -> Thread.class.getMethod("isVirtual").invoke(Thread.currentThread());

    for (Future<Object> future : pool.invokeAll(Collections.nCopies(300, isVirtual))) {
      assertThat(future.get()).isEqualTo(true);
    }

    awaitPoolSize(pool, 0);
  }

  @Test
  @EnabledForJreRange(minVersion = 21)
  void virtualThreadsCanBeCancelledAndStopped() throws Exception {
    ThreadPoolExecutor pool = occupy(virtualPool(100), 99);
    Future<?> last = pool.submit(gate);
    gate.awaitArrivals(100);

    last.cancel(true);
    gate.awaitInterrupts(1);
    pool.shutdownNow();

    assertTerminates(pool);
    assertThat(gate.interrupts()).isEqualTo(100);
    Await.eventually(() -> gate.threads().stream().noneMatch(Thread::isAlive));
  }

  private ThreadPoolExecutor virtualPool(int size) throws ReflectiveOperationException {
    Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
    ThreadPoolExecutor pool = pool(size, size, 1_000);
    pool.setThreadFactory(
        (ThreadFactory)
            Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder));
    return pool;
  }

  private static Thread started(Runnable body) {
    Thread thread = new Thread(body);
    thread.start();
    return thread;
  }
}
