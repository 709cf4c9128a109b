package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.reliability.Tasks.resultOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Named.named;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolStats;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor.CallerRunsPolicy;
import java.util.concurrent.ThreadPoolExecutor.DiscardOldestPolicy;
import java.util.concurrent.ThreadPoolExecutor.DiscardPolicy;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Whoever waits for a task that will never run is woken, or else the drop is logged. */
class DroppedFutureTest extends PoolFixture {
  static Stream<Arguments> newest() {
    return everyDoorWith(Overload.discard(), named("DiscardPolicy", new DiscardPolicy()));
  }

  static Stream<Arguments> oldest() {
    return everyDoorWith(
        Overload.discardOldest(), named("DiscardOldestPolicy", new DiscardOldestPolicy()));
  }

  static Stream<Arguments> either() {
    return Stream.concat(newest(), oldest());
  }

  @ParameterizedTest
  @MethodSource("newest")
  void discardedFuturesAreCancelled(Door door, RejectedExecutionHandler policy) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(1).whenFull(policy));
    Gate gate = saturate(pool);
    FutureTask<String> callersOwn = new FutureTask<>(() -> "ran");

    pool.execute(callersOwn);

    assertThat(callersOwn).isCancelled();
    assertThat(pool.submit(NOTHING)).isCancelled();
    assertThat(pool.supply(() -> "ran")).isCancelled();
    gate.open();
    PoolStats stats = finish(pool);
    assertThat(stats.dropped()).isEqualTo(3);
    assertThat(stats.total()).isEqualTo(5);
  }

  @ParameterizedTest
  @MethodSource("oldest")
  void waiterOfTheOldestTaskWakesWhenItIsDropped(Door door, RejectedExecutionHandler policy) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(2).whenFull(policy));
    Gate gate = occupy(pool);
    Background<?> first = waiterOf(pool.submit(NOTHING));
    Background<?> second = waiterOf(pool.supply(() -> "ran"));

    List<Future<?>> newer = List.of(pool.submit(NOTHING), pool.submit(NOTHING));

    assertThat(first.failure()).isInstanceOf(CancellationException.class);
    assertThat(second.failure()).isInstanceOf(CancellationException.class);
    gate.open();
    newer.forEach(Tasks::resultOf);
    PoolStats stats = finish(pool);
    assertThat(stats.dropped()).isEqualTo(2);
    assertThat(stats.total()).isEqualTo(5);
  }

  @ParameterizedTest
  @MethodSource("either")
  void invokeAllReturnsWhenItsTasksAreDropped(Door door, RejectedExecutionHandler policy)
      throws Exception {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(0).whenFull(policy));
    occupy(pool);

    List<Future<String>> futures = pool.invokeAll(Collections.nCopies(3, () -> "ran"));

    assertThat(futures).hasSize(3).allMatch(Future::isCancelled);
    assertThat(pool.stats().dropped()).isEqualTo(3);
  }

  @ParameterizedTest
  @MethodSource("either")
  void invokeAnyFailsWhenEveryTaskIsDropped(Door door, RejectedExecutionHandler policy) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(0).whenFull(policy));
    occupy(pool);

    assertThatThrownBy(() -> pool.invokeAny(Collections.nCopies(3, () -> "ran")))
        .isInstanceOf(ExecutionException.class);
    assertThat(pool.stats().dropped()).isEqualTo(3);
  }

  @ParameterizedTest
  @MethodSource("oldest")
  void invokeAnyFailsWhenAnotherCallerPushesItsTaskOut(Door door, RejectedExecutionHandler policy) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(1).whenFull(policy));
    occupy(pool);
    Background<String> caller = Background.call(() -> pool.invokeAny(List.of(() -> "ran")));
    awaitQueued(pool, 1);

    pool.execute(NOTHING);

    assertThat(caller.failure()).isInstanceOf(ExecutionException.class);
  }

  @ParameterizedTest
  @MethodSource("either")
  void completionServiceDeliversTheDroppedFutureAsCancelled(
      Door door, RejectedExecutionHandler policy) throws Exception {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(1).whenFull(policy));
    Gate gate = occupy(pool);
    CompletionService<String> service = new ExecutorCompletionService<>(pool);

    List<Future<String>> futures = List.of(service.submit(() -> "a"), service.submit(() -> "b"));

    assertThat(service.take()).isIn(futures).isCancelled();
    gate.open();
    assertThat(resultOf(service.take())).isIn("a", "b");
    PoolStats stats = finish(pool);
    assertThat(stats.dropped()).isOne();
    assertThat(stats.total()).isEqualTo(3);
  }

  @ParameterizedTest
  @MethodSource("either")
  void droppingAForeignTaskIsCountedAndLogged(Door door, RejectedExecutionHandler policy) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(1).whenFull(policy));
    occupy(pool);

    pool.execute(NOTHING);
    pool.execute(NOTHING);

    pools.log().await(pool.name(), "dropped");
    assertThat(pool.stats().dropped()).isOne();
  }

  @EveryDoor
  void byDefaultAForeignTaskIsRefusedAndNotDropped(Door door) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(1));
    saturate(pool);

    assertThatThrownBy(() -> CompletableFuture.supplyAsync(() -> "ran", pool))
        .isInstanceOf(RejectedExecutionException.class);
    assertThat(pool.stats().dropped()).isZero();
  }

  @EveryDoor
  void jdkCallerRunsCancelsTheFutureAfterShutdown(Door door) {
    MillraceExecutor pool = open(door.threads(1).whenFull(new CallerRunsPolicy()));
    pool.shutdown();

    assertThat(pool.submit(NOTHING)).isCancelled();
    assertThat(pool.supply(() -> "ran")).isCancelled();
    assertThat(pool.stats().dropped()).isEqualTo(2);
  }

  @ParameterizedTest
  @MethodSource("oldest")
  void discardOldestLeavesTheQueueAloneAfterShutdown(Door door, RejectedExecutionHandler policy) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(1).whenFull(policy));
    Gate gate = occupy(pool);
    Future<String> queued = pool.submit(() -> "ran");
    pool.shutdown();

    Throwable refusal = catchThrowable(() -> pool.submit(NOTHING).get());

    assertThat(refusal)
        .isInstanceOf(
            policy instanceof Overload
                ? RejectedExecutionException.class
                : CancellationException.class);
    gate.open();
    assertThat(resultOf(queued)).isEqualTo("ran");
  }

  @Test
  void shutdownNowWakesEveryKindOfWaiterOnABuilderPool() {
    MillraceExecutor pool = open(builder().threads(1));
    occupy(pool);
    Background<?> submitted = waiterOf(pool.submit(NOTHING));
    Background<?> supplied = waiterOf(pool.supply(() -> "ran"));
    Background<?> completed =
        waiterOf(new ExecutorCompletionService<String>(pool).submit(() -> "a"));
    Background<List<Future<String>>> all =
        Background.call(() -> pool.invokeAll(List.of(() -> "a", () -> "b")));
    Background<String> any = Background.call(() -> pool.invokeAny(List.of(() -> "a")));
    Background<?> each = Background.run(() -> pool.forEach(numbers(1), item -> {}));
    awaitQueued(pool, 7);
    List.of(all, any, each).forEach(Background::parked);

    assertThat(pool.shutdownNow()).hasSize(7);

    assertThat(List.of(submitted, supplied, completed))
        .allMatch(waiter -> waiter.failure() instanceof CancellationException);
    assertThat(all.join()).hasSize(2).allMatch(Future::isCancelled);
    assertThat(any.failure()).isInstanceOf(ExecutionException.class);
    assertThat(each.failure()).isInstanceOf(ExecutionException.class);
    PoolStats stats = finish(pool);
    assertThat(stats.returned()).isEqualTo(7);
    assertThat(stats.total()).isEqualTo(8);
  }

  @Test
  void shutdownNowHandsAConstructorPoolsFuturesOverUntouched() {
    MillraceExecutor pool = open(Door.CONSTRUCTOR.threads(1));
    occupy(pool);
    Future<String> future = pool.submit(() -> "ran");

    List<Runnable> returned = pool.shutdownNow();

    assertThat(future).isNotDone();
    returned.forEach(Runnable::run);
    assertThat(resultOf(future)).isEqualTo("ran");
    assertThat(finish(pool).total()).isEqualTo(2);
  }

  @EveryDoor
  void shutdownNowEndsTheWaitsWhoseFuturesTheUserCannotTakeOver(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    occupy(pool);
    Future<String> supplied = pool.supply(() -> "ran");
    Background<?> any = Background.call(() -> pool.invokeAny(List.of(() -> "ran")));
    Background<?> each = Background.run(() -> pool.forEach(numbers(1), item -> {}));
    awaitQueued(pool, 3);
    // Or a call that is still submitting may see the shutdown, and be refused instead.
    List.of(any, each).forEach(Background::parked);

    pool.shutdownNow();

    assertThat(supplied).isCancelled();
    assertThat(any.failure()).isInstanceOf(ExecutionException.class);
    assertThat(each.failure()).isInstanceOf(ExecutionException.class);
  }

  @Test
  void futureThatTheFallbackDropsIsCancelledThoughBothPoolsCarryContext() {
    ContextPropagator context = ContextPropagator.of(new ThreadLocal<String>());
    MillraceExecutor spare =
        open(builder().threads(1).queueCapacity(0).context(context).whenFull(Overload.discard()));
    MillraceExecutor pool =
        open(
            builder()
                .threads(1)
                .queueCapacity(0)
                .context(context)
                .whenFull(Overload.fallback(spare)));
    occupy(spare);
    occupy(pool);

    assertThat(pool.submit(NOTHING)).isCancelled();
    assertThat(pool.supply(() -> "ran")).isCancelled();
  }

  private static Background<?> waiterOf(Future<?> future) {
    return Background.run(future::get).parked();
  }
}
