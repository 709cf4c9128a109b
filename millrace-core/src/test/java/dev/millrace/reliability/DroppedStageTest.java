package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.PoolExtension.uniqueName;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.supplyAsync;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Named.named;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.Overload;
import dev.millrace.testing.Await;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor.DiscardPolicy;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A stage whose task will never run is cancelled if it is ours, and otherwise protected. */
class DroppedStageTest extends PoolFixture {
  private static final String STRANDED = "cannot complete the CompletableFuture";

  private static CompletableFuture<String> finishedStage(MillraceExecutor pool) {
    CompletableFuture<String> stage = pool.supply(() -> "ran");
    resultOf(stage);
    Await.idle(pool);
    return stage;
  }

  private static List<CompletableFuture<?>> asyncStages(
      CompletableFuture<String> done, Executor on) {
    return List.of(
        done.thenApplyAsync(result -> result, on),
        done.thenAcceptAsync(result -> {}, on),
        done.thenRunAsync(NOTHING, on),
        done.thenComposeAsync(CompletableFuture::completedFuture, on),
        done.thenCombineAsync(done, String::concat, on),
        done.thenAcceptBothAsync(done, (a, b) -> {}, on),
        done.runAfterBothAsync(done, NOTHING, on),
        done.applyToEitherAsync(done, result -> result, on),
        done.acceptEitherAsync(done, result -> {}, on),
        done.runAfterEitherAsync(done, NOTHING, on),
        done.handleAsync((result, failure) -> result, on),
        done.whenCompleteAsync((result, failure) -> {}, on),
        done.newIncompleteFuture().completeAsync(() -> "ran", on));
  }

  private MillraceScheduler busyScheduler() {
    MillraceScheduler scheduler =
        pools.manage(MillraceScheduler.builder(uniqueName()).threads(1).build());
    Gate gate = pools.gate();
    scheduler.execute(gate);
    gate.awaitArrivals(1);
    return scheduler;
  }

  @EveryDoor
  void ourAsyncStagesAreCancelledByAGracefulShutdown(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    var done = finishedStage(pool);
    occupy(pool);
    var queued = asyncStages(done, pool);

    pool.shutdownGracefully(Duration.ZERO);

    assertThat(queued).allMatch(Future::isCancelled);
  }

  @Test
  void ourAsyncStagesAreCancelledInASchedulerAndInsideASubmit() {
    MillraceExecutor pool = open(builder().threads(1));
    var done = finishedStage(pool);
    occupy(pool);
    MillraceScheduler scheduler = busyScheduler();
    var timed = asyncStages(done, scheduler);
    var submitted = asyncStages(done, pool::submit);

    scheduler.shutdownNow();
    pool.shutdownNow();

    assertThat(timed).allMatch(Future::isCancelled);
    assertThat(submitted).allMatch(Future::isCancelled);
  }

  @Test
  void ourAsyncStagesRunOrAreCancelledInsideADecorator() {
    MillraceExecutor pool =
        pools.manage(
            new MillraceExecutor(1, 1, 0, SECONDS, new LinkedBlockingQueue<>()) {
              @Override
              public void execute(Runnable task) {
                super.execute(() -> task.run());
              }
            });
    var done = finishedStage(pool);
    asyncStages(done, pool).forEach(Tasks::resultOf);
    occupy(pool);
    var queued = asyncStages(done, pool);

    pool.shutdownNow();

    assertThat(queued).allMatch(Future::isCancelled);
  }

  @EveryDoor
  void ourAsyncStagesAreCancelledWhenDiscarded(Door door) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(1).whenFull(new DiscardPolicy()));
    var done = finishedStage(pool);
    saturate(pool);

    assertThat(asyncStages(done, pool)).allMatch(Future::isCancelled);
  }

  static Stream<Named<Function<Overload, ThreadPoolExecutor>>> poolsOfThreeSlots() {
    Stream<Named<Function<Overload, ThreadPoolExecutor>>> others =
        Stream.of(
            named(
                "with a context",
                policy ->
                    builder()
                        .threads(1)
                        .queueCapacity(3)
                        .whenFull(policy)
                        .context(ContextPropagator.of(new ThreadLocal<>()))
                        .build()),
            named(
                "the JDK's",
                policy ->
                    new ThreadPoolExecutor(1, 1, 0, SECONDS, new ArrayBlockingQueue<>(3), policy)));
    return Stream.concat(
        others,
        Stream.of(Door.values())
            .map(
                door ->
                    named(
                        door.name(),
                        policy -> door.threads(1).queueCapacity(3).whenFull(policy).build())));
  }

  @ParameterizedTest
  @MethodSource("poolsOfThreeSlots")
  void discardRefusesTheTaskOfAPlainFuture(Function<Overload, ThreadPoolExecutor> maker) {
    ThreadPoolExecutor pool = pools.manage(maker.apply(Overload.discard()));
    Gate gate = pools.gate();
    pool.execute(gate);
    gate.awaitArrivals(1);
    IntStream.range(0, 3).forEach(i -> pool.execute(NOTHING));

    assertThatThrownBy(() -> supplyAsync(() -> "ran", pool))
        .isInstanceOf(RejectedExecutionException.class);
    assertThat(completedFuture(1).thenRunAsync(NOTHING, pool)).isCompletedExceptionally();
  }

  @ParameterizedTest
  @MethodSource("poolsOfThreeSlots")
  void discardOldestPassesOverTheTasksOfPlainFutures(Function<Overload, ThreadPoolExecutor> maker) {
    ThreadPoolExecutor pool = pools.manage(maker.apply(Overload.discardOldest()));
    Gate gate = pools.gate();
    pool.execute(gate);
    gate.awaitArrivals(1);
    List<Future<String>> kept = new ArrayList<>(List.of(supplyAsync(() -> "ran", pool)));
    Future<?> older = pool.submit(NOTHING);
    Future<?> newer = pool.submit(NOTHING);

    kept.add(supplyAsync(() -> "ran", pool));
    assertThat(older).isCancelled();
    assertThat(newer).isNotDone();
    kept.add(supplyAsync(() -> "ran", pool));

    assertThat(pool.submit(NOTHING)).isCancelled();
    assertThatThrownBy(() -> supplyAsync(() -> "ran", pool))
        .isInstanceOf(RejectedExecutionException.class);
    gate.open();
    assertThat(kept).map(Tasks::resultOf).containsOnly("ran");
  }

  @Test
  void fallbackPoolDoesNotDiscardAPlainFuturesTaskThatCarriesAContext() {
    MillraceExecutor spare =
        open(builder().threads(1).queueCapacity(0).whenFull(Overload.discard()));
    MillraceExecutor pool =
        open(
            builder()
                .threads(1)
                .queueCapacity(0)
                .whenFull(Overload.fallback(spare))
                .context(ContextPropagator.of(new ThreadLocal<>())));
    occupy(spare);
    occupy(pool);

    assertThatThrownBy(() -> supplyAsync(() -> "ran", pool))
        .isInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void jdkPolicyOfAConstructorPoolDropsAPlainFuturesTaskAndSaysSo() {
    MillraceExecutor pool =
        open(Door.CONSTRUCTOR.threads(1).queueCapacity(1).whenFull(new DiscardPolicy()));
    saturate(pool);

    assertThat(supplyAsync(() -> "ran", pool)).isNotDone();

    assertThat(pools.log().records(pool.name(), STRANDED)).hasSize(1);
    assertThat(pool.stats().dropped()).isOne();
  }

  static Stream<Named<Consumer<ThreadPoolExecutor>>> removals() {
    return Stream.of(
        named("shutdownNow", ThreadPoolExecutor::shutdownNow),
        named("clear", pool -> pool.getQueue().clear()),
        named(
            "interrupted close",
            pool -> Background.run(((AutoCloseable) pool)::close).interrupt().join()));
  }

  @ParameterizedTest
  @MethodSource("removals")
  void removingAPlainFuturesTaskFromABuilderPoolIsLogged(Consumer<ThreadPoolExecutor> removal) {
    MillraceExecutor pool = open(builder().threads(1));
    occupy(pool);
    MillraceScheduler scheduler = busyScheduler();

    for (ThreadPoolExecutor each : List.of(pool, scheduler)) {
      supplyAsync(() -> "ran", each);
      removal.accept(each);
    }

    assertThat(pools.log().records(pool.name(), STRANDED)).hasSize(1);
    assertThat(pools.log().records(scheduler.name(), STRANDED)).hasSize(1);
  }

  @EveryDoor
  void shutdownNowHandsOverTheFutureThatACallbackWaitsFor(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    occupy(pool);
    CompletableFuture<String> supplied = pool.supply(() -> "ran");
    Future<String> submitted = pool.submit(() -> "ran");
    Future<?> callback = supplied.handle((result, failure) -> catchThrowable(submitted::get));

    List<Runnable> handedOver = Background.call(pool::shutdownNow).join();

    assertThat(supplied).isCancelled();
    handedOver.forEach(Runnable::run);
    resultOf(callback);
    assertThat(submitted.isCancelled()).isEqualTo(door == Door.BUILDER);
  }
}
