package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.failing;
import static dev.millrace.reliability.Tasks.numbers;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolStats;
import dev.millrace.testing.Background;
import dev.millrace.testing.Gate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** On a builder pool, invokeAll and invokeAny feed any number of tasks through a small queue. */
class BulkInvocationTest extends PoolFixture {
  static Stream<Arguments> settings() {
    return Stream.of(
            Overload.reject(),
            Overload.block(),
            Overload.discard(),
            Overload.discardOldest(),
            Overload.callerRuns())
        .flatMap(policy -> Stream.of(arguments(policy, 0), arguments(policy, 2)));
  }

  @ParameterizedTest
  @MethodSource("settings")
  void invokeAllRunsEveryTask(Overload policy, int capacity) throws Exception {
    MillraceExecutor pool = open(builder().threads(2).queueCapacity(capacity).whenFull(policy));

    List<Future<Integer>> futures =
        pool.invokeAll(
            IntStream.range(0, 1_000).<Callable<Integer>>mapToObj(i -> () -> i).toList());

    assertThat(futures).map(Tasks::resultOf).containsExactlyElementsOf(numbers(1_000));
    assertThat(finish(pool).total()).isEqualTo(1_000);
  }

  @ParameterizedTest
  @MethodSource("settings")
  void invokeAnyReachesTheOneTaskThatSucceeds(Overload policy, int capacity) throws Exception {
    MillraceExecutor pool = open(builder().threads(2).queueCapacity(capacity).whenFull(policy));
    List<Callable<String>> tasks = new ArrayList<>(Collections.nCopies(300, failing(boom)));
    tasks.add(() -> "found");

    assertThat(pool.invokeAny(tasks)).isEqualTo("found");
  }

  @Test
  void invokeAnyReturnsAResultWhileItIsStillWaitingForRoom() {
    MillraceExecutor pool = open(builder().threads(1).queueCapacity(1));
    Gate winner = pools.gate();
    List<Callable<String>> tasks = new ArrayList<>(List.of(winner.thenReturn("won")));
    tasks.addAll(Collections.nCopies(10, pools.gate().thenReturn("stuck")));
    Background<String> caller = Background.call(() -> pool.invokeAny(tasks));
    winner.awaitArrivals(1);
    caller.parked();

    winner.open();

    assertThat(caller.join()).isEqualTo("won");
    assertStillWorks(pool);
  }

  @Test
  void timeLimitCoversTheWaitForRoom() throws Exception {
    MillraceExecutor pool = open(builder().threads(1).queueCapacity(1));
    saturate(pool);
    List<Callable<String>> tasks = Collections.nCopies(5, () -> "ran");

    assertThat(pool.invokeAll(tasks, 20, MILLISECONDS)).hasSize(5).allMatch(Future::isCancelled);
    assertThatThrownBy(() -> pool.invokeAny(tasks, 20, MILLISECONDS))
        .isInstanceOf(TimeoutException.class);
  }

  @Test
  void interruptDuringTheWaitForRoomCancelsWhatWasFed() {
    MillraceExecutor pool = open(builder().threads(1).queueCapacity(1));
    Gate gate = pools.gate();
    Background<?> caller = stuckFeeding(pool, gate);

    assertThat(caller.interrupt().failure()).isInstanceOf(InterruptedException.class);

    gate.awaitInterrupts(1);
    PoolStats stats = finish(pool);
    assertThat(List.of(stats.cancelled(), stats.total())).containsOnly(3L);
  }

  @Test
  void shutdownDuringTheWaitForRoomRefusesTheCall() {
    MillraceExecutor pool = open(builder().threads(1).queueCapacity(1));
    Background<?> caller = stuckFeeding(pool, pools.gate());

    pool.shutdown();

    assertThat(caller.failure()).isInstanceOf(RejectedExecutionException.class);
    assertThat(finish(pool).cancelled()).isEqualTo(2);
  }

  private static Background<?> stuckFeeding(MillraceExecutor pool, Gate gate) {
    Background<?> caller =
        Background.call(() -> pool.invokeAll(Collections.nCopies(5, gate.thenReturn("ran"))));
    gate.awaitArrivals(1);
    awaitQueued(pool, 1);
    return caller.parked();
  }
}
