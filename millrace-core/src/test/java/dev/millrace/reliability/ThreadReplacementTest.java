package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.reliability.Tasks.sneak;
import static dev.millrace.reliability.Tasks.threadsReportingTo;
import static dev.millrace.reliability.Tasks.throwing;
import static dev.millrace.testing.Await.eventually;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceExecutor;
import dev.millrace.Pools;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a task that throws has left in its thread goes with that thread. */
class ThreadReplacementTest extends PoolFixture {
  private final ThreadLocal<String> tenant = new ThreadLocal<>();
  private final List<Throwable> uncaught = new CopyOnWriteArrayList<>();
  private final ThreadFactory threads = threadsReportingTo(uncaught::add);

  @ParameterizedTest
  @ValueSource(strings = {"JDK", "CONSTRUCTOR", "CONSTRUCTOR_WITH_JDK_QUEUE"})
  void nextTaskFindsNothingOfOneThatThrewInAConstructorPool(String kind) {
    ThreadPoolExecutor pool =
        kind.equals("JDK")
            ? pools.manage(
                new ThreadPoolExecutor(1, 1, 0, SECONDS, new LinkedBlockingQueue<>(), threads))
            : open(Door.valueOf(kind).threads(1).threadFactory(threads));
    List<Future<String>> seen = new ArrayList<>();

    for (int i = 0; i < 20; i++) {
      pool.execute(settingAndThrowing(boom));
      seen.add(pool.submit(tenant::get));
    }
    pool.shutdown();

    assertThat(seen).map(Tasks::resultOf).containsOnlyNulls();
    eventually(() -> uncaught.size() == 20);
    assertThat(pool.getLargestPoolSize()).isOne();
  }

  @EveryDoor
  void threadIsReplacedAfterAnErrorEvenIfNoTaskWaits(Door door) {
    MillraceExecutor pool = open(door.threads(1).threadFactory(threads));
    Thread first = resultOf(pool.submit(Thread::currentThread));

    pool.execute(settingAndThrowing(new StackOverflowError()));

    eventually(() -> !first.isAlive());
    eventually(() -> pool.getPoolSize() == 1);
    assertThat(resultOf(pool.submit(tenant::get))).isNull();
  }

  @Test
  void spareIsReplacedAfterAnErrorAndTheWaitGoesOn() {
    MillraceExecutor pool = pools.manage(Pools.single(uniqueName()));

    Future<String> parent =
        pool.submit(
            () -> {
              pool.execute(settingAndThrowing(new AssertionError()));
              return pool.submit(tenant::get).get();
            });

    assertThat(resultOf(parent)).isNull();
  }

  @Test
  void builderPoolKeepsItsThreadAfterAnException() {
    MillraceExecutor pool = open(listening().threads(1));
    Thread first = resultOf(pool.submit(Thread::currentThread));

    pool.execute(throwing(boom));

    assertThat(resultOf(pool.submit(Thread::currentThread))).isSameAs(first);
  }

  private Runnable settingAndThrowing(Throwable failure) {
    return () -> {
      tenant.set("left behind");
      sneak(failure);
    };
  }
}
