package dev.millrace.monitor.internal.alarm;

import static java.util.Comparator.comparingInt;

import dev.millrace.RegisteredPool;
import dev.millrace.settings.PoolSettings;
import dev.millrace.stats.KindStats;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One reading of one pool, which scans its kinds once at most. It holds the pool: do not keep it.
 */
final class Inspection {
  final RegisteredPool pool;
  final PoolSettings settings;
  final PoolSnapshot snapshot;

  /** The counts since the last reading. */
  final PoolSnapshot.Counts interval;

  final long now;

  private final RecentKinds recent;
  private boolean scanned;
  private @Nullable KindWindow kinds;

  Inspection(
      RegisteredPool pool,
      PoolSettings settings,
      PoolSnapshot snapshot,
      PoolSnapshot.Counts interval,
      RecentKinds recent,
      long now) {
    this.pool = pool;
    this.settings = settings;
    this.snapshot = snapshot;
    this.interval = interval;
    this.recent = recent;
    this.now = now;
  }

  /** Returns the latest scan, which is an earlier one if the budget allows none now. */
  @Nullable KindWindow scanKinds() {
    if (!scanned) {
      scanned = true;
      kinds = recent.scan(pool, snapshot, now);
    }
    return kinds;
  }

  Culprit culprit(Function<Culprits, Culprit> choice) {
    KindWindow window = scanKinds();
    return window == null ? Culprit.NONE : choice.apply(new Culprits(window));
  }

  /**
   * Returns the kinds, lanes among them, that are held back and have tasks queued, those with most
   * first; or null if that is not known.
   */
  @Nullable List<KindStats> heldBack() {
    if (!snapshot.mayHoldBack()) {
      return List.of();
    }
    KindWindow window = scanKinds();
    return window == null
        ? null
        : window.kinds.stream()
            .filter(kind -> kind.heldBack() && kind.queued() > 0)
            .sorted(comparingInt(KindStats::queued).reversed())
            .toList();
  }
}
