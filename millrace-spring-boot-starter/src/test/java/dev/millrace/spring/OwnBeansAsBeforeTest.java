package dev.millrace.spring;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import dev.millrace.spring.App.On;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.context.ApplicationContext;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.AsyncConfigurer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** An adopted bean behaves as it does on plain Boot. */
@ParameterizedClass
@EnumSource(On.class)
class OwnBeansAsBeforeTest extends BootTest {
  private final On on;
  private final Gate gate = new Gate();
  private final ThreadPoolTaskExecutor executor = new ThreadPoolTaskExecutor();
  private final ThreadPoolTaskScheduler scheduler = new ThreadPoolTaskScheduler();

  OwnBeansAsBeforeTest(On on) {
    this.on = on;
  }

  @Override
  App app(String... properties) {
    return super.app("millrace.adopt=all", "spring.lifecycle.timeout-per-shutdown-phase=1h")
        .set(properties)
        .on(on)
        .bean("orders", Executor.class, executor)
        .bean("clock", TaskScheduler.class, scheduler);
  }

  private static ThreadPoolTaskExecutor orders(ApplicationContext app) {
    return app.getBean("orders", ThreadPoolTaskExecutor.class);
  }

  private static ThreadPoolTaskScheduler clock(ApplicationContext app) {
    return app.getBean("clock", ThreadPoolTaskScheduler.class);
  }

  private String thread(String name) {
    return on == On.MILLRACE ? name + " on Millrace" : name;
  }

  @Test
  void defaultsAreKeptAndThreadsAreNamedAfterTheBean() throws Exception {
    var app = app().start();

    assertThat(app.getBean(Jobs.class).callOnOrders(Where.AM_I).get())
        .isEqualTo(thread("orders-1"));
    assertThat(clock(app).submit(Where.AM_I).get()).isEqualTo(thread("clock-1"));
    ThreadPoolExecutor pool = orders(app).getThreadPoolExecutor();
    assertThat(pool.getCorePoolSize()).isOne();
    assertThat(pool.getMaximumPoolSize()).isEqualTo(Integer.MAX_VALUE);
    assertThat(pool.getQueue().remainingCapacity()).isEqualTo(Integer.MAX_VALUE);
    assertThat(pool.allowsCoreThreadTimeOut()).isFalse();
    assertThat(logged(Level.WARN)).isEmpty();
  }

  @Test
  void queueFillsBeforeThePoolGrowsAndThenTheHandlerDecides() throws Exception {
    executor.setMaxPoolSize(2);
    executor.setQueueCapacity(1);
    executor.setRejectedExecutionHandler(new ThreadPoolExecutor.CallerRunsPolicy());
    executor.initialize();
    var orders = orders(app().start());

    orders.submit(gate);
    gate.awaitArrivals(1);
    Future<String> queued = orders.submit(() -> "queued");
    assertThat(orders.getPoolSize()).isOne();
    orders.submit(gate);
    gate.awaitArrivals(1);

    assertThat(orders.submit(Thread::currentThread).get()).isSameAs(Thread.currentThread());
    assertThat(queued).isNotDone();
    gate.open();
    assertThat(queued.get()).isEqualTo("queued");
  }

  @Test
  void oneThreadRunsTasksInOrder() throws Exception {
    var orders = orders(app().start());
    List<Integer> ran = new ArrayList<>();

    IntStream.range(0, 2_000).forEach(i -> orders.execute(() -> ran.add(i)));
    orders.submit(() -> {}).get();

    assertThat(ran).hasSize(2_000).isSorted();
  }

  @Test
  void smallestSettingsAreAccepted() throws Exception {
    executor.setCorePoolSize(0);
    executor.setKeepAliveSeconds(0);
    executor.setQueueCapacity(-1);
    var orders = orders(app().start());

    orders.submit(gate);
    orders.submit(gate);
    gate.awaitArrivals(2);
    gate.open();

    await(() -> orders.getPoolSize() == 0);
    assertThat(orders.getKeepAliveSeconds()).isZero();
  }

  @Test
  void threadsKeepTheirNamesAndAttributes() throws Exception {
    ThreadGroup group = new ThreadGroup("billing");
    executor.setThreadNamePrefix("bill-");
    executor.setDaemon(true);
    executor.setThreadPriority(3);
    executor.setThreadGroup(group);
    executor.setCorePoolSize(2);
    executor.setPrestartAllCoreThreads(true);
    executor.setAllowCoreThreadTimeOut(true);
    executor.setKeepAliveSeconds(77);
    executor.setPhase(5);
    executor.initialize();
    scheduler.setThreadFactory(task -> new Thread(task, "mine"));
    var app = app().start();

    assertThat(orders(app).getPoolSize()).isEqualTo(2);
    Thread worker = orders(app).submit(Thread::currentThread).get();
    assertThat(worker.getName()).isIn("bill-3", "bill-4");
    assertThat(worker.isDaemon()).isTrue();
    assertThat(worker.getPriority()).isEqualTo(3);
    assertThat(worker.getThreadGroup()).isSameAs(group);
    assertThat(orders(app).getPhase()).isEqualTo(5);
    assertThat(orders(app).getThreadPoolExecutor().allowsCoreThreadTimeOut()).isTrue();
    assertThat(orders(app).getThreadPoolExecutor().getKeepAliveTime(SECONDS)).isEqualTo(77);
    assertThat(clock(app).submit(Where.AM_I).get()).isEqualTo(thread("mine"));
  }

  @Test
  void ownDecoratorAppliesOnceAndADecoratorBeanDoesNot() throws Exception {
    Tenant own = new Tenant();
    Tenant boots = new Tenant();
    executor.setTaskDecorator(own);
    scheduler.setTaskDecorator(own);
    var app = app().bean("tenant", TaskDecorator.class, boots).start();
    own.set("acme");

    assertThat(app.getBean(Jobs.class).callOnOrders(own::get).get()).isEqualTo("acme");
    assertThat(clock(app).submit(own::get).get()).isEqualTo("acme");
    assertThat(own.decorated).hasValue(2);
    assertThat(boots.decorated).hasValue(0);
  }

  @Test
  void schedulerKeepsItsSizeClockHandlerAndPolicies() throws Exception {
    Clock fixed = Clock.fixed(Instant.EPOCH, ZoneOffset.UTC);
    CompletableFuture<Throwable> handled = new CompletableFuture<>();
    scheduler.setPoolSize(3);
    scheduler.setClock(fixed);
    scheduler.setErrorHandler(handled::complete);
    scheduler.setContinueExistingPeriodicTasksAfterShutdownPolicy(true);
    scheduler.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    scheduler.initialize();
    var clock = clock(app().start());

    clock.execute(() -> List.of().iterator().next());

    assertThat(handled.get()).isInstanceOf(NoSuchElementException.class);
    assertThat(clock.getClock()).isSameAs(fixed);
    ScheduledThreadPoolExecutor pool = clock.getScheduledThreadPoolExecutor();
    assertThat(pool.getCorePoolSize()).isEqualTo(3);
    assertThat(pool.getContinueExistingPeriodicTasksAfterShutdownPolicy()).isTrue();
    assertThat(pool.getExecuteExistingDelayedTasksAfterShutdownPolicy()).isFalse();
  }

  @Test
  void codeThatKeptTheOriginalReachesTheBeansPool() throws Exception {
    executor.initialize();
    var app = app().start();

    assertThat(executor.submit(Where.AM_I).get()).isEqualTo(thread("orders-1"));
    assertThat(scheduler.submit(Where.AM_I).get()).isEqualTo(thread("clock-1"));
    assertThat(executor.getThreadPoolExecutor()).isSameAs(orders(app).getThreadPoolExecutor());
  }

  @Test
  void workThatBeganInTheBeanMethodGoesOn() throws Exception {
    executor.initialize();
    ThreadPoolExecutor first = executor.getThreadPoolExecutor();
    Future<String> early = executor.submit(gate);
    gate.awaitArrivals(1);
    // Plain Boot miscounts a task that spans the second initialize(), and would wait for it.
    app("spring.lifecycle.timeout-per-shutdown-phase=1ms").start();

    gate.open();

    assertThat(early.get()).isEqualTo("passed");
    assertThat(first.submit(() -> "still").get()).isEqualTo("still");
    first.shutdown();
  }

  @Test
  void handlerThatWaitsForRoomWorks() throws Exception {
    executor.setMaxPoolSize(1);
    executor.setQueueCapacity(1);
    executor.setRejectedExecutionHandler(
        (task, pool) -> {
          gate.open();
          try {
            executor.getThreadPoolExecutor().getQueue().put(task);
          } catch (InterruptedException e) {
            throw new AssertionError(e);
          }
        });
    var orders = orders(app().start());

    orders.submit(gate);
    gate.awaitArrivals(1);
    orders.execute(() -> {});

    assertThat(orders.submit(Where.AM_I).get()).isEqualTo(thread("orders-1"));
  }

  @Test
  void waitingAtShutdownFinishesTheQueue() throws Exception {
    executor.setWaitForTasksToCompleteOnShutdown(true);
    executor.setAwaitTerminationSeconds(3600);
    executor.initialize();
    var app = app().start();
    ThreadPoolExecutor pool = orders(app).getThreadPoolExecutor();
    pool.submit(gate);
    Future<String> queued = pool.submit(() -> "ran");

    CompletableFuture<Void> closed = closeInBackground(app);
    await(pool::isShutdown);
    assertThat(closed).isNotDone();
    gate.open();
    closed.get();

    assertThat(queued.get()).isEqualTo("ran");
    assertThat(pool.isTerminated()).isTrue();
  }

  @Test
  void lateShutdownInterruptsAndCancelsWithoutWaiting() throws Exception {
    executor.setAcceptTasksAfterContextClose(true);
    var app = app("millrace.pools.other.threads=1").start();
    orders(app).submit(gate);
    gate.awaitArrivals(1);
    Future<?> queued = orders(app).submit(() -> {});

    app.close();

    gate.awaitInterrupt();
    assertThat(queued).isCancelled();
  }

  @Test
  void strictShutdownRefusesTasksAsSoonAsTheContextCloses() throws Exception {
    executor.setStrictEarlyShutdown(true);
    var app = app().start();
    ThreadPoolTaskExecutor orders = orders(app);
    orders.submit(gate);
    gate.awaitArrivals(1);

    CompletableFuture<Void> closed = closeInBackground(app);
    await(orders.getThreadPoolExecutor()::isShutdown);

    assertThatThrownBy(() -> orders.execute(() -> {})).isInstanceOf(TaskRejectedException.class);
    gate.open();
    closed.get();
  }

  @Test
  void shuttingDownTheOriginalEndsTheBeansPoolAndWaitsForIt() throws Exception {
    executor.setWaitForTasksToCompleteOnShutdown(true);
    executor.setAwaitTerminationSeconds(3600);
    var app = app().start();
    Future<String> ran = orders(app).submit(() -> "ran");

    executor.shutdown();
    scheduler.shutdown();

    assertThat(orders(app).getThreadPoolExecutor().isTerminated()).isTrue();
    assertThat(ran.get()).isEqualTo("ran");
    assertThat(clock(app).getScheduledExecutor().isShutdown()).isTrue();
  }

  @Test
  void shutdownThatWasSetOnTheBeanLaterDecides() throws Exception {
    var app = app().start();
    orders(app).setWaitForTasksToCompleteOnShutdown(true);
    Future<String> running = orders(app).submit(gate);
    gate.awaitArrivals(1);

    app.close();
    gate.open();

    assertThat(running.get()).isEqualTo("passed");
  }

  @Test
  void shuttingDownTheExecutorOfAConfigurerLeavesNoThread() throws Exception {
    ThreadPoolTaskExecutor own = new ThreadPoolTaskExecutor();
    own.setPrestartAllCoreThreads(true);
    own.initialize();
    ThreadPoolExecutor first = own.getThreadPoolExecutor();
    AsyncConfigurer configurer =
        new AsyncConfigurer() {
          @Override
          public Executor getAsyncExecutor() {
            return own;
          }
        };
    var app = app().bean("configurer", AsyncConfigurer.class, configurer).start();
    Thread worker = app.getBean(Jobs.class).call(Thread::currentThread).get();

    own.shutdown();

    worker.join();
    assertThat(first.awaitTermination(10, SECONDS)).isTrue();
  }

  @Test
  void oneObjectUnderTwoNamesHasOnePool() {
    var app = app().bean("sales", Executor.class, executor).start();

    assertThat(app.getBean("sales")).isSameAs(orders(app));
    assertThat(executor.getThreadPoolExecutor()).isSameAs(orders(app).getThreadPoolExecutor());
  }

  @Test
  void decoratedFutureThatAHandlerHasQueuedIsCancelledAtShutdown() throws Exception {
    executor.setMaxPoolSize(1);
    executor.setQueueCapacity(1);
    executor.setTaskDecorator(task -> () -> task.run());
    executor.setRejectedExecutionHandler(
        (task, pool) -> {
          pool.getQueue().clear();
          pool.getQueue().add(task);
        });
    var orders = orders(app().start());
    orders.submit(gate);
    gate.awaitArrivals(1);
    orders.execute(() -> {});
    FutureTask<String> queued = new FutureTask<>(() -> "never");
    orders.execute(queued);

    orders.shutdown();

    assertThat(queued.isCancelled()).isTrue();
  }

  @Test
  void handlerGetsWhatTheDecoratorMade() throws Exception {
    record Traced(Runnable task) implements Runnable {
      @Override
      public void run() {
        task.run();
      }
    }
    List<Runnable> refused = new ArrayList<>();
    RejectedExecutionHandler handler = (task, pool) -> refused.add(task);
    executor.setMaxPoolSize(1);
    executor.setQueueCapacity(0);
    executor.setTaskDecorator(Traced::new);
    executor.setRejectedExecutionHandler(handler);
    var orders = orders(app().start());
    orders.submit(gate);
    gate.awaitArrivals(1);

    orders.execute(new FutureTask<>(() -> "own future"));
    CompletableFuture.runAsync(() -> {}, orders);
    gate.open();

    assertThat(refused).hasSize(2).hasOnlyElementsOfType(Traced.class);
    assertThat(orders.getThreadPoolExecutor().getRejectedExecutionHandler()).isSameAs(handler);
  }
}
