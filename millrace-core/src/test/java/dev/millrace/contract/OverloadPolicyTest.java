package dev.millrace.contract;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.policy.Overload;
import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Our policies do the same in our pool, which runs them itself, and in the JDK's. */
class OverloadPolicyTest extends PoolContract {
  static Stream<Overload> policies() {
    return Stream.concat(
        blockingPolicies(),
        Stream.of(
            Overload.reject(),
            Overload.callerRuns(),
            Overload.discard(),
            Overload.discardOldest(),
            Overload.fallback(Runnable::run)));
  }

  static Stream<Overload> blockingPolicies() {
    return Stream.of(Overload.block(), Overload.block(Duration.ofSeconds(Long.MAX_VALUE)));
  }

  @ParameterizedTest
  @MethodSource("policies")
  void everyPolicyRefusesAfterShutdownAndSparesTheQueue(Overload policy) throws Exception {
    ThreadPoolExecutor pool = fullPool(policy);
    pool.shutdown();

    assertRefuses(pool);

    finish(pool);
    assertThat(ran).containsExactly("queued");
    assertThat(pool.getRejectedExecutionHandler()).isSameAs(policy);
  }

  @Test
  void rejectThrows() throws Exception {
    ThreadPoolExecutor pool = fullPool(Overload.reject());

    assertRefuses(pool);

    finish(pool);
    assertThat(ran).containsExactly("queued");
  }

  @Test
  void callerRunsTheTaskAndGetsItsFailure() throws Exception {
    ThreadPoolExecutor pool = fullPool(Overload.callerRuns());

    assertThat(pool.submit(Thread::currentThread).get()).isSameAs(Thread.currentThread());
    assertThatThrownBy(() -> pool.execute(this::fail)).isSameAs(failure);
  }

  @Test
  void discardDropsAndCancelsTheNewTask() throws Exception {
    ThreadPoolExecutor pool = fullPool(Overload.discard());

    pool.execute(task("dropped"));
    assertThat(pool.submit(task("dropped"))).isCancelled();

    finish(pool);
    assertThat(ran).containsExactly("queued");
  }

  @Test
  void discardOldestDropsAndCancelsTheHeadOfTheQueue() throws Exception {
    ThreadPoolExecutor pool = fullPool(Overload.discardOldest());

    Future<?> second = pool.submit(task("second"));
    assertThat(second).isNotDone();
    pool.execute(task("third"));

    assertThat(second).isCancelled();
    finish(pool);
    assertThat(ran).containsExactly("third");
  }

  @Test
  void discardOldestDropsTheNewTaskIfNoneIsQueued() {
    ThreadPoolExecutor pool = busyPool(0);
    pool.setRejectedExecutionHandler(Overload.discardOldest());

    assertThat(pool.submit(NOTHING)).isCancelled();
  }

  @ParameterizedTest
  @MethodSource("blockingPolicies")
  void blockWaitsForRoom(Overload policy) throws Exception {
    ThreadPoolExecutor pool = fullPool(policy);
    Background<Void> submitter = Background.run(() -> pool.execute(task("waited"))).parked();

    gate.open();

    submitter.join();
    finish(pool);
    assertThat(ran).containsExactly("queued", "waited");
  }

  @Test
  void blockGivesUpAtItsTimeout() throws Exception {
    ThreadPoolExecutor pool = fullPool(Overload.reject());

    Waits.assertLastsItsTime(
        millis -> {
          pool.setRejectedExecutionHandler(Overload.block(Duration.ofMillis(millis)));
          assertRefuses(pool);
        });

    finish(pool);
    assertThat(ran).containsExactly("queued");
  }

  @Test
  void interruptEndsABlockWithARefusalAndStaysSet() {
    ThreadPoolExecutor pool = fullPool(Overload.block());
    Background<Boolean> submitter =
        Background.call(
            () -> {
              assertRefuses(pool);
              return Thread.interrupted();
            });

    assertThat(submitter.parked().interrupt().join()).isTrue();
  }

  @Test
  void shutdownEndsABlockWithARefusal() throws Exception {
    ThreadPoolExecutor pool = fullPool(Overload.block());
    Background<Void> submitter = Background.run(() -> assertRefuses(pool)).parked();

    pool.shutdown();

    submitter.join();
    finish(pool);
    assertThat(ran).containsExactly("queued");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void blockStrandsNoTaskWhileWorkersKeepTimingOut(int capacity) {
    ThreadPoolExecutor pool = pool(0, 1, capacity);
    pool.setKeepAliveTime(1, NANOSECONDS);
    pool.setRejectedExecutionHandler(Overload.block());
    CountDownLatch done = new CountDownLatch(30);

    for (int i = 0; i < 30; i++) {
      pool.execute(done::countDown);
    }

    Await.await(done);
  }

  @Test
  void fallbackGetsTheVeryTaskAndItsRefusalReachesTheSubmitter() {
    List<Runnable> received = new ArrayList<>();
    ThreadPoolExecutor pool = fullPool(Overload.fallback(received::add));

    Future<?> future = pool.submit(NOTHING);

    assertThat(received).singleElement().isSameAs(future);
    assertThat(future).isNotDone();
    pool.setRejectedExecutionHandler(Overload.fallback(task -> fail()));
    assertThatThrownBy(() -> pool.execute(NOTHING)).isSameAs(failure);
  }

  private ThreadPoolExecutor fullPool(Overload policy) {
    ThreadPoolExecutor pool = busyPool(1);
    pool.setRejectedExecutionHandler(policy);
    pool.execute(task("queued"));
    return pool;
  }
}
