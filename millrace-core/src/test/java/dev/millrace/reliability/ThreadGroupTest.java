package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.collected;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.Pools;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Workers are in the group of the thread that built the pool, for which a launcher waits. */
class ThreadGroupTest extends PoolFixture {
  @ParameterizedTest
  @ValueSource(strings = {"jdk", "fixed", "self-sizing", "scheduler"})
  void workerIsInTheGroupOfTheBuilderAndNotOfTheSubmitter(String kind) throws Exception {
    ThreadGroup launched = new ThreadGroup("launched");
    String name = uniqueName();
    ExecutorService pool =
        buildIn(
            launched,
            () ->
                switch (kind) {
                  case "jdk" -> Executors.newFixedThreadPool(1);
                  case "fixed" -> Pools.fixed(name, 1);
                  case "scheduler" -> Pools.scheduled(name, 1);
                  default -> Pools.forIo(name);
                });

    assertThat(groupOfWorker(pool)).isSameAs(launched);
  }

  /** Java 17 destroys a daemon group with its last thread, and later releases let go of any. */
  @Test
  @SuppressWarnings("removal")
  void groupThatIsGoneIsNotKeptAndItsParentTakesOver() throws Exception {
    ThreadGroup group = new ThreadGroup("brief");
    group.setDaemon(true);
    ExecutorService pool = buildIn(group, () -> builder().build());
    Reference<ThreadGroup> gone = new WeakReference<>(group);
    group = null;

    collected(gone);

    assertThat(groupOfWorker(pool)).isSameAs(Thread.currentThread().getThreadGroup());
  }

  @Test
  @SuppressWarnings("removal")
  void destroyedGroupDoesNotStopWorkersFromStarting() throws Exception {
    ThreadGroup group = new ThreadGroup("brief");
    group.setDaemon(true);
    ExecutorService pool = buildIn(group, () -> builder().build());

    assertThat(groupOfWorker(pool)).isSameAs(group.isDestroyed() ? group.getParent() : group);
  }

  @Test
  void poolThatAVirtualThreadBuiltHasOrdinaryWorkers() throws Exception {
    assumeTrue(Runtime.version().feature() >= 21);
    FutureTask<ExecutorService> build = new FutureTask<>(() -> builder().build());
    Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, build);

    Thread worker = resultOf(pools.manage(build.get()).submit(Thread::currentThread));

    assertThat(worker.isDaemon()).isFalse();
    assertThat(worker.getPriority()).isEqualTo(Thread.NORM_PRIORITY);
  }

  private ExecutorService buildIn(ThreadGroup group, Supplier<ExecutorService> pool)
      throws Exception {
    FutureTask<ExecutorService> build = new FutureTask<>(pool::get);
    Thread builder = new Thread(group, build);
    builder.start();
    builder.join();
    return pools.manage(build.get());
  }

  private static ThreadGroup groupOfWorker(ExecutorService pool) {
    return resultOf(pool.submit(() -> Thread.currentThread().getThreadGroup()));
  }
}
