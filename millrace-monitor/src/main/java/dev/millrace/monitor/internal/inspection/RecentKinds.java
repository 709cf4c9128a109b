package dev.millrace.monitor.internal.inspection;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.RegisteredPool;
import dev.millrace.monitor.internal.support.ReadGuard;
import dev.millrace.stats.KindStats;
import dev.millrace.task.TaskInspector;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Scans one pool's kinds while somebody wants them, as often as the {@link ScanBudget} allows.
 *
 * <p>It has a window from the pool's start or from a scan, until nobody has asked for a minute. A
 * reading that finds new failures always asks. So each kind's count of failures at the last scan is
 * all that must be kept to tell, a week later, which kind has just failed.
 *
 * <p>The monitor's thread and the console's both ask. One scans at a time, without the lock.
 */
public final class RecentKinds {
  private final ScanBudget budget;
  private final ReadGuard guard;

  // Guarded by this.
  private @Nullable KindWindow window;
  private long askedAt;
  private boolean everScanned;
  private long scannedAt;
  private boolean scanning;
  private boolean readable;
  private long poolFailuresAtScan;

  /** By kind, at the last scan. Null if the pool had failures before the monitor knew it. */
  private @Nullable Map<String, Long> failuresAtScan = Map.of();

  public RecentKinds(ScanBudget budget, ReadGuard guard, long now) {
    this.budget = budget;
    this.guard = guard;
    this.window = KindWindow.ofNewPool(now);
    this.askedAt = now;
  }

  /** Notes that the pool is older than the monitor, so that its totals are not recent. */
  public synchronized void startedEarlier(PoolSnapshot.Counts counts) {
    window = null;
    failuresAtScan = requireNonNullElse(counts.failed(), 1L) == 0 ? Map.of() : null;
  }

  /** Returns the table, or null if the pool does not show its kinds. */
  public @Nullable KindTable table(RegisteredPool pool, PoolSnapshot snapshot, long now) {
    KindWindow latest = scan(pool, snapshot, now);
    return latest == null ? null : latest.table(now);
  }

  /** Must be called at each reading. Returns whether a scan is needed to follow the failures. */
  synchronized boolean advance(PoolSnapshot snapshot, long now) {
    if (!scanning && now - askedAt > KindWindow.SPAN_NANOS) {
      window = null;
    }
    return requireNonNullElse(snapshot.counts().failed(), 0L) > poolFailuresAtScan;
  }

  /** Scans the pool if that is due, and returns the latest window, or null if there is none. */
  @Nullable KindWindow scan(RegisteredPool pool, PoolSnapshot snapshot, long now) {
    TaskInspector inspector = Inspectors.of(pool).orElse(null);
    if (inspector != null && begin(snapshot, now)) {
      end(guard.read(() -> List.copyOf(inspector.kinds())), snapshot, now);
    }
    synchronized (this) {
      return readable ? window : null;
    }
  }

  private synchronized boolean begin(PoolSnapshot snapshot, long now) {
    askedAt = now;
    long sinceScan = everScanned ? now - scannedAt : Long.MAX_VALUE;
    if (scanning || !budget.tryScan(requireNonNullElse(snapshot.queued(), 0), sinceScan)) {
      return false;
    }
    scanning = true;
    everScanned = true;
    scannedAt = now;
    return true;
  }

  private synchronized void end(@Nullable List<KindStats> kinds, PoolSnapshot snapshot, long now) {
    scanning = false;
    readable = kinds != null;
    if (kinds != null) {
      window =
          window == null
              ? KindWindow.startingWith(kinds, failuresAtScan, now)
              : window.then(kinds, now);
      failuresAtScan = window.totalFailures();
      poolFailuresAtScan = requireNonNullElse(snapshot.counts().failed(), poolFailuresAtScan);
    }
  }
}
