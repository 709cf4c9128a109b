package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import dev.millrace.spring.App.On;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/** Under {@code spring.threads.virtual.enabled}. A test of both runtimes shows what is kept. */
@EnabledForJreRange(min = JRE.JAVA_21)
class VirtualThreadTest extends BootTest {
  private static final String POOL = "applicationTaskExecutor";

  private final Gate gate = new Gate();
  private final InheritableThreadLocal<String> user = new InheritableThreadLocal<>();

  @Override
  App app(String... properties) {
    return super.app("spring.threads.virtual.enabled=true").set(properties);
  }

  @Test
  void asyncWorkIsVisibleAndTheRestIsSaidToBeLeftAlone() throws Exception {
    var app = app().web().start();

    app.getBean(Jobs.class).call(gate);
    gate.awaitArrivals(1);

    assertThat(pool(app, POOL).runningTasks(false)).hasSize(1);
    assertThat(pool(app, POOL).kinds().get(0).name()).isEqualTo("Jobs.call");
    gate.open();
    assertThat(Http.of(app).get("/where").body()).matches("tomcat-handler-\\d+");
    assertThat(Http.of(app).get("/where-async").body()).isEqualTo("task-2 on Millrace");
    assertThat(startupReport())
        .hasSize(3)
        .contains("On Millrace: " + POOL)
        .anyMatch(line -> line.startsWith("Left alone: taskScheduler"))
        .anyMatch(line -> line.startsWith("Left alone: the web server"));
    assertThat(logged(Level.WARN)).isEmpty();
  }

  @Test
  void failureIsCounted() throws Exception {
    var app = app().start();

    assertThatThrownBy(app.getBean(Jobs.class).call(() -> List.of().get(0))::get)
        .hasCauseInstanceOf(IndexOutOfBoundsException.class);

    pool(app, POOL).awaitIdle(Duration.ofMinutes(1));
    assertThat(pool(app, POOL).stats().failed()).isOne();
  }

  @ParameterizedTest
  @EnumSource
  void eachTaskGetsANewVirtualThreadWithItsSubmittersContext(On on) throws Exception {
    Tenant tenant = new Tenant();
    var app = app().on(on).bean("tenant", TaskDecorator.class, tenant).start();
    Jobs jobs = app.getBean(Jobs.class);

    for (int i = 1; i <= 200; i++) {
      user.set("user" + i);
      tenant.set("tenant" + i);
      assertThat(
              jobs.call(() -> user.get() + " " + tenant.get() + " " + Thread.currentThread()).get())
          .startsWith("user" + i + " tenant" + i + " VirtualThread")
          .contains(",task-" + i + "]");
    }
    assertThat(tenant.decorated).hasValue(200);
    assertThat(app.getBean(POOL)).isInstanceOf(SimpleAsyncTaskExecutor.class);
  }

  @ParameterizedTest
  @EnumSource
  void bootsLimitStillRefuses(On on) throws Exception {
    Jobs jobs =
        app(
                "spring.task.execution.simple.concurrency-limit=1",
                "spring.task.execution.simple.reject-tasks-when-limit-reached=true")
            .on(on)
            .start()
            .getBean(Jobs.class);

    jobs.call(gate);

    assertThatThrownBy(() -> jobs.call(gate)).isInstanceOf(TaskRejectedException.class);
    gate.open();
  }

  @ParameterizedTest
  @EnumSource
  void closingNeitherWaitsNorInterrupts(On on) throws Exception {
    var app = app("spring.lifecycle.timeout-per-shutdown-phase=1h").on(on).start();
    var running = app.getBean(Jobs.class).call(gate);
    gate.awaitArrivals(1);

    app.close();
    gate.open();

    assertThat(running.get()).isEqualTo("passed");
  }

  @ParameterizedTest
  @EnumSource
  void awaitTerminationWaits(On on) throws Exception {
    var app =
        app(
                "spring.task.execution.shutdown.await-termination=true",
                "spring.task.execution.shutdown.await-termination-period=1h")
            .on(on)
            .start();
    var executor = app.getBean(POOL, SimpleAsyncTaskExecutor.class);
    app.getBean(Jobs.class).call(gate);
    gate.awaitArrivals(1);

    CompletableFuture<Void> closed = closeInBackground(app);
    await(() -> !executor.isActive());

    assertThat(closed).isNotDone();
    gate.open();
    closed.get();
  }

  @Test
  void taskThatWaitsForALimitInheritsNobodyElsesContext() throws Exception {
    Jobs jobs = app("millrace.pools." + POOL + ".max-threads=1").start().getBean(Jobs.class);
    user.set("Ann");
    jobs.call(
        () -> {
          user.set("Ann");
          return gate.call();
        });
    user.set("Bo");
    var second = jobs.call(() -> Thread.currentThread().getName() + " " + user.get());

    gate.open();

    assertThat(second.get()).isEqualTo("task-2 null");
  }

  @Test
  void laneOfBootsExecutorIsDecorated() throws Exception {
    Tenant tenant = new Tenant();
    String lane = "millrace.lanes." + POOL + ".partner";
    var app = app(lane + ".max-concurrency=1").bean("tenant", TaskDecorator.class, tenant).start();
    tenant.set("acme");

    assertThat(app.getBean(lane, AsyncTaskExecutor.class).submit(tenant::get).get())
        .isEqualTo("acme");
  }

  @Test
  void mvcCanBeSwitchedOff() throws Exception {
    var app = app("millrace.mvc.enabled=false").web().start();

    assertThat(Http.of(app).get("/where-async").body()).isEqualTo("task-mvc-1");
    assertThat(app.getBean(Jobs.class).call(Where.AM_I).get()).isEqualTo("task-1 on Millrace");
  }

  @Test
  void namedPoolIsVirtualOnlyIfItsKeySaysSo() throws Exception {
    var app =
        app("millrace.pools.orders.virtual-threads=true", "millrace.pools.mail.threads=1").start();
    Callable<String> thread = () -> Thread.currentThread().toString();

    assertThat(pool(app, "orders").supply(thread).get())
        .startsWith("VirtualThread")
        .contains("orders-1");
    assertThat(pool(app, "orders").supply(thread).get()).contains("orders-2");
    assertThat(pool(app, "mail").supply(thread).get()).startsWith("Thread");
  }

  @Test
  void adoptedBeanCanBeVirtual() throws Exception {
    ThreadPoolTaskExecutor pooled = new ThreadPoolTaskExecutor();
    pooled.setVirtualThreads(true);
    var app =
        app("millrace.adopt=all", "millrace.pools.orders.virtual-threads=true")
            .bean("orders", Executor.class, new ThreadPoolTaskExecutor())
            .bean("pooled", Executor.class, pooled)
            .start();
    Callable<String> thread = () -> Thread.currentThread().toString();

    assertThat(app.getBean(Jobs.class).callOnOrders(thread).get()).startsWith("VirtualThread");
    assertThat(pool(app, "pooled").supply(thread).get())
        .startsWith("VirtualThread")
        .contains("pooled-");
  }
}
