package dev.millrace.spring;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.spring.App.On;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.task.ThreadPoolTaskExecutorBuilder;
import org.springframework.boot.task.ThreadPoolTaskExecutorCustomizer;
import org.springframework.boot.task.ThreadPoolTaskSchedulerBuilder;
import org.springframework.boot.task.ThreadPoolTaskSchedulerCustomizer;
import org.springframework.context.ApplicationContext;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.TaskExecutor;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** What Boot's executor and scheduler do, with the starter and without it. */
@ParameterizedClass
@EnumSource(On.class)
class SameAsBeforeTest extends BootTest {
  private static final String ONE_THREAD = "spring.task.execution.pool.core-size=1";

  private final On on;
  private final Gate gate = new Gate();

  SameAsBeforeTest(On on) {
    this.on = on;
  }

  @Override
  App app(String... properties) {
    return super.app(properties).on(on);
  }

  private static ThreadPoolTaskExecutor executor(ApplicationContext app) {
    return app.getBean(ThreadPoolTaskExecutor.class);
  }

  private static ThreadPoolTaskScheduler scheduler(ApplicationContext app) {
    return app.getBean(ThreadPoolTaskScheduler.class);
  }

  @Test
  void beansKeepTheirNamesTypesAndDefaults() {
    var app = app().start();

    assertThat(app.getBeanNamesForType(Executor.class))
        .containsExactlyInAnyOrder("applicationTaskExecutor", "taskScheduler");
    assertThat(app.getBean("bootstrapExecutor")).isSameAs(executor(app));
    assertThat(app.getBean(TaskScheduler.class)).isSameAs(scheduler(app));
    ThreadPoolExecutor pool = executor(app).getThreadPoolExecutor();
    assertThat(pool.getCorePoolSize()).isEqualTo(8);
    assertThat(pool.getMaximumPoolSize()).isEqualTo(Integer.MAX_VALUE);
    assertThat(pool.getQueue().remainingCapacity()).isEqualTo(Integer.MAX_VALUE);
    assertThat(pool.allowsCoreThreadTimeOut()).isTrue();
    assertThat(pool.getKeepAliveTime(SECONDS)).isEqualTo(60);
    assertThat(pool.getPoolSize()).isZero();
    assertThat(scheduler(app).getScheduledThreadPoolExecutor().getCorePoolSize()).isOne();
  }

  @Test
  void executorIsInjectedByEachOfItsTypesDespiteNamedPools() {
    var app = app("millrace.pools.orders.threads=1").withoutScheduling().start();

    assertThat(List.of(Executor.class, TaskExecutor.class, AsyncTaskExecutor.class))
        .allSatisfy(type -> assertThat((Object) app.getBean(type)).isSameAs(executor(app)));
    assertThat(app.getBeanNamesForType(TaskScheduler.class)).isEmpty();
  }

  @Test
  void executorFillsCoreThenQueueThenMaximumAndThenRefuses() throws Exception {
    var app =
        app(
                ONE_THREAD,
                "spring.task.execution.pool.max-size=2",
                "spring.task.execution.pool.queue-capacity=1",
                "spring.task.execution.pool.keep-alive=7s",
                "spring.task.execution.pool.allow-core-thread-timeout=false")
            .start();
    Jobs jobs = app.getBean(Jobs.class);
    ThreadPoolTaskExecutor executor = executor(app);

    jobs.call(gate);
    gate.awaitArrivals(1);
    jobs.call(gate);
    assertThat(executor.getPoolSize()).isOne();
    assertThat(executor.getQueueSize()).isOne();
    jobs.call(gate);
    gate.awaitArrivals(1);
    assertThat(executor.getActiveCount()).isEqualTo(2);
    assertThatThrownBy(() -> jobs.call(gate)).isInstanceOf(TaskRejectedException.class);
    assertThatThrownBy(() -> executor.execute(() -> {})).isInstanceOf(TaskRejectedException.class);
    gate.open();

    assertThat(executor.getKeepAliveSeconds()).isEqualTo(7);
    assertThat(executor.getQueueCapacity()).isOne();
    assertThat(executor.getThreadPoolExecutor().allowsCoreThreadTimeOut()).isFalse();
  }

  @Test
  void threadsHaveThePrefixesThatPropertiesGive() throws Exception {
    var app =
        app(
                "spring.task.execution.thread-name-prefix=work-",
                "spring.task.scheduling.thread-name-prefix=clock-")
            .start();

    assertThat(app.getBean(Jobs.class).call(Where.AM_I).get()).startsWith("work-1");
    assertThat(scheduler(app).submit(Where.AM_I).get()).startsWith("clock-1");
  }

  @Test
  void schedulerRunsAsManyJobsAtOnceAsItsSizeWhichCanChange() throws Exception {
    var scheduler = scheduler(app("spring.task.scheduling.pool.size=2").start());
    for (int i = 0; i < 3; i++) {
      scheduler.submit(gate);
    }
    gate.awaitArrivals(2);
    assertThat(scheduler.getPoolSize()).isEqualTo(2);
    assertThat(scheduler.getScheduledThreadPoolExecutor().getQueue()).hasSize(1);

    scheduler.setPoolSize(3);

    gate.awaitArrivals(1);
    gate.open();
  }

  @Test
  void settersChangeTheLiveExecutor() {
    var executor = executor(app().start());

    executor.setCorePoolSize(3);
    executor.setMaxPoolSize(5);
    executor.setKeepAliveSeconds(9);

    ThreadPoolExecutor pool = executor.getThreadPoolExecutor();
    assertThat(pool.getCorePoolSize()).isEqualTo(executor.getCorePoolSize()).isEqualTo(3);
    assertThat(pool.getMaximumPoolSize()).isEqualTo(executor.getMaxPoolSize()).isEqualTo(5);
    assertThat(pool.getKeepAliveTime(SECONDS)).isEqualTo(9);
    assertThatThrownBy(() -> executor.setCorePoolSize(6))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void customizersCount() throws Exception {
    CompletableFuture<Throwable> handled = new CompletableFuture<>();
    var app =
        app(ONE_THREAD, "spring.task.execution.pool.max-size=1")
            .bean(
                "forExecutor",
                ThreadPoolTaskExecutorCustomizer.class,
                executor -> {
                  executor.setQueueCapacity(0);
                  executor.setDaemon(true);
                  executor.setPrestartAllCoreThreads(true);
                  executor.setRejectedExecutionHandler(new ThreadPoolExecutor.CallerRunsPolicy());
                })
            .bean(
                "forScheduler",
                ThreadPoolTaskSchedulerCustomizer.class,
                scheduler -> scheduler.setErrorHandler(handled::complete))
            .start();
    ThreadPoolExecutor pool = executor(app).getThreadPoolExecutor();
    assertThat(pool.getPoolSize()).isOne();
    assertThat(pool.getThreadFactory().newThread(() -> {}).isDaemon()).isTrue();

    pool.getQueue().put(new FutureTask<>(gate));
    gate.awaitArrivals(1);
    assertThat(app.getBean(Jobs.class).call(Thread::currentThread))
        .isCompletedWithValue(Thread.currentThread());
    gate.open();
    scheduler(app).execute(() -> List.of().iterator().next());
    assertThat(handled.get()).isInstanceOf(NoSuchElementException.class);
  }

  @Test
  void ofSeveralBuildersThoseUnderBootsNamesCount() {
    var executors = new ThreadPoolTaskExecutorBuilder();
    var schedulers = new ThreadPoolTaskSchedulerBuilder();
    var app =
        app()
            .bean("executors", ThreadPoolTaskExecutorBuilder.class, executors)
            .bean(
                "threadPoolTaskExecutorBuilder",
                ThreadPoolTaskExecutorBuilder.class,
                executors.corePoolSize(3))
            .bean("schedulers", ThreadPoolTaskSchedulerBuilder.class, schedulers)
            .bean(
                "threadPoolTaskSchedulerBuilder",
                ThreadPoolTaskSchedulerBuilder.class,
                schedulers.poolSize(4))
            .start();

    assertThat(executor(app).getCorePoolSize()).isEqualTo(3);
    assertThat(scheduler(app).getScheduledThreadPoolExecutor().getCorePoolSize()).isEqualTo(4);
  }

  @Test
  void decoratorCarriesContextForEveryWayToSubmit() throws Exception {
    Tenant tenant = new Tenant();
    var app = app().bean("tenant", TaskDecorator.class, tenant).start();
    tenant.set("acme");

    assertThat(app.getBean(Jobs.class).call(tenant::get).get()).isEqualTo("acme");
    assertThat(executor(app).submit(tenant::get).get()).isEqualTo("acme");
    assertThat(CompletableFuture.supplyAsync(tenant::get, executor(app)).get()).isEqualTo("acme");
    assertThat(executor(app).getThreadPoolExecutor().submit(tenant::get).get()).isEqualTo("acme");
    assertThat(scheduler(app).submit(tenant::get).get()).isEqualTo("acme");

    List<String> runs = new CopyOnWriteArrayList<>();
    Future<?> job =
        scheduler(app).scheduleAtFixedRate(() -> runs.add(tenant.get()), Duration.ofMillis(1));
    await(() -> runs.size() >= 3);
    assertThat(job.cancel(false)).isTrue();
    assertThat(job).isCancelled();
    assertThat(runs).containsOnly("acme");
    assertThat(tenant.decorated).hasValue(6);
  }

  @Test
  void failureOfAsyncMethodReachesItsFutureInsideOneWrapper() throws Exception {
    IOException failure = new IOException("disk");

    CompletableFuture<Object> result =
        app()
            .start()
            .getBean(Jobs.class)
            .call(
                () -> {
                  throw failure;
                });

    assertThat((Throwable) result.exceptionally(thrown -> thrown).get())
        .isInstanceOf(CompletionException.class)
        .cause()
        .isSameAs(failure);
  }

  @Test
  void cancellingAnAsyncCallSkipsItButInterruptsNothing() throws Exception {
    Jobs jobs = app(ONE_THREAD).start().getBean(Jobs.class);
    CompletableFuture<String> passed = new CompletableFuture<>();
    AtomicBoolean ran = new AtomicBoolean();
    Future<?> running = jobs.call(() -> passed.complete(gate.call()));
    Future<?> queued = jobs.call(() -> ran.getAndSet(true));
    gate.awaitArrivals(1);

    running.cancel(true);
    queued.cancel(true);
    gate.open();

    jobs.call(() -> "after both").get();
    assertThat(passed).isCompleted();
    assertThat(ran).isFalse();
  }

  @Test
  void stoppedContextHoldsTasksBackUntilItStartsAgain() throws Exception {
    var app = app(ONE_THREAD).start();
    Jobs jobs = app.getBean(Jobs.class);
    Thread worker = jobs.call(Thread::currentThread).get();
    Thread clock = scheduler(app).submit(Thread::currentThread).get();

    app.stop();
    Future<String> task = jobs.call(() -> "ran");
    Future<String> job = scheduler(app).submit(() -> "ran");
    await(() -> isHeldBack(worker) && isHeldBack(clock));
    assertThat(task).isNotDone();
    assertThat(job).isNotDone();

    app.start();
    assertThat(task.get()).isEqualTo(job.get()).isEqualTo("ran");
  }

  private static boolean isHeldBack(Thread worker) {
    return worker.getState() == Thread.State.WAITING
        && List.of(worker.getStackTrace()).toString().contains("beforeExecute");
  }

  @Test
  void awaitTerminationFinishesTheQueueAndPendingTimers() throws Exception {
    var app =
        app(
                ONE_THREAD,
                "spring.task.execution.shutdown.await-termination=true",
                "spring.task.execution.shutdown.await-termination-period=1h",
                "spring.task.scheduling.shutdown.await-termination=true",
                "spring.lifecycle.timeout-per-shutdown-phase=1h")
            .start();
    ThreadPoolExecutor pool = executor(app).getThreadPoolExecutor();
    pool.submit(gate);
    Future<String> queued = pool.submit(() -> "ran");
    ThreadPoolExecutor clock = scheduler(app).getScheduledThreadPoolExecutor();
    Future<?> timer = scheduler(app).schedule(() -> {}, Instant.now().plusSeconds(3600));

    CompletableFuture<Void> closed = closeInBackground(app);
    await(pool::isShutdown);
    assertThat(closed).isNotDone();
    gate.open();

    closed.get();
    assertThat(queued.get()).isEqualTo("ran");
    assertThat(timer.cancel(false)).as("the timer was still pending").isTrue();
    // The JDK's keeps a cancelled timer, and so its thread, until it is due.
    clock.shutdownNow();
  }

  @Test
  void acceptTasksAfterCloseDoesNotWaitAndCancelsWhatIsLeft() throws Exception {
    var app =
        app(
                ONE_THREAD,
                "spring.task.execution.pool.shutdown.accept-tasks-after-context-close=true",
                "spring.lifecycle.timeout-per-shutdown-phase=1h")
            .bean("tenant", TaskDecorator.class, new Tenant())
            .start();
    executor(app).submit(gate);
    gate.awaitArrivals(1);
    Future<?> submitted = executor(app).submit(() -> {});
    FutureTask<String> foreign = new FutureTask<>(() -> "never");
    executor(app).execute(foreign);

    app.close();

    gate.awaitInterrupt();
    assertThat(submitted).isCancelled();
    assertThat(foreign.isCancelled()).isTrue();
  }

  @Test
  void distantTimerDoesNotHoldUpTheClose() {
    var app = app("spring.lifecycle.timeout-per-shutdown-phase=1h").start();
    CountDownLatch ran = new CountDownLatch(1);
    Future<?> timer = scheduler(app).schedule(ran::countDown, Instant.now().plusSeconds(3600));

    app.close();

    assertThat(timer).isCancelled();
    assertThat(ran.getCount()).isOne();
  }
}
