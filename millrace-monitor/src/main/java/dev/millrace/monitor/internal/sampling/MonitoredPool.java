package dev.millrace.monitor.internal.sampling;

import dev.millrace.RegisteredPool;
import dev.millrace.WatchedPool;
import dev.millrace.monitor.internal.alarm.Health;
import dev.millrace.monitor.internal.alarm.PoolAlarms;
import dev.millrace.monitor.internal.inspection.KindTable;
import dev.millrace.monitor.internal.inspection.PoolSnapshot;
import dev.millrace.monitor.internal.inspection.RecentKinds;
import dev.millrace.monitor.internal.support.ReadGuard;
import dev.millrace.settings.PoolSettings;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.SettingsChange;
import dev.millrace.stats.TaskFailure;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A monitor's state for one pool, which it holds weakly. The pool's threads call the observer
 * methods, the monitor's thread takes the readings, and any thread may read the results.
 */
public final class MonitoredPool implements PoolObserver {
  /** The pool at its last reading. The reasons come worst first. */
  public record Status(
      PoolSnapshot snapshot, @Nullable StoredReading reading, List<Health.Reason> reasons) {
    public Health health() {
      Health worst = reasons.isEmpty() ? Health.HEALTHY : reasons.get(0).health();
      return worst == Health.HEALTHY && !snapshot.unmeasured().isEmpty() ? Health.NO_ALARM : worst;
    }
  }

  public final long id;
  public final String name;
  public final History history;
  public final RecentFailures failures;
  public final PoolAlarms alarms;

  private final RecentKinds kinds;
  private final ReadGuard guard;
  private final LongSupplier nanoClock;
  private final Consumer<MonitoredPool> onDetached;
  private final WeakReference<RegisteredPool> reference;
  private final IntervalHistogram waits = new IntervalHistogram();
  private final IntervalHistogram runs = new IntervalHistogram();

  // Written by the monitor's thread, or before it first runs.
  private PoolSnapshot.Counts baseline;
  private long baselineNanos;
  private volatile @Nullable Status status;

  // takeReading() sets everRead and then reads ended; detached() sets ended, and its callback then
  // reads everRead. So a pool that ends during its first reading either raises no alarm or has it
  // cleared, and one that ends earlier costs the monitor's thread nothing.
  private volatile boolean everRead;
  private volatile boolean ended;

  MonitoredPool(
      RegisteredPool pool,
      History history,
      RecentFailures failures,
      PoolAlarms alarms,
      RecentKinds kinds,
      ReadGuard guard,
      Consumer<MonitoredPool> onDetached,
      LongSupplier nanoClock) {
    this.kinds = kinds;
    this.guard = guard;
    this.nanoClock = nanoClock;
    this.id = pool.id();
    this.name = pool.name();
    this.reference = new WeakReference<>(pool);
    this.history = history;
    this.failures = failures;
    this.alarms = alarms;
    this.onDetached = onDetached;
    // A JDK pool may have been running long before it is watched. A probe counts from then.
    this.baseline =
        pool instanceof WatchedPool
            ? new PoolSnapshot.Counts(null, 0L, 0L)
            : PoolSnapshot.Counts.NONE;
    this.baselineNanos = nanoClock.getAsLong();
  }

  @Override
  public void taskWaited(long nanos, int weight, Supplier<String> kind) {
    waits.record(nanos, weight);
    alarms.taskWaited(nanos, kind);
  }

  @Override
  public void taskRan(long nanos, int weight, Supplier<String> kind) {
    runs.record(nanos, weight);
    alarms.taskRan(nanos, kind);
  }

  @Override
  public void taskFailed(TaskFailure failure) {
    failures.offer(failure);
  }

  @Override
  public void settingsChanged(List<SettingsChange> changes) {
    alarms.settingsChanged(changes);
  }

  @Override
  public void detached() {
    ended = true;
    onDetached.accept(this);
  }

  /** Once the pool is detached, false means that it has no alarms and will raise none. */
  boolean mayHaveAlarms() {
    return everRead;
  }

  /** Returns the pool, or null if it has been collected. */
  public @Nullable RegisteredPool pool() {
    return reference.get();
  }

  /** Returns the last status, or for a pool that is too new to have one, its present figures. */
  public Status status(RegisteredPool pool) {
    Status last = status;
    return last != null
        ? last
        : new Status(PoolSnapshot.of(pool, pool.settings(), guard), null, List.of());
  }

  /**
   * Returns the pool's kinds and lanes with their recent figures, or null if it does not show them.
   * It scans the queue on the calling thread, unless the last scan is too recent for its cost.
   */
  public @Nullable KindTable kinds(RegisteredPool pool) {
    return kinds.table(pool, status(pool).snapshot(), nanoClock.getAsLong());
  }

  /** Leaves what the pool has done so far out of the rates and the alarms. */
  void resetBaseline(RegisteredPool pool) {
    baseline = PoolSnapshot.of(pool, pool.settings(), guard).counts();
    kinds.startedEarlier(baseline);
  }

  /**
   * Takes a reading.
   *
   * @param leastNanos the shortest time that a rate covers. A new pool did nothing in the part of
   *     the interval before it was made, and leaving that out would multiply its first counts.
   */
  void takeReading(RegisteredPool pool, long now, long leastNanos) {
    everRead = true;
    if (ended) {
      return;
    }
    PoolSettings settings = pool.settings();
    PoolSnapshot snapshot = PoolSnapshot.of(pool, settings, guard);
    PoolSnapshot.Counts interval = snapshot.counts().since(baseline);
    float seconds = Math.max(now - baselineNanos, leastNanos) / 1e9f;
    baseline = snapshot.counts();
    baselineNanos = now;

    StoredReading reading =
        new StoredReading(
            System.currentTimeMillis(),
            snapshot.threads(),
            snapshot.activeThreads(),
            snapshot.queued(),
            rate(interval.completed(), seconds),
            rate(interval.failed(), seconds),
            rate(interval.rejected(), seconds),
            waits.endInterval(),
            runs.endInterval());
    history.add(reading);
    failures.endInterval();
    List<Health.Reason> reasons = alarms.update(pool, settings, snapshot, interval, now);
    status = new Status(snapshot, reading, reasons);
  }

  private static @Nullable Float rate(@Nullable Long count, float seconds) {
    return count == null ? null : count.floatValue() / seconds;
  }
}
