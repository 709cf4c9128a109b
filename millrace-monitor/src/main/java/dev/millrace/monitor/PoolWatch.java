package dev.millrace.monitor;

import dev.millrace.ManagedPool;
import dev.millrace.settings.AlarmKind;
import dev.millrace.settings.PoolSettings;
import dev.millrace.stats.PoolObserver;
import dev.millrace.stats.SettingsChange;
import dev.millrace.stats.TaskFailure;
import java.lang.ref.WeakReference;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that a monitor knows of one pool, which it holds weakly. The pool's threads report to it, the
 * monitor's thread takes its readings, and anyone may look.
 */
final class PoolWatch implements PoolObserver {
  /** The pool at its last reading. The reasons come worst first. */
  record Status(Snapshot snapshot, @Nullable Reading reading, List<Health.Reason> reasons) {
    Health health() {
      return reasons.isEmpty() ? Health.HEALTHY : reasons.get(0).health();
    }
  }

  final long id;
  final String name;
  final History history;
  final RecentFailures failures;
  final PoolAlarms alarms;

  private final Sampler sampler;
  private final WeakReference<ManagedPool> reference;
  private final Timings waits = new Timings();
  private final Timings runs = new Timings();
  private final SettingsNews news;
  private final Symptoms symptoms;

  // Written by the monitor's thread, or before it first runs.
  private Snapshot.Counts counted = Snapshot.Counts.NONE;
  private long countedAt;
  private volatile @Nullable Status status;

  // Each side sets its flag and then reads the other's. So a pool that ends during its first
  // reading either raises no alarm or has it cleared, and one that ends before leaves no work.
  private volatile boolean everRead;
  private volatile boolean ended;

  PoolWatch(ManagedPool pool, Sampler sampler, long now) {
    this.id = pool.id();
    this.name = pool.name();
    this.history = new History(sampler.historySpan);
    this.failures = new RecentFailures(sampler.describer, sampler.failureWriter);
    this.alarms = new PoolAlarms(id, name, sampler.receivers);
    this.sampler = sampler;
    this.reference = new WeakReference<>(pool);
    this.news = new SettingsNews(() -> alarms.owesNews(AlarmKind.SETTINGS_CHANGED));
    this.symptoms = new Symptoms(sampler.describer, news);
    this.countedAt = now;
  }

  @Override
  public void taskWaited(long nanos, int weight) {
    waits.record(nanos, weight);
  }

  @Override
  public void taskRan(long nanos, int weight) {
    runs.record(nanos, weight);
  }

  @Override
  public void taskFailed(TaskFailure failure) {
    failures.offer(failure);
  }

  @Override
  public void settingsChanged(List<SettingsChange> changes) {
    news.add(changes);
  }

  @Override
  public void detached() {
    ended = true;
    sampler.forget(this, everRead);
  }

  /** Returns the pool, or null if it has been collected. */
  @Nullable ManagedPool pool() {
    return reference.get();
  }

  /** Returns the last status, or for a pool that is too new to have one, its present figures. */
  Status status(ManagedPool pool) {
    Status last = status;
    return last != null ? last : new Status(Snapshot.of(pool, pool.settings()), null, List.of());
  }

  /** Leaves what the pool has done so far out of the rates and the alarms. */
  void disregardPast(ManagedPool pool) {
    counted = Snapshot.of(pool, pool.settings()).counts();
  }

  void takeReading(ManagedPool pool, long now) {
    everRead = true;
    if (ended) {
      return;
    }
    PoolSettings settings = pool.settings();
    Snapshot snapshot = Snapshot.of(pool, settings);
    Snapshot.Counts interval = snapshot.counts().since(counted);
    float seconds = Math.max(now - countedAt, 1) / 1e9f;
    counted = snapshot.counts();
    countedAt = now;

    Reading reading =
        new Reading(
            System.currentTimeMillis(),
            snapshot.stats().threads(),
            snapshot.stats().activeThreads(),
            snapshot.stats().queued(),
            (float) interval.completed() / seconds,
            (float) interval.failed() / seconds,
            (float) interval.rejected() / seconds,
            waits.endInterval(),
            runs.endInterval());
    history.add(reading);
    failures.endInterval();
    List<Health.Reason> reasons =
        alarms.update(settings, symptoms.measure(pool, snapshot, interval, now), now);
    status = new Status(snapshot, reading, reasons);
  }
}
