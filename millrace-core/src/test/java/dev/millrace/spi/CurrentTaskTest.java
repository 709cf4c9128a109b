package dev.millrace.spi;

import static dev.millrace.testing.Await.untilAsserted;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.ExecutorBuilder;
import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.policy.ContextPropagator.Scope;
import dev.millrace.policy.ContextPropagator.Snapshot;
import dev.millrace.policy.Overload;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.LaneStats;
import dev.millrace.stats.PoolStats;
import dev.millrace.stats.TaskFailure;
import dev.millrace.testing.Await;
import dev.millrace.testing.Gate;
import dev.millrace.testing.PoolExtension;
import dev.millrace.testing.VirtualThreads;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings({"try", "FutureReturnValueIgnored"})
class CurrentTaskTest {
  @SuppressWarnings("StaticAssignmentOfThrowable") // It is recognised by its identity.
  private static final RuntimeException FAILURE = new IllegalStateException("handled");

  @RegisterExtension final PoolExtension pools = new PoolExtension();
  private final String name = PoolExtension.uniqueName();
  private final List<TaskFailure> failures = new CopyOnWriteArrayList<>();

  enum Sort {
    BUILDER,
    USERS_QUEUE,
    SCHEDULER,
    LANE,
    VIRTUAL,
    VIRTUAL_LANE
  }

  private ExecutorBuilder builder() {
    return MillraceExecutor.builder(name).threads(1);
  }

  /** A pool of one thread. */
  private ManagedPool pool(Sort sort) {
    ExecutorService pool =
        switch (sort) {
          case BUILDER, LANE -> builder().build();
          case USERS_QUEUE -> new MillraceExecutor(1, 1, 0, SECONDS, new LinkedBlockingQueue<>());
          case SCHEDULER -> MillraceScheduler.builder(name).threads(1).build();
          case VIRTUAL, VIRTUAL_LANE -> VirtualThreads.assumed(builder()).build();
        };
    return (ManagedPool) pools.manage(pool);
  }

  private static ExecutorService door(Sort sort, ManagedPool pool) {
    return sort == Sort.LANE || sort == Sort.VIRTUAL_LANE
        ? ((MillraceExecutor) pool).lane("db")
        : (ExecutorService) pool;
  }

  private static KindStats kind(ManagedPool pool, String name) {
    List<KindStats> all = pool.kinds();
    assertThat(all).extracting(KindStats::name).contains(name);
    return all.stream().filter(kind -> kind.name().equals(name)).findFirst().orElseThrow();
  }

  private static Runnable wrap(Runnable task) {
    return () -> task.run();
  }

  private static void fail() {
    throw FAILURE;
  }

  @ParameterizedTest
  @EnumSource
  void namedTasksAreOfThatKindWhileTheyWaitAndRunAndAHandledFailureCounts(Sort sort) {
    ManagedPool pool = pool(sort);
    ExecutorService door = door(sort, pool);
    Gate gate = pools.gate();
    try (var scope = CurrentTask.submitAs("Orders.bill", null)) {
      door.execute(wrap(gate));
      gate.awaitArrivals(1);
      door.execute(wrap(() -> CurrentTask.failed(FAILURE)));
      door.submit(wrap(() -> CurrentTask.failed(FAILURE)));
    }
    door.execute(() -> {});

    assertThat(kind(pool, "Orders.bill"))
        .extracting(KindStats::running, KindStats::queued)
        .containsExactly(1, 2);
    assertThat(pool.runningTasks(false).get(0).task()).hasToString("Orders.bill");
    gate.open();
    untilAsserted(
        () ->
            assertThat(pool.stats())
                .extracting(PoolStats::succeeded, PoolStats::failed)
                .containsExactly(2L, 2L));
    assertThat(kind(pool, "Orders.bill"))
        .extracting(KindStats::running, KindStats::completed, KindStats::failed)
        .containsExactly(0, 3L, 2L);
    if (door != pool) {
      assertThat(kind(pool, "db").failed()).isEqualTo(2);
      untilAsserted(
          () -> assertThat(pool.lanes()).extracting(LaneStats::failed).containsExactly(2L));
    }
    ((ExecutorService) pool).shutdown();
    Await.eventually(((ExecutorService) pool)::isTerminated);
    assertThat(pools.log().records(pool.name())).isEmpty();
  }

  @Test
  void listenerHearsOfAHandledFailureOnceWhetherOrNotItIsThrownAgain() {
    var pool = pools.manage(builder().onFailure(failures::add).build());
    try (var scope = CurrentTask.submitAs("Orders.bill", null)) {
      pool.submit(
          wrap(
              () -> {
                CurrentTask.failedAndLogged(FAILURE);
                CurrentTask.failed(new IllegalArgumentException("second"));
              }));
      pool.submit(
          wrap(
              () -> {
                CurrentTask.failedAndLogged(FAILURE);
                fail();
              }));
    }
    pool.close();

    assertThat(failures)
        .extracting(failure -> failure.task().toString(), TaskFailure::cause)
        .containsExactly(tuple("Orders.bill", FAILURE), tuple("Orders.bill", FAILURE));
    assertThat(pool.stats().failed()).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void failureThatIsThrownAgainIsLoggedUnlessTheFrameworkHasLoggedIt(boolean logged) {
    var pool = pools.manage(builder().build());
    Runnable task =
        () -> {
          if (logged) {
            CurrentTask.failedAndLogged(FAILURE);
          } else {
            CurrentTask.failed(FAILURE);
          }
          throw FAILURE;
        };
    pool.execute(task);
    pool.submit(task);
    pool.supply(() -> wrapResult(task));
    pool.close();

    assertThat(pool.stats().failed()).isEqualTo(3);
    assertThat(pools.log().records(name)).hasSize(logged ? 0 : 3);
  }

  private static String wrapResult(Runnable task) {
    task.run();
    return "";
  }

  @Test
  void eachSubmissionOfOneTaskIsLoggedInItsOwnContext() {
    var pool = pools.manage(builder().build());
    Runnable task = CurrentTaskTest::fail;
    Gate gate = pools.gate();
    List<String> installed = new CopyOnWriteArrayList<>();
    pool.execute(gate);
    for (String user : List.of("ann", "bob")) {
      Snapshot context =
          () -> {
            int before = pools.log().records(name).size();
            return () -> installed.add(user + (pools.log().records(name).size() - before));
          };
      try (var scope = CurrentTask.submitFor(task, context)) {
        pool.submit(task);
      }
    }
    gate.open();
    pool.close();

    assertThat(installed).containsExactly("ann1", "bob1");
  }

  @Test
  void taskThatWaitsTwiceIsNeverLoggedInTheOtherSubmissionsContext() {
    var pool = pools.manage(builder().build());
    Runnable task = wrap(CurrentTaskTest::fail);
    Gate gate = pools.gate();
    List<String> installed = new CopyOnWriteArrayList<>();
    pool.execute(gate);
    for (String user : List.of("ann", "bob")) {
      try (var scope = CurrentTask.submitAs("Orders.bill", () -> () -> installed.add(user))) {
        pool.execute(task);
      }
    }
    gate.open();
    pool.close();

    assertThat(installed).isEmpty();
    assertThat(pools.log().records(name, "failed: Orders.bill")).hasSize(2);
  }

  @ParameterizedTest
  @EnumSource
  void logContextIsReleasedOnceItsTaskHasRun(Sort sort) {
    ExecutorService door = door(sort, pool(sort));
    Runnable task = wrap(() -> {});
    Await.collected(contextOf(() -> door.execute(task)));
    Await.collected(contextOf(() -> door.submit(task)));
  }

  private static WeakReference<Object> contextOf(Runnable submit) {
    AtomicInteger uses = new AtomicInteger();
    Snapshot context = () -> uses::incrementAndGet;
    try (var scope = CurrentTask.submitAs("Orders.bill", context)) {
      submit.run();
    }
    return new WeakReference<>(context);
  }

  @Test
  void nameLastsWhileATaskSubmitsItselfAgainAndNoLonger() {
    var pool = pools.manage(builder().onFailure(failures::add).build());
    AtomicInteger runs = new AtomicInteger();
    Runnable task =
        new Runnable() {
          @Override
          public void run() {
            if (runs.incrementAndGet() < 3) {
              pool.execute(this);
            }
            fail();
          }
        };
    try (var scope = CurrentTask.submitAs("Orders.bill", null)) {
      pool.execute(task);
    }
    Await.eventually(() -> pool.stats().failed() == 3);
    pool.execute(task);
    pool.close();

    assertThat(failures)
        .extracting(failure -> failure.task().toString())
        .containsExactly("Orders.bill", "Orders.bill", "Orders.bill", task.toString());
  }

  @Test
  void periodicTaskKeepsItsNameFromRunToRun() {
    var scheduler = pools.manage(MillraceScheduler.builder(name).onFailure(failures::add).build());
    AtomicInteger runs = new AtomicInteger();
    Runnable failsThirdTime =
        () -> {
          if (runs.incrementAndGet() == 3) {
            fail();
          }
        };
    try (var scope = CurrentTask.submitAs("Jobs.sweep", null)) {
      scheduler.scheduleAtFixedRate(failsThirdTime, 0, 1, MILLISECONDS);
    }

    Await.eventually(() -> !failures.isEmpty());
    assertThat(failures.get(0).task()).hasToString("Jobs.sweep");
  }

  @Test
  void scopeThatATaskLeavesOpenEndsWithIt() throws Exception {
    var pool = pools.manage(builder().onFailure(failures::add).build());
    Runnable task = wrap(CurrentTaskTest::fail);
    pool.submit(() -> CurrentTask.submitAs("Orders.bill", null)).get();
    pool.submit(() -> pool.execute(task)).get();
    pool.close();

    assertThat(failures).extracting(TaskFailure::task).containsExactly(task);
  }

  @Test
  void scopeThatIsClosedAgainOrByAnotherThreadNamesNothing() throws Exception {
    var pool = pools.manage(builder().onFailure(failures::add).build());
    Runnable task = wrap(CurrentTaskTest::fail);
    Scope inner;
    try (var outer = CurrentTask.submitAs("Orders.bill", null)) {
      inner = CurrentTask.submitAs("Orders.ship", null);
      inner.close();
    }
    pool.submit(
            () -> {
              inner.close();
              pool.execute(task);
            })
        .get();
    pool.close();

    assertThat(failures).extracting(TaskFailure::task).containsExactly(task);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void taskThatRunsInItsCallerSaysNothingOfTheCallersTask(boolean byHandler) {
    var full = pools.manage(builder().queueCapacity(0).whenFull(Overload.callerRuns()).build());
    if (byHandler) {
      full.setRejectedExecutionHandler((task, pool) -> task.run());
    }
    var callers = pools.manage(MillraceExecutor.builder(name + "-callers").threads(1).build());
    full.execute(pools.gate());
    callers.execute(
        () -> {
          try (var scope = CurrentTask.submitAs("Orders.bill", null)) {
            full.execute(() -> CurrentTask.failed(FAILURE));
          }
        });
    callers.close();

    assertThat(callers.stats())
        .extracting(PoolStats::succeeded, PoolStats::failed)
        .containsExactly(1L, 0L);
  }

  @Test
  void brokenLogContextLosesNoFailure() {
    var pool = pools.manage(builder().build());
    Snapshot broken =
        () -> {
          throw new IllegalArgumentException("broken");
        };
    try (var scope = CurrentTask.submitAs("Orders.bill", broken)) {
      pool.execute(wrap(CurrentTaskTest::fail));
    }
    pool.close();

    assertThat(pools.log().records(name, "failed: Orders.bill")).hasSize(1);
    assertThat(pools.log().records(name, "A log context")).hasSize(1);
  }

  @ParameterizedTest
  @EnumSource(names = {"BUILDER", "USERS_QUEUE", "SCHEDULER"})
  void wrapperStandsForItsTaskUnlessAnOuterScopeNamesIt(Sort sort) {
    ManagedPool pool = pool(sort);
    Gate gate = pools.gate();
    try (var scope = CurrentTask.submitFor(gate, null)) {
      door(sort, pool).execute(wrap(gate));
    }
    try (var outer = CurrentTask.submitAs("Orders.bill", null);
        var inner = CurrentTask.submitFor(gate, null)) {
      door(sort, pool).execute(wrap(gate));
    }
    gate.awaitArrivals(1);

    assertThat(pool.runningTasks(false).get(0).task()).isSameAs(gate);
    assertThat(pool.kinds())
        .extracting(KindStats::name, KindStats::running, KindStats::queued)
        .containsExactlyInAnyOrder(tuple("Gate", 1, 0), tuple("Orders.bill", 0, 1));
  }

  @Test
  void labelKeepsNoTaskReachable() throws Exception {
    var scheduler = pools.manage(MillraceScheduler.builder(name).build());
    Await.collected(cancelledTaskThatHoldsItsWrapper(scheduler));
  }

  private static WeakReference<Object> cancelledTaskThatHoldsItsWrapper(MillraceScheduler pool) {
    AtomicReference<Runnable> wrapper = new AtomicReference<>();
    Runnable task = wrapper::get;
    wrapper.set(wrap(task));
    try (var scope = CurrentTask.submitFor(task, null)) {
      pool.schedule(wrapper.get(), 1, HOURS).cancel(false);
    }
    return new WeakReference<>(task);
  }

  @Test
  void taskThatRunsInItsCallerDoesNotPassItsNameOn() {
    var full = pools.manage(builder().queueCapacity(0).whenFull(Overload.callerRuns()).build());
    var other = pools.manage(MillraceExecutor.builder(name + "-other").threads(1).build());
    Gate gate = pools.gate();
    full.execute(gate);
    try (var scope = CurrentTask.submitAs("Orders.bill", null)) {
      full.execute(() -> other.execute(gate));
    }

    assertThat(other.kinds()).extracting(KindStats::name).containsExactly("Gate");
  }

  @ParameterizedTest
  @EnumSource
  void runningTaskIsOfEachKindThatItEntersInTurn(Sort sort) {
    ManagedPool pool = pool(sort);
    Gate first = pools.gate();
    Gate second = pools.gate();
    door(sort, pool)
        .execute(
            () -> {
              try (var scope = CurrentTask.enter("GET /a")) {
                CurrentTask.enter("GET /forwarded").close();
                first.run();
              }
              CurrentTask.enter("GET /b"); // Left open.
              second.run();
              fail();
            });

    first.awaitArrivals(1);
    assertThat(runningKinds(pool)).containsExactly("GET /a");
    assertThat(pool.runningTasks(false).get(0).task()).hasToString("GET /a");
    first.open();
    second.awaitArrivals(1);
    assertThat(runningKinds(pool)).containsExactly("GET /b");
    second.open();
    untilAsserted(() -> assertThat(pool.stats().failed()).isEqualTo(1));
    assertThat(runningKinds(pool)).isEmpty();
    assertThat(kind(pool, "GET /b").failed()).isEqualTo(1);
    if (sort != Sort.SCHEDULER) { // Whose timer keeps the failure for five seconds.
      pools.log().await(pool.name(), "failed: GET /b");
    }
  }

  private static List<String> runningKinds(ManagedPool pool) {
    return pool.kinds().stream()
        .filter(kind -> kind.running() > 0 && !kind.isLane())
        .map(KindStats::name)
        .toList();
  }

  @ParameterizedTest
  @EnumSource
  void taskThatTheFrameworkTurnsAwayCountsAsRejected(Sort sort) {
    ManagedPool pool = pool(sort);
    ExecutorService door = door(sort, pool);
    AtomicReference<KindStats> seen = new AtomicReference<>();
    Runnable refuse =
        () -> {
          try (var scope = CurrentTask.enter("GET /sick")) {
            CurrentTask.rejected();
          }
        };
    AtomicInteger tries = new AtomicInteger();
    untilAsserted( // Again if this thread has missed the second for which it shows.
        () -> {
          door.execute(refuse);
          int sent = tries.incrementAndGet();
          Await.eventually(() -> pool.stats().rejected() == sent);
          seen.set(kind(pool, "GET /sick"));
          assertThat(seen.get().heldBack()).isTrue();
        });
    door.execute(() -> {});

    untilAsserted(() -> assertThat(pool.stats().succeeded()).isEqualTo(1));
    assertThat(pool.stats().rejected()).isEqualTo(tries.get());
    assertThat(seen.get().completed()).isZero();
  }

  @Test
  void enteredKindsAreBounded() throws Exception {
    var pool = pools.manage(builder().build());
    for (int i = 0; i < 200; i++) {
      String route = "GET /" + i;
      pool.submit(() -> CurrentTask.enter(route).close()).get();
    }
    pool.close();

    assertThat(pool.kinds()).hasSize(129);
    assertThat(kind(pool, "(other)").completed()).isEqualTo(73);
  }

  @Test
  void runThatTimesOutIsReportedOnceUnderTheKindThatItEntered() {
    var pool =
        pools.manage(builder().runTimeout(Duration.ofMillis(500)).onFailure(failures::add).build());
    Gate gate = pools.gate();
    pool.execute(
        () -> {
          try (var scope = CurrentTask.enter("GET /slow")) {
            gate.run();
            CurrentTask.failed(FAILURE);
          }
        });
    pool.close();

    assertThat(failures)
        .extracting(failure -> failure.task().toString(), TaskFailure::kind)
        .containsExactly(tuple("GET /slow", TaskFailure.Kind.RUN_TIMEOUT));
  }

  @Test
  void nextRunThatAJobSchedulesKeepsItsKind() throws Exception {
    var scheduler = pools.manage(MillraceScheduler.builder(name).build());
    Gate inJob = pools.gate();
    Future<?> run =
        scheduler.submit(
            () -> {
              try (var scope = CurrentTask.enter("Jobs.sweep")) {
                scheduler.schedule(inJob, 1, HOURS);
              }
              scheduler.schedule(wrap(() -> {}), 1, HOURS);
            });
    run.get();

    assertThat(kind(scheduler, "Jobs.sweep").queued()).isEqualTo(1);
    assertThat(kind(scheduler, "Gate").queued()).isEqualTo(1);
  }

  @Test
  void threadThatIsNoWorkerPassesNothingToItsTasksAndABlankNameIsRefused() {
    var pool = pools.manage(builder().build());
    CurrentTask.failed(FAILURE);
    CurrentTask.rejected();
    try (Scope scope = CurrentTask.enter("GET /")) {
      pool.execute(() -> {});
    }
    pool.close();

    assertThat(pool.stats().succeeded()).isEqualTo(1);
    assertThat(pool.kinds()).extracting(KindStats::name).doesNotContain("GET /");
    assertThatIllegalArgumentException().isThrownBy(() -> CurrentTask.enter(" "));
    assertThatIllegalArgumentException().isThrownBy(() -> CurrentTask.submitAs("", null));
  }
}
