package dev.millrace.interop.agents;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.EnumSource.Mode.MATCH_NONE;

import dev.millrace.KeyedExecutor;
import dev.millrace.Lane;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.quartz.ExemptTask;

/** A task runs in its submitter's context, and no other task does. */
class PropagationTest extends AgentFixture {
  private static final Callable<String> ASK = Requests::current;

  @ParameterizedTest
  @EnumSource(Kind.class)
  void contextReachesSingleTasks(Kind kind) throws Exception {
    ThreadPoolExecutor pool = start(kind);
    Requests.in("execute", () -> pool.execute(look));
    Requests.in("submit", () -> pool.submit(look));
    Requests.in("result", () -> pool.submit(look, 1));
    Requests.in("runAsync", () -> CompletableFuture.runAsync(look, pool));
    assertThat(seen(4)).containsExactlyInAnyOrder("execute", "submit", "result", "runAsync");

    Requests.in(
        "a",
        () -> {
          assertThat(pool.submit(ASK).get()).isEqualTo("a");
          assertThat(CompletableFuture.supplyAsync(Requests::current, pool).get()).isEqualTo("a");
          assertThat(new ExecutorCompletionService<String>(pool).submit(ASK).get()).isEqualTo("a");
        });
  }

  @ParameterizedTest
  @EnumSource(Kind.class)
  void contextReachesTasksInBulk(Kind kind) {
    ThreadPoolExecutor pool = start(kind);
    Requests.in(
        "a",
        () -> {
          List<Future<String>> all = pool.invokeAll(List.of(ASK, ASK));
          assertThat(List.of(all.get(0).get(), all.get(1).get())).containsExactly("a", "a");
          assertThat(pool.invokeAny(List.of(ASK, ASK))).isEqualTo("a");
          // The task that lost may still be queued, in a wrapper that holds the trace open.
          assertThat(pool.submit(ASK).get()).isEqualTo("a");
        });
  }

  @ParameterizedTest
  @EnumSource(mode = MATCH_NONE, names = "JDK.*")
  void contextReachesSupplyAndForEach(Kind kind) throws Exception {
    ThreadPoolExecutor pool = start(kind);
    Requests.in(
        "a",
        () -> {
          if (pool instanceof MillraceExecutor executor) {
            executor.forEach(List.of(look, look), Runnable::run);
            assertThat(executor.supply(ASK, Duration.ofHours(1)).get()).isEqualTo("a");
          } else {
            ((MillraceScheduler) pool).forEach(List.of(look, look), Runnable::run);
            assertThat(((MillraceScheduler) pool).supply(ASK).get()).isEqualTo("a");
          }
        });
    assertThat(seen(2)).containsExactly("a", "a");
  }

  @ParameterizedTest
  @EnumSource(names = {"BUILDER", "LINKED_QUEUE", "SUBCLASS"})
  void contextReachesLanesAndKeys(Kind kind) throws Exception {
    MillraceExecutor pool = (MillraceExecutor) start(kind);
    Lane lane = pool.lane("lane");
    KeyedExecutor<Integer> keyed = pool.keyed("keyed");
    Requests.in("lane", () -> lane.execute(look));
    Requests.in("key", () -> keyed.execute(1, look));
    assertThat(seen(2)).containsExactlyInAnyOrder("lane", "key");

    Requests.in(
        "a",
        () -> {
          assertThat(lane.submit(ASK).get()).isEqualTo("a");
          assertThat(lane.supply(ASK).get()).isEqualTo("a");
          assertThat(CompletableFuture.supplyAsync(Requests::current, lane).get()).isEqualTo("a");
          assertThat(keyed.submit(1, ASK).get()).isEqualTo("a");
          assertThat(keyed.supply(1, ASK).get()).isEqualTo("a");
        });
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = ".*SCHEDULER")
  void contextReachesTimers(Kind kind) throws Exception {
    var pool = (ScheduledExecutorService) start(kind);
    Requests.in("a", () -> pool.schedule(look, 1, MILLISECONDS));
    Requests.in("b", () -> assertThat(pool.schedule(ASK, 1, MILLISECONDS).get()).isEqualTo("b"));
    assertThat(seen(1)).containsExactly("a");
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = ".*SCHEDULER")
  void periodicTasksGetTtlValuesButNoSpan(Kind kind) throws Exception {
    var pool = (ScheduledExecutorService) start(kind);
    Requests.in("rate", () -> pool.scheduleAtFixedRate(threeTimes(), 0, 1, MILLISECONDS));
    Requests.in("delay", () -> pool.scheduleWithFixedDelay(threeTimes(), 0, 1, MILLISECONDS));
    assertThat(seen(6))
        .containsOnly(
            Requests.describe(Requests.NONE, "rate"), Requests.describe(Requests.NONE, "delay"));
  }

  private Runnable threeTimes() {
    Semaphore runs = new Semaphore(3);
    return () -> {
      if (runs.tryAcquire()) {
        look.run();
      }
    };
  }

  @Test
  void repeatingJobsGetTtlValuesButNoSpan() throws Exception {
    var pool = (MillraceScheduler) start(Kind.BUILDER_SCHEDULER);
    Requests.in("a", () -> pool.repeat("job", Duration.ZERO, Duration.ofMillis(1), look));
    assertThat(seen(3)).containsOnly(Requests.describe(Requests.NONE, "a"));
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "BUILDER", "LINKED_QUEUE", "JDK_SCHEDULER", "BUILDER_SCHEDULER"})
  @DisabledIfSystemProperty(named = "agents", matches = "datadog|elastic")
  void taskThatOpenTelemetryExemptsGetsNoSpan(Kind kind) throws Exception {
    ThreadPoolExecutor pool = start(kind);
    Requests.in("a", () -> pool.execute(new ExemptTask(look)));
    assertThat(seen(1)).containsExactly(Requests.describe(Requests.NONE, "a"));
  }

  @ParameterizedTest
  @EnumSource(Kind.class)
  void nothingLeaksToTheNextTaskOrFromTheRequestThatStartedTheWorker(Kind kind) throws Exception {
    ThreadPoolExecutor pool = keep(kind.create(10));
    Requests.in("a", () -> pool.submit(look).get());
    pool.submit(look).get();
    Requests.in(
        "b",
        () ->
            assertThatThrownBy(pool.submit(() -> Integer.parseInt("x"))::get)
                .hasCauseInstanceOf(NumberFormatException.class));
    pool.execute(look);
    assertThat(seen(3)).containsExactly("a", Requests.NONE, Requests.NONE);
  }

  @Test
  void builderWorkerInheritsNothingFromTheRequestThatStartsIt() throws Exception {
    ThreadPoolExecutor pool = keep(Kind.BUILDER.create(10));
    Requests.in("a", () -> pool.submit(look).get());
    pool.getQueue().add(look);
    assertThat(seen(2)).containsExactly("a", Requests.NONE);
  }

  @Test
  @EnabledForJreRange(min = JRE.JAVA_21)
  void virtualThreadInheritsNothingFromTheOneBefore() throws Exception {
    ThreadPoolExecutor pool =
        keep(MillraceExecutor.builder("virtual").virtualThreads().threads(1).build());
    CountDownLatch gate = new CountDownLatch(1);
    Requests.in(
        "a",
        () -> {
          pool.submit(() -> gate.await(1, HOURS));
          look.run();
        });
    pool.execute(look);
    Requests.in("b", () -> pool.execute(look));
    pool.execute(look);
    gate.countDown();
    assertThat(seen(4)).containsExactly("a", Requests.NONE, "b", Requests.NONE);
  }

  @Test
  void contextReachesLaterStagesAndMap() {
    MillraceExecutor pool = (MillraceExecutor) start(Kind.BUILDER);
    Requests.in(
        "a",
        () -> {
          assertThat(pool.supply(ASK).thenApplyAsync(first -> first + Requests.current()).get())
              .isEqualTo("aa");
          assertThat(pool.map(List.of(1, 2), n -> Requests.current())).containsExactly("a", "a");
        });
  }

  @Test
  void awaitedChildRunsInItsOwnSubmittersContext() throws Exception {
    ThreadPoolExecutor pool = start(Kind.BUILDER);
    Callable<?> parent =
        () -> {
          pool.submit(look).get();
          Requests.in("child", () -> pool.invokeAll(List.of(() -> pool.submit(look).get())));
          look.run();
          return null;
        };
    Requests.in("parent", () -> pool.submit(parent).get());
    assertThat(seen(3)).containsExactly("parent", "child", "parent");
  }
}
