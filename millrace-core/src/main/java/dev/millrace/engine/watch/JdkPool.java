package dev.millrace.engine.watch;

import dev.millrace.engine.report.WatchedEvents;
import dev.millrace.internal.support.NativeImage;
import dev.millrace.settings.PoolSettings;
import dev.millrace.stats.WatchedStats;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A weak reference to a JDK pool, through which it is read. Getters that are the JDK's own are
 * called directly. If the pool or its queue overrides any, they go through {@link TimedCalls}.
 */
public final class JdkPool {
  static final String UNREADABLE =
      "is shown without some statistics, since its getters throw or are slow. This is logged once.";

  /** One thread samples every pool, so no pool may hold it up for long. */
  private static final Duration READ_LIMIT = Duration.ofMillis(250);

  private static final Set<String> LIFE_GETTERS = Set.of("isTerminated");
  private static final Set<String> QUEUE_GETTERS = Set.of("size", "remainingCapacity");
  private static final Set<String> SIZE_GETTERS =
      Set.of(
          "getCorePoolSize", "getMaximumPoolSize", "getKeepAliveTime", "allowsCoreThreadTimeOut");

  /**
   * With two hooks: one runs under the lock that the getters take, and one gives timers their
   * delays.
   */
  private static final Set<String> FIGURE_GETTERS =
      Set.of(
          "terminated",
          "decorateTask",
          "isShutdown",
          "getQueue",
          "getPoolSize",
          "getActiveCount",
          "getLargestPoolSize",
          "getCompletedTaskCount",
          "getActiveThreadCount",
          "getParallelism",
          "getQueuedSubmissionCount",
          "getQueuedTaskCount");

  public final WatchedStats.Type type;
  public final Resizer resizer;
  private final WeakReference<ExecutorService> reference;
  private final WatchedEvents events;
  private final StatsReader reader;
  private final TimedCalls changes = new TimedCalls();

  // Each is null if the JDK's code alone is called. They are apart so that one can hang alone.
  private final @Nullable TimedCalls lifeCalls;
  private final @Nullable TimedCalls sizeCalls;
  private final @Nullable TimedCalls statsCalls;

  /**
   * Throws an {@link IllegalArgumentException} if the pool is of no type that can be read.
   *
   * @param setterThreads null for threads like the caller
   */
  public JdkPool(
      ExecutorService pool, WatchedEvents events, @Nullable ThreadFactory setterThreads) {
    this.events = events;
    type = typeOf(pool, events.traits.name());
    reference = new WeakReference<>(pool);
    reader = new StatsReader(type, events);
    resizer = new Resizer(changes, events, setterThreads);
    lifeCalls = overrides(pool, LIFE_GETTERS) ? new TimedCalls() : null;
    sizeCalls = overrides(pool, SIZE_GETTERS) ? new TimedCalls() : null;
    boolean ownFigures =
        sizeCalls != null
            || overrides(pool, FIGURE_GETTERS)
            || (pool instanceof ThreadPoolExecutor threads && mayHaveOwnQueue(threads));
    statsCalls = ownFigures ? new TimedCalls() : null;
  }

  private static WatchedStats.Type typeOf(ExecutorService pool, String name) {
    if (pool instanceof ThreadPoolExecutor) {
      return pool instanceof ScheduledThreadPoolExecutor
          ? WatchedStats.Type.SCHEDULER
          : WatchedStats.Type.THREAD_POOL;
    }
    if (pool instanceof ForkJoinPool) {
      return WatchedStats.Type.FORK_JOIN;
    }
    throw new IllegalArgumentException(
        ("Pool \"%s\" cannot be watched: a %s does not show its threads or its queue. Pass a"
                + " ThreadPoolExecutor, a ScheduledThreadPoolExecutor or a ForkJoinPool, and not a"
                + " wrapper such as that of Executors.newSingleThreadExecutor.")
            .formatted(name, pool.getClass().getName()));
  }

  /** Call it only if {@code getQueue} is not overridden. A mock's can still do anything. */
  private static boolean mayHaveOwnQueue(ThreadPoolExecutor pool) {
    try {
      Object queue = pool.getQueue();
      return queue == null || overrides(queue, QUEUE_GETTERS);
    } catch (RuntimeException unknown) {
      return true;
    }
  }

  private static boolean overrides(Object target, Set<String> methods) {
    try {
      for (Class<?> type = target.getClass(); !isJdks(type); type = type.getSuperclass()) {
        for (Method method : type.getDeclaredMethods()) {
          if (methods.contains(method.getName())) {
            return true;
          }
        }
      }
      return NativeImage.isRunning() && !isJdks(target.getClass()); // There one may be hidden.
    } catch (LinkageError | SecurityException unknown) {
      return true;
    }
  }

  static boolean isJdks(Class<?> type) {
    return type.getModule().equals(Object.class.getModule());
  }

  /** Returns the pool, or null once it has been collected or released. */
  public @Nullable ExecutorService get() {
    return reference.get();
  }

  public void release() {
    reference.clear();
  }

  /** Returns whether it has been collected or released, or says that it has terminated. */
  public boolean hasEnded() {
    return read(lifeCalls, ExecutorService::isTerminated, false) || reference.refersTo(null);
  }

  public WatchedStats stats() {
    return read(statsCalls, reader::read, reader.absent());
  }

  /** Returns whether it is known never to grow past its core size, whatever its maximum. */
  public boolean staysAtCoreSize() {
    return stats().coreThreads().isPresent() && reader.staysAtCoreSize();
  }

  /** Returns all of its {@link Sizes}, or none if it has none or they cannot be read quickly. */
  public PoolSettings sizes() {
    return read(sizeCalls, JdkPool::sizesOf, PoolSettings.empty());
  }

  /**
   * Returns its sizes for a change, which can wait longer than a sample.
   *
   * @throws TimedCalls.Failure if they cannot be read, or an earlier change has yet to be undone
   */
  public PoolSettings sizesToChange(ExecutorService pool) {
    if (isResizeOverdue()) {
      throw new TimedCalls.Failure("an earlier call of one of its methods has not returned");
    }
    return sizeCalls == null
        ? TimedCalls.directly(() -> sizesOf(pool))
        : changes.read(Resizer.LIMIT, () -> sizesOf(pool));
  }

  /** Returns whether a change has been refused as too slow, and may still be in force in part. */
  public boolean isResizeOverdue() {
    return changes.isOverdue();
  }

  private static PoolSettings sizesOf(ExecutorService pool) {
    return pool instanceof ThreadPoolExecutor threads ? Sizes.read(threads) : PoolSettings.empty();
  }

  private <T> T read(@Nullable TimedCalls calls, Function<ExecutorService, T> getter, T otherwise) {
    ExecutorService pool = reference.get();
    if (pool == null) {
      return otherwise;
    }
    try {
      return calls == null
          ? TimedCalls.directly(() -> getter.apply(pool))
          : calls.sample(READ_LIMIT, () -> getter.apply(pool));
    } catch (TimedCalls.Failure failure) {
      events.warnOnce(UNREADABLE, failure);
      return otherwise;
    }
  }
}
