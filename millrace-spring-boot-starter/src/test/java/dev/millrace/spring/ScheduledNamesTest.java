package dev.millrace.spring;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ManagedPool;
import dev.millrace.MillraceScheduler;
import dev.millrace.spring.App.On;
import dev.millrace.stats.KindStats;
import dev.millrace.stats.TaskFailure;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.boot.task.ThreadPoolTaskSchedulerCustomizer;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.ConcurrentTaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.ScheduledTaskHolder;
import org.springframework.scheduling.support.ScheduledMethodRunnable;

@SuppressWarnings("FutureReturnValueIgnored")
class ScheduledNamesTest extends NamingFixture {
  @SuppressWarnings("StaticAssignmentOfThrowable") // It is recognised by its identity.
  private static final IOException FAILURE = new IOException("no disk");

  private static final String JOBS = "ScheduledNamesTest.Chores.";

  /** Each method fails in its first run, and is then due again for as long as the test lasts. */
  static class Chores {
    final AtomicInteger cronRuns = new AtomicInteger();

    @Scheduled(fixedRate = 1, timeUnit = HOURS)
    void rate() throws IOException {
      throw FAILURE;
    }

    @Scheduled(fixedDelay = 1, timeUnit = HOURS)
    void delay() throws IOException {
      throw FAILURE;
    }

    @Scheduled(initialDelay = 0)
    void once() throws IOException {
      throw FAILURE;
    }

    @Scheduled(cron = "* * * * * *")
    void cron() throws IOException {
      if (cronRuns.incrementAndGet() == 1) {
        throw FAILURE;
      }
    }

    @Scheduled(initialDelay = 1, timeUnit = HOURS)
    void later() {}
  }

  /** Gives each task a new wrapper, as Spring Security's executor does. */
  private static ScheduledExecutorService wrapping(ScheduledExecutorService pool) {
    return proxy(
        ScheduledExecutorService.class,
        pool,
        call -> {
          if (call.getArguments().length > 0 && call.getArguments()[0] instanceof Runnable task) {
            call.getArguments()[0] = (Runnable) () -> task.run();
          }
          return call.proceed();
        });
  }

  private static <T> T proxy(Class<T> type, T target, MethodInterceptor advice) {
    ProxyFactory factory = new ProxyFactory(type, advice);
    factory.setTarget(target);
    return type.cast(factory.getProxy());
  }

  @ParameterizedTest
  @ValueSource(strings = {"Boot's", "decorated", "adopted", "own", "wrapped"})
  void kindIsTheMethodAndEachFailureIsCountedAndLoggedOnce(String scheduler) throws Exception {
    App app = app().with(Chores.class);
    boolean isOwn = scheduler.equals("own") || scheduler.equals("wrapped");
    MillraceScheduler own = isOwn ? MillraceScheduler.builder("own").threads(1).build() : null;
    if (own != null) {
      app.bean(
          "own", ScheduledExecutorService.class, scheduler.equals("own") ? own : wrapping(own));
    } else if (scheduler.equals("adopted")) {
      app.set("millrace.adopt=all")
          .bean("taskScheduler", ThreadPoolTaskScheduler.class, new ThreadPoolTaskScheduler());
    } else if (scheduler.equals("decorated")) {
      app.bean("decorator", TaskDecorator.class, CARRIES_MDC);
    }
    var context = app.start();
    ManagedPool pool = own != null ? own : pool(context, "taskScheduler");
    await(() -> pool.stats().failed() == 4);
    await(() -> figure(pool, JOBS + "cron", KindStats::queued) == 1);

    assertThat(List.of("rate", "delay", "once", "cron"))
        .allMatch(job -> figure(pool, JOBS + job, KindStats::failed) == 1);
    assertThat(List.of("rate", "delay", "later"))
        .allMatch(job -> figure(pool, JOBS + job, KindStats::queued) == 1);
    assertThat(kindNames(pool)).hasSize(5);
    context.close();
    if (own != null) {
      own.close();
    }
    await(((ScheduledExecutorService) pool)::isTerminated);
    assertThat(pool.stats().failed()).isEqualTo(4);
    assertThat(loggedFailures)
        .hasSize(4)
        .allMatch(logged -> logged.logger().startsWith("org.springframework"));
  }

  abstract static class Hanging {
    final AtomicInteger runs = new AtomicInteger();

    void hangOnce() throws InterruptedException {
      if (runs.incrementAndGet() == 1) {
        new CountDownLatch(1).await();
      }
    }
  }

  static class AtRate extends Hanging {
    @Scheduled(fixedRate = 5)
    void run() throws InterruptedException {
      hangOnce();
    }
  }

  static class WithDelay extends Hanging {
    @Scheduled(fixedDelay = 5)
    void run() throws InterruptedException {
      hangOnce();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void jobGoesOnAfterARunThatTimesOut(boolean decorated) throws Exception {
    App app =
        app("millrace.pools.taskScheduler.run-timeout=500ms", "spring.task.scheduling.pool.size=2")
            .with(AtRate.class, WithDelay.class);
    var context = (decorated ? app.bean("mdc", TaskDecorator.class, CARRIES_MDC) : app).start();
    ManagedPool pool = pool(context, "taskScheduler");

    await(() -> context.getBean(AtRate.class).runs.get() > 2);
    await(() -> context.getBean(WithDelay.class).runs.get() > 2);
    await(
        () ->
            loggedFailures.stream().filter(it -> it.logger().equals("dev.millrace")).count() >= 2);

    assertThat(pool.stats().failed()).isEqualTo(2);
    assertThat(pool.stats().runTimeouts()).isEqualTo(2);
    assertThat(loggedFailures)
        .filteredOn(it -> it.logger().equals("dev.millrace"))
        .extracting(it -> it.message().replaceAll(".*timed out while running: ", ""))
        .containsExactlyInAnyOrder(
            "ScheduledNamesTest.AtRate.run", "ScheduledNamesTest.WithDelay.run");
  }

  private record Sweep() implements Runnable, Callable<String> {
    @Override
    public void run() {
      throw new IllegalStateException("no broom");
    }

    @Override
    public String call() throws IOException {
      throw FAILURE;
    }
  }

  @Test
  void taskScheduledByHandKeepsItsClassAndWhatTheErrorHandlerSwallowsIsCounted() throws Exception {
    List<Throwable> handled = new CopyOnWriteArrayList<>();
    var context =
        app()
            .bean("decorator", TaskDecorator.class, CARRIES_MDC)
            .bean(
                "handler",
                ThreadPoolTaskSchedulerCustomizer.class,
                scheduler -> scheduler.setErrorHandler(handled::add))
            .start();
    var scheduler = context.getBean(ThreadPoolTaskScheduler.class);
    ManagedPool pool = observe(pool(context, "taskScheduler"));
    Sweep sweep = new Sweep();
    Duration hour = Duration.ofHours(1);
    Instant now = Instant.now();

    scheduler.execute(sweep);
    scheduler.submit((Runnable) sweep);
    scheduler.submit((Callable<String>) sweep);
    scheduler.schedule(sweep, now);
    scheduler.schedule(sweep, past -> past.lastCompletion() == null ? now : now.plus(hour));
    scheduler.scheduleAtFixedRate(sweep, hour);
    scheduler.scheduleAtFixedRate(sweep, now, hour);
    scheduler.scheduleWithFixedDelay(sweep, hour);
    scheduler.scheduleWithFixedDelay(sweep, now, hour);
    await(() -> pool.stats().failed() + pool.stats().succeeded() == 9);

    assertThat(kindNames(pool)).containsExactly("ScheduledNamesTest.Sweep");
    assertThat(pool.kinds().get(0).queued()).isEqualTo(5);
    assertThat(pool.stats().failed()).isEqualTo(9);
    assertThat(observed).extracting(TaskFailure::task).hasSize(9).containsOnly(sweep);
    assertThat(observed).extracting(TaskFailure::cause).isEqualTo(handled);
    assertThat(loggedFailures).isEmpty();
  }

  static class Qualified {
    @Scheduled(fixedRate = 1, timeUnit = HOURS, scheduler = "locking")
    void sweep() throws IOException {
      throw FAILURE;
    }
  }

  /** A locking library finds the method inside the task that its proxy of the scheduler gets. */
  @ParameterizedTest
  @EnumSource
  void proxiesObservationsAndTheListOfTasksSeeWhatTheyWouldWithoutUs(On on) throws Exception {
    List<Object> seen = new CopyOnWriteArrayList<>();
    ObservationRegistry observations = ObservationRegistry.create();
    observations
        .observationConfig()
        .observationHandler(
            new ObservationHandler<>() {
              @Override
              public boolean supportsContext(Observation.Context context) {
                return true;
              }

              @Override
              public void onStop(Observation.Context context) {
                seen.add(context.getLowCardinalityKeyValue("code.function").getValue());
              }
            });
    try (MillraceScheduler own = MillraceScheduler.builder("own").build()) {
      ConcurrentTaskScheduler plain = new ConcurrentTaskScheduler(own);
      plain.setErrorHandler(seen::add);
      TaskScheduler locking =
          proxy(
              TaskScheduler.class,
              plain,
              call -> {
                if (call.getMethod().getName().startsWith("schedule")) {
                  var task = new DirectFieldAccessor(call.getArguments()[0]);
                  var job = (ScheduledMethodRunnable) task.getPropertyValue("runnable");
                  seen.add(job.getMethod().getName() + " on " + job.getQualifier());
                }
                return call.proceed();
              });
      var context =
          app()
              .on(on)
              .with(Qualified.class)
              .bean("locking", TaskScheduler.class, locking)
              .bean(
                  "observing",
                  SchedulingConfigurer.class,
                  registrar -> registrar.setObservationRegistry(observations))
              .start();
      await(() -> own.stats().failed() + own.stats().succeeded() == 1);

      assertThat(seen).containsExactly("sweep on locking", "sweep", FAILURE);
      Map<String, ScheduledTaskHolder> holders = context.getBeansOfType(ScheduledTaskHolder.class);
      assertThat(holders).hasSize(1);
      var task = holders.values().iterator().next().getScheduledTasks().iterator().next().getTask();
      assertThat(task).hasToString(Qualified.class.getName() + ".sweep");
      assertThat(task.getLastExecutionOutcome().throwable()).hasCause(FAILURE);
      assertThat(own.stats().failed()).isEqualTo(on == On.MILLRACE ? 1 : 0);
    }
  }
}
