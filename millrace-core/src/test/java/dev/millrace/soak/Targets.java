package dev.millrace.soak;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.ExecutorBuilder;
import dev.millrace.MillraceExecutor;
import dev.millrace.MillraceScheduler;
import dev.millrace.SchedulerBuilder;
import dev.millrace.queue.WorkQueue;
import dev.millrace.soak.Plan.Trait;
import dev.millrace.stats.TaskFailure;
import java.time.Duration;
import java.util.Comparator;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;

/** Makes the pool that a plan describes. */
final class Targets {
  static final Duration DEADLINE = Duration.ofMillis(1);

  private final String name;
  private final Plan plan;
  private final ThreadFactory threads;
  private final Duration keepAlive;

  /**
   * Runs of repeating jobs that a hook vetoed. The job goes on, and its ticket never hears of it.
   */
  final AtomicLong vetoedRepeats = new AtomicLong();

  Targets(String name, Plan plan, ThreadFactory threads) {
    this.name = name;
    this.plan = plan;
    this.threads = threads;
    keepAlive = plan.has(Trait.SHORT_KEEP_ALIVE) ? Duration.ofNanos(200_000) : Duration.ofHours(1);
  }

  Target create() {
    return switch (plan.door()) {
      case BUILDER -> Target.of(builtPool());
      case CONSTRUCTOR -> Target.of(constructedPool());
      case SCHEDULER_BUILDER -> Target.of(builtScheduler());
      case SCHEDULER_CONSTRUCTOR -> Target.of(constructedScheduler());
    };
  }

  private MillraceExecutor builtPool() {
    ExecutorBuilder builder =
        MillraceExecutor.builder(name)
            .threads(plan.core(), plan.max())
            .queueCapacity(plan.capacity())
            .keepAlive(keepAlive)
            .growth(plan.growth())
            .whenFull(plan.policy().handler());
    boolean virtual = plan.has(Trait.VIRTUAL_THREADS);
    builder = virtual ? builder.virtualThreads() : builder.threadFactory(threads);
    return finish(
        builder, virtual && (plan.has(Trait.FAILING_STARTS) || plan.has(Trait.INTERRUPTS)));
  }

  private MillraceExecutor finish(ExecutorBuilder builder, boolean replacesFactory) {
    with(Trait.LISTENER, () -> builder.onFailure(Targets::hear));
    with(Trait.CONTEXT, () -> builder.context(Ticket.PROPAGATOR));
    with(Trait.QUEUE_TIMEOUT, () -> builder.queueTimeout(DEADLINE));
    with(Trait.RUN_TIMEOUT, () -> builder.runTimeout(DEADLINE));
    with(Trait.BY_PRIORITY, builder::byPriority);
    with(Trait.QUEUE_DELAY, () -> builder.maxQueueDelay(DEADLINE.multipliedBy(2)));
    with(Trait.SLOW_KIND, () -> builder.autoSize(plan.core(), plan.max()));
    MillraceExecutor pool = builder.build();
    if (replacesFactory) {
      pool.setThreadFactory(threads);
    }
    return pool;
  }

  private MillraceScheduler builtScheduler() {
    SchedulerBuilder builder =
        MillraceScheduler.builder(name)
            .threads(plan.core(), plan.max())
            .queueCapacity(Math.max(1, plan.capacity()))
            .keepAlive(keepAlive)
            .whenFull(plan.policy().handler())
            .threadFactory(threads);
    with(Trait.LISTENER, () -> builder.onFailure(Targets::hear));
    with(Trait.CONTEXT, () -> builder.context(Ticket.PROPAGATOR));
    with(Trait.RUN_TIMEOUT, () -> builder.runTimeout(DEADLINE));
    return builder.build();
  }

  private MillraceExecutor constructedPool() {
    long nanos = keepAlive.toNanos();
    var handler = plan.policy().handler();
    if (!plan.has(Trait.THROWING_HOOKS)) {
      return new MillraceExecutor(
          plan.core(), plan.max(), nanos, NANOSECONDS, queue(), threads, handler);
    }
    return new MillraceExecutor(
        plan.core(), plan.max(), nanos, NANOSECONDS, queue(), threads, handler) {
      @Override
      protected void beforeExecute(Thread thread, Runnable task) {
        sometimesVeto(task);
      }

      @Override
      protected void afterExecute(Runnable task, Throwable failure) {
        sometimesThrow();
      }
    };
  }

  private MillraceScheduler constructedScheduler() {
    MillraceScheduler scheduler =
        plan.has(Trait.THROWING_HOOKS)
            ? schedulerWithHooks()
            : new MillraceScheduler(plan.core(), threads, plan.policy().handler());
    scheduler.setKeepAliveTime(keepAlive.toNanos(), NANOSECONDS);
    scheduler.setRemoveOnCancelPolicy(plan.has(Trait.REMOVE_ON_CANCEL));
    return scheduler;
  }

  private MillraceScheduler schedulerWithHooks() {
    return new MillraceScheduler(plan.core(), threads, plan.policy().handler()) {
      @Override
      protected void beforeExecute(Thread thread, Runnable task) {
        sometimesVeto(task);
      }

      @Override
      protected void afterExecute(Runnable task, Throwable failure) {
        sometimesThrow();
      }
    };
  }

  private BlockingQueue<Runnable> queue() {
    int capacity = Math.max(1, plan.capacity());
    return switch (plan.queue()) {
      case OURS -> new WorkQueue<>(plan.capacity());
      case ARRAY -> new ArrayBlockingQueue<>(capacity);
      case LINKED -> new LinkedBlockingQueue<>(capacity);
      case DEQUE -> new LinkedBlockingDeque<>(capacity);
      case SYNCHRONOUS -> new SynchronousQueue<>();
      case TRANSFER -> new LinkedTransferQueue<>();
      case PRIORITY ->
          new PriorityBlockingQueue<>(16, Comparator.comparing(task -> task instanceof Ticket));
    };
  }

  private void with(Trait trait, Runnable setting) {
    if (plan.has(trait)) {
      setting.run();
    }
  }

  private static void hear(TaskFailure failure) {
    if (failure.task() instanceof Ticket ticket) {
      ticket.reports.incrementAndGet();
    } else if (!hasNoTicketToName(failure)) {
      Faults.report("A report names something other than the submitted task", failure);
    }
    sometimesThrow();
  }

  /** A repeating job goes by its name, and a future that had ended has let go of its task. */
  private static boolean hasNoTicketToName(TaskFailure failure) {
    return failure.task() instanceof Future<?> future
        ? future.isDone() && failure.cause().equals(Planned.VETO)
        : failure.task().toString().equals("job \"repeated\"");
  }

  private void sometimesVeto(Runnable task) {
    if (task instanceof Ticket ticket) {
      ticket.vetoIfPlanned();
    } else if (ThreadLocalRandom.current().nextInt(256) == 0) {
      if (task.toString().contains("job \"")) {
        vetoedRepeats.incrementAndGet();
      }
      throw Planned.VETO;
    }
  }

  private static void sometimesThrow() {
    if (ThreadLocalRandom.current().nextInt(256) == 0) {
      throw Planned.CALLBACK;
    }
  }
}
