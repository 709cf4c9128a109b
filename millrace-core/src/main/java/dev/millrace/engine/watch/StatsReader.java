package dev.millrace.engine.watch;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.engine.report.WatchedEvents;
import dev.millrace.stats.WatchedStats;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** Reads a JDK pool's figures. One whose getter throws, or gives a negative number, is absent. */
public final class StatsReader {
  private static final OptionalInt ABSENT = OptionalInt.empty();
  private static final int UNKNOWN = -1;
  private static final int UNBOUNDED = Integer.MAX_VALUE;
  private static final int CAPACITY_ATTEMPTS = 16;

  private final WatchedStats.Type type;
  private final WatchedEvents events;

  /** The capacity as last measured, by any reader. */
  private volatile int capacity = UNKNOWN;

  /** Whether the queue is of one of the JDK's own classes, whose capacity never changes. */
  private volatile boolean jdkQueue;

  StatsReader(WatchedStats.Type type, WatchedEvents events) {
    this.type = type;
    this.events = events;
  }

  WatchedStats read(ExecutorService pool) {
    return pool instanceof ForkJoinPool forkJoin
        ? readForkJoin(forkJoin)
        : readThreadPool((ThreadPoolExecutor) pool);
  }

  WatchedStats absent() {
    return withThreads(ABSENT, ABSENT, ABSENT, ABSENT, Optional.empty());
  }

  private WatchedStats readForkJoin(ForkJoinPool pool) {
    return withThreads(
        count(pool::getPoolSize),
        count(pool::getActiveThreadCount),
        count(pool::getParallelism),
        count(() -> pool.getQueuedSubmissionCount() + pool.getQueuedTaskCount()),
        value(pool::isShutdown));
  }

  private WatchedStats withThreads(
      OptionalInt threads,
      OptionalInt active,
      OptionalInt limit,
      OptionalInt queued,
      Optional<Boolean> shutdown) {
    return new WatchedStats(
        events.traits.name(),
        type,
        threads,
        active,
        ABSENT,
        ABSENT,
        ABSENT,
        limit,
        queued,
        ABSENT,
        OptionalLong.empty(),
        Optional.empty(),
        shutdown);
  }

  private WatchedStats readThreadPool(ThreadPoolExecutor pool) {
    OptionalInt core = count(pool::getCorePoolSize);
    OptionalInt max =
        type == WatchedStats.Type.SCHEDULER ? ABSENT : count(pool::getMaximumPoolSize);
    OptionalInt bound = count(() -> capacityOf(pool.getQueue()));
    OptionalInt coreLimit = core.isEmpty() ? ABSENT : OptionalInt.of(Math.max(core.getAsInt(), 1));
    return new WatchedStats(
        events.traits.name(),
        type,
        count(pool::getPoolSize),
        count(pool::getActiveCount),
        count(pool::getLargestPoolSize),
        core,
        max,
        staysAtCoreSize() ? coreLimit : max,
        count(() -> pool.getQueue().size()),
        bound.orElse(UNBOUNDED) == UNBOUNDED ? ABSENT : bound,
        figure(pool::getCompletedTaskCount),
        type == WatchedStats.Type.SCHEDULER
            ? value(() -> overdue(pool.getQueue()))
            : Optional.empty(),
        value(pool::isShutdown));
  }

  private static Duration overdue(BlockingQueue<Runnable> timers) {
    if (!(timers.peek() instanceof ScheduledFuture<?> first) || lateness(first) == 0) {
      return Duration.ZERO;
    }
    if (!first.isCancelled()) {
      return Duration.ofNanos(lateness(first));
    }
    // By default a cancelled timer stays queued until a worker takes it. Nobody waits for it.
    long latest = 0;
    for (Runnable queued : timers) {
      if (queued instanceof ScheduledFuture<?> timer && !timer.isCancelled()) {
        latest = Math.max(latest, lateness(timer));
      }
    }
    return Duration.ofNanos(latest);
  }

  private static long lateness(ScheduledFuture<?> timer) {
    return Math.max(-timer.getDelay(NANOSECONDS), 0);
  }

  /** Other unbounded queues may refuse a task on purpose, to make the pool start a thread. */
  boolean staysAtCoreSize() {
    return type == WatchedStats.Type.SCHEDULER || (jdkQueue && capacity == UNBOUNDED);
  }

  /**
   * A queue tells only its size and its remaining room. Their sum is wrong if a task comes or goes
   * in between, so it counts only when both are the same twice in a row.
   */
  private int capacityOf(BlockingQueue<?> queue) {
    if (jdkQueue && capacity != UNKNOWN) {
      return capacity;
    }
    jdkQueue = JdkPool.isJdks(queue.getClass());
    for (int attempt = 0; attempt < CAPACITY_ATTEMPTS; attempt++) {
      int size = queue.size();
      int room = queue.remainingCapacity();
      if (size == queue.size() && room == queue.remainingCapacity()) {
        // No heap holds a queue of a thousand million tasks, so such a bound is none.
        capacity = room > UNBOUNDED / 2 ? UNBOUNDED : size + room;
        break;
      }
    }
    return capacity;
  }

  private OptionalInt count(LongSupplier getter) {
    OptionalLong value = figure(getter);
    return value.isEmpty()
        ? ABSENT
        : OptionalInt.of((int) Math.min(value.getAsLong(), Integer.MAX_VALUE));
  }

  private OptionalLong figure(LongSupplier getter) {
    long number = value(getter::getAsLong).orElse(-1L);
    return number < 0 ? OptionalLong.empty() : OptionalLong.of(number);
  }

  private <T> Optional<T> value(Supplier<T> getter) {
    try {
      return Optional.of(getter.get());
    } catch (Throwable failure) {
      events.warnOnce(JdkPool.UNREADABLE, failure);
      return Optional.empty();
    }
  }
}
