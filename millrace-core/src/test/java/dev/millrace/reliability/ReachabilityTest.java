package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NEVER;
import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.failing;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.reliability.Tasks.throwing;
import static dev.millrace.testing.Await.collected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.testing.ForkedJvm;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Nothing finished or cancelled stays reachable from a pool, nor an ended pool from anywhere. */
class ReachabilityTest extends PoolFixture {
  private static final ThreadLocal<Object> LOCAL = new ThreadLocal<>();
  private final List<Reference<Object>> watched = new CopyOnWriteArrayList<>();

  @EveryDoor
  void idlePoolHoldsNoTaskAndNoResult(Door door) throws Exception {
    MillraceExecutor pool = open(door.threads(3));

    pool.execute(task());
    resultOf(watch(pool.submit(task())));
    resultOf(watch(pool.supply(() -> watch(new Object()), NEVER)));
    pool.invokeAll(List.of(Executors.callable(task())));
    pool.invokeAny(List.of(() -> watch(new Object())));
    pool.forEach(List.of(task()), Runnable::run);
    assertThat(pool.map(List.of(task()), item -> watch(new Object())).count()).isOne();

    assertAllCollected();
  }

  /** Compiled code forgets a local variable after its last use, and so hides what that holds. */
  @Test
  void idleWorkerHoldsNoTaskInTheInterpreterEither() throws Exception {
    assertThat(
            ForkedJvm.run(TwoTasks.class, List.of("-Xint", "-Dmillrace.jmx=false"))
                .outputOfSuccess())
        .contains("collected");
  }

  /** The first comes with the thread, and the second through the queue. */
  static final class TwoTasks {
    public static void main(String[] arguments) {
      try (MillraceExecutor pool = MillraceExecutor.builder("two").threads(1).build()) {
        collected(new WeakReference<>(pool.submit(NOTHING)));
        collected(new WeakReference<>(pool.submit(NOTHING)));
        System.out.println("collected");
      }
    }
  }

  @Test
  void idlePoolHoldsNoDeadlineAndNoContext() {
    MillraceExecutor pool =
        open(builder().queueTimeout(NEVER).runTimeout(NEVER).context(ContextPropagator.of(LOCAL)));
    LOCAL.set(watch(new Object()));

    pool.execute(task());
    Future<?> kept = pool.submit(task());
    LOCAL.remove();

    assertAllCollected();
    assertThat(kept).isDone();
  }

  @EveryDoor
  void futureThatIsKeptLetsGoOfItsTask(Door door) {
    MillraceExecutor pool = open(door.threads(1));

    List<Future<?>> kept =
        List.of(pool.submit(task()), pool.supply(Executors.callable(task()), NEVER));
    occupy(pool);
    List<Future<?>> cancelled =
        List.of(pool.submit(task()), pool.supply(Executors.callable(task()), NEVER));
    cancelled.forEach(future -> future.cancel(false));

    assertAllCollected();
    assertThat(kept).allMatch(Future::isDone);
    assertThat(cancelled).allMatch(Future::isCancelled);
  }

  @Test
  void stuckPoolHoldsNothingThatLeftItsQueue() {
    for (ExecutorBuilder options :
        List.of(builder(), builder().byPriority(), builder().queueTimeout(NEVER))) {
      MillraceExecutor pool = open(options.threads(1));
      occupy(pool);
      pool.submit(NOTHING);

      watch(pool.submit(task())).cancel(false);
      watch(pool.supply(() -> "ran", NEVER)).cancel(false);
      pool.remove((Runnable) watch(pool.submit(task())));
    }

    assertAllCollected();
  }

  @Test
  void failuresAreLetGoOnceTheyAreReported() {
    MillraceExecutor heard = open(builder().threads(1).onFailure(failure -> {}));
    MillraceExecutor pool = open(builder().threads(1));

    heard.execute(watch(throwing(watch(new IllegalStateException()))));
    failureOf(heard.submit(watch(failing(watch(new IllegalStateException())))));
    failureOf(pool.submit(watch(failing(watch(new IllegalStateException())))));
    // HotSpot may keep the exception that a thread caught last, until that thread next asks it for
    // an object. An array this large is never allocated without asking.
    List.of(heard, pool).forEach(each -> resultOf(each.submit(() -> new byte[16 << 20])));
    occupy(heard);
    failureOf(watch(heard.supply(Executors.callable(task()), SOON)));

    assertAllCollected();
  }

  @Test
  void terminatedPoolCanBeCollectedWhileItsFuturesAreKept() {
    List<Future<?>> kept = new ArrayList<>();
    for (Door door : Door.values()) {
      useAndEnd(door.threads(2).build(), kept);
    }
    useAndEnd(builder().queueTimeout(NEVER).runTimeout(NEVER).build(), kept);

    assertAllCollected();
    assertThat(kept).allMatch(Future::isDone);
  }

  @Test
  void abandonedPoolCanBeCollectedOnceItsThreadsHaveRetired() {
    for (Door door : Door.values()) {
      resultOf(watch(door.threads(0, 2).keepAlive(SOON).build()).supply(() -> "ran", NEVER));
    }

    assertAllCollected();
  }

  @Test
  void derivedStageDoesNotHoldTheResultThatItWasMadeFrom() {
    MillraceExecutor pool = open(builder());

    Future<String> kept = pool.supply(() -> watch(new Object())).thenApply(large -> "small");

    assertThat(resultOf(kept)).isEqualTo("small");
    assertAllCollected();
    assertThat(kept).isDone();
  }

  private void useAndEnd(MillraceExecutor pool, List<Future<?>> kept) {
    kept.add(watch(pool).submit(NOTHING));
    kept.add(pool.supply(() -> "ran", NEVER));
    kept.add(pool.submit(failing(boom)));
    finish(pool);
  }

  private <T> T watch(T object) {
    watched.add(new WeakReference<>(object));
    return object;
  }

  private Runnable task() {
    return watch(new CountDownLatch(1)::countDown);
  }

  private void assertAllCollected() {
    assertThat(watched).isNotEmpty();
    for (int i = 0; i < watched.size(); i++) {
      Reference<Object> reference = watched.get(i);
      assertThat(catchThrowable(() -> collected(reference))).as("watched object %d", i).isNull();
    }
  }
}
