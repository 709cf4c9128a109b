package dev.millrace.model;

import static java.util.concurrent.TimeUnit.HOURS;

import dev.millrace.MillraceScheduler;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.function.BiConsumer;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import net.jqwik.api.constraints.IntRange;

/**
 * A constructor scheduler does what the JDK's does, but for the {@link Differences}. The JDK's has
 * no clock to inject, so a timer here is either due at once or hours away.
 */
class SchedulerModelTest {
  private final Comparison comparison = new Comparison();

  @Property(seed = "3", edgeCases = EdgeCasesMode.NONE)
  void schedulerAgreesWithTheJdk(
      @ForAll @IntRange(max = 3) int core, @ForAll("steps") List<Step> steps) {
    comparison.run(
        s -> patient(new ScheduledThreadPoolExecutor(core, s.workers)),
        s -> patient(new MillraceScheduler(core, s.workers)),
        steps);
  }

  @Property(seed = "4", edgeCases = EdgeCasesMode.NONE)
  void subclassSeesTheSameHookCallsAsInTheJdk(
      @ForAll @IntRange(max = 3) int core, @ForAll("steps") List<Step> steps) {
    comparison.run(
        s -> patient(hookedJdkScheduler(core, s)), s -> patient(hookedScheduler(core, s)), steps);
  }

  @Provide
  Arbitrary<List<Step>> steps() {
    // The JDK's timers cannot be made to fail from outside, as Differences would have to.
    Arbitrary<Job.Kind> kinds = Steps.kinds().filter(kind -> kind != Job.Kind.REFUSED_BY_HOOK);
    Arbitrary<Step> timers =
        Combinators.combine(kinds, Arbitraries.of(0, 0, -1, 1, 2, 40))
            .flatAs(SchedulerModelTest::timers);
    Arbitrary<Step> policies = Steps.booleans().flatMap(SchedulerModelTest::policies);
    Arbitrary<Step> throughTheQueue =
        Arbitraries.of(
            new Step("queue.poll", s -> s.pool.getQueue().poll() != null),
            new Step("policies", SchedulerModelTest::readPolicies));
    return Steps.mixedWith(
        75,
        Arbitraries.frequencyOf(
            Tuple.of(12, timers), Tuple.of(3, policies), Tuple.of(1, throughTheQueue)),
        kinds);
  }

  private static Arbitrary<Step> timers(Job.Kind kind, int distance) {
    return Arbitraries.of(
        Steps.offer(
            "schedule(Runnable) at " + distance,
            kind,
            (s, job) -> scheduler(s).schedule((Runnable) job, hours(distance, job), HOURS)),
        Steps.offer(
            "schedule(Callable) at " + distance,
            kind,
            (s, job) -> scheduler(s).schedule((Callable<?>) job, hours(distance, job), HOURS)),
        Steps.offer(
            "fixed rate from " + distance,
            kind,
            (s, job) ->
                scheduler(s).scheduleAtFixedRate(job, hours(distance, job), hours(1, job), HOURS)),
        Steps.offer(
            "fixed delay from " + distance,
            kind,
            (s, job) ->
                scheduler(s)
                    .scheduleWithFixedDelay(job, hours(distance, job), hours(2, job), HOURS)));
  }

  /** Future deadlines are hours apart, so their order never depends on the speed of the test. */
  private static long hours(int distance, Job job) {
    return distance <= 0 ? distance : distance * 100L - job.id;
  }

  private static Arbitrary<Step> policies(boolean on) {
    return Arbitraries.of(
        policy("remove on cancel", on, ScheduledThreadPoolExecutor::setRemoveOnCancelPolicy),
        policy(
            "delayed after shutdown",
            on,
            ScheduledThreadPoolExecutor::setExecuteExistingDelayedTasksAfterShutdownPolicy),
        policy(
            "periodic after shutdown",
            on,
            ScheduledThreadPoolExecutor::setContinueExistingPeriodicTasksAfterShutdownPolicy));
  }

  private static Step policy(
      String name, boolean on, BiConsumer<ScheduledThreadPoolExecutor, Boolean> setter) {
    return Step.doing(name + " " + on, s -> setter.accept(scheduler(s), on));
  }

  private static List<Boolean> readPolicies(Subject s) {
    return List.of(
        scheduler(s).getRemoveOnCancelPolicy(),
        scheduler(s).getExecuteExistingDelayedTasksAfterShutdownPolicy(),
        scheduler(s).getContinueExistingPeriodicTasksAfterShutdownPolicy());
  }

  private static ScheduledThreadPoolExecutor scheduler(Subject s) {
    return (ScheduledThreadPoolExecutor) s.pool;
  }

  /** With the default keep-alive, surplus threads would leave in the middle of a step. */
  private static ScheduledThreadPoolExecutor patient(ScheduledThreadPoolExecutor scheduler) {
    scheduler.setKeepAliveTime(1, HOURS);
    return scheduler;
  }

  private static ScheduledThreadPoolExecutor hookedJdkScheduler(int core, Subject s) {
    return new ScheduledThreadPoolExecutor(core, s.workers) {
      @Override
      protected void beforeExecute(Thread thread, Runnable task) {
        s.beforeExecute(thread, task);
      }

      @Override
      protected void afterExecute(Runnable task, Throwable failure) {
        s.afterExecute(task, failure);
      }

      @Override
      protected void terminated() {
        s.terminated();
      }
    };
  }

  private static ScheduledThreadPoolExecutor hookedScheduler(int core, Subject s) {
    return new MillraceScheduler(core, s.workers) {
      @Override
      protected void beforeExecute(Thread thread, Runnable task) {
        s.beforeExecute(thread, task);
      }

      @Override
      protected void afterExecute(Runnable task, Throwable failure) {
        s.afterExecute(task, failure);
      }

      @Override
      protected void terminated() {
        s.terminated();
      }
    };
  }
}
