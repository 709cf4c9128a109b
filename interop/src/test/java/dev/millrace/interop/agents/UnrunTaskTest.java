package dev.millrace.interop.agents;

import static java.util.Collections.nCopies;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.EnumSource.Mode.MATCH_ALL;

import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.policy.Overload;
import dev.millrace.task.AsyncExecutor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A task that no worker of its pool runs holds no trace open, and leaves none to another task. The
 * pools are still busy when that is checked.
 */
@Tag("apm")
class UnrunTaskTest extends AgentFixture {
  private static final int WAYS = 4;

  /** The agents wrap a lambda, and store their context on any other object. */
  private final class Look implements Runnable {
    @Override
    public void run() {
      look.run();
    }
  }

  private final class OwnFuture extends FutureTask<Boolean> {
    OwnFuture() {
      super(look, true);
    }
  }

  /** Submits a task in each of the {@link #WAYS}, and each in a request of its own. */
  private void inEveryWay(ExecutorService pool, Consumer<Runnable> attempt) {
    Requests.in("lambda", () -> attempt.accept(() -> pool.execute(look)));
    Requests.in("object", () -> attempt.accept(() -> pool.execute(new Look())));
    Requests.in("submit", () -> attempt.accept(() -> pool.submit(look)));
    Requests.in("result", () -> attempt.accept(() -> pool.submit(new Look(), 1)));
  }

  private void assertEveryWayRanInItsRequest() throws InterruptedException {
    assertThat(seen(WAYS)).containsExactlyInAnyOrder("lambda", "object", "submit", "result");
  }

  private static void isRefused(Runnable submission) {
    assertThatThrownBy(submission::run).isInstanceOf(RejectedExecutionException.class);
  }

  private static void assertNoTraceIsOpen() {
    if (Requests.DATADOG) {
      OpenTraces.awaitNone();
    }
  }

  private void assertNothingIsLeft(ThreadPoolExecutor pool, CountDownLatch gate) throws Exception {
    assertNoTraceIsOpen();
    pool.getQueue().clear();
    gate.countDown();
    assertThat(pool.submit(Requests::current).get()).isEqualTo(Requests.NONE);
  }

  private static CountDownLatch fill(ThreadPoolExecutor pool) throws InterruptedException {
    CountDownLatch gate = occupy(pool);
    pool.execute(() -> {});
    return gate;
  }

  private ThreadPoolExecutor withOnePlace(Kind kind) {
    return keep(kind.create(1));
  }

  /** If it did not, the other tests here would prove nothing. */
  @ParameterizedTest
  @EnumSource(Kind.class)
  @EnabledIfSystemProperty(named = "agents", matches = "datadog")
  void queuedTaskHoldsItsTraceOpenUntilItHasRun(Kind kind) throws Exception {
    ThreadPoolExecutor pool = start(kind);
    CountDownLatch gate = occupy(pool);
    inEveryWay(pool, Runnable::run);
    assertThat(OpenTraces.now()).hasSize(WAYS);
    gate.countDown();
    assertEveryWayRanInItsRequest();
    assertNoTraceIsOpen();
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "BUILDER", "WORK_QUEUE", "LINKED_QUEUE"})
  void refusedByAFullPool(Kind kind) throws Exception {
    ThreadPoolExecutor pool = withOnePlace(kind);
    CountDownLatch gate = fill(pool);
    inEveryWay(pool, UnrunTaskTest::isRefused);
    assertNothingIsLeft(pool, gate);
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "SUBCLASS")
  void refusedAfterShutdown(Kind kind) {
    ThreadPoolExecutor pool = start(kind);
    pool.shutdown();
    inEveryWay(pool, UnrunTaskTest::isRefused);
    if (pool instanceof AsyncExecutor ours) {
      Requests.in("supply", () -> isRefused(() -> ours.supply(Requests::current)));
    }
    assertNoTraceIsOpen();
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "BUILDER", "WORK_QUEUE", "LINKED_QUEUE"})
  void discarded(Kind kind) throws Exception {
    ThreadPoolExecutor pool = withOnePlace(kind);
    pool.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    CountDownLatch gate = fill(pool);
    inEveryWay(pool, Runnable::run);
    assertNothingIsLeft(pool, gate);
  }

  /** In the JDK's pool, Datadog's agent does not hear of the task that is displaced. */
  @ParameterizedTest
  @EnumSource(names = {"BUILDER", "WORK_QUEUE", "LINKED_QUEUE"})
  void displacedByANewerTask(Kind kind) throws Exception {
    ThreadPoolExecutor pool = withOnePlace(kind);
    pool.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardOldestPolicy());
    CountDownLatch gate = occupy(pool);
    inEveryWay(pool, Runnable::run);
    pool.execute(() -> {});
    assertNothingIsLeft(pool, gate);
  }

  @ParameterizedTest
  @EnumSource(Kind.class)
  void cancelledInTheQueue(Kind kind) throws Exception {
    ThreadPoolExecutor pool = start(kind);
    CountDownLatch gate = occupy(pool);
    Requests.in("lambda", () -> pool.submit(look).cancel(false));
    Requests.in("object", () -> pool.submit(new Look()).cancel(true));
    if (kind != Kind.SUBCLASS) { // Its decorator stays queued, with a context of its own.
      assertNoTraceIsOpen();
    }
    gate.countDown();
    assertThat(pool.submit(Requests::current).get()).isEqualTo(Requests.NONE);
  }

  @ParameterizedTest
  @EnumSource(mode = MATCH_ALL, names = ".*SCHEDULER")
  void cancelledTimerAndWaitingPeriodicTask(Kind kind) throws Exception {
    ThreadPoolExecutor pool = start(kind);
    var timers = (ScheduledExecutorService) pool;
    CountDownLatch gate = occupy(pool);
    Requests.in("cancelled", () -> timers.schedule(look, 1, HOURS).cancel(false));
    Requests.in("rate", () -> timers.scheduleAtFixedRate(look, 1, 1, HOURS));
    Requests.in("delay", () -> timers.scheduleWithFixedDelay(new Look(), 1, 1, HOURS));
    assertNothingIsLeft(pool, gate);
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "BUILDER", "LINKED_QUEUE", "BUILDER_SCHEDULER"})
  void usersOwnFutureLetsGoOnceItHasRun(Kind kind) throws Exception {
    ThreadPoolExecutor pool = start(kind);
    Requests.in("a", () -> pool.execute(new OwnFuture()));
    assertThat(seen(1)).containsExactly("a");
    assertNoTraceIsOpen();
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "BUILDER", "LINKED_QUEUE"})
  void runByItsCaller(Kind kind) throws Exception {
    ThreadPoolExecutor pool = withOnePlace(kind);
    pool.setRejectedExecutionHandler(new ThreadPoolExecutor.CallerRunsPolicy());
    CountDownLatch gate = fill(pool);
    inEveryWay(pool, Runnable::run);
    assertEveryWayRanInItsRequest();
    assertNothingIsLeft(pool, gate);
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "BUILDER", "LINKED_QUEUE"})
  void keptByAHandlerAndRunLater(Kind kind) throws Exception {
    ThreadPoolExecutor pool = withOnePlace(kind);
    List<Runnable> kept = new ArrayList<>();
    pool.setRejectedExecutionHandler((task, full) -> kept.add(task));
    CountDownLatch gate = fill(pool);
    inEveryWay(pool, Runnable::run);
    kept.forEach(Runnable::run);
    assertEveryWayRanInItsRequest();
    assertNothingIsLeft(pool, gate);
  }

  /** Datadog's agent takes it that a handler which is not a lambda has dropped the task. */
  @ParameterizedTest
  @EnumSource(names = {"JDK", "BUILDER", "LINKED_QUEUE"})
  void forgottenByAHandler(Kind kind) throws Exception {
    ThreadPoolExecutor pool = withOnePlace(kind);
    pool.setRejectedExecutionHandler(
        new RejectedExecutionHandler() {
          @Override
          public void rejectedExecution(Runnable task, ThreadPoolExecutor full) {}
        });
    CountDownLatch gate = fill(pool);
    inEveryWay(pool, Runnable::run);
    assertNothingIsLeft(pool, gate);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void runByAFallback(boolean isPool) throws Exception {
    List<Runnable> kept = new ArrayList<>();
    Executor fallback = isPool ? start(Kind.JDK) : kept::add;
    ThreadPoolExecutor pool = withOnePlace(Kind.BUILDER);
    pool.setRejectedExecutionHandler(Overload.fallback(fallback));
    CountDownLatch gate = fill(pool);
    inEveryWay(pool, Runnable::run);
    kept.forEach(Runnable::run);
    assertEveryWayRanInItsRequest();
    assertNothingIsLeft(pool, gate);
  }

  @Test
  void refusedOrRemovedInALane() throws Exception {
    MillraceExecutor pool = (MillraceExecutor) start(Kind.BUILDER);
    var lane = pool.lane("lane", options -> options.queueCapacity(1));
    CountDownLatch gate = occupy(pool);
    Runnable queued = new Look();
    Requests.in("removed", () -> lane.execute(queued));
    inEveryWay(lane, UnrunTaskTest::isRefused);
    assertThat(pool.remove(queued)).isTrue();
    assertNothingIsLeft(pool, gate);
  }

  @Test
  void cancelledWithTheRestOfABulkCall() throws Exception {
    ThreadPoolExecutor pool = start(Kind.BUILDER);
    CountDownLatch gate = occupy(pool);
    Requests.in("a", () -> pool.invokeAll(nCopies(3, Requests::current), 1, MILLISECONDS));
    assertNothingIsLeft(pool, gate);
  }

  @Test
  void timedOutInTheQueue() throws Exception {
    MillraceExecutor pool = (MillraceExecutor) start(Kind.BUILDER);
    CountDownLatch gate = occupy(pool);
    Requests.in(
        "a",
        () -> {
          Future<String> late = pool.supply(Requests::current, Duration.ofMillis(1));
          assertThatThrownBy(late::get).hasCauseInstanceOf(TimeoutException.class);
        });
    assertNothingIsLeft(pool, gate);
  }

  @Test
  void cancelledByShutdown() {
    MillraceScheduler pool = (MillraceScheduler) start(Kind.BUILDER_SCHEDULER);
    Requests.in("a", () -> pool.schedule(look, 1, HOURS));
    pool.shutdown();
    assertNoTraceIsOpen();
  }
}
