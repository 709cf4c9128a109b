package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.failing;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.reliability.Tasks.throwing;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Named.named;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.stats.PoolStats;
import dev.millrace.testing.Gate;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor.CallerRunsPolicy;
import java.util.concurrent.ThreadPoolExecutor.DiscardPolicy;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A full pool refuses a task with its reasons, or passes it on, and counts what it did. */
class OverloadTest extends PoolFixture {
  static Stream<Arguments> ourPolicies() {
    return everyDoorWith(
        Overload.reject(),
        Overload.callerRuns(),
        Overload.discard(),
        Overload.discardOldest(),
        Overload.block(),
        named("fallback", Overload.fallback(Runnable::run)));
  }

  static Stream<Arguments> callerRuns() {
    return everyDoorWith(Overload.callerRuns(), named("CallerRunsPolicy", new CallerRunsPolicy()));
  }

  @EveryDoor
  void rejectionGivesThePoolTheReasonAndTheFigures(Door door) {
    MillraceExecutor pool = open(door.threads(3).queueCapacity(17));
    saturate(pool);

    assertThatThrownBy(() -> pool.execute(NOTHING))
        .isInstanceOf(RejectedExecutionException.class)
        .hasMessageContainingAll('"' + pool.name() + '"', "3 threads", "full", "17 of 17");
    assertThat(pool.stats().rejected()).isOne();
  }

  @ParameterizedTest
  @MethodSource("ourPolicies")
  void everyPolicyOfOursRefusesAfterShutdown(Door door, Overload policy) {
    MillraceExecutor pool = open(door.threads(1).whenFull(policy));
    AtomicBoolean ran = new AtomicBoolean();
    pool.shutdown();

    assertThatThrownBy(() -> pool.submit(() -> ran.set(true)))
        .isInstanceOf(RejectedExecutionException.class)
        .hasMessageContainingAll(pool.name(), "shut");

    assertThat(ran).isFalse();
    assertThat(pool.stats().rejected()).isOne();
    assertThat(pool.stats().total()).isOne();
  }

  @ParameterizedTest
  @MethodSource("callerRuns")
  void callerRunsTheTaskAndGetsItsFailure(Door door, RejectedExecutionHandler policy) {
    MillraceExecutor pool = open(door.threads(1).queueCapacity(0).whenFull(policy));
    occupy(pool);

    assertThat(resultOf(pool.submit(Thread::currentThread))).isSameAs(Thread.currentThread());
    assertThat(resultOf(pool.supply(Thread::currentThread))).isSameAs(Thread.currentThread());
    assertThat(failureOf(pool.submit(failing(boom)))).isSameAs(boom);
    assertThatThrownBy(() -> pool.execute(throwing(boom))).isSameAs(boom);

    assertThat(pool.stats().ranInCaller()).isEqualTo(4);
    assertThat(pool.stats().total()).isEqualTo(4);
  }

  @EveryDoor
  void fallbackRunsOnlyWhatDoesNotFit(Door door) {
    MillraceExecutor spare = open(builder().threads(1));
    MillraceExecutor pool =
        open(door.threads(1).queueCapacity(1).whenFull(Overload.fallback(spare)));
    Gate gate = saturate(pool);
    Callable<String> threadName = () -> Thread.currentThread().getName();

    assertThat(resultOf(pool.submit(threadName))).startsWith(spare.name() + "-");
    assertThat(resultOf(pool.supply(threadName))).startsWith(spare.name() + "-");

    gate.open();
    PoolStats stats = finish(pool);
    assertThat(stats.handedOff()).isEqualTo(2);
    assertThat(stats.total()).isEqualTo(4);
    assertThat(finish(spare).succeeded()).isEqualTo(2);
  }

  @EveryDoor
  void refusalByTheFallbackReachesTheSubmitter(Door door) {
    MillraceExecutor spare = open(builder());
    spare.shutdown();
    MillraceExecutor pool =
        open(door.threads(1).queueCapacity(0).whenFull(Overload.fallback(spare)));
    occupy(pool);

    assertThatThrownBy(() -> pool.submit(NOTHING))
        .isInstanceOf(RejectedExecutionException.class)
        .hasMessageContaining(spare.name());
    assertThat(pool.stats().total()).isOne();
  }

  @EveryDoor
  void futureGivenToACustomHandlerIsLeftForItToRun(Door door) {
    List<Runnable> kept = new ArrayList<>();
    RejectedExecutionHandler keeper =
        new DiscardPolicy() {
          @Override
          public void rejectedExecution(Runnable task, ThreadPoolExecutor executor) {
            kept.add(task);
          }
        };
    MillraceExecutor pool = open(door.threads(1).queueCapacity(0).whenFull(keeper));
    Gate gate = occupy(pool);

    Future<String> future = pool.submit(() -> "ran");

    assertThat(future).isNotDone().isIn(kept);
    kept.get(0).run();
    assertThat(resultOf(future)).isEqualTo("ran");
    gate.open();
    PoolStats stats = finish(pool);
    assertThat(stats.handedOff()).isOne();
    assertThat(stats.total()).isEqualTo(2);
  }
}
