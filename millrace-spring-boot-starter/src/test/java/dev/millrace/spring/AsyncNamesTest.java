package dev.millrace.spring;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceExecutor;
import dev.millrace.policy.Overload;
import dev.millrace.spring.App.On;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.TaskFailure;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.MDC;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.interceptor.AsyncUncaughtExceptionHandler;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.annotation.AsyncConfigurer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

@SuppressWarnings("FutureReturnValueIgnored")
class AsyncNamesTest extends NamingFixture {
  @SuppressWarnings("StaticAssignmentOfThrowable") // It is recognised by its identity.
  private static final IOException FAILURE = new IOException("no stock");

  private static final Callable<Object> FAILS =
      () -> {
        throw FAILURE;
      };

  private static MillraceExecutor own() {
    return MillraceExecutor.builder("own").threads(1).build();
  }

  @ParameterizedTest
  @CsvSource({
    "applicationTaskExecutor, applicationTaskExecutor, true",
    "applicationTaskExecutor, applicationTaskExecutor, false",
    "orders, orders, true",
    "millrace.lanes.orders.partner, orders, true",
    "taskScheduler, taskScheduler, true",
    "adopted, adopted, false",
    "own, own, false",
    "wrapped, own, false"
  })
  void kindIsTheMethodAndEachFailureCountsOnce(String executor, String poolName, boolean decorated)
      throws Exception {
    App app =
        app(
                "on=" + executor,
                "spring.task.execution.pool.core-size=1",
                "millrace.pools.orders.threads=1",
                "millrace.lanes.orders.partner.max-concurrency=1")
            .with(Orders.class);
    if (decorated) {
      app.bean("decorator", TaskDecorator.class, CARRIES_MDC);
    }
    if (poolName.equals("adopted")) {
      ThreadPoolTaskExecutor springs = new ThreadPoolTaskExecutor();
      springs.setTaskDecorator(CARRIES_MDC);
      app.set("millrace.adopt=all").bean("adopted", ThreadPoolTaskExecutor.class, springs);
    }
    MillraceExecutor own = poolName.equals("own") ? own() : null;
    if (own != null) {
      app.bean("own", MillraceExecutor.class, own)
          .bean("wrapped", Executor.class, task -> own.execute(() -> task.run()));
    }
    var context = app.start();
    Orders orders = context.getBean(Orders.class);
    Gate gate = new Gate();

    orders.bill(gate);
    gate.awaitArrivals(1);
    ManagedPool pool = observe(own != null ? own : pool(context, poolName));
    orders.bill(FAILS);
    Future<?> quote = orders.quote(FAILS);
    Future<?> shipment = orders.ship(() -> failedFuture(FAILURE));

    assertThat(pool.runningTasks(false).get(0).task()).hasToString("Orders.bill");
    assertThat(figure(pool, "Orders.bill", KindStats::running)).isEqualTo(1);
    List<String> methods = List.of("Orders.bill", "Orders.quote", "Orders.ship");
    assertThat(methods).allMatch(method -> figure(pool, method, KindStats::queued) == 1);
    gate.open();
    assertThatThrownBy(quote::get).rootCause().isSameAs(FAILURE);
    assertThatThrownBy(shipment::get).rootCause().isSameAs(FAILURE);
    await(() -> pool.stats().succeeded() + pool.stats().failed() == 4);
    context.close();

    assertThat(pool.stats().failed()).isEqualTo(3);
    assertThat(methods).allMatch(method -> figure(pool, method, KindStats::failed) == 1);
    assertThat(observedTasks()).isEqualTo(methods);
    assertThat(observed).extracting(TaskFailure::cause).containsOnly(FAILURE);
    // A scheduler's error handler also logs what it passes on to a future.
    assertThat(loggedFailures)
        .hasSize(executor.equals("taskScheduler") ? 2 : 1)
        .allMatch(logged -> logged.logger().startsWith("org.springframework"));
  }

  @Test
  void unreadFailureIsLoggedWithItsNameAndTheSubmittersMdc() throws Exception {
    var context =
        app().with(Orders.class).bean("decorator", TaskDecorator.class, CARRIES_MDC).start();
    Orders orders = context.getBean(Orders.class);
    var executor = context.getBean("applicationTaskExecutor", AsyncTaskExecutor.class);
    ManagedPool pool = pool(context, "applicationTaskExecutor");

    MDC.put("user", "ann");
    orders.quote(FAILS);
    MDC.put("user", "bob");
    orders.ship(() -> failedFuture(FAILURE));
    MDC.put("user", "cy");
    executor.execute(new Report());
    MDC.put("user", "di");
    executor.submit(new Report());
    MDC.put("user", "closer");
    await(() -> pool.stats().failed() == 4);
    context.close();
    await(() -> loggedFailures.size() >= 4);

    assertThat(loggedFailures)
        .extracting(it -> it.message().replaceAll(".*: ", "") + " " + it.mdc().get("user"))
        .containsExactlyInAnyOrder(
            "Orders.quote ann", "Orders.ship bob", "a report cy", "a report di");
    assertThat(MDC.getCopyOfContextMap()).isEqualTo(Map.of("user", "closer"));
  }

  @Test
  void taskGivenStraightToADecoratingExecutorKeepsItsClass() throws Exception {
    var context = app().bean("decorator", TaskDecorator.class, CARRIES_MDC).start();
    var executor = context.getBean("applicationTaskExecutor", AsyncTaskExecutor.class);
    ManagedPool pool = observe(pool(context, "applicationTaskExecutor"));
    Report report = new Report();
    Gate gate = new Gate();

    executor.execute(report);
    executor.submitCompletable(gate);
    gate.awaitArrivals(1);
    await(() -> pool.stats().failed() == 1);

    assertThat(kindNames(pool)).containsExactlyInAnyOrder("AsyncNamesTest.Report", "Gate");
    assertThat(observed).extracting(TaskFailure::task).containsExactly(report);
    gate.open();
  }

  private static final class Report implements Runnable {
    @Override
    public void run() {
      throw new IllegalStateException("no paper");
    }

    @Override
    public String toString() {
      return "a report";
    }
  }

  @ParameterizedTest
  @EnumSource
  void handlerAndOtherAdviceSeeWhatTheyWouldWithoutUs(On on) throws Exception {
    List<String> seen = new CopyOnWriteArrayList<>();
    Thread caller = Thread.currentThread();
    ProxyFactory advised = new ProxyFactory(new Orders());
    advised.setProxyTargetClass(true);
    advised.addAdvice(
        (MethodInterceptor)
            call -> {
              if (call.getMethod().getName().equals("bill")) {
                seen.add("advice in the caller: " + (Thread.currentThread() == caller));
              }
              return call.proceed();
            });
    Orders proxy = (Orders) advised.getProxy();
    AsyncConfigurer configurer =
        new AsyncConfigurer() {
          @Override
          public AsyncUncaughtExceptionHandler getAsyncUncaughtExceptionHandler() {
            return (failure, method, arguments) ->
                seen.add(method.getName() + (failure == FAILURE) + (arguments[0] == FAILS));
          }
        };
    var context =
        app()
            .on(on)
            .bean("orders", Orders.class, proxy)
            .bean("configurer", AsyncConfigurer.class, configurer)
            .start();

    assertThat(context.getBean(Orders.class)).isSameAs(proxy);
    proxy.bill(FAILS);
    await(() -> seen.size() == 2);
    context.close();

    assertThat(seen).containsExactly("advice in the caller: false", "billtruetrue");
    assertThat(loggedFailures).isEmpty();
  }

  @Test
  void callThatRunsInItsCallerDoesNotFailTheCallersTask() throws Exception {
    MillraceExecutor own =
        MillraceExecutor.builder("own")
            .threads(1)
            .queueCapacity(0)
            .whenFull(Overload.callerRuns())
            .build();
    var context = app("on=own").with(Orders.class).bean("own", MillraceExecutor.class, own).start();
    Orders orders = context.getBean(Orders.class);

    orders.bill(
        () -> {
          orders.bill(FAILS);
          return null;
        });
    await(() -> own.stats().succeeded() + own.stats().failed() == 1);

    assertThat(own.stats().ranInCaller()).isEqualTo(1);
    assertThat(own.stats().failed()).isZero();
    assertThat(loggedFailures).hasSize(1);
  }

  @Test
  void methodOnASynchronousExecutorDoesNotNameWhatItSubmits() throws Exception {
    var context =
        app("on=direct").with(Orders.class).bean("direct", Executor.class, Runnable::run).start();
    Gate gate = new Gate();
    try (MillraceExecutor own = own()) {
      context.getBean(Orders.class).bill(() -> own.submit(gate));
      gate.awaitArrivals(1);
      List<String> kinds = kindNames(own);
      gate.open();

      assertThat(kinds).containsExactly("Gate");
    }
  }
}
