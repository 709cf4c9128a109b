package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import dev.millrace.MillraceExecutor;
import dev.millrace.spring.internal.executor.GracefulShutdown;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.context.ApplicationContext;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.annotation.Async;

class LaneTest extends BootTest {
  private static final String ORDERS = "millrace.pools.orders.threads=4";
  private static final String PARTNER = "millrace.lanes.orders.partner.";
  private static final String ONE_AT_A_TIME = PARTNER + "max-concurrency=1";

  private final Gate gate = new Gate();
  private final Tenant tenant = new Tenant();

  static class Partner {
    @Async("millrace.lanes.orders.partner")
    public <T> CompletableFuture<T> call(Callable<T> job) throws Exception {
      return CompletableFuture.completedFuture(job.call());
    }

    @Async("millrace.lanes.orders.partner")
    public <T> Future<T> callForPlainFuture(Callable<T> job) throws Exception {
      return CompletableFuture.completedFuture(job.call());
    }

    @Async("millrace.lanes.orders.partner")
    public void run(Runnable job) {
      job.run();
    }
  }

  /** The two kinds of future, for which Spring submits in different ways. */
  enum Returning {
    COMPLETABLE_FUTURE,
    FUTURE;

    <T> Future<T> call(ApplicationContext app, Callable<T> job) throws Exception {
      Partner partner = app.getBean(Partner.class);
      return this == FUTURE ? partner.callForPlainFuture(job) : partner.call(job);
    }
  }

  private App decorated(String... properties) {
    return app(ORDERS, ONE_AT_A_TIME)
        .set(properties)
        .with(Partner.class)
        .bean("tenant", TaskDecorator.class, tenant);
  }

  @Test
  void callsWaitInTheirLaneWhileThePoolServesOthers() throws Exception {
    var app = decorated(PARTNER + "queue-capacity=2").start();
    Partner partner = app.getBean(Partner.class);
    var calls = List.of(partner.call(gate), partner.call(gate), partner.call(gate));
    gate.awaitArrivals(1);

    assertThatThrownBy(() -> partner.call(gate))
        .isInstanceOf(TaskRejectedException.class)
        .hasMessageContainingAll("orders", "partner");
    assertThatThrownBy(() -> partner.run(() -> {})).isInstanceOf(TaskRejectedException.class);
    assertThat(app.getBean(Jobs.class).callOnOrders(Where.AM_I).get()).startsWith("orders-");
    assertThat(pool(app, "orders").lanes().get(0).queued()).isEqualTo(2);

    gate.open();
    assertThat(calls).allSatisfy(call -> assertThat(call.get()).isEqualTo("passed"));
    assertThat(app.getBean(Jobs.class).call(Where.AM_I).get()).startsWith("task-");
  }

  @ParameterizedTest
  @EnumSource
  void eachCallIsDecoratedOnceWithItsOwnSubmittersContext(Returning type) throws Exception {
    var app = decorated().start();
    type.call(app, gate);
    tenant.set("acme");
    Future<String> first = type.call(app, tenant::get);
    tenant.set("globex");
    CompletableFuture<String> second = new CompletableFuture<>();
    app.getBean(Partner.class).run(() -> second.complete(tenant.get()));

    gate.open();

    assertThat(List.of(first.get(), second.get())).containsExactly("acme", "globex");
    assertThat(tenant.decorated).hasValue(3);
  }

  @Test
  void lanesAndKeysOfAnInjectedPoolAreDecoratedToo() throws Exception {
    MillraceExecutor orders = decorated().start().getBean("orders", MillraceExecutor.class);
    tenant.set("acme");
    Callable<String> job = tenant::get;

    List<Future<String>> results = new ArrayList<>(orders.lane("partner").invokeAll(List.of(job)));
    results.add(orders.lane("partner").submit(job));
    results.add(orders.lane("other", lane -> lane.maxConcurrency(1)).supply(job));
    results.add(orders.keyed("customers").submit(7, job));
    results.add(orders.keyed("tenants", 2).supply(7, job));
    for (Consumer<Runnable> execute :
        List.<Consumer<Runnable>>of(
            orders.lane("partner")::execute, task -> orders.keyed("customers").execute(7, task))) {
      CompletableFuture<String> seen = new CompletableFuture<>();
      execute.accept(() -> seen.complete(tenant.get()));
      results.add(seen);
    }

    assertThat(results).allSatisfy(result -> assertThat(result.get()).isEqualTo("acme"));
    assertThat(tenant.decorated).hasValue(results.size());
  }

  @ParameterizedTest
  @EnumSource
  void failureReachesTheCallerAndIsCounted(Returning type) throws Exception {
    var app = decorated().start();

    assertThatThrownBy(type.call(app, () -> List.of().get(0))::get)
        .hasCauseInstanceOf(IndexOutOfBoundsException.class);
    await(() -> pool(app, "orders").lanes().get(0).failed() == 1);
  }

  @ParameterizedTest
  @EnumSource
  void futureFailsAtThePoolsRunTimeout(Returning type) throws Exception {
    var app = decorated("millrace.pools.orders.run-timeout=1ms").start();

    assertThatThrownBy(type.call(app, gate)::get).hasCauseInstanceOf(TimeoutException.class);
  }

  @Test
  void futureFailsWhenTheCallIsDropped() throws Exception {
    var app =
        decorated(PARTNER + "queue-capacity=0", "millrace.pools.orders.when-full=discard").start();
    app.getBean(Partner.class).call(gate);

    var dropped = app.getBean(Partner.class).call(() -> "never");

    gate.open();
    assertThatThrownBy(dropped::get).hasCauseInstanceOf(CancellationException.class);
  }

  @ParameterizedTest
  @EnumSource
  void callThatWaitsForAnotherInItsOwnLaneDoesNotDeadlock(Returning type) throws Exception {
    var app = decorated().start();

    assertThat(type.call(app, () -> type.call(app, () -> "inner").get()).get()).isEqualTo("inner");
  }

  @Test
  void callsThatWaitInALaneFinishBeforeAnyBeanIsDestroyed() throws Exception {
    List<Future<String>> calls = new ArrayList<>();
    CompletableFuture<Boolean> allDoneAtDestruction = new CompletableFuture<>();
    DisposableBean database =
        () -> allDoneAtDestruction.complete(calls.stream().allMatch(Future::isDone));
    // At this rate the pool's threads are idle for longer than the shutdown's polls take.
    var app =
        decorated(PARTNER + "max-rate=20").bean("database", DisposableBean.class, database).start();
    GracefulShutdown drain = app.getBean(GracefulShutdown.class);
    for (int i = 0; i < 5; i++) {
      calls.add(app.getBean(Partner.class).call(gate));
    }

    var closed = closeInBackground(app);
    await(() -> !drain.isRunning());
    gate.open();

    closed.get();
    assertThat(allDoneAtDestruction).isCompletedWithValue(true);
    assertThat(calls).allSatisfy(call -> assertThat(call.get()).isEqualTo("passed"));
    assertThat(logged(Level.WARN)).isEmpty();
  }

  record Mailer(
      @Qualifier("millrace.lanes.applicationTaskExecutor.mail") AsyncTaskExecutor lane,
      Executor byType) {}

  @Test
  void bootsExecutorHasLanesAndTakesNoDefaultsForThem() throws Exception {
    var app =
        decorated(
                "millrace.defaults.keep-alive=5s",
                "millrace.lanes.application-task-executor.mail.max-rate=1000")
            .withoutScheduling()
            .with(Mailer.class)
            .start();
    Mailer mailer = app.getBean(Mailer.class);
    tenant.set("acme");

    assertThat(mailer.lane().submit(() -> tenant.get() + " " + Where.now()).get())
        .startsWith("acme task-");
    assertThat(mailer.byType()).isSameAs(app.getBean("applicationTaskExecutor"));
    assertThat(pool(app, "applicationTaskExecutor").lanes()).hasSize(1);
    assertThat(settings(app, "applicationTaskExecutor")).containsEntry("keep-alive", "1m");
  }

  @Test
  void ownPoolGetsItsLanesAndNoTwin() throws Exception {
    for (Class<?> own : List.of(NamedPoolTest.LazyPool.class, NamedPoolTest.OwnPool.class)) {
      var app = app(ONE_AT_A_TIME).with(own, Partner.class).start();

      assertThat(app.getBean(Partner.class).call(Where.AM_I).get()).startsWith("orders-");
      assertThat(settings(app, "orders")).containsEntry("lanes.partner.max-concurrency", "1");
      assertThat(app.getBean(Jobs.class).call(Where.AM_I).get()).doesNotContain("orders");
    }
    assertThat(logged(Level.WARN)).isEmpty();
  }

  @Test
  void laneOfAPoolThatDoesNotExistIsReportedAndRefusesCalls() {
    var app = app(ONE_AT_A_TIME).with(Partner.class).start();

    assertThat(logged(Level.WARN))
        .singleElement()
        .asString()
        .startsWith("millrace.lanes.orders has no effect: there is no such pool");
    assertThatThrownBy(() -> app.getBean(Partner.class).call(gate))
        .isInstanceOf(TaskRejectedException.class)
        .hasMessageContaining("millrace.pools");
  }

  @Test
  void laneThatPassesForAPoolStaysAPoolAndIsReported() {
    var app = app(ORDERS, "millrace.pools.orders.lanes.partner.queue-capacity=5").start();

    assertThat(settings(app, "orders.lanes.partner")).containsEntry("queue-capacity", "5");
    assertThat(logged(Level.WARN)).singleElement().asString().contains("millrace.lanes.POOL.LANE");
  }

  @ParameterizedTest
  @CsvSource({
    "millrace.lanes.orders.partner.max-rate=fast, It is from",
    "millrace.lanes.orders.partner.max-rat=5, millrace.lanes.orders.partner.max-rate?",
    "millrace.lanes.orders.partner.threads=5, is not a setting",
    "millrace.pools.orders.lanes.partner.max-rate=5, millrace.lanes.orders.partner.max-rate?",
    "millrace.pools.orders.lanes.db.max-queue-delay=5s, millrace.lanes.orders.db.max-queue-delay?",
    "millrace.lanes.taskScheduler.jobs.max-rate=5, given millrace.lanes.taskScheduler.jobs"
  })
  void badKeyStopsTheStart(String property, String message) {
    assertThat(refusalOf(app(ORDERS, property))).contains(message);
  }
}
