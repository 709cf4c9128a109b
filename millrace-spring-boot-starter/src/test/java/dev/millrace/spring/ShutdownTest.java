package dev.millrace.spring;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import dev.millrace.spring.App.On;
import dev.millrace.spring.internal.executor.GracefulShutdown;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

class ShutdownTest extends BootTest {
  private final Gate gate = new Gate();

  @Override
  App app(String... properties) {
    return super.app(
            "millrace.pools.orders.threads=1",
            "spring.task.execution.pool.core-size=1",
            "spring.lifecycle.timeout-per-shutdown-phase=1h")
        .set(properties);
  }

  @Test
  void requestInFlightFinishesAndMayStillUseAPool() throws Exception {
    var app = app().web().start();
    Http http = Http.of(app);
    Gate inRequest = app.getBean(Pages.class).gate;
    var response = http.send(http.to("/gate-then-order"));
    inRequest.awaitArrivals(1);

    var closed = closeInBackground(app);
    await(() -> logged(Level.INFO).stream().anyMatch(it -> it.contains("graceful shutdown")));
    inRequest.open();

    assertThat(response.get().body()).isEqualTo("ordered");
    closed.get();
  }

  @ParameterizedTest
  @EnumSource
  void requestThatIsNotWaitedForIsInterruptedAndMayCleanUpBeforeAnyBeanIsDestroyed(On on)
      throws Exception {
    var app = app("server.shutdown=immediate").on(on).web().start();
    CountDownLatch destroyed = new CountDownLatch(1);
    onDestruction(app, destroyed::countDown);
    CompletableFuture<Boolean> destroyedDuringCleanUp = new CompletableFuture<>();
    request(
        app,
        () -> {
          assertThatThrownBy(gate::call).isInstanceOf(InterruptedException.class);
          return destroyedDuringCleanUp.complete(destroyed.await(1, SECONDS));
        });
    gate.awaitArrivals(1);

    app.close();

    assertThat(destroyedDuringCleanUp.get()).isFalse();
  }

  @ParameterizedTest
  @EnumSource
  void requestThatClosesTheApplicationDestroysItsBeansUninterrupted(On on) throws Exception {
    var app = app("server.shutdown=immediate").on(on).web().start();
    CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
    onDestruction(app, () -> interrupted.complete(Thread.currentThread().isInterrupted()));

    request(app, Executors.callable(app::close));

    assertThat(interrupted.get()).isFalse();
  }

  private static void onDestruction(ConfigurableApplicationContext app, DisposableBean action) {
    ((DefaultListableBeanFactory) app.getBeanFactory()).registerDisposableBean("database", action);
  }

  private static void request(ConfigurableApplicationContext app, Callable<?> handler) {
    app.getBean(Pages.class).handler = handler;
    Http http = Http.of(app);
    http.send(http.to("/handler").POST(BodyPublishers.noBody()));
  }

  @Test
  void runningAndQueuedTasksFinishBeforeAnyBeanIsDestroyed() throws Exception {
    List<Future<?>> tasks = new ArrayList<>();
    CompletableFuture<Boolean> allDoneAtDestruction = new CompletableFuture<>();
    DisposableBean database =
        () -> allDoneAtDestruction.complete(tasks.stream().allMatch(Future::isDone));
    var app = app().bean("database", DisposableBean.class, database).start();
    GracefulShutdown drain = app.getBean(GracefulShutdown.class);
    Jobs jobs = app.getBean(Jobs.class);
    for (int i = 0; i < 200; i++) {
      tasks.add(jobs.call(gate));
      tasks.add(jobs.callOnOrders(gate));
    }

    var closed = closeInBackground(app);
    await(() -> !drain.isRunning());
    gate.open();

    closed.get();
    assertThat(allDoneAtDestruction).isCompletedWithValue(true);
    assertThat(tasks).allSatisfy(task -> assertThat(task.get()).isEqualTo("passed"));
    assertThat(logged(Level.WARN)).isEmpty();
  }

  @Test
  void taskThatAScheduledJobSubmitsDuringTheCloseFinishesToo() throws Exception {
    var app = app().start();
    GracefulShutdown drain = app.getBean(GracefulShutdown.class);
    Jobs jobs = app.getBean(Jobs.class);
    var scheduler = app.getBean(ThreadPoolTaskScheduler.class).getScheduledExecutor();
    Gate second = new Gate();
    var job =
        scheduler.submit(
            () -> {
              gate.call();
              return jobs.callOnOrders(second);
            });
    gate.awaitArrivals(1);

    var closed = closeInBackground(app);
    await(() -> !drain.isRunning());
    gate.open();
    await(scheduler::isTerminated);
    assertThat(closed).isNotDone();
    second.open();

    closed.get();
    assertThat(job.get()).isCompletedWithValue("passed");
  }

  @Test
  void taskUnderAwaitTerminationMayStillUseANamedPool() throws Exception {
    var app =
        app(
                "spring.task.execution.shutdown.await-termination=true",
                "spring.task.execution.shutdown.await-termination-period=1h")
            .start();
    Jobs jobs = app.getBean(Jobs.class);
    var task =
        jobs.call(
            () -> {
              gate.call();
              return jobs.callOnOrders(() -> "ordered");
            });
    gate.awaitArrivals(1);
    var orders = pool(app, "orders");

    var closed = closeInBackground(app);
    boolean endedFirst = orders.awaitTermination(300, MILLISECONDS);
    gate.open();

    closed.get();
    assertThat(endedFirst).isFalse();
    assertThat(task.get()).isCompletedWithValue("ordered");
  }

  @Test
  void pastBootsTimeLimitTasksAreInterruptedOrCancelledAndThatIsLogged() throws Exception {
    var app =
        app("spring.lifecycle.timeout-per-shutdown-phase=50ms")
            .bean("tenant", TaskDecorator.class, new Tenant())
            .start();
    Jobs jobs = app.getBean(Jobs.class);
    var running = List.of(jobs.call(gate), jobs.callOnOrders(gate));
    var queued = List.of(jobs.call(gate), jobs.callOnOrders(gate));
    gate.awaitArrivals(2);

    app.close();

    assertThat(running)
        .allSatisfy(
            task -> assertThatThrownBy(task::get).hasCauseInstanceOf(InterruptedException.class));
    assertThat(queued)
        .allSatisfy(
            task -> assertThatThrownBy(task::get).hasCauseInstanceOf(CancellationException.class));
    String loss = "\" was stopped with tasks in flight: 1 interrupted, 1 never started.";
    assertThat(logged(Level.WARN))
        .contains("Pool \"orders" + loss, "Pool \"applicationTaskExecutor" + loss);
  }
}
