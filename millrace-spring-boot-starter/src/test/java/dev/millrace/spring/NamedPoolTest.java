package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import dev.millrace.MillraceExecutor;
import dev.millrace.PoolRegistry;
import dev.millrace.Pools;
import dev.millrace.task.Prioritized;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.TaskRejectedException;

class NamedPoolTest extends BootTest {
  private static final String ORDERS = "millrace.pools.orders.threads=1";

  private final Gate gate = new Gate();

  record Client(
      @Qualifier("orders") MillraceExecutor pool, @Qualifier("orders") AsyncTaskExecutor spring) {}

  @Test
  void poolIsABeanForAsyncAndForInjectionByQualifier() throws Exception {
    var app = app(ORDERS).with(Client.class).start();

    assertThat(app.getBean(Jobs.class).callOnOrders(Where.AM_I).get())
        .isEqualTo("orders-1 on Millrace");
    assertThat(app.getBean(Jobs.class).call(Where.AM_I).get()).startsWith("task-");
    Client client = app.getBean(Client.class);
    assertThat(client.pool()).isSameAs(client.spring()).isSameAs(app.getBean("orders"));
  }

  @Test
  void poolMayShareItsNameWithAService() throws Exception {
    var app = app(ORDERS).bean("orders", String.class, "a service").with(Client.class).start();

    assertThat(app.getBean("orders")).isEqualTo("a service");
    assertThat(app.getBean(Jobs.class).callOnOrders(Where.AM_I).get()).startsWith("orders-1");
    assertThat(app.getBean(Client.class).pool().name()).isEqualTo("orders");
  }

  @Test
  void ownMillraceBeanOfThatNameIsRetunedAndNotReplaced() {
    MillraceExecutor own = MillraceExecutor.builder("orders").queueCapacity(7).build();

    var app = app(ORDERS).bean("orders", MillraceExecutor.class, own).start();

    assertThat(pool(app, "orders")).isSameAs(own);
    assertThat(own.getMaximumPoolSize()).isOne();
    assertThat(own.stats().queueCapacity()).isEqualTo(7);
  }

  static class OwnPool {
    @Bean
    MillraceExecutor ordersPool() {
      return MillraceExecutor.builder("orders").build();
    }
  }

  @Test
  void ownPoolInABeanOfAnotherNameIsTheOnlyOne() {
    var app = app(ORDERS).with(OwnPool.class).start();

    assertThat(pool(app, "orders")).isSameAs(app.getBean("ordersPool"));
    assertThat(app.getBean("ordersPool", MillraceExecutor.class).getMaximumPoolSize()).isOne();
    assertThat(logged(Level.WARN)).isEmpty();
  }

  static class PoolInAField {
    final MillraceExecutor pool = Pools.fixed("orders", 4);
  }

  @Test
  void ownPoolInAFieldIsTheOnlyOneAndItsBeanWorksAsAnyOther() throws Exception {
    Tenant tenant = new Tenant();
    var app =
        app(ORDERS)
            .with(PoolInAField.class, Client.class)
            .bean("tenant", TaskDecorator.class, tenant)
            .start();
    MillraceExecutor own = app.getBean(PoolInAField.class).pool;
    Client client = app.getBean(Client.class);
    tenant.set("acme");

    assertThat(pool(app, "orders")).isSameAs(own);
    assertThat(client.pool().getMaximumPoolSize()).isOne();
    assertThat(client.pool().stats().pool()).isEqualTo("orders");
    assertThat(client.spring().submit(tenant::get).get()).isEqualTo("acme");
    assertThat(app.getBean(Jobs.class).callOnOrders(() -> tenant.get() + Where.now()).get())
        .isEqualTo("acmeorders-1 on Millrace");
    assertThat(logged(Level.WARN)).isEmpty();

    app.close();
    assertThat(own.isShutdown()).as("shut down by somebody who does not own it").isFalse();
    own.shutdown();
  }

  static class WatchedInAField {
    final ThreadPoolExecutor pool = (ThreadPoolExecutor) Executors.newFixedThreadPool(4);

    WatchedInAField() {
      PoolRegistry.watch("orders", pool);
    }
  }

  @Test
  void poolThatTheApplicationWatchesIsTheOnlyOne() throws Exception {
    var app = app(ORDERS).with(WatchedInAField.class).start();
    ThreadPoolExecutor own = app.getBean(WatchedInAField.class).pool;

    assertThat(app.getBean(Jobs.class).callOnOrders(Where.AM_I).get())
        .matches("pool-\\d+-thread-1");
    assertThat(own.getMaximumPoolSize()).isOne();
    assertThat(poolNames(app)).doesNotContain("orders");
    own.shutdown();
  }

  @Test
  void ownPoolThatComesAfterTheBeanWasInjectedIsReported() {
    var app = app(ORDERS).with(Client.class, PoolInAField.class).start();

    assertThat(logged(Level.WARN)).singleElement().asString().contains("made a second pool");
    app.getBean(PoolInAField.class).pool.shutdown();
  }

  static class LazyPool {
    @Bean
    @Lazy
    MillraceExecutor orders() {
      return MillraceExecutor.builder("orders").build();
    }
  }

  @Test
  void lazyPoolIsTunedWhenItIsBuiltAndNotReportedAsMissing() {
    var app = app(ORDERS).with(LazyPool.class).start();

    assertThat(app.getBean("orders", MillraceExecutor.class).getMaximumPoolSize()).isOne();
    assertThat(logged(Level.WARN)).isEmpty();
  }

  @Test
  void settingsThatReachNoPoolAreReported() {
    app(ORDERS, "millrace.pools.tomcat.threads=2")
        .bean("orders", Executor.class, Runnable::run)
        .start();

    assertThat(logged(Level.WARN))
        .hasSize(2)
        .anyMatch(line -> line.startsWith("millrace.pools.orders has no effect: the bean"))
        .anyMatch(line -> line.startsWith("millrace.pools.tomcat has no effect: that part"));
  }

  @Test
  void defaultsThatReachNoPoolAreReported() {
    app("millrace.defaults.queue-capacity=5", ORDERS).start();
    assertThat(logged(Level.WARN)).isEmpty();

    app("millrace.defaults.queue-capacity=5").start();

    assertThat(logged(Level.WARN))
        .singleElement()
        .asString()
        .startsWith("millrace.defaults has no effect");
  }

  private record Ranked(int priority, Runnable body) implements Runnable, Prioritized {
    @Override
    public void run() {
      body.run();
    }
  }

  @Test
  void decoratorAppliesAndKeepsPriorities() throws Exception {
    Tenant tenant = new Tenant();
    var app =
        app(ORDERS, "millrace.pools.orders.by-priority=true")
            .bean("tenant", TaskDecorator.class, tenant)
            .start();
    tenant.set("acme");
    assertThat(app.getBean(Jobs.class).callOnOrders(tenant::get).get()).isEqualTo("acme");

    List<String> ran = new CopyOnWriteArrayList<>();
    var orders = pool(app, "orders");
    orders.submit(gate);
    gate.awaitArrivals(1);
    orders.execute(new Ranked(1, () -> ran.add("low " + tenant.get())));
    orders.submit(new Ranked(2, () -> ran.add("high " + tenant.get())));
    gate.open();

    await(() -> ran.size() == 2);
    assertThat(ran).containsExactly("high acme", "low acme");
  }

  @Test
  void severalDecoratorsCountAsTheyDoForBootsExecutor() throws Exception {
    Tenant first = new Tenant();
    Tenant second = new Tenant();
    var app =
        app(ORDERS)
            .prepare(
                it ->
                    it.registerBean("a", Tenant.class, () -> first, bean -> bean.setPrimary(true)))
            .bean("b", Tenant.class, second)
            .start();
    first.set("a");
    second.set("b");
    Jobs jobs = app.getBean(Jobs.class);

    assertThat(jobs.callOnOrders(() -> first.get() + second.get()).get())
        .startsWith("a")
        .isEqualTo(jobs.call(() -> first.get() + second.get()).get());
  }

  @Test
  void fullPoolRefusesWithSpringsExceptionAndSaysWhy() throws Exception {
    Jobs jobs = app(ORDERS, "millrace.pools.orders.queue-capacity=0").start().getBean(Jobs.class);
    jobs.callOnOrders(gate);

    assertThatThrownBy(() -> jobs.callOnOrders(gate))
        .isInstanceOf(TaskRejectedException.class)
        .hasMessageStartingWith("Pool \"orders\" refused");
    gate.open();
  }

  private Jobs decoratedJobs(String... properties) {
    return app(ORDERS)
        .set(properties)
        .bean("tenant", TaskDecorator.class, new Tenant())
        .start()
        .getBean(Jobs.class);
  }

  @Test
  void futureOfADecoratedCallFailsWhenTheCallIsDropped() throws Exception {
    Jobs jobs =
        decoratedJobs(
            "millrace.pools.orders.queue-capacity=0", "millrace.pools.orders.when-full=discard");
    jobs.callOnOrders(gate);

    var dropped = jobs.callOnOrders(() -> "never");

    gate.open();
    assertThatThrownBy(dropped::get).hasCauseInstanceOf(CancellationException.class);
  }

  @Test
  void futureOfADecoratedCallFailsAtTheRunTimeout() throws Exception {
    var stuck = decoratedJobs("millrace.pools.orders.run-timeout=1ms").callOnOrders(gate);

    assertThatThrownBy(stuck::get).hasCauseInstanceOf(TimeoutException.class);
  }

  @Test
  void futureOfADecoratedCallFailsAtTheQueueTimeout() throws Exception {
    var app = app(ORDERS).bean("tenant", TaskDecorator.class, new Tenant()).start();
    Jobs jobs = app.getBean(Jobs.class);
    jobs.callOnOrders(gate);
    gate.awaitArrivals(1);
    pool(app, "orders").retune("test", Map.of("queue-timeout", "1ms"));

    try {
      assertThatThrownBy(jobs.callOnOrders(gate)::get).hasCauseInstanceOf(TimeoutException.class);
    } finally {
      gate.open();
    }
  }

  @Test
  void failureThatNobodyCollectsIsLogged() throws Exception {
    var app = app(ORDERS).start();
    app.getBean(Jobs.class).callOnOrders(() -> List.of().get(0));

    app.close();

    await(() -> logged(Level.WARN).stream().anyMatch(line -> line.startsWith("Pool \"orders\"")));
  }

  @Test
  void callThatWaitsForAnotherOnItsOwnPoolDoesNotDeadlock() throws Exception {
    Jobs jobs = app(ORDERS).start().getBean(Jobs.class);

    assertThat(jobs.callOnOrders(() -> jobs.callOnOrders(() -> "inner").get()).get())
        .isEqualTo("inner");
  }

  @Test
  void callsThatWaitForAllOfTheirOwnCallsDoNotDeadlock() throws Exception {
    Jobs jobs = app("millrace.pools.orders.threads=4").start().getBean(Jobs.class);
    Callable<String> parent =
        () -> {
          gate.call();
          CompletableFuture<String> first = jobs.callOnOrders(() -> "a");
          CompletableFuture<String> second = jobs.callOnOrders(() -> "b");
          CompletableFuture.allOf(first, second).join();
          return first.join() + second.join();
        };
    List<CompletableFuture<String>> parents = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      parents.add(jobs.callOnOrders(parent));
    }

    gate.open();

    for (CompletableFuture<String> result : parents) {
      assertThat(result.get()).isEqualTo("ab");
    }
  }
}
