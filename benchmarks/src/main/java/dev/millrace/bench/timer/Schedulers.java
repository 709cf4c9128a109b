package dev.millrace.bench.timer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.MillraceScheduler;
import io.netty.util.HashedWheelTimer;
import io.netty.util.Timeout;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;

/** The schedulers that are compared, each at its best settings. */
public final class Schedulers {
  /** The names of those that this Java has, ours first. {@code ForkJoinPool} schedules from 25. */
  public static final List<String> NAMES =
      ScheduledExecutorService.class.isAssignableFrom(ForkJoinPool.class)
          ? List.of("millrace", "jdk", "netty", "forkjoin")
          : List.of("millrace", "jdk", "netty");

  /** The bound of a Millrace builder's scheduler. */
  private static final int DEFAULT_CAPACITY = 1_000_000;

  private Schedulers() {}

  /** Makes a scheduler that has room for the given number of pending timers. */
  static Timers open(String name, int workers, int mostPending) {
    return switch (name) {
      case "millrace" -> new Service(millrace(workers, mostPending));
      case "jdk" -> new Service(jdk(workers));
      case "netty" -> new Wheel(netty());
      // In async mode. It has a thread for the deadlines besides its workers.
      case "forkjoin" ->
          new Service(
              (ScheduledExecutorService)
                  new ForkJoinPool(
                      workers, ForkJoinPool.defaultForkJoinWorkerThreadFactory, null, true));
      default -> throw new IllegalArgumentException("No scheduler is named " + name);
    };
  }

  /** As the builder makes it, with a higher bound only if the workload would not fit. */
  private static ScheduledExecutorService millrace(int workers, int mostPending) {
    var builder = MillraceScheduler.builder("bench").threads(workers);
    return (mostPending > DEFAULT_CAPACITY ? builder.queueCapacity(mostPending) : builder).build();
  }

  /** With remove-on-cancel, without which cancelled timers would pile up in its heap. */
  private static ScheduledExecutorService jdk(int workers) {
    var scheduler = new ScheduledThreadPoolExecutor(workers);
    scheduler.setRemoveOnCancelPolicy(true);
    return scheduler;
  }

  /**
   * A tick of 1 ms, with no leak detection and no bound. Each tick walks one bucket, so the wheel
   * is large: a million timers are 15 to a bucket. Tasks run on its one thread, which saves a
   * hand-off, and so the worker count does not apply.
   */
  private static HashedWheelTimer netty() {
    return new HashedWheelTimer(Executors.defaultThreadFactory(), 1, MILLISECONDS, 65_536, false);
  }

  @SuppressWarnings(
      "FutureReturnValueIgnored") // The future is the handle, and its job cannot fail.
  private record Service(ScheduledExecutorService service) implements Timers {
    @Override
    public Object schedule(Job job, long delayNanos) {
      return service.schedule((Runnable) job, delayNanos, NANOSECONDS);
    }

    @Override
    public Object scheduleCallable(Job job, long delayNanos) {
      return service.schedule((Callable<?>) job, delayNanos, NANOSECONDS);
    }

    @Override
    public void cancel(Object handle) {
      ((Future<?>) handle).cancel(false);
    }

    @Override
    public void stop() {
      service.shutdownNow();
    }
  }

  private record Wheel(HashedWheelTimer wheel) implements Timers {
    @Override
    public Object schedule(Job job, long delayNanos) {
      return wheel.newTimeout(job, delayNanos, NANOSECONDS);
    }

    @Override
    public Object scheduleCallable(Job job, long delayNanos) {
      return schedule(job, delayNanos);
    }

    @Override
    public void cancel(Object handle) {
      ((Timeout) handle).cancel();
    }

    @Override
    public void stop() {
      wheel.stop();
    }
  }
}
