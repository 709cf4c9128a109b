package dev.millrace.monitor;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.ManagedPool;
import dev.millrace.PoolRegistry;
import dev.millrace.stats.Subscription;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Keeps a watch for every live pool, and reads them all at intervals on the monitor's thread. */
final class Sampler implements AutoCloseable {
  private static final int FAILURES_IN_LINE = 256;
  private static final Duration CLOSING_TIME = Duration.ofSeconds(2);

  final Duration historySpan;
  final Receivers receivers;
  final Describer describer = new Describer();
  final ExecutorService failureWriter =
      Daemons.serial(
          FAILURES_IN_LINE, "millrace-monitor-failures", new ThreadPoolExecutor.DiscardPolicy());

  private final LongSupplier nanoClock;
  private final ScheduledThreadPoolExecutor thread = Daemons.timer("millrace-monitor");
  private final Map<Long, PoolWatch> watches = new ConcurrentHashMap<>();
  private final BoundedLog log = new BoundedLog(3);
  private final Subscription subscription;

  // readAll() reports its own failures, and close() ends the schedule.
  @SuppressWarnings("FutureReturnValueIgnored")
  Sampler(Duration interval, Duration historySpan, Receivers receivers, LongSupplier nanoClock) {
    this.historySpan = historySpan;
    this.receivers = receivers;
    this.nanoClock = nanoClock;
    this.subscription = PoolRegistry.observeAll(this::watch);
    forEachPool(PoolWatch::disregardPast);
    thread.scheduleWithFixedDelay(
        this::readAll, interval.toNanos(), interval.toNanos(), NANOSECONDS);
  }

  private PoolWatch watch(ManagedPool pool) {
    PoolWatch watch = new PoolWatch(pool, this, nanoClock.getAsLong());
    watches.put(watch.id, watch);
    return watch;
  }

  /** For any thread. */
  void forget(PoolWatch watch, boolean mayHaveAlarms) {
    watches.remove(watch.id);
    if (mayHaveAlarms) {
      thread.execute(watch.alarms::clearAll);
    }
  }

  Collection<PoolWatch> watches() {
    return watches.values();
  }

  @Nullable PoolWatch find(long poolId) {
    return watches.get(poolId);
  }

  /** Reads every pool out of turn. */
  Future<?> readNow() {
    return thread.submit(this::readAll);
  }

  private void readAll() {
    forEachPool((watch, pool) -> watch.takeReading(pool, nanoClock.getAsLong()));
  }

  /** Applies the action to each live pool. A pool that throws is logged, and keeps no other out. */
  void forEachPool(BiConsumer<PoolWatch, ManagedPool> action) {
    for (PoolWatch watch : watches.values()) {
      ManagedPool pool = watch.pool();
      try {
        if (pool == null) {
          // The registry would say so only when it is next used.
          watch.detached();
        } else {
          action.accept(watch, pool);
        }
      } catch (RuntimeException | Error e) {
        // A subclass or a queue of the user's can throw anything.
        log.warn("Pool \"" + watch.name + "\" could not be read by the monitor.", e);
      }
    }
  }

  @Override
  public void close() {
    // The thread stops first: an alarm has not cleared just because nobody is looking any more.
    thread.shutdown();
    subscription.close();
    Daemons.finish(thread, CLOSING_TIME);
    failureWriter.shutdownNow();
    describer.close();
  }
}
