package dev.millrace.monitor.internal.sampling;

import static java.util.Comparator.comparing;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.PoolRegistry;
import dev.millrace.RegisteredPool;
import dev.millrace.WatchedPool;
import dev.millrace.monitor.internal.alarm.Notice;
import dev.millrace.monitor.internal.alarm.PoolAlarms;
import dev.millrace.monitor.internal.alarm.SourceAlarms;
import dev.millrace.monitor.internal.inspection.RecentKinds;
import dev.millrace.monitor.internal.inspection.ScanBudget;
import dev.millrace.monitor.internal.support.DaemonPools;
import dev.millrace.monitor.internal.support.Describer;
import dev.millrace.monitor.internal.support.ReadGuard;
import dev.millrace.monitor.internal.support.ThrottledLog;
import dev.millrace.stats.Subscription;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Observes every live pool, and reads them all at intervals on the monitor's thread. */
public final class Sampler implements AutoCloseable {
  private static final int FAILURE_QUEUE_CAPACITY = 256;
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);

  public final Duration historySpan;
  public final Describer describer = new Describer();
  public final SourceAlarms sources;

  private final ExecutorService failureWriter =
      DaemonPools.serial(
          FAILURE_QUEUE_CAPACITY,
          "millrace-monitor-failures",
          new ThreadPoolExecutor.DiscardPolicy());
  private final Supplier<String> instance;
  private final Consumer<Notice> receivers;
  private final LongSupplier nanoClock;
  private final ScheduledThreadPoolExecutor thread = DaemonPools.timer("millrace-monitor");
  private final Map<Long, MonitoredPool> pools = new ConcurrentHashMap<>();
  private final ThrottledLog log = new ThrottledLog();
  private final ScanBudget budget = new ScanBudget();
  private final List<Subscription> subscriptions;

  /** The least time that the rates of an extra reading cover. */
  private final long shortestNanos;

  /** When the last round of readings ended. Confined to the monitor's thread once that runs. */
  private long lastRoundAt;

  // readAll() reports its own failures, and close() ends the schedule.
  @SuppressWarnings("FutureReturnValueIgnored")
  public Sampler(
      Supplier<String> instance,
      Duration interval,
      Duration historySpan,
      Consumer<Notice> receivers,
      LongSupplier nanoClock) {
    this.instance = instance;
    this.historySpan = historySpan;
    this.receivers = receivers;
    this.nanoClock = nanoClock;
    this.shortestNanos = Math.min(interval.toNanos(), SECONDS.toNanos(1));
    this.lastRoundAt = nanoClock.getAsLong();
    this.sources = new SourceAlarms(instance, receivers);
    this.subscriptions =
        List.of(
            PoolRegistry.observeAll(this::attach),
            PoolRegistry.observeWatched(this::attachWatched));
    forEachPool(MonitoredPool::resetBaseline);
    thread.scheduleWithFixedDelay(
        this::readAll, interval.toNanos(), interval.toNanos(), NANOSECONDS);
  }

  private MonitoredPool attachWatched(WatchedPool pool) {
    // This call notices earlier calls of the JDK pool's setters, which must not raise an alarm.
    pool.settings();
    return attach(pool);
  }

  private MonitoredPool attach(RegisteredPool pool) {
    ReadGuard guard = new ReadGuard(pool.name(), log);
    RecentKinds kinds = new RecentKinds(budget, guard, nanoClock.getAsLong());
    MonitoredPool monitored =
        new MonitoredPool(
            pool,
            new History(historySpan),
            new RecentFailures(describer, failureWriter),
            new PoolAlarms(instance, pool, kinds, describer, guard, receivers),
            kinds,
            guard,
            this::forget,
            nanoClock);
    pools.put(monitored.id, monitored);
    return monitored;
  }

  /** May be called by any thread. */
  private void forget(MonitoredPool monitored) {
    pools.remove(monitored.id);
    if (monitored.mayHaveAlarms()) {
      thread.execute(monitored.alarms::clearAll);
    }
  }

  /** Returns the name of this process. The first call may look up the host's name. */
  public String instance() {
    return instance.get();
  }

  public boolean isClosed() {
    return thread.isShutdown();
  }

  public @Nullable MonitoredPool find(long poolId) {
    return pools.get(poolId);
  }

  /** Returns the alarms that are up, oldest first. */
  public List<Notice> activeAlarms() {
    if (isClosed()) {
      return List.of();
    }
    Stream<Notice> ofPools = pools.values().stream().flatMap(pool -> pool.alarms.active().stream());
    return Stream.concat(ofPools, sources.active().stream())
        .sorted(comparing(Notice::time))
        .toList();
  }

  /** Takes an extra reading of every pool, so that a test need not wait for the interval. */
  public Future<?> readNow() {
    return thread.submit(this::readAll);
  }

  private void readAll() {
    long leastNanos = Math.max(nanoClock.getAsLong() - lastRoundAt, shortestNanos);
    forEachPool(
        (monitored, pool) -> monitored.takeReading(pool, nanoClock.getAsLong(), leastNanos));
    lastRoundAt = nanoClock.getAsLong();
    budget.endRound();
    sources.update(PoolRegistry.sources());
  }

  /** Applies the action to each live pool. If it throws for one, logs that and goes on. */
  public void forEachPool(BiConsumer<MonitoredPool, RegisteredPool> action) {
    for (MonitoredPool monitored : pools.values()) {
      RegisteredPool pool = monitored.pool();
      try {
        if (pool == null) {
          // It was collected. The registry detaches observers only when it is next used.
          monitored.detached();
        } else {
          action.accept(monitored, pool);
        }
      } catch (Throwable e) {
        // A probe, a subclass or a queue of the user's can throw anything.
        log.warn("Pool \"" + monitored.name + "\" could not be read by the monitor.", e);
      }
    }
  }

  @Override
  public void close() {
    // Shut down first, so that detaching the pools does not send CLEARED for alarms that are up.
    thread.shutdown();
    subscriptions.forEach(Subscription::close);
    DaemonPools.await(thread, CLOSE_TIMEOUT);
    thread.shutdownNow();
    failureWriter.shutdownNow();
    describer.close();
  }
}
