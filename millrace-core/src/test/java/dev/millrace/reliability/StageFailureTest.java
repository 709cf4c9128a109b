package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.failing;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.testing.Await.collected;
import static dev.millrace.testing.Await.eventually;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.supplyAsync;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.Named.named;

import dev.millrace.MillraceExecutor;
import dev.millrace.stats.TaskFailure;
import dev.millrace.testing.Await;
import dev.millrace.testing.Gate;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.logging.LogRecord;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A failure in a chain of stages is reported once, unless somebody sees that very failure. */
class StageFailureTest extends PoolFixture {
  private final RuntimeException other = new IllegalArgumentException("other");

  interface Derivation {
    CompletableFuture<?> of(CompletableFuture<String> source, Supplier<String> body, Executor pool);
  }

  @SuppressWarnings("ReturnValueIgnored") // The body is called for what it throws.
  static Stream<Named<Derivation>> callbacks() {
    CompletableFuture<String> done = completedFuture("done");
    return Stream.of(
        named("thenApply", (s, body, pool) -> s.thenApply(v -> body.get())),
        named("thenAccept", (s, body, pool) -> s.thenAccept(v -> body.get())),
        named("thenRunAsync", (s, body, pool) -> s.thenRunAsync(body::get, pool)),
        named("thenCombine", (s, body, pool) -> s.thenCombine(done, (a, b) -> body.get())),
        named("thenAcceptBoth", (s, body, pool) -> s.thenAcceptBoth(done, (a, b) -> body.get())),
        named("acceptEither", (s, body, pool) -> s.acceptEither(s, v -> body.get())),
        named("thenCompose", (s, body, pool) -> s.thenCompose(v -> completedFuture(body.get()))),
        named("foreign stage", (s, body, pool) -> s.thenCompose(v -> supplyAsync(body, pool))),
        named("handle", (s, body, pool) -> s.handle((v, e) -> body.get())),
        named("whenComplete", (s, body, pool) -> s.whenComplete((v, e) -> body.get())));
  }

  private String explode() {
    throw boom;
  }

  private List<Throwable> loggedBy(MillraceExecutor pool) {
    finish(pool);
    return pools.log().records(pool.name()).stream().map(LogRecord::getThrown).toList();
  }

  @ParameterizedTest
  @MethodSource("callbacks")
  void callbackThatThrowsIsLoggedOnceForAllTheStagesAfterIt(Derivation derivation) {
    MillraceExecutor pool = open(builder().threads(1));
    Gate gate = occupy(pool);
    var failed = derivation.of(pool.supply(() -> "ran"), this::explode, pool);
    var tails = List.of(failed.thenRun(NOTHING).thenRun(NOTHING), failed.thenRun(NOTHING));

    gate.open();

    eventually(() -> tails.stream().allMatch(Future::isDone));
    assertThat(loggedBy(pool)).containsExactly(boom);
  }

  @ParameterizedTest
  @MethodSource("callbacks")
  void callbackThatThrowsIsNotLoggedIfALaterStageIsReadOrHandled(Derivation derivation) {
    MillraceExecutor pool = open(builder().threads(1));
    Supplier<CompletableFuture<Void>> chain =
        () -> derivation.of(pool.supply(() -> "ran"), this::explode, pool).thenRun(NOTHING);

    assertThat(failureOf(chain.get())).isSameAs(boom);
    assertThatThrownBy(chain.get()::join).hasCause(boom);
    resultOf(chain.get().exceptionally(failure -> null));
    resultOf(chain.get().handleAsync((result, failure) -> "dealt", pool));

    assertThat(loggedBy(pool)).isEmpty();
  }

  @Test
  void stageDoesNotRetainOneThatCombinedItWithAnother() {
    MillraceExecutor pool = open(builder());
    Gate gate = pools.gate();
    CompletableFuture<String> head = pool.supply(gate.thenReturn("head"));
    CompletableFuture<String> combined = pool.supply(() -> "x").thenCombine(head, String::concat);
    gate.open();
    assertThat(resultOf(combined)).isEqualTo("xhead");

    WeakReference<Object> later = new WeakReference<>(combined);
    combined = null;

    collected(later);
    assertThat(head).isDone();
  }

  @Test
  void finishedStageDoesNotRetainOneThatWasComposedOfIt() {
    MillraceExecutor pool = open(builder().threads(1));
    CompletableFuture<String> source = pool.supply(() -> "ran");
    resultOf(source);
    Gate gate = occupy(pool);
    CompletableFuture<String> inner = pool.supply(() -> "inner");
    CompletableFuture<String> composed = source.thenCompose(result -> inner);
    gate.open();
    assertThat(resultOf(composed)).isEqualTo("inner");

    WeakReference<Object> later = new WeakReference<>(composed);
    composed = null;

    collected(later);
    assertThat(inner).isDone();
  }

  @Test
  void handlerOfTheFirstStageGetsTheBareFailureAndALaterOneGetsItWrapped() {
    var first = open(builder()).supply(failing(boom));

    assertThat(resultOf(first.<Throwable>handle((result, failure) -> failure))).isSameAs(boom);
    assertThat(resultOf(first.thenRun(NOTHING).<Throwable>handle((result, failure) -> failure)))
        .isExactlyInstanceOf(CompletionException.class)
        .cause()
        .isSameAs(boom);
  }

  @Test
  void failureThatComesBackThroughAPlainFutureIsLoggedOnce() {
    MillraceExecutor pool = open(builder().threads(1));
    CompletableFuture<String> source = pool.supply(() -> "ran");
    resultOf(source);
    Gate gate = occupy(pool);
    var inner = pool.supply(failing(boom));

    source.thenCompose(result -> completedFuture(1).thenCompose(one -> inner));
    gate.open();

    assertThat(loggedBy(pool)).containsExactly(boom);
  }

  @Test
  void whatWhenCompleteThrowsIsLoggedAlthoughTheEarlierFailureIsRead() {
    MillraceExecutor pool = open(builder().threads(1));

    var observed = pool.supply(failing(other)).whenComplete((result, failure) -> explode());

    assertThat(failureOf(observed)).isSameAs(other);
    assertThat(loggedBy(pool)).containsExactly(boom);
  }

  @Test
  void listenerHearsOfACallbackThatNobodyCollectsAndOfEachTaskOnce() {
    MillraceExecutor pool = open(listening().threads(1));

    pool.supply(() -> "ran").thenApply(result -> explode()).thenRun(NOTHING);
    pool.supply(failing(other)).thenRun(NOTHING).thenRun(NOTHING);
    failureOf(pool.supply(() -> "ran").thenApply(result -> explode()));

    assertThat(loggedBy(pool)).isEmpty();
    assertThat(failures).map(TaskFailure::cause).containsExactlyInAnyOrder(boom, other);
  }

  @EveryDoor
  void asyncStageThatAClosingPoolRefusesIsLogged(Door door) {
    MillraceExecutor pool = open(door.threads(1));
    Gate gate = occupy(pool);
    pool.supply(() -> "ran").thenAcceptAsync(result -> {}, pool).thenRun(NOTHING);

    pool.shutdown();
    gate.open();

    assertThat(loggedBy(pool)).singleElement().isInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void handlerThatThrowsAnotherExceptionIsLoggedAndOneThatRethrowsIsNot() {
    MillraceExecutor pool = open(builder().threads(1));

    pool.supply(failing(other)).exceptionally(failure -> explode());
    pool.supply(failing(other)).whenComplete((result, failure) -> explode());
    pool.supply(failing(other)).exceptionallyCompose(CompletableFuture::failedFuture);

    assertThat(loggedBy(pool)).containsExactly(boom, boom);
  }

  @Test
  void seeingATimeOutDoesNotCollectTheFailureThatComesLater() {
    MillraceExecutor pool = open(builder().threads(1));
    Gate gate = occupy(pool);
    var limited = pool.supply(failing(boom)).thenApply(String::length).orTimeout(1, MILLISECONDS);

    assertThatThrownBy(limited::join).hasCauseInstanceOf(TimeoutException.class);
    gate.open();

    assertThat(loggedBy(pool)).containsExactly(boom);
  }

  @Test
  void ofTwoCombinedFailuresOnlyTheOneThatIsSeenIsCollected() {
    MillraceExecutor pool = open(builder().threads(1));

    Throwable seen =
        failureOf(pool.supply(failing(boom)).runAfterBoth(pool.supply(failing(other)), NOTHING));

    assertThat(loggedBy(pool)).containsExactly(seen == boom ? other : boom);
  }

  @Test
  void collectingOneTaskLeavesAnotherThatThrewTheSameObject() {
    MillraceExecutor pool = open(builder().threads(1));

    pool.supply(failing(boom));
    failureOf(pool.supply(failing(boom)).thenRun(NOTHING));

    assertThat(loggedBy(pool)).containsExactly(boom);
  }

  @Test
  void failureIsCollectedThroughAStageOfAnotherPool() {
    MillraceExecutor outer = open(builder().threads(1));
    MillraceExecutor inner = open(builder().threads(1));

    failureOf(outer.supply(() -> "ran").thenCompose(result -> inner.supply(failing(boom))));
    var unread = outer.supply(() -> "ran").thenCompose(result -> inner.supply(failing(other)));

    eventually(unread::isDone);
    assertThat(loggedBy(outer)).isEmpty();
    assertThat(loggedBy(inner)).containsExactly(other);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void failureThatAPlainFutureTakesOverIsNotLogged(boolean failsFirst) {
    MillraceExecutor pool = open(builder().threads(1));
    Gate gate = occupy(pool);
    var root = pool.supply(failing(boom));
    var derived = pool.supply(failing(other)).thenApply(String::trim);
    if (failsFirst) {
      gate.open();
      eventually(derived::isDone);
    }

    var composed = completedFuture(1).thenCompose(one -> root).exceptionally(e -> "dealt");
    var combined = completedFuture(1).thenCombine(derived, (a, b) -> b).exceptionally(e -> "dealt");
    gate.open();

    assertThat(List.of(composed, combined)).map(Tasks::resultOf).containsOnly("dealt");
    assertThat(loggedBy(pool)).isEmpty();
  }

  @Test
  void convertingAStageCollectsNothing() {
    MillraceExecutor pool = open(builder().threads(1));

    pool.supply(failing(boom)).toCompletableFuture().thenRun(NOTHING);

    assertThat(loggedBy(pool)).containsExactly(boom);
  }

  @Test
  void failureThatAllOfIsWaitingForIsNotLogged() {
    MillraceExecutor pool = open(builder().threads(1));
    Gate gate = occupy(pool);
    var stages =
        List.of(
            pool.supply(failing(boom)),
            pool.supply(failing(boom)).thenApply(String::trim),
            pool.supply(failing(boom)).copy(),
            pool.supply(() -> "ran").thenApply(result -> explode()),
            pool.supply(() -> "ran").thenCompose(result -> pool.supply(failing(boom))));
    var all = stages.stream().map(stage -> CompletableFuture.allOf(stage)).toList();

    gate.open();

    assertThat(all).map(Tasks::failureOf).containsOnly(boom);
    assertThat(loggedBy(pool)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void thousandsOfFailuresAreCountedExactly(boolean oneException) {
    MillraceExecutor pool = open(builder().threads(1));
    Supplier<CompletableFuture<Void>> chain =
        () -> pool.supply(failing(oneException ? boom : new Exception())).thenRun(NOTHING);
    var read = Stream.generate(chain).limit(1_000).toList();
    eventually(read.get(999)::isDone);
    read.forEach(Tasks::failureOf);

    Stream.generate(chain).limit(1_000).forEach(unread -> {});

    assertThat(loggedBy(pool)).hasSize(6);
    assertThat(pools.log().records(pool.name(), "995 more futures hold")).hasSize(1);
  }

  @Test
  void askingForTheStateCollectsNothingAndAskingForTheExceptionDoes() throws Exception {
    assumeTrue(Runtime.version().feature() >= 19);
    MillraceExecutor pool = open(builder().threads(1));
    var asked = pool.supply(failing(boom));
    var read = pool.supply(failing(other)).thenRun(NOTHING);
    eventually(read::isDone);

    assertThat(Future.class.getMethod("state").invoke(asked)).hasToString("FAILED");
    assertThat(Future.class.getMethod("exceptionNow").invoke(read)).isSameAs(other);

    assertThat(loggedBy(pool)).containsExactly(boom);
  }

  @Test
  void tailOfAChainKeepsNoEarlierFailureOrResultAndItsHeadNoLaterStage() {
    MillraceExecutor pool = open(builder().threads(1));
    Gate gate = occupy(pool);
    List<Reference<Object>> finished = new CopyOnWriteArrayList<>();
    Callable<Object> step =
        () -> {
          Exception failure = new Exception();
          finished.add(new WeakReference<>(failure));
          throw failure;
        };
    CompletableFuture<Object> head = pool.supply(Object::new);
    CompletableFuture<Object> tail = head;
    for (int i = 0; i < 1_000; i++) {
      tail = tail.thenCompose(result -> pool.supply(step));
      finished.add(new WeakReference<>(tail));
      tail = tail.exceptionally(failure -> "dealt");
    }
    tail = tail.thenCompose(result -> pool.supply(this::explode));

    gate.open();

    assertThat(failureOf(tail)).isSameAs(boom);
    assertThat(finished).hasSize(2_000).allSatisfy(Await::collected);
    assertThat(List.of(head, tail)).allMatch(Future::isDone); // Both were reachable throughout.
  }

  @Test
  void tasksThatJoinOneFailedFutureAreEachReadOnTheirOwn() {
    MillraceExecutor pool = open(builder().threads(1));
    CompletableFuture<String> shared =
        CompletableFuture.failedFuture(new CompletionException(boom));

    var read = pool.supply(shared::join);
    var unread = pool.supply(shared::join);
    eventually(unread::isDone);

    assertThat(failureOf(read)).isSameAs(boom);
    assertThat(loggedBy(pool)).singleElement().extracting(Throwable::getCause).isSameAs(boom);
  }

  @Test
  void whatWhenCompleteThrowsIsSuppressedByTheEarlierFailure() {
    var observed =
        open(builder()).supply(failing(other)).whenComplete((result, failure) -> explode());

    assertThat(failureOf(observed).getSuppressed()).containsExactly(boom);
  }
}
