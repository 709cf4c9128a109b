package dev.millrace.reliability;

import static dev.millrace.reliability.Tasks.NEVER;
import static dev.millrace.reliability.Tasks.NOTHING;
import static dev.millrace.reliability.Tasks.SOON;
import static dev.millrace.reliability.Tasks.failureOf;
import static dev.millrace.reliability.Tasks.numbers;
import static dev.millrace.reliability.Tasks.resultOf;
import static dev.millrace.reliability.Tasks.sneak;
import static dev.millrace.reliability.Tasks.throwing;
import static dev.millrace.testing.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceExecutor;
import dev.millrace.policy.ContextPropagator;
import dev.millrace.policy.Overload;
import dev.millrace.stats.TaskFailure;
import dev.millrace.testing.Gate;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor.CallerRunsPolicy;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.logging.LogRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A task sees its submitter's context, and whichever thread ran it gets its own back. */
class ContextTest extends PoolFixture {
  private final ThreadLocal<String> user = new ThreadLocal<>();
  private final ContextPropagator propagator = ContextPropagator.of(user);
  private final List<String> seen = new CopyOnWriteArrayList<>();

  @SuppressWarnings("UnnecessaryLambda") // Tests look for this very object.
  private final Runnable look = () -> seen.add(user.get());

  @Test
  void everyWayOfSubmittingCarriesTheContext() throws Exception {
    MillraceExecutor pool = open(builder().threads(1).context(propagator));
    Callable<Object> call = Executors.callable(look);
    user.set("ann");

    pool.execute(look);
    pool.submit(look);
    pool.supply(call);
    pool.invokeAll(List.of(call));
    pool.invokeAny(List.of(call));
    pool.forEach(numbers(1), item -> look.run());
    new ExecutorCompletionService<Object>(pool).submit(call);
    CompletableFuture.runAsync(look, pool);

    finish(pool);
    assertThat(seen).hasSize(8).containsOnly("ann");
  }

  @Test
  void contextThatAFailingTaskSetDoesNotReachTheNextTask() {
    MillraceExecutor pool = open(listening().threads(1).context(propagator));

    pool.execute(this::pollute);
    pool.execute(look);
    pool.submit(this::pollute);
    pool.getQueue().add(look);

    finish(pool);
    assertThat(seen).containsExactly(null, null);
  }

  @Test
  void callerKeepsItsOwnContextUnderCallerRuns() {
    for (RejectedExecutionHandler policy : List.of(Overload.callerRuns(), new CallerRunsPolicy())) {
      MillraceExecutor pool =
          open(builder().threads(1).queueCapacity(0).whenFull(policy).context(propagator));
      occupy(pool);
      user.set("caller");

      assertThatThrownBy(() -> pool.execute(this::pollute)).isSameAs(boom);
      failureOf(pool.submit(this::pollute));

      assertThat(resultOf(pool.submit(user::get))).isEqualTo("caller");
      assertThat(user.get()).isEqualTo("caller");
    }
  }

  @Test
  void contextFollowsATaskToTheFallback() {
    MillraceExecutor spare = open(builder().threads(1));
    MillraceExecutor pool =
        open(
            builder()
                .threads(1)
                .queueCapacity(0)
                .whenFull(Overload.fallback(spare))
                .context(propagator));
    occupy(pool);
    user.set("ann");

    pool.execute(look);
    pool.submit(look);
    spare.execute(look);

    finish(spare);
    assertThat(seen).containsExactly("ann", "ann", null);
  }

  @Test
  void standInGetsTheContextOfTheChildsSubmission() {
    MillraceExecutor pool = open(builder().threads(1).context(propagator));

    Future<String> parent =
        pool.submit(
            () -> {
              user.set("at submission");
              Future<String> child = pool.submit(user::get);
              user.set("at the wait");
              return child.get() + ", " + user.get();
            });

    assertThat(resultOf(parent)).isEqualTo("at submission, at the wait");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void runnableThatResubmitsItselfRunsEachTimeWithItsOwnContext(int threads) {
    MillraceExecutor pool =
        open(builder().threads(threads).context(propagator).queueTimeout(NEVER).runTimeout(NEVER));
    user.set("x");

    pool.execute(
        new Runnable() {
          @Override
          public void run() {
            look.run();
            user.set(user.get() + "x");
            if (user.get().length() <= 3) {
              pool.execute(this);
            }
          }
        });

    eventually(() -> pool.stats().succeeded() == 3);
    assertThat(seen).containsExactly("x", "xx", "xxx");
  }

  @Test
  void runnableThatResubmitsItselfGetsADeadlineForEachRun() {
    MillraceExecutor pool = open(listening().threads(2).runTimeout(SOON));
    Gate gate = pools.gate();
    AtomicBoolean first = new AtomicBoolean(true);

    pool.execute(
        new Runnable() {
          @Override
          public void run() {
            if (first.getAndSet(false)) {
              pool.execute(this);
            }
            gate.run();
          }
        });

    gate.awaitInterrupts(2);
    assertThat(finish(pool).runTimeouts()).isEqualTo(2);
  }

  @Test
  void runnableQueuedTwiceKeepsBothContexts() {
    MillraceExecutor pool = open(builder().threads(1).context(propagator));
    Gate gate = occupy(pool);

    for (String name : List.of("ann", "bob")) {
      user.set(name);
      pool.execute(look);
    }
    gate.open();

    finish(pool);
    assertThat(seen).containsExactly("ann", "bob");
  }

  @Test
  void propagatorsAreInstalledInOrderAndClosedInReverse() {
    MillraceExecutor pool = open(listening().context(tracing("a")).context(tracing("b")));

    pool.execute(throwing(boom));

    finish(pool);
    assertThat(seen).containsExactly("install a", "install b", "close b", "close a");
  }

  @Test
  void failedCaptureRefusesTheTask() {
    ContextPropagator broken =
        () -> {
          throw boom;
        };
    MillraceExecutor pool = open(builder().context(broken));

    assertThatThrownBy(() -> pool.execute(look)).isSameAs(boom);
    assertThatThrownBy(() -> pool.submit(look)).isSameAs(boom);

    assertThat(finish(pool).succeeded()).isZero();
    assertThat(seen).isEmpty();
  }

  @Test
  void failedInstallFailsTheTaskAndUndoesEarlierInstalls() {
    ContextPropagator.Snapshot broken =
        () -> {
          throw boom;
        };
    MillraceExecutor pool =
        open(listening().threads(1).context(tracing("a")).context(() -> broken));

    assertThat(failureOf(pool.submit(look))).isSameAs(boom);
    pool.execute(look);

    assertThat(finish(pool).failed()).isEqualTo(2);
    assertThat(seen).containsExactly("install a", "close a", "install a", "close a");
    assertThat(failures).map(TaskFailure::task).containsExactly(look, look);
  }

  @Test
  void failedCloseIsReportedAndTheOtherScopesStillClose() {
    ContextPropagator broken = () -> () -> () -> sneak(boom);
    MillraceExecutor pool = open(builder().threads(1).context(tracing("a")).context(broken));

    assertThat(resultOf(pool.submit(() -> "ran"))).isEqualTo("ran");

    assertThat(finish(pool).total()).isOne();
    assertThat(seen).containsExactly("install a", "close a");
    assertThat(pools.log().records(pool.name())).map(LogRecord::getThrown).containsExactly(boom);
  }

  @Test
  void queueHandlerAndShutdownNowSeeTheOriginalTask() {
    List<Runnable> overflow = new ArrayList<>();
    MillraceExecutor pool =
        open(
            builder()
                .threads(1)
                .queueCapacity(2)
                .whenFull((task, executor) -> overflow.add(task))
                .context(propagator));
    occupy(pool);

    pool.execute(NOTHING);
    pool.execute(look);
    pool.execute(look);

    assertThat(overflow).containsExactly(look);
    assertThat(pool.getQueue()).containsExactly(NOTHING, look);
    assertThat(pool.remove(NOTHING)).isTrue();
    assertThat(pool.shutdownNow()).containsExactly(look);
  }

  private void pollute() {
    user.set("polluted");
    throw boom;
  }

  private ContextPropagator tracing(String name) {
    return () ->
        () -> {
          seen.add("install " + name);
          return () -> seen.add("close " + name);
        };
  }
}
